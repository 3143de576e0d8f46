// Calls of SLEEF.
#pragma once

#include "compiler/backend/item.hpp"

#include <llvm/IR/DerivedTypes.h>

namespace socl {

// Redirects the module's calls to SLEEF's reproducible scalar functions.
void chooseMathsFunctions(llvm::Module &module, const Machine &machine);

// Whether `function`, which may be null, is one of those, and has vector forms.
bool isMaths(const llvm::Function *function);

// The vector form that suits `lanes` best. It may have more lanes or fewer.
llvm::FunctionCallee vectorMaths(llvm::Function &scalar, unsigned lanes, const Machine &machine);

// A declaration that stands for `scalar` on each of `count` elements. Only the vectoriser knows it.
llvm::FunctionCallee packedMaths(llvm::Function &scalar, unsigned count);

// Replaces a call of such a declaration with one scalar call for each element.
llvm::Value *unpackMaths(llvm::CallInst &call);

} // namespace socl
