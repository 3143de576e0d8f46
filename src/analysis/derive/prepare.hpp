// Turns a private copy of a kernel into a form that is only fit for analysis.
#pragma once

#include "analysis/derive/accesses.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassManager.h>

#include <optional>

namespace socl::analysis {

// The kernel, cut down to its control flow, its accesses and what computes their addresses. Those
// computations are scalar, wrap on overflow, and stand outside the loops in which they do not vary.
// Short loops that hide values from ScalarEvolution are unrolled.
class PreparedKernel {
public:
    PreparedKernel(llvm::Function &kernel, const socl_kernel_info &kernelInfo);

    // Where in the argument block `pointer` points, if it is into a structure or an image's
    // descriptor that the kernel leaves as it is.
    std::optional<int64_t> argumentOffset(const llvm::Value *pointer) const;

    template <class Analysis> typename Analysis::Result &get()
    {
        return analyses.getResult<Analysis>(function);
    }

    llvm::Function &function;
    const socl_kernel_info &info;
    llvm::FunctionAnalysisManager analyses;
    llvm::SmallVector<llvm::BasicBlock *, 2> strideLoops; // see findStrideLoops
    llvm::WeakVH sumLoop;                                 // the header of findSumLoop's, or null

private:
    void simplifyLoops();
    void slice();
    void unrollShortLoops();
    void scalarise();
    void hoistInvariants();

    llvm::SmallPtrSet<const llvm::Value *, 4> readOnlyStructures;
};

// Whether an access of a prepared kernel is a store that leaves none of its bytes as they were.
bool storesEveryByte(const MemoryAccess &access);

} // namespace socl::analysis
