// The analysis's request to the compiler process, which derives a kernel's relations.
#pragma once

#include "analysis/relations.hpp"
#include "compiler/protocol/services.hpp"

namespace socl {

SOCL_ARCHIVE_MEMBERS(analysis::Fallback, arg, mode, reason, place)
SOCL_ARCHIVE_MEMBERS(analysis::Relation, arg, mode, offset, size, domain, exact, place)
SOCL_ARCHIVE_MEMBERS(analysis::Relations, nodes, tests, loops, accesses, fallbacks, modes,
                     strideLoops, groupCells)
SOCL_ARCHIVE_MEMBERS(analysis::SourcePlace, file, line)

namespace analysis {

// The flag says whether Polly may be used.
inline constexpr Service<Relations, socl_kernel_ir, bool> deriveService{"derive"};

// From the disk cache or the compiler process. Never fails: at worst, every buffer and image is
// read and written as a whole.
Relations obtainRelations(const socl_kernel_ir &ir);

} // namespace analysis
} // namespace socl
