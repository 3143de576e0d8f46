#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace socl {

// Weakens the unrolling pragmas that would make a loop too large to compile.
void limitUnrolling(llvm::Function &item);

} // namespace socl
