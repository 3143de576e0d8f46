// One thread works, on a very large stack. The main thread waits for the host's end of the socket
// to close, so that the process never outlives its host, whatever it is doing.
#include "compiler/server/server.hpp"

#include "compiler/host.hpp"
#include "compiler/server/limits.hpp"
#include "util/build_id.h"
#include "util/error.h"

#include <llvm/ADT/StringExtras.h>

#include <csignal>
#include <malloc.h>
#include <poll.h>
#include <sys/stat.h>

namespace socl {
namespace {

constexpr int spareIdleMs = 5000;
// A process that has kept more than this ends, which gives the memory back.
constexpr uint64_t mostKeptBytes = uint64_t{64} << 20;

// False if the time ran out.
bool await(short events, int timeoutMs)
{
    pollfd socket = {hostSocket, events, 0};
    int ready = -1;
    while (ready < 0)
        ready = poll(&socket, 1, timeoutMs);
    return ready != 0;
}

bool greet()
{
    GBytes *id = socl_build_id();
    size_t size = 0;
    const auto *bytes = static_cast<const uint8_t *>(id ? g_bytes_get_data(id, &size) : nullptr);
    return dup2(STDOUT_FILENO, STDERR_FILENO) >= 0 &&
           sendBytes(hostSocket, llvm::toHex(llvm::ArrayRef(bytes, size), true) + '\0');
}

// Includes are relative to the host's folder. Between requests this process keeps no folder busy.
class WorkingFolder {
public:
    explicit WorkingFolder(int folder)
    {
        if (fchdir(folder) != 0) // the host had no descriptor to spare
            std::ignore = chdir(pathInHost("/proc/self/cwd").c_str());
        close(folder);
    }
    WorkingFolder(const WorkingFolder &) = delete;
    WorkingFolder &operator=(const WorkingFolder &) = delete;
    ~WorkingFolder() { std::ignore = chdir("/"); }
};

} // namespace

// False if it was the last.
bool Server::answerRequest() const
{
    RequestHeader header = {};
    int folder = -1;
    if (!receiveBytes(hostSocket, &header, sizeof header, &folder))
        return false;
    std::string inputs(header.inputBytes, '\0');
    const auto service = services.find(header.service);
    if (!receiveBytes(hostSocket, inputs.data(), inputs.size()) || service == services.end())
        return false;

    g_autoptr(GString) log = g_string_new(nullptr);
    g_autoptr(GError) error = nullptr;
    std::optional<std::string> result;
    {
        Storage storage;
        const WorkingFolder here(folder);
        const Limits limits(header, *log);
        result = service->second(inputs, {storage, log, &error});
    }
    if (!result && !error)
        error = g_error_new_literal(SOCL_ERROR, SOCL_ERROR_COMPILE, "the build log says why");
    const bool isLast = residentBytes() > mostKeptBytes;
    return sendReply(result ? ReplyHeader::noError : error->code, isLast, {log->str, log->len},
                     result ? llvm::StringRef(*result) : error->message) &&
           !isLast;
}

void Server::work() const
{
    catchFailures();
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
    if (greet())
        while (await(POLLIN, isSpare ? spareIdleMs : -1) && answerRequest())
            ;
    _exit(0);
}

void Server::run(int argc, char **argv)
{
    struct stat input = {};
    if (fstat(hostSocket, &input) != 0 || !S_ISSOCK(input.st_mode)) {
        g_printerr("This is StreamOCL's compiler, which its library starts. To compile a file, use "
                   "`streamocl compile`.\n");
        _exit(2);
    }
    isSpare = argc > 1 && llvm::StringRef(argv[1]) == spareArgument;
    mallopt(M_ARENA_MAX, 1); // the main one grows with fewer system calls

    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr); // they are for the thread that works
    // GThread cannot be given a stack size.
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stackBytes);
    pthread_attr_setguardsize(&attributes, stackGuardBytes);
    pthread_t thread{};
    auto start = [](void *self) -> void * { static_cast<const Server *>(self)->work(); };
    if (const int status = pthread_create(&thread, &attributes, start, this)) {
        g_printerr("it has no room for a stack of %zu MiB: %s\n", stackBytes >> 20,
                   strerrordesc_np(status));
        _exit(1);
    }
    await(POLLRDHUP, -1);
    _exit(0);
}

} // namespace socl
