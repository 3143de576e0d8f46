// The bytes of a region over all of its cells, as a set of addresses in ISL.
#pragma once

#include "analysis/analysis.h"

#include <isl/ctx.h>
#include <isl/set.h>
#include <llvm/ADT/ArrayRef.h>

#include <memory>
#include <optional>

namespace socl::analysis {

using IslContext = std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)>;

// Once it has done so many operations, ISL gives null results and errors.
IslContext newIslContext(unsigned long maxOperations);

// Of a region whose argument starts at `address`, as far as they lie in [begin, end).
__isl_give isl_set *bytesOf(isl_ctx *context, const socl_region &region, int64_t address,
                            int64_t begin, int64_t end);

// Whether two regions say the same of which bytes there are.
bool haveSameBytes(const socl_region &a, const socl_region &b);

// Whether `regions` together hold every offset in [begin, end), if their bounds alone can tell.
std::optional<bool> coverPlainly(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end);
// The same by ISL. False if that takes too long.
bool cover(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end);

} // namespace socl::analysis
