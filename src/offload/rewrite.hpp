// Puts the launches into the C file's text, and fetches the data wherever the host may touch it.
#pragma once

#include "offload/launch.hpp"

namespace socl::offload {

using Launches = std::map<const Node *, Launch>; // by nest

// Whether the code neither jumps nor touches memory that a device may hold.
bool leavesDataAlone(const Node &code);

std::string rewrite(const File &file, const std::string &text, const Launches &launches);

} // namespace socl::offload
