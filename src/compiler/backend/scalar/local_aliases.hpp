// An alias analysis that knows one fact of OpenCL: each local array is memory of its own. So a sum
// in local memory stays in a register while the loop reads global memory:
//
//     for (j...) row[i] += a[j];   ->   t = row[i];  for (j...) t += a[j];  row[i] = t;
//
// The attribute noalias would claim too much, since other work-items write during a barrier.
#pragma once

#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GlobalVariable.h>

namespace socl {

struct LocalAliases : llvm::AnalysisInfoMixin<LocalAliases> {
    struct Result : llvm::AAResultBase {
        // An access's own address space may have come from a generic pointer, and says nothing.
        static llvm::AliasResult alias(const llvm::MemoryLocation &a, const llvm::MemoryLocation &b,
                                       llvm::AAQueryInfo &, const llvm::Instruction *)
        {
            const llvm::Value *first = llvm::getUnderlyingObject(a.Ptr);
            const llvm::Value *second = llvm::getUnderlyingObject(b.Ptr);
            return first != second && isArray(first) && isArray(second) &&
                           (spaceOf(first) == LocalSpace || spaceOf(second) == LocalSpace)
                       ? llvm::AliasResult::NoAlias
                       : llvm::AliasResult::MayAlias;
        }
    };

    static Result run(llvm::Function &, llvm::FunctionAnalysisManager &) { return Result(); }

    static inline llvm::AnalysisKey Key; // NOLINT(readability-identifier-naming): LLVM's name

private:
    static unsigned spaceOf(const llvm::Value *array)
    {
        return array->getType()->getPointerAddressSpace();
    }
    static bool isArray(const llvm::Value *object)
    {
        return llvm::isa<llvm::Argument, llvm::GlobalVariable>(object) &&
               spaceOf(object) != PrivateSpace;
    }
};

} // namespace socl
