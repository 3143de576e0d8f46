// The builtins that are embedded as bitcode. Only the functions asked for are read.
#pragma once

#include "compiler/builtins/builtins.hpp"

#include <llvm/Transforms/Utils/ValueMapper.h>

#include <array>

namespace llvm {
class FunctionType;
} // namespace llvm

namespace socl {

class Library final : private llvm::ValueMaterializer {
public:
    enum Part { Maths, WrappedMaths, FusedMaths, MendedMaths, Image, Libclc, PartCount };

    Library(llvm::Module &into, Support target);
    ~Library();

    // Copies a function, with all that it uses, into the module. Null if `part` has none such.
    llvm::Function *import(Part part, llvm::StringRef name);
    // SLEEF's function of this name and accuracy, or on a target without SLEEF libclc's, mended.
    llvm::Function *importBasic(llvm::StringRef name, llvm::StringRef accuracy,
                                llvm::FunctionType *type);

    const Support support;

private:
    llvm::Function *importFromLibclc(llvm::StringRef name, llvm::FunctionType *type);
    llvm::Value *materialize(llvm::Value *value) override;
    void copyDefinition(llvm::GlobalObject &original);

    llvm::Module &ir;
    std::array<std::unique_ptr<llvm::Module>, PartCount> parts;
    llvm::ValueToValueMapTy copies;
    llvm::SmallVector<llvm::GlobalObject *> undefined; // their copies are still declarations
};

} // namespace socl
