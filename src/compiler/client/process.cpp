// The compiler must not be its host's child, whose end would raise SIGCHLD and confuse wait(). So a
// short-lived parent starts it, and leaves it to init. That parent shares the host's memory, as
// after vfork(), and has no exit signal, which hides it from wait() too.
#include "compiler/client/process.hpp"

#include "compiler/protocol/channel.hpp"
#include "util/error.h"
#include "util/log.h"
#include "util/settings.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
// clone(), by the name that ThreadSanitizer does not take for a fork.
extern "C" int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

// The build ID of the compiler that was made with this library. It makes the library's own ID,
// which is in every cache key, cover the compiler too.
extern "C" const char socl_compiler_id[];

namespace socl {
namespace {

constexpr size_t parentStackBytes = size_t{128} << 10;
constexpr time_t greetingSeconds = 60;
constexpr size_t mostGreetingBytes = 4096;

const char *findCompiler()
{
    if (const char *chosen = socl_settings_get()->compiler)
        return chosen;
    Dl_info library = {};
    dladdr(socl_compiler_id, &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname ? library.dli_fname : "");
    return g_build_filename(folder, "streamocl-compiler", nullptr);
}

// The rest of the environment is meant for the host. It is read once, since other threads may be
// changing it.
char *const *compilerEnvironment()
{
    static char **const environment = [] {
        char **kept = g_new0(char *, 1);
        for (const char *name : {"LD_LIBRARY_PATH", "TMPDIR", "TZ", "ASAN_OPTIONS"})
            if (const char *value = secure_getenv(name))
                kept = g_environ_setenv(kept, name, value, TRUE);
        return kept;
    }();
    return environment;
}

bool fail(GError **error, llvm::StringRef reason)
{
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_NO_COMPILER, "cannot start the compiler %s: %.*s",
                compilerPath(), static_cast<int>(reason.size()), reason.data());
    return false;
}

// The call of posix_spawn() that the short-lived parent makes.
class Spawn {
public:
    Spawn(int theirSocket, bool isSpare)
        : socket(theirSocket),
          arguments{compilerPath(), isSpare ? spareArgument : nullptr, nullptr},
          environment(compilerEnvironment())
    {
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&files, socket, STDERR_FILENO);
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

        // In a group of its own, it misses the interrupt that a terminal sends to the host.
        sigset_t all;
        sigfillset(&all);
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setsigdefault(&attributes, &all);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    }
    Spawn(const Spawn &) = delete;
    Spawn &operator=(const Spawn &) = delete;
    ~Spawn()
    {
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&files);
    }

    // A failure is written to the socket, in place of the greeting.
    void runInChild()
    {
        std::vector<char> stack(parentStackBytes);
        char *const top = stack.data() + stack.size();
        sigset_t all;
        sigset_t before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before); // the host's handlers must not run there
        pid_t parent = __clone(run, top, CLONE_VM | CLONE_VFORK, this);
        if (parent < 0 && errno == EINVAL) // QEMU insists on the signal
            parent = __clone(run, top, CLONE_VM | CLONE_VFORK | SIGCHLD, this);
        if (parent < 0)
            sendBytes(socket, strerrordesc_np(errno));
        else
            waitpid(parent, nullptr, __WALL);
        pthread_sigmask(SIG_SETMASK, &before, nullptr);
    }

    pid_t compiler = 0;

private:
    static int run(void *data)
    {
        Spawn &self = *static_cast<Spawn *>(data);
        if (const int status =
                posix_spawn(&self.compiler, self.arguments[0], &self.files, &self.attributes,
                            const_cast<char **>(self.arguments), self.environment))
            sendBytes(self.socket, strerrordesc_np(status));
        // A return would be the exit of a thread, for which QEMU takes a lock that it may have
        // copied while another thread held it. Sanitizers intercept _exit().
        return static_cast<int>(syscall(SYS_exit_group, 0));
    }

    int socket;
    const char *arguments[3];
    char *const *environment;
    posix_spawn_file_actions_t files = {};
    posix_spawnattr_t attributes = {};
};

// As a container's first process does.
bool hostAdoptsOrphans()
{
    int isSubreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &isSubreaper);
    return isSubreaper != 0 || getpid() == 1;
}

} // namespace

const char *compilerPath()
{
    static const char *const path = findCompiler();
    return path;
}

std::unique_ptr<CompilerProcess> CompilerProcess::start(bool isSpare, GError **error)
{
    std::unique_ptr<CompilerProcess> process(new CompilerProcess);
    int ends[2] = {-1, -1};
    // A host that has closed its standard error may still write to it.
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        process->socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (process->socket < 0) {
        fail(error, strerrordesc_np(errno));
        process = nullptr;
    } else {
        struct stat status = {};
        fstat(process->socket, &status);
        process->socketInode = status.st_ino;
        process->user = geteuid();
        process->group = getegid();
        // Such a host may wait for all its children to end.
        const bool isAdopted = hostAdoptsOrphans();
        Spawn spawn(ends[1], isSpare || isAdopted);
        spawn.runInChild();
        process->adopted = isAdopted ? spawn.compiler : 0;
        socl_log(SOCL_LOG_DEBUG, "the compiler starts, as process %d", spawn.compiler);
    }
    for (const int end : ends)
        if (end >= 0)
            close(end);
    return process;
}

CompilerProcess::~CompilerProcess()
{
    if (!ownsSocket())
        return;
    shutdown(socket, SHUT_RDWR);
    close(socket);
    while (adopted != 0 && waitpid(adopted, nullptr, 0) < 0 && errno == EINTR)
        ;
}

bool CompilerProcess::awaitGreeting(GError **error) const
{
    timeval patience = {greetingSeconds, 0};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    std::string text;
    char next = 1;
    while (text.size() < mostGreetingBytes && receiveBytes(socket, &next, 1) && next != 0)
        text += next;
    patience = {};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    if (next != 0)
        return fail(error, text.empty() ? "it does not answer" : llvm::StringRef(text).trim());
    // The dynamic loader's warnings may come first.
    return llvm::StringRef(text).ends_with(socl_compiler_id) ||
           fail(error, "it is from another build of StreamOCL than the library in use");
}

bool CompilerProcess::isUsable() const
{
    return ownsSocket() && user == geteuid() && group == getegid();
}

void CompilerProcess::disown()
{
    if (ownsSocket())
        close(socket);
    socket = -1;
}

// A host that closes all its descriptors may have another file under that number by now.
bool CompilerProcess::ownsSocket() const
{
    struct stat status = {};
    return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_ino == socketInode;
}

} // namespace socl
