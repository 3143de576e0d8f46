// How a load or store is widened. The widener acts on this, and the cost model prices it.
#pragma once

#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/item.hpp"

namespace socl {

enum class AccessKind : uint8_t {
    Shared,     // all lanes have one address
    Span,       // one wide access covers all lanes, with a shuffle if they are not adjacent
    Scattered,  // a gather or scatter
    LaneByLane, // a loop over the active lanes
};

// The kind that is used while the stride of the address holds.
AccessKind classifyAccess(const llvm::Instruction &access, Shape address, const Machine &machine);

} // namespace socl
