// The debug information of a kernel that was compiled with -g, on its way through the back end.
#pragma once

#include "compiler/backend/debug/variables.hpp"

#include <map>
#include <optional>

namespace llvm {
class CallInst;
} // namespace llvm

namespace socl {

// Its steps are called in this order. They do nothing for any other kernel.
class Description {
public:
    // Takes the canonical form, and strips it unless a debugger is to see the kernel.
    Description(llvm::Module &module, const socl_kernel_ir &ir, const socl_variant &variant);

    // While the function is whole, and its local variables are still globals.
    void prepareItem(llvm::Function &item, const Compilation &compilation);
    // When the module holds the functions that the entry point will call.
    void prepareBodies(llvm::Module &module) const;
    void finish(llvm::Function &entry);

    std::map<std::string, std::string> sources; // as in Code

private:
    llvm::DISubprogram *kernel = nullptr;
    std::optional<Variables> variables; // only if the code is not optimised
};

// Before the entry point inlines a body: makes that copy a call of its own, in the debugger's eyes.
void describeCall(llvm::CallInst &call);

} // namespace socl
