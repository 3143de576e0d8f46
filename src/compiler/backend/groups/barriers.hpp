// Cuts a work-item function at its barriers.
#pragma once

#include "compiler/backend/item.hpp"

#include <array>
#include <vector>

namespace socl {

using Extent = std::array<uint32_t, 3>;

// What a work-item does from the start, or from one barrier, up to its next barrier or its end.
struct Region {
    llvm::Function *function = nullptr;
    llvm::SmallVector<unsigned, 2> successors; // the regions that may follow, or `kernelEnd`
    bool onlySteers = false; // it has no own effects, so that one work-item can stand for all
    Extent extent{}; // the local ids that have to run it lie below this; 0 for the local size
};

// No barrier leads back to region 0, so its number is free to mean that the group is done.
inline constexpr unsigned kernelEnd = 0;

struct Regions {
    std::vector<Region> list;
    // What PreviousState and NextState point to. The first field is the i32 number of the next
    // region, which is left alone by work-items that end.
    llvm::StructType *state = nullptr;
};

// Whether the instruction of a region writes anything but the group's state, which all work-items
// would write alike.
bool hasOwnEffect(const llvm::Instruction &instruction);

// Consumes `item`. A function without barriers becomes the only region.
Regions splitAtBarriers(llvm::Function &item, Compilation &compilation);

} // namespace socl
