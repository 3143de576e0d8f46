// The analysis's request to the compiler process, which derives a kernel's relations.
#pragma once

#include "analysis/relations.hpp"
#include "compiler/protocol/services.hpp"

namespace socl {

SOCL_ARCHIVE_MEMBERS(analysis::Fallback, arg, mode, reason, place)
// These three are listed to leave out their padding, so that equal programs give equal binaries.
SOCL_ARCHIVE_MEMBERS(analysis::LoopBounds, counter, repeats, maxRepeats, firstTest, testCount,
                     counted)
SOCL_ARCHIVE_MEMBERS(analysis::LoopTest, start, increment, limit, order, signedLimit, signedStart)
SOCL_ARCHIVE_MEMBERS(analysis::Node, op, bits, varies, indirect, depth, a, b, c, value, loops)
SOCL_ARCHIVE_MEMBERS(analysis::Relation, arg, mode, offset, size, domain, context, exact, byPolly,
                     standby, place)
SOCL_ARCHIVE_MEMBERS(analysis::Relations, nodes, tests, loops, accesses, standbys, mustWrites,
                     assumptions, fallbacks, loads, modes, commutations, strideLoops, sumLoop,
                     groupCells)
SOCL_ARCHIVE_MEMBERS(analysis::SourcePlace, file, line)

namespace analysis {

// The flag says whether Polly may be used.
inline constexpr Service<Relations, socl_kernel_ir, bool> deriveService{"derive"};

// From the program binary, the disk cache or the compiler process. Never fails: at worst, every
// buffer and image is read and written as a whole.
Relations obtainRelations(const socl_kernel_ir &ir);

// See socl_binary_with_relations().
GBytes *binaryWithRelations(socl_module &module);

} // namespace analysis
} // namespace socl
