// The translator runs as a child of the compiler process. It belongs to another version of LLVM,
// and it aborts on much that is malformed.
#include "compiler/spirv/import.hpp"
#include "util/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <array>
#include <csignal>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace socl {
namespace {

using llvm::StringRef;

constexpr int cannotExecute = 127; // also the status of the dynamic loader
constexpr size_t mostMessageBytes = 400;

// Unlike a pipe, it needs no reader while the translator runs, and leaves nothing behind.
class MemoryFile {
public:
    MemoryFile() : descriptor(memfd_create("spirv", MFD_CLOEXEC)) {}
    MemoryFile(const MemoryFile &) = delete;
    MemoryFile &operator=(const MemoryFile &) = delete;
    ~MemoryFile() { close(descriptor); }

    bool fill(StringRef bytes) const
    {
        return pwrite(descriptor, bytes.data(), bytes.size(), 0) == ssize_t(bytes.size());
    }

    std::string contents() const
    {
        struct stat status = {};
        fstat(descriptor, &status);
        std::string bytes(status.st_size, '\0');
        bytes.resize(std::max<ssize_t>(pread(descriptor, bytes.data(), bytes.size(), 0), 0));
        return bytes;
    }

    const int descriptor;
};

using Streams = std::array<MemoryFile, 3>; // standard input, output and error

void limit(int resource, rlim_t soft, rlim_t hard)
{
    const rlimit bounds = {soft, hard};
    setrlimit(resource, &bounds);
}

// This shares its parent's memory, so it makes only system calls.
[[noreturn]] void becomeTranslator(const Translator &translator, const Streams &streams,
                                   const char *const *arguments, char *const *environment)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    limit(RLIMIT_CORE, 0, 0);
    if (translator.secondsLimit != 0)
        limit(RLIMIT_CPU, translator.secondsLimit, translator.secondsLimit + 1);
    if (translator.memoryLimit != 0)
        for (const int resource : {RLIMIT_DATA, RLIMIT_FSIZE})
            limit(resource, translator.memoryLimit, translator.memoryLimit);
    for (int i = 0; i < int(streams.size()); i++)
        dup2(streams[i].descriptor, i);
    execve(arguments[0], const_cast<char *const *>(arguments), environment);
    _exit(cannotExecute);
}

// As wait() gives it, or nothing if there is no process.
std::optional<int> run(const Translator &translator, const Streams &streams, rusage &usage)
{
    const char *const arguments[] = {translator.path.c_str(),
                                     "-r",
                                     "--spirv-target-env=CL2.0",
                                     "/proc/self/fd/0",
                                     "-o",
                                     "-",
                                     nullptr};
    // Or else each abort takes seconds to describe its stack.
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "LLVM_DISABLE_SYMBOLIZATION", "1", TRUE);
    // posix_spawn() cannot set limits, and the timer's signals would keep restarting a fork().
    const pid_t child = vfork(); // NOLINT(clang-analyzer-*,bugprone-unsafe-functions,cert-*)
    if (child == 0)
        becomeTranslator(translator, streams, arguments, environment); // NOLINT(clang-analyzer-*)
    int status = 0;
    while (child > 0 && wait4(child, &status, 0, &usage) < 0 && errno == EINTR)
        ;
    return child > 0 ? std::optional(status) : std::nullopt;
}

std::nullopt_t fail(GError **error, socl_error_code code, const std::string &message)
{
    g_set_error_literal(error, SOCL_ERROR, code, message.c_str());
    return std::nullopt;
}

} // namespace

std::optional<std::string> runTranslator(const Translator &translator, StringRef words,
                                         GError **error)
{
    const Streams streams;
    const bool isReady = llvm::all_of(streams, [](auto &file) { return file.descriptor >= 0; }) &&
                         streams[STDIN_FILENO].fill(words);
    rusage usage = {};
    const std::optional<int> status = isReady ? run(translator, streams, usage) : std::nullopt;
    const std::string subject = "the SPIR-V translator " + translator.path;
    if (!status)
        return fail(error, SOCL_ERROR_NO_COMPILER, subject + " cannot start: " + g_strerror(errno));
    if (*status == 0)
        return streams[STDOUT_FILENO].contents();

    const std::string messages = streams[STDERR_FILENO].contents();
    std::string cause =
        StringRef(messages).split("PLEASE submit").first.trim().take_front(mostMessageBytes).str();
    std::replace(cause.begin(), cause.end(), '\n', ' ');
    const int signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
    const uint64_t seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
    if (signal == SIGXCPU || (translator.secondsLimit != 0 && seconds >= translator.secondsLimit))
        return fail(error, SOCL_ERROR_CODEGEN,
                    llvm::formatv("{0} needs more than {1} s, which is the setting compile_seconds",
                                  subject, translator.secondsLimit));
    if (signal == SIGKILL || signal == SIGTERM)
        return fail(error, SOCL_ERROR_NO_COMPILER, subject + " was killed");
    if (signal == 0 && WEXITSTATUS(*status) == cannotExecute)
        return fail(error, SOCL_ERROR_NO_COMPILER, subject + " cannot start. " + cause);
    if (StringRef(cause).contains("out of memory") || StringRef(cause).contains("bad_alloc"))
        return fail(error, SOCL_ERROR_CODEGEN,
                    subject + " needs more memory than the setting compile_memory allows");
    return fail(error, SOCL_ERROR_BINARY,
                subject + " rejects the module: " +
                    (cause.empty() && signal != 0 ? g_strsignal(signal) : cause));
}

} // namespace socl
