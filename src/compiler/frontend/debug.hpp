// What the front end does so that a debugger can find a program's variables.
#pragma once

#include <cstdint>
#include <optional>

namespace llvm {
class GlobalVariable;
class Module;
} // namespace llvm

namespace socl {

// Replaces the stand-in target's description of where the variable lies. With an `offset` in the
// program's buffer, the description starts from the address of a pointer to that buffer.
void locateForDebugger(llvm::GlobalVariable &variable, std::optional<uint64_t> offset);

// Leaves only lines and calls described.
void forgetVariables(llvm::Module &ir);

// Keeps variables and statements through inlining and its clean-ups, unless that could change a
// result. A local variable is then described like a private one.
void preserveVariables(llvm::Module &ir, bool hasFusedMultiplyAdd);

} // namespace socl
