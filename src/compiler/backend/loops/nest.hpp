// The entry point: loops over the work-items of a tile, around the code of the regions.
#pragma once

#include "compiler/backend/groups/barriers.hpp"

namespace socl {

// A function that runs up to `lanes` neighbours along the axis, from the one that it is given.
struct Body {
    llvm::Function *function = nullptr;
    unsigned lanes = 1;
};

// The fields of what RowCode::bounds returns: distances from the work-item that it is given. They
// are i64 and may lie outside the row. Vectors are best started at AlignedAt, which may differ
// from 0 only if the general body is partial. Idle is no distance: unless it is 0, both ranges are
// empty. It stands apart since the others are often the same for all rows.
enum Bound : uint8_t {
    LiveBegin,
    LiveEnd,
    InteriorBegin,
    InteriorEnd,
    AlignedAt,
    Idle,
    BoundCount
};

// The code that runs a row of one region. Work-items outside the live range do nothing that others
// do not do too.
struct RowCode {
    Body general;                     // for any work-items, and heeds Remaining
    Body interior;                    // optional: for whole vectors within the interior range
    llvm::Function *bounds = nullptr; // optional: without it both ranges are the whole row
    bool overlaps = false;            // the interior body may run a work-item twice
    bool pairs = false; // rows run two at a time; the code does not see groups along the axis
    Body jammed{};      // optional: as `interior`, for jammedRows rows at once
};

// Builds the entry point from the code for each region, and inlines that code. The scratch arenas
// must be complete.
llvm::Function &buildEntryPoint(const Regions &regions, llvm::ArrayRef<RowCode> code,
                                const Compilation &compilation);

// How much of the scratch memory comes before the arrays that grow with the group.
uint64_t fixedScratchBytes(const Compilation &compilation);

} // namespace socl
