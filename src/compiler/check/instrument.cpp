#include "compiler/check/instrument.hpp"

#include "compiler/check/hook.h"
#include "compiler/kernel_ir.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace socl {
namespace {

// ptr (), which the back end lowers to socl_hidden_args::checker.
constexpr StringLiteral checkerPrimitive = "__socl_checker";

struct Operand {
    Value *pointer;
    Value *size;
    uint32_t mode;
};

uint32_t lineOf(const Instruction &instruction)
{
    const DILocation *place = instruction.getDebugLoc().get();
    while (place && place->getLine() == 0)
        place = place->getInlinedAt();
    return place ? place->getLine() : 0;
}

class Instrumenter {
public:
    Instrumenter(Module &target, const socl_kernel_info &kernelInfo)
        : module(target), info(kernelInfo), builder(target.getContext())
    {
    }

    void run()
    {
        Function &kernel = *module.getFunction(kernelSymbol);
        removeUnreachableBlocks(kernel);
        SmallVector<Instruction *> accesses;
        for (Instruction &instruction : instructions(kernel))
            if (!operandsOf(instruction).empty())
                accesses.push_back(&instruction);

        builder.SetInsertPointPastAllocas(&kernel);
        hook = builder.CreateCall(module.getOrInsertFunction(checkerPrimitive, builder.getPtrTy()));
        Type *sizeType = builder.getIntPtrTy(module.getDataLayout());
        const auto globalId =
            module.getOrInsertFunction(primitive::globalId, sizeType, builder.getInt32Ty());
        for (uint32_t d = 0; d < 3; d++)
            id[d] = builder.CreateZExt(builder.CreateCall(globalId, builder.getInt32(d)),
                                       builder.getInt64Ty());
        for (Instruction *access : accesses)
            guard(*access);
    }

private:
    SmallVector<Operand, 2> operandsOf(Instruction &access)
    {
        const auto sizeOf = [&](const Value *data) {
            return builder.getInt64(module.getDataLayout().getTypeStoreSize(data->getType()));
        };
        SmallVector<Operand, 2> operands;
        if (isa<LoadInst>(access))
            operands.push_back({access.getOperand(0), sizeOf(&access), SOCL_CHECK_READ});
        else if (isa<StoreInst>(access))
            operands.push_back(
                {access.getOperand(1), sizeOf(access.getOperand(0)), SOCL_CHECK_WRITE});
        else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(access))
            operands.push_back({access.getOperand(0), sizeOf(access.getOperand(1)),
                                SOCL_CHECK_READ | SOCL_CHECK_WRITE});
        if (auto *copy = dyn_cast<MemTransferInst>(&access))
            operands.push_back({copy->getRawSource(), copy->getLength(), SOCL_CHECK_READ});
        if (auto *block = dyn_cast<MemIntrinsic>(&access))
            operands.push_back({block->getRawDest(), block->getLength(), SOCL_CHECK_WRITE});
        erase_if(operands, [](const Operand &operand) {
            const unsigned space = operand.pointer->getType()->getPointerAddressSpace();
            return space == PrivateSpace || space == LocalSpace;
        });
        return operands;
    }

    // The index of the argument that `pointer` derives from, computed beside it.
    Value *argumentOf(Value *pointer)
    {
        Value *base = pointer->stripPointerCasts();
        while (isa<GEPOperator, FreezeInst>(base))
            base = cast<User>(base)->getOperand(0)->stripPointerCasts();
        if (Value *known = arguments.lookup(base))
            return known;

        if (auto *phi = dyn_cast<PHINode>(base)) {
            auto *shadow = PHINode::Create(builder.getInt32Ty(), phi->getNumIncomingValues(), "",
                                           phi->getIterator());
            arguments[base] = shadow;
            for (const Use &incoming : phi->incoming_values())
                shadow->addIncoming(argumentOf(incoming), phi->getIncomingBlock(incoming));
            return shadow;
        }
        if (auto *choice = dyn_cast<SelectInst>(base)) {
            Value *then = argumentOf(choice->getTrueValue());
            Value *otherwise = argumentOf(choice->getFalseValue());
            return arguments[base] = SelectInst::Create(choice->getCondition(), then, otherwise, "",
                                                        choice->getIterator());
        }
        return builder.getInt32(rootIndex(base));
    }

    uint32_t rootIndex(Value *root) const
    {
        if (const auto *call = dyn_cast<CallInst>(root)) {
            const StringRef name = call->getCalledOperand()->getName();
            if (name == primitive::printfBuffer)
                return SOCL_CHECK_EXEMPT;
            const auto *image =
                name == primitive::imageData
                    ? dyn_cast<Argument>(call->getArgOperand(0)->stripPointerCasts())
                    : nullptr;
            return image ? image->getArgNo() : SOCL_CHECK_UNTRACED;
        }
        if (const auto *parameter = dyn_cast<Argument>(root)) {
            const socl_arg_kind kind = info.args[parameter->getArgNo()].kind;
            return kind == SOCL_ARG_GLOBAL || kind == SOCL_ARG_CONSTANT ? parameter->getArgNo()
                                                                        : SOCL_CHECK_EXEMPT;
        }
        return isa<GlobalValue, AllocaInst>(root) ? SOCL_CHECK_EXEMPT : SOCL_CHECK_UNTRACED;
    }

    Value *ask(const Operand &operand, uint32_t line)
    {
        Type *wide = builder.getInt64Ty();
        Value *const inputs[] = {hook,
                                 builder.CreatePtrToInt(operand.pointer, wide),
                                 builder.CreateZExt(operand.size, wide),
                                 builder.getInt32(operand.mode),
                                 argumentOf(operand.pointer),
                                 builder.getInt32(line),
                                 id[0],
                                 id[1],
                                 id[2]};
        const auto types = map_to_vector(inputs, [](Value *input) { return input->getType(); });
        return builder.CreateIsNotNull(
            builder.CreateCall(FunctionType::get(builder.getInt32Ty(), types, false),
                               builder.CreateLoad(builder.getPtrTy(), hook), inputs));
    }

    void guard(Instruction &access)
    {
        builder.SetInsertPoint(&access);
        Value *allowed = builder.getTrue();
        for (const Operand &operand : operandsOf(access))
            allowed = builder.CreateAnd(ask(operand, lineOf(access)), allowed);

        BasicBlock *before = access.getParent();
        Instruction *end = SplitBlockAndInsertIfThen(allowed, &access, false);
        builder.SetInsertPoint(access.getNextNode());
        access.moveBefore(*end->getParent(), end->getIterator());
        if (access.use_empty())
            return;
        // A skipped exchange claims success, lest the loop around it spin for ever.
        Value *skipped = Constant::getNullValue(access.getType());
        if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&access)) {
            IRBuilder<> earlier(before->getTerminator());
            skipped =
                earlier.CreateInsertValue(earlier.CreateInsertValue(skipped, earlier.getTrue(), 1),
                                          exchange->getCompareOperand(), 0);
        }
        PHINode *result = builder.CreatePHI(access.getType(), 2);
        access.replaceAllUsesWith(result);
        result->addIncoming(&access, end->getParent());
        result->addIncoming(skipped, before);
        arguments[result] = builder.getInt32(SOCL_CHECK_UNTRACED);
    }

    Module &module;
    const socl_kernel_info &info;
    IRBuilder<> builder;
    Value *hook = nullptr;
    Value *id[3] = {};
    DenseMap<Value *, Value *> arguments;
};

} // namespace

void instrumentAccesses(Module &module, const socl_kernel_ir &ir)
{
    Instrumenter(module, *socl_kernel_ir_info(&ir)).run();
}

} // namespace socl
