// Turns one nest into a kernel, and the host code that launches it.
#pragma once

#include "offload/kernel.hpp"

namespace socl::offload {

// The host code is `setUp`, and then `if (!test) { the original nest } else { finish }`.
struct Launch {
    Kernel kernel;
    size_t parallelLoops = 0;
    std::vector<std::string> setUp; // lines
    std::vector<std::string> tests; // the last one launches the kernel
    std::vector<std::string> finish;
};

Launch translateNest(const File &file, const Function &function, const Node &loop,
                     const std::vector<Section> &sections, Refusal &refusal);

} // namespace socl::offload
