// Whether a kernel's work-groups have to start in order.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace socl {

// Whether a work-item of a canonical kernel may go round a loop until another group has run.
bool mayWaitForGroups(const llvm::Function &kernel);

} // namespace socl
