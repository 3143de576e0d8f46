// The work-item function: the form in which the back end's passes see a kernel.
//
// It runs one work-item, returns nothing, and calls no primitive but the barrier and those of
// sub-groups. All that it may ask about its launch arrives in the parameters below; the kernel's
// own arguments follow. Every function derived from it, down to the vectorised ones, has the same
// signature.
#pragma once

#include "compiler/backend.h"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/Function.h>

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace socl {

enum Param : uint8_t {
    // size_t, one for each dimension.
    GlobalOffset = 0,
    GlobalSize = 3,
    LocalSize = 6,
    GroupCount = 9,
    GroupId = 12,
    LocalId = 15,
    GlobalId = 18,
    // size_t.
    ItemIndex = 21, // within the group, in the order in which the loop nest runs
    Remaining,      // the work-items left in this row, this one included
    // i32.
    WorkDim,
    // Pointers.
    ArgumentBlock,
    FixedScratch,
    ItemScratch,
    PreviousState, // what the whole group knew at the last barrier
    NextState,     // and what it will know at the next
    FirstArgument,
};

inline llvm::Argument *param(const llvm::Function &function, Param which, unsigned index = 0)
{
    return function.getArg(which + index);
}

// What the passes need to know about the processor.
struct Machine {
    llvm::TargetMachine *llvm = nullptr;
    unsigned vectorBits = 0;
    unsigned vectorRegisters = 0;
    bool x86 = false;
    bool fusedMultiplyAdd = false;
    bool gathers = false;       // AVX2
    bool fastGathers = false;   // they beat a load for each lane, which AMD's do not
    bool maskRegisters = false; // AVX-512
    streamocl_core core{};
};

Machine describeMachine(llvm::TargetMachine &llvm, const socl_target &target);

// Hands out offsets in one part of the scratch memory.
struct Arena {
    uint64_t bytes = 0;
    llvm::Align alignment;

    uint64_t allocate(uint64_t size, llvm::Align align)
    {
        const uint64_t offset = llvm::alignTo(bytes, align);
        bytes = offset + size;
        alignment = std::max(alignment, align);
        return offset;
    }
};

// One run of the back end.
struct Compilation {
    const socl_kernel_info &info;
    const socl_kernel_traits &traits;
    const socl_variant &variant;
    Machine machine;
    uint64_t stackBytes = 0; // of private arrays
    Arena fixed{};           // at FixedScratch
    Arena perItem{}; // an offset here stands for an array, at ItemScratch + offset * group size
    const socl_arg_info *counters = nullptr; // the buffer of which each job has a private copy
    socl_doubt doubt = SOCL_DOUBT_NONE;

    bool assumes(uint32_t flag) const { return (variant.flags & flag) != 0; }
    bool wholeGroups() const { return needsWholeGroups(traits); }
    bool knowsLocalSize() const { return variant.local_size[0] != 0; }
};

} // namespace socl
