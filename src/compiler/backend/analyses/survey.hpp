// What the specialiser needs to know about a kernel before there is any code for it.
#pragma once

#include "compiler/compiler.h"

#include <array>
#include <vector>

namespace socl {

// An integer argument that would make the code better if it were a constant.
struct Influence {
    uint32_t offset;  // in the argument block
    uint32_t bytes;   // 4 or 8
    uint32_t largest; // larger values would change nothing
};

inline constexpr double tripsPerLoop = 12; // the guess

struct Survey {
    bool hasLoops = true;
    bool storesRepeatedly = false; // so that it matters whether its buffers overlap
    double instructions = 0;       // that one work-item runs, with a guess for each loop
    uint32_t size = 0;             // in instructions
    // Like `instructions`, but only loads and arithmetic on data, and dear ones count for more.
    double operations = 0;
    uint64_t narrowestAccess = UINT64_MAX; // in bytes, of global memory
    // For each axis, how many of the instructions would work on vectors, and how many are accesses
    // that would need a gather or scatter.
    std::array<double, 3> varying{};
    std::array<double, 3> scattered{};
    // For each axis, whether a store to global memory is contiguous along it.
    std::array<bool, 3> storesAlong{};
    // One access is contiguous only along dimension 0, and another only along dimension 1.
    bool transposes = false;
    std::vector<Influence> influences;
    bool counts = false;     // in a histogram that a job could privatise
    bool debuggable = false; // compiled with -g, for a device on which a debugger sees it
};

// If the kernel cannot be read, the result invites no specialisation.
Survey surveyKernel(const socl_kernel_ir &ir);

} // namespace socl
