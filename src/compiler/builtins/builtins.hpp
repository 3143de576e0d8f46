// OpenCL C's builtin functions.
//
// Most are a few instructions whatever their types, and are written straight into the caller as
// branch-free IR. The rest are scalar functions, called once for each element: SLEEF's, those in
// library/, or libclc's on a target without SLEEF.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

namespace llvm {
class Function;
class Module;
class Type;
} // namespace llvm

namespace socl {

// On the declarations that are Clang's own, and so have the types that the language specifies.
inline constexpr llvm::StringLiteral builtinAttribute = "socl-builtin";

bool namesBuiltin(llvm::StringRef identifier);
bool isPrintf(const llvm::Function &function);
bool isBuiltin(const llvm::Function &function);

// What the builtins' code depends on.
struct Support {
    bool sleef;
    bool fusedMultiplyAdd;
    unsigned subGroupSize;
    bool ptx;
};

// Replaces every call to a builtin but printf. Functions that this adds are left to be inlined.
llvm::Error expandBuiltins(llvm::Module &ir, Support support);

// Declares a function whose result depends on its operands alone.
llvm::Function *declarePure(llvm::Module &ir, llvm::StringRef name, llvm::Type *result,
                            llvm::ArrayRef<llvm::Type *> parameters);

} // namespace socl
