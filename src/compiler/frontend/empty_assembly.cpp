// Assembly statements without instructions, which programs use to restrain the optimiser.
//
//     __asm__ volatile("" : "+r"(x) : : "memory");   ->   x = x; and a fence for the compiler alone
#include "compiler/frontend/module.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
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
    if (input->getType() != type && type->isSingleValueType()) {
        const auto bitsOf = [&](Type *of) {
            return builder.getIntNTy(layout.getTypeSizeInBits(of));
        };
        Value *bits = builder.CreateBitOrPointerCast(input, bitsOf(input->getType()));
        return builder.CreateBitOrPointerCast(builder.CreateZExtOrTrunc(bits, bitsOf(type)), type);
    }
    // Compensated sums rely on this to survive -cl-fast-relaxed-math.
    const Type *element = type->getScalarType();
    return element->isFloatTy() || element->isDoubleTy()
               ? builder.CreateArithmeticFence(input, type)
               : input;
}

// What the statement has for one of its constraints.
struct Operand {
    Value *input = nullptr;   // for an output, the input that is tied to it
    Value *address = nullptr; // of an output in memory
    Type *type = nullptr;     // of an output
};

SmallVector<Operand> operandsOf(const CallBase &call, InlineAsm::ConstraintInfoVector constraints)
{
    SmallVector<Operand> operands(constraints.size());
    const auto *several = dyn_cast<StructType>(call.getType());
    unsigned results = 0;
    unsigned arguments = 0;
    for (auto &&[constraint, operand] : zip(constraints, operands)) {
        constraint.selectAlternative(0);
        unsigned tied = 0;
        if (constraint.Type == InlineAsm::isOutput && constraint.isIndirect) {
            operand.address = call.getArgOperand(arguments);
            operand.type = call.getParamElementType(arguments);
        } else if (constraint.Type == InlineAsm::isOutput) {
            operand.type = several ? several->getElementType(results++) : call.getType();
        } else if (!constraint.Codes.empty() && to_integer(constraint.Codes[0], tied)) {
            operands[tied].input = call.getArgOperand(arguments);
        }
        arguments += constraint.hasArg();
    }
    return operands;
}

void lower(CallBase &call, const InlineAsm &assembly)
{
    IRBuilder<> builder(&call);
    const InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
    Value *result = call.getType()->isVoidTy() ? nullptr : PoisonValue::get(call.getType());
    unsigned results = 0;
    for (auto [input, address, type] : operandsOf(call, constraints)) {
        if (address) {
            // "+m" has no tied input. Only private memory may be rewritten, since others may share
            // the rest.
            if (!input && type->isFPOrFPVectorTy() && isa<AllocaInst>(getUnderlyingObject(address)))
                input = builder.CreateAlignedLoad(type, address, Align());
            if (input)
                builder.CreateAlignedStore(passThrough(builder, input, type), address, Align());
        } else if (type) {
            // An output that is tied to no input is unspecified.
            Value *output =
                input ? passThrough(builder, input, type) : Constant::getNullValue(type);
            result = type == call.getType() ? output
                                            : builder.CreateInsertValue(result, output, results++);
        }
    }
    if (any_of(constraints, [](const InlineAsm::ConstraintInfo &constraint) {
            return constraint.isIndirect || is_contained(constraint.Codes, "{memory}");
        }))
        builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    if (result)
        call.replaceAllUsesWith(result);
    if (const auto *jump = dyn_cast<CallBrInst>(&call)) {
        for (BasicBlock *label : jump->getIndirectDests())
            label->removePredecessor(call.getParent(), true);
        builder.CreateBr(jump->getDefaultDest());
    }
    call.eraseFromParent();
}

} // namespace

void lowerEmptyAssembly(Module &ir)
{
    for (Function &function : ir)
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            auto *call = dyn_cast<CallBase>(&instruction);
            const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
            if (assembly && StringRef(assembly->getAsmString()).trim().empty())
                lower(*call, *assembly);
        }
}

} // namespace socl
