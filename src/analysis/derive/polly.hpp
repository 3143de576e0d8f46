// Polly's statement domains, access relations and contexts, read back as nodes.
#pragma once

#include "analysis/derive/accesses.hpp"
#include "analysis/derive/translator.hpp"

namespace socl::analysis {

struct PollyAccess {
    NodeId domain;
    bool exact;                   // false if the domain allows for more than Polly's does
    std::optional<NodeId> offset; // nothing if it is not affine
    NodeId context;
};

// What Polly says of each of `accesses`, which have one argument and a size each. Adds the
// must-writes, and the assumptions on which all of it rests, to `relations`. Abandons the request
// if Polly needs too many operations.
std::vector<std::optional<PollyAccess>> askPolly(PreparedKernel &kernel, Translator &translator,
                                                 llvm::ArrayRef<MemoryAccess> accesses,
                                                 Relations &relations);

} // namespace socl::analysis
