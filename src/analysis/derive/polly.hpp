// Iteration domains from Polly, for loops that no simple test bounds: those with two moving ends,
// with exits on some paths only, or with conditions joined by `||`.
#pragma once

#include "analysis/derive/translator.hpp"

namespace socl::analysis {

// For each of `wanted` that Polly can model, a condition on the counters that holds whenever its
// header runs. Points all accesses at dummies, so their addresses must have been translated.
// Abandons the request if Polly needs too many operations.
llvm::DenseMap<const llvm::Loop *, NodeId>
findIterationDomains(PreparedKernel &kernel, Translator &translator,
                     llvm::ArrayRef<const llvm::Loop *> wanted);

} // namespace socl::analysis
