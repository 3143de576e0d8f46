// A rough model of what a region costs, in scalar form and widened.
#pragma once

#include "compiler/backend/item.hpp"

namespace socl {

struct Estimate {
    double scalar = 0;         // per work-item, in simple instructions
    double vector = 0;         // likewise
    unsigned instructions = 0; // that would be widened
    unsigned registers = 0;    // vector registers that are alive at once, in the innermost loops
    // One chain of dependent instructions is too long for the processor to look past, and would
    // leave it idle. A second vector fills the gaps, even if its values have to be spilled.
    bool isLatencyBound = false;
    bool hasLoop = false;
    bool hasDivergentLoop = false;
    bool callsLibrary = false;
    bool walksOwnRows =
        false; // a loop gathers from a stream for each lane, and has no contiguous access
    // The costs rest on guesses: how far lanes diverge, where gathers hit, or what shuffles become.
    bool isGuess = false;
};

// `region` must be normalised.
Estimate estimate(llvm::Function &region, unsigned lanes, const Compilation &compilation);

} // namespace socl
