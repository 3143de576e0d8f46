// Bounds the accesses whose indices are loaded, by looking at the buffers that hold those.
#pragma once

#include "analysis/analysis.h"
#include "analysis/relations.hpp"

#include <llvm/ADT/ArrayRef.h>

namespace socl::analysis {

class Inspector {
public:
    explicit Inspector(const Relations &kernel);

    // These three are as their namesakes in analysis.h.
    uint32_t indexing(uint32_t arg) const { return roles[arg]; }
    void addInputs(const streamocl_range &range, const void *arguments, GString *key) const;
    std::vector<socl_region> inspect(const streamocl_range &range, const void *arguments,
                                     llvm::ArrayRef<socl_inspected_buffer> buffers) const;

private:
    const Relations &relations;
    const uint64_t serial;
    std::vector<uint32_t> roles; // socl_indexing bits, of each argument
    std::vector<NodeId> inputs;  // the scalar arguments on which a result depends
};

} // namespace socl::analysis
