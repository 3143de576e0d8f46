// The host, as the compiler process sees it.
#pragma once

#include <string>

namespace socl {

// A path that names the same file here as `path` does in the host. They differ under /dev/fd and
// /proc/self.
std::string pathInHost(const std::string &path);

} // namespace socl
