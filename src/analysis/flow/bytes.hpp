// The bytes of a region over all of its cells, as a delinearised set in ISL.
#pragma once

#include "analysis/analysis.h"

#include <isl/ctx.h>
#include <isl/set.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <memory>
#include <optional>

namespace socl::analysis {

using IslContext = std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)>;

// Once it has done so many operations, ISL gives null results and errors.
IslContext newIslContext(unsigned long maxOperations);

// Coordinates for addresses: the column, the row and so on, under the pitches of some regions. In
// them a region is a few boxes. On plain addresses ISL would have to solve for the rows, which can
// take minutes within very few of its operations.
class Grid {
public:
    explicit Grid(llvm::ArrayRef<const socl_region *> regions);

    __isl_give isl_set *nothing(isl_ctx *context) const;
    __isl_give isl_set *between(isl_ctx *context, int64_t begin, int64_t end) const;
    // The bytes in [begin, end) of a region whose argument starts at `address`. Null if they do not
    // fit the grid.
    __isl_give isl_set *bytesOf(isl_ctx *context, const socl_region &region, int64_t address,
                                int64_t begin, int64_t end) const;

private:
    using Box = llvm::SmallVector<std::pair<int64_t, int64_t>, 4>; // with both ends included

    __isl_give isl_set *carry(isl_ctx *context, Box box, size_t dimension) const;

    llvm::SmallVector<int64_t, 4> pitches{1}; // each divides the next
};

// Whether two regions say the same of which bytes there are.
bool haveSameBytes(const socl_region &a, const socl_region &b);

// Whether `regions` together hold every offset in [begin, end), if their bounds alone can tell.
std::optional<bool> coverPlainly(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end);
// The same by ISL. False if that would take too long.
bool cover(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end);

} // namespace socl::analysis
