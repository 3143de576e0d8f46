// What the files that replace stand-ins share.
#pragma once

#include "compiler/spirv/numbers.h"

#include <llvm/IR/IRBuilder.h>

namespace socl {

// A call that stands for an instruction, and a builder placed before it. Its operands may have any
// types, so the IR is verified afterwards.
class StandIn : public llvm::IRBuilder<> {
public:
    StandIn(llvm::CallInst &call, uint32_t instruction, uint32_t word)
        : IRBuilder<>(&call), operands(call.args()), type(call.getType()), opcode(instruction),
          literal(word)
    {
    }

    const llvm::SmallVector<llvm::Value *> operands;
    llvm::Type *const type; // of the result
    const uint32_t opcode;
    const uint32_t literal;
};

// Calls a builtin of OpenCL C. `isSigned` is about the first operand.
llvm::Value *callBuiltin(llvm::IRBuilder<> &builder, const llvm::Twine &name, llvm::Type *result,
                         llvm::ArrayRef<llvm::Value *> operands, bool isSigned = false);

// Each emits the instruction, and gives its result or, if there is none, any value. Null if the
// opcode is not in that family, or the operands do not suit it.
llvm::Value *emitAtomic(StandIn &s);      // atomics.cpp
llvm::Value *emitGroup(StandIn &s);       // groups.cpp
llvm::Value *emitInstruction(StandIn &s); // instructions.cpp

} // namespace socl
