// A compiler process, as its host sees it: a socket. The process ends when that is closed.
#pragma once

#include <glib.h>
#include <sys/types.h>

#include <memory>

namespace socl {

const char *compilerPath();

class CompilerProcess {
public:
    // Null, with SOCL_ERROR_NO_COMPILER, on failure. No thread may fork meanwhile: a child that
    // kept the other end of the socket would hide the process's death.
    static std::unique_ptr<CompilerProcess> start(bool isSpare, GError **error);
    CompilerProcess(const CompilerProcess &) = delete;
    CompilerProcess &operator=(const CompilerProcess &) = delete;
    ~CompilerProcess();

    // Call this first. It fails, with SOCL_ERROR_NO_COMPILER, unless the process is ready.
    bool awaitGreeting(GError **error) const;

    // False once the host has closed the socket, or runs as another user or group.
    bool isUsable() const;

    // For a forked child, which must not keep its parent's compilers alive.
    void disown();

    int socket = -1;

private:
    CompilerProcess() = default;
    bool ownsSocket() const;

    ino_t socketInode = 0;
    uid_t user = 0;
    gid_t group = 0;
    pid_t adopted = 0; // its ID, if it has become the host's child
};

} // namespace socl
