// LLVM's code generator for a target.
#pragma once

#include "compiler/compiler.h"

#include <llvm/Target/TargetMachine.h>

#include <memory>

namespace socl {

// A machine that emits position-independent code. Null, with
// SOCL_ERROR_CODEGEN, if LLVM does not know the target.
std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const socl_target &target, llvm::CodeGenOptLevel level, GError **error);

} // namespace socl
