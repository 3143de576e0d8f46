// Turns a C compiler's flags into those of Clang's front end.
#pragma once

#include <string>
#include <vector>

namespace socl::offload {

// Empty, with an error in `log`, if a flag changes C in a way that kernels cannot follow.
std::vector<std::string> frontEndArguments(const std::vector<std::string> &flags, std::string &log);

} // namespace socl::offload
