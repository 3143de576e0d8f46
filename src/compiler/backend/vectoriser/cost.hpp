// A rough model of what a region costs, in scalar form and widened.
#pragma once

#include "compiler/backend/analyses/shapes.hpp"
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
    // Each iteration leaps through memory, which repays long runs more than spills cost.
    bool leaps = false;
    bool hasLoop = false;
    bool hasDivergentLoop = false;
    bool hasSlowLoop = false; // one that loads or divides
    bool callsLibrary = false;
    bool walksOwnRows =
        false; // a loop gathers from a stream for each lane, and has no contiguous access
    // The costs rest on guesses: how far lanes diverge, where gathers hit, or what shuffles become.
    bool isGuess = false;
};

// for (i = get_global_id(0); i < n; i += step)
bool stridesOverGrid(const llvm::Loop *loop, const Shapes &shapes);

// `region` must be normalised.
Estimate estimate(llvm::Function &region, unsigned lanes, const Compilation &compilation);

} // namespace socl
