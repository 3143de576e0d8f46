// Whether a kernel's work-groups have to start in order.
#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace socl {

bool isBarrier(const llvm::Instruction &instruction);

// Whether a work-item of a canonical kernel may go round a loop until another group has run.
bool mayWaitForGroups(const llvm::Function &kernel);

} // namespace socl
