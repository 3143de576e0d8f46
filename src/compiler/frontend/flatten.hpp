// Inlining, and the clean-ups that go with it.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/PassManager.h>

namespace llvm {
class CallInst;
} // namespace llvm

namespace socl {

llvm::SmallVector<llvm::CallInst *> callsToDefinitions(llvm::Function &function);

// Inlines bottom up, so that each function is simplified once however often it is called.
class Flattener {
public:
    Flattener();

    // Inlines all that `function` calls, none of which may be recursive. Returns false, with some
    // calls left, if the result would have more than `maxInstructions`.
    bool flatten(llvm::Function &function);

    // SROA and clean-ups that leave arithmetic as the program wrote it.
    void simplify(llvm::Function &function);
    // Gives generic pointers the address space that they come from, where that is plain to see.
    void inferAddressSpaces(llvm::Function &function);
    // Goes further, and also folds the branches whose conditions are constant around a loop.
    void propagateConstants(llvm::Function &function);

private:
    llvm::FunctionAnalysisManager analyses;
    llvm::FunctionPassManager passes;
    llvm::SmallPtrSet<llvm::Function *, 16> flattened;
};

} // namespace socl
