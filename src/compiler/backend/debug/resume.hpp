// Keeps the code of a work-item function from being repeated in several regions.
#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace socl {

// Returns an instruction that comes after all allocas, and that a work-item passes before its first
// line and each time that it goes on from a barrier.
llvm::Instruction &makeResumable(llvm::Function &item);

} // namespace socl
