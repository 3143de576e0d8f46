// The parameters of a fused kernel, which are collected while its body is written.
#pragma once

#include "compiler/protocol/services.hpp"

#include <llvm/IR/IRBuilder.h>

#include <map>

namespace socl {

class Parameters {
public:
    Parameters(const socl_recipe &recipe, llvm::Function &body);

    // Each gives a value that stands for the parameter until finish().
    llvm::Value *buffer(unsigned index);
    llvm::Value *like(const llvm::Argument &original, const socl_arg_info &info, unsigned member);
    llvm::Value *value(socl_argument_source source, llvm::Type *type);
    // A 64-bit field, as a size_t.
    llvm::Value *size(llvm::IRBuilder<> &builder, socl_argument_source source);

    // Moves the body into the canonical kernel, and fills in the `info` and `sources` of `result`.
    llvm::Function &finish(const char *name, Storage &storage, FusedKernel &result);

private:
    struct Parameter {
        llvm::Instruction *placeholder;
        socl_argument_source source;
        socl_arg_info info;
        llvm::AttributeSet attributes;
    };

    llvm::Value *find(socl_argument_source source, llvm::Type *type, socl_arg_info info,
                      llvm::AttributeSet attributes);

    llvm::Function &body;
    std::vector<Parameter> list;
    std::map<std::tuple<socl_source_kind, uint32_t, uint32_t>, llvm::Value *> known;
};

} // namespace socl
