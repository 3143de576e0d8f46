// Assembly statements without instructions, which programs use to restrain the optimiser.
//
//     __asm__ volatile("" : "+r"(x) : : "memory");   ->   x = x; and a fence for the compiler alone
#include "compiler/frontend/module.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

// What a register that held `input` gives when it is read as `type`.
Value *passThrough(IRBuilder<> &builder, Value *input, Type *type)
{
    const DataLayout &layout = builder.GetInsertBlock()->getDataLayout();
    if (input->getType() != type) {
        const auto bitsOf = [&](Type *of) {
            return builder.getIntNTy(layout.getTypeSizeInBits(of));
        };
        Value *bits = builder.CreateBitOrPointerCast(input, bitsOf(input->getType()));
        return builder.CreateBitOrPointerCast(builder.CreateZExtOrTrunc(bits, bitsOf(type)), type);
    }
    // Compensated sums rely on this to survive -cl-fast-relaxed-math.
    return type->isFloatTy() || type->isDoubleTy() ? builder.CreateArithmeticFence(input, type)
                                                   : input;
}

void lower(CallInst &call, const InlineAsm &assembly)
{
    IRBuilder<> builder(&call);
    auto *several = dyn_cast<StructType>(call.getType());
    // An output that is tied to no input is unspecified.
    Value *result = call.use_empty() ? nullptr : Constant::getNullValue(call.getType());
    SmallVector<unsigned> resultIndices; // for each constraint; outputs in memory have none
    unsigned results = 0;
    unsigned operands = 0;
    bool touchesMemory = false;
    for (const InlineAsm::ConstraintInfo &constraint : assembly.ParseConstraints()) {
        touchesMemory |= constraint.isIndirect || is_contained(constraint.Codes, "{memory}");
        const bool isResult = constraint.Type == InlineAsm::isOutput && !constraint.isIndirect;
        resultIndices.push_back(isResult ? results++ : UINT_MAX);
        if (!constraint.hasArg())
            continue;
        Value *input = call.getArgOperand(operands++);
        unsigned tied = 0;
        if (!result || constraint.Codes.empty() ||
            StringRef(constraint.Codes[0]).getAsInteger(10, tied) ||
            resultIndices[tied] == UINT_MAX)
            continue;
        const unsigned index = resultIndices[tied];
        Value *output =
            passThrough(builder, input, several ? several->getElementType(index) : call.getType());
        result = several ? builder.CreateInsertValue(result, output, index) : output;
    }
    if (touchesMemory)
        builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    if (result)
        call.replaceAllUsesWith(result);
    call.eraseFromParent();
}

} // namespace

void lowerEmptyAssembly(Module &ir)
{
    for (Function &function : ir)
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            auto *call = dyn_cast<CallInst>(&instruction);
            const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
            if (assembly && StringRef(assembly->getAsmString()).trim().empty())
                lower(*call, *assembly);
        }
}

} // namespace socl
