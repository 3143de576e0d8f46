#include "compiler/host.hpp"

#include "compiler/server/limits.hpp"

#include <sys/socket.h>

namespace socl {

std::string pathInHost(const std::string &path)
{
    static constexpr std::pair<const char *, const char *> ownFiles[] = {
        {"/proc/self", ""}, {"/proc/thread-self", ""}, {"/dev/fd", "/fd"}, {"/dev/stdin", "/fd/0"}};
    for (const auto &[prefix, inProc] : ownFiles) {
        llvm::StringRef rest = path;
        if (!rest.consume_front(prefix) || !(rest.empty() || rest.starts_with("/")))
            continue;
        ucred host = {};
        socklen_t size = sizeof host;
        getsockopt(hostSocket, SOL_SOCKET, SO_PEERCRED, &host, &size);
        return "/proc/" + std::to_string(host.pid) + inProc + rest.str();
    }
    return path;
}

} // namespace socl
