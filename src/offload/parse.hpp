// Runs Clang on a C file.
#pragma once

#include "offload/tree.hpp"

namespace socl::offload {

// `flags` are a C compiler's. False if `log` has gained errors.
bool parse(const std::string &path, const std::string &text, const std::vector<std::string> &flags,
           File &file, std::string &log);

} // namespace socl::offload
