// Turns each call to printf into code that appends a record to the buffer (see printf.hpp):
//
//     at = used < capacity ? atomic_add(&used, words) : capacity;
//     if (at + words <= capacity) store the record, and give 0
//     else { if (at < capacity) store a 0; give -1 }
#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/printf.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

class SiteLowering {
public:
    SiteLowering(CallInst &site, PrintfTable &out) : call(site), table(out), builder(&site) {}

    void run()
    {
        std::vector<PrintfOperand> &operands = table.sites.emplace_back();
        record.push_back(builder.getInt64(table.sites.size()));
        for (Value *operand : call.args())
            operands.push_back(encode(operand));
        Value *fitted = appendRecord();
        builder.SetInsertPoint(&call);
        call.replaceAllUsesWith(builder.CreateSExt(builder.CreateNot(fitted), call.getType()));
        call.eraseFromParent();
    }

private:
    Value *intern(StringRef text)
    {
        const size_t index = find(table.strings, text) - table.strings.begin();
        if (index == table.strings.size())
            table.strings.push_back(text.str());
        return builder.getInt64(index);
    }

    // A string that is chosen at run time is recognised by its address.
    Value *stringIndex(Value *pointer)
    {
        StringRef text;
        if (getConstantStringInfo(pointer, text))
            return intern(text);
        Value *index = builder.getInt64(UINT64_MAX);
        for (GlobalVariable &candidate : call.getModule()->globals())
            if (candidate.getType() == pointer->getType() &&
                getConstantStringInfo(&candidate, text))
                index = builder.CreateSelect(builder.CreateICmpEQ(pointer, &candidate),
                                             intern(text), index);
        return index;
    }

    PrintfOperand encode(Value *operand)
    {
        Type *type = operand->getType();
        Type *word = builder.getInt64Ty();
        if (type->isPointerTy()) {
            const unsigned space = type->getPointerAddressSpace();
            StringRef text; // DPC++ keeps its literals in global memory
            const bool isConstant = !is_contained({PrivateSpace, GlobalSpace, LocalSpace}, space) ||
                                    getConstantStringInfo(operand, text);
            record.push_back(isConstant ? stringIndex(operand)
                                        : builder.CreatePtrToInt(operand, word));
            return {isConstant ? PrintfOperand::String : PrintfOperand::Integer, 1};
        }
        const auto *vector = dyn_cast<FixedVectorType>(type);
        const unsigned elements = vector ? vector->getNumElements() : 1;
        for (unsigned i = 0; i < elements; i++) {
            Value *element = vector ? builder.CreateExtractElement(operand, i) : operand;
            if (type->isFPOrFPVectorTy())
                element = builder.CreateBitCast(
                    builder.CreateFPCast(element, builder.getDoubleTy()), word);
            record.push_back(element->getType()->isIntegerTy()
                                 ? builder.CreateSExtOrTrunc(element, word)
                                 : builder.getInt64(0));
        }
        return {type->isFPOrFPVectorTy() ? PrintfOperand::Real : PrintfOperand::Integer, elements};
    }

    // Gives whether the record fitted.
    Value *appendRecord()
    {
        Type *word = builder.getInt64Ty();
        Type *count = builder.getInt32Ty();
        Value *header = builder.CreateCall(declarePure(*call.getModule(), primitive::printfBuffer,
                                                       builder.getPtrTy(GlobalSpace), {}));
        Value *capacity = builder.CreateLoad(count, builder.CreateConstGEP1_32(count, header, 1));

        // Once the buffer is full the count stands still, so that it cannot wrap.
        LoadInst *used = builder.CreateLoad(count, header);
        used->setAtomic(AtomicOrdering::Monotonic);
        Value *size = builder.getInt32(record.size());
        Value *step =
            builder.CreateSelect(builder.CreateICmpULT(used, capacity), size, builder.getInt32(0));
        Value *at = builder.CreateAtomicRMW(AtomicRMWInst::Add, header, step, {},
                                            AtomicOrdering::Monotonic);
        Value *start = builder.CreateGEP(word, builder.CreateConstGEP1_32(word, header, 1), at);
        Value *starts = builder.CreateICmpULT(at, capacity);
        Value *fits = builder.CreateICmpULE(builder.CreateAdd(at, size), capacity);

        builder.SetInsertPoint(SplitBlockAndInsertIfThen(starts, &call, false));
        builder.CreateStore(builder.CreateSelect(fits, record[0], builder.getInt64(0)), start);
        builder.SetInsertPoint(SplitBlockAndInsertIfThen(fits, &call, false));
        for (unsigned i = 1; i < record.size(); i++)
            builder.CreateStore(record[i], builder.CreateConstGEP1_32(word, start, i));
        return fits;
    }

    CallInst &call;
    PrintfTable &table;
    IRBuilder<> builder;
    std::vector<Value *> record;
};

} // namespace

PrintfTable lowerPrintf(Function &kernel)
{
    std::vector<CallInst *> calls;
    for (Instruction &instruction : instructions(kernel))
        if (auto *call = dyn_cast<CallInst>(&instruction))
            if (isPrintf(*call->getCalledFunction()))
                calls.push_back(call);

    PrintfTable table;
    for (CallInst *call : reverse(calls)) // each cuts its block, and so moves all that follows
        SiteLowering(*call, table).run();
    return table;
}

} // namespace socl
