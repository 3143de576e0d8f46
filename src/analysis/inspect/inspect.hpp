// Bounds the accesses whose indices are loaded, by looking at the buffers that hold those.
#pragma once

#include "analysis/analysis.h"
#include "analysis/relations.hpp"

#include <llvm/ADT/ArrayRef.h>

namespace socl::analysis {

class Inspector {
public:
    explicit Inspector(const Relations &kernel);

    // The scalar arguments on which a result depends.
    llvm::ArrayRef<NodeId> arguments() const { return inputs; }

    // These two are as their namesakes in analysis.h.
    uint32_t indexing(uint32_t arg) const { return roles[arg]; }
    std::vector<socl_region> inspect(const streamocl_range &range, const void *arguments,
                                     llvm::ArrayRef<socl_inspected_buffer> buffers) const;

private:
    const Relations &relations;
    std::vector<uint32_t> roles; // socl_indexing bits, of each argument
    std::vector<NodeId> inputs;
};

} // namespace socl::analysis
