// The forms of a kernel for launches that the rest of StreamOCL does not know. compiler.h says what
// each is for. They differ from the plain one only in how ids and pointers are worked out.
#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/implicit.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

using Triple = std::array<Value *, 3>;

// Answers a kernel's questions about the range that the program gave, from the range that runs.
class Reshaper {
public:
    Reshaper(GrowingKernel &kernel, uint32_t form)
        : kernel(kernel), isPadded((form & SOCL_FORM_PADDED) != 0),
          isFlattened((form & SOCL_FORM_FLATTENED) != 0),
          size(kernel.function().getDataLayout().getIntPtrType(kernel.function().getContext())),
          builder(size->getContext())
    {
    }
    void run();

private:
    Triple ask(StringRef primitive);
    Triple given(size_t field);
    Value *shapeGroup();
    void returnUnless(Value *condition);

    GrowingKernel &kernel;
    const bool isPadded;
    const bool isFlattened;
    Type *const size;
    IRBuilder<> builder;
    StringMap<Triple> answers; // by primitive
};

Triple Reshaper::ask(StringRef primitive)
{
    Function *callee =
        declarePure(*kernel.function().getParent(), primitive, size, builder.getInt32Ty());
    Triple values;
    for (unsigned d = 0; d < 3; d++)
        values[d] = builder.CreateCall(callee, builder.getInt32(d));
    return values;
}

Triple Reshaper::given(size_t field)
{
    Triple values;
    for (unsigned d = 0; d < 3; d++)
        values[d] = builder.CreateTrunc(
            kernel.request(SOCL_ROLE_RANGE, field + (d * sizeof(uint64_t)), "(range)"), size);
    return values;
}

// Fills in the answers, and returns whether the program asked for this work-item.
Value *Reshaper::shapeGroup()
{
    const Triple group = ask(primitive::groupId);
    Triple &enqueued = answers[primitive::enqueuedLocalSize];
    enqueued =
        isFlattened ? given(offsetof(streamocl_range, local_size)) : ask(primitive::localSize);
    Triple &extent = answers[primitive::localSize] = enqueued;
    Triple local = ask(primitive::localId);
    Value *exists = builder.getTrue();
    if (isPadded || isFlattened)
        answers[primitive::globalSize] = given(offsetof(streamocl_range, global_size));
    for (unsigned d = 0; d < 3 && isPadded; d++) {
        Value *before = builder.CreateMul(group[d], enqueued[d]);
        Value *all = answers[primitive::globalSize][d];
        extent[d] = builder.CreateBinaryIntrinsic(Intrinsic::umin, enqueued[d],
                                                  builder.CreateSub(all, before));
        if (!isFlattened)
            exists = builder.CreateAnd(
                builder.CreateICmpULT(
                    builder.CreateSub(ask(primitive::globalId)[d], ask(primitive::globalOffset)[d]),
                    all),
                exists);
    }

    Value *linear = local[0];
    for (unsigned d = 1; d < 3 && !isFlattened; d++) {
        Value *stride = d == 1 ? extent[0] : builder.CreateNUWMul(extent[0], extent[1]);
        linear = builder.CreateNUWAdd(builder.CreateNUWMul(local[d], stride), linear);
    }
    answers[primitive::localLinearId] = {linear};
    if (!isFlattened)
        return exists;

    Value *row = builder.CreateUDiv(linear, extent[0]);
    local = {builder.CreateURem(linear, extent[0]), builder.CreateURem(row, extent[1]),
             builder.CreateUDiv(row, extent[1])};
    answers[primitive::localId] = local;
    const Triple offset = answers[primitive::globalOffset] =
        given(offsetof(streamocl_range, global_offset));
    for (unsigned d = 0; d < 3; d++)
        answers[primitive::globalId][d] = builder.CreateAdd(
            builder.CreateAdd(offset[d], builder.CreateMul(group[d], enqueued[d])), local[d]);
    return isPadded ? builder.CreateICmpULT(local[2], extent[2]) : exists;
}

void Reshaper::returnUnless(Value *condition)
{
    BasicBlock *start = builder.GetInsertBlock();
    BasicBlock *body = start->splitBasicBlock(builder.GetInsertPoint());
    for (Instruction &array : make_early_inc_range(*body))
        if (isa<AllocaInst>(array))
            array.moveBefore(*start, start->getTerminator()->getIterator());
    BasicBlock *end = BasicBlock::Create(builder.getContext(), "", start->getParent());
    IRBuilder<>(end).CreateRetVoid();
    start->getTerminator()->eraseFromParent();
    IRBuilder<>(start).CreateCondBr(condition, body, end);
}

void Reshaper::run()
{
    SmallVector<CallInst *> questions;
    for (Instruction &instruction : instructions(kernel.function()))
        if (auto *call = dyn_cast<CallInst>(&instruction))
            questions.push_back(call);
    builder.SetInsertPoint(&*kernel.atStart().GetInsertPoint());
    Value *exists = shapeGroup();
    if (isPadded)
        returnUnless(exists);
    for (CallInst *call : questions) {
        const auto answer = answers.find(call->getCalledOperand()->getName());
        if (answer == answers.end())
            continue;
        call->replaceAllUsesWith(
            answer->second[cast<ConstantInt>(call->getArgOperand(0))->getZExtValue()]);
        call->eraseFromParent();
    }
}

} // namespace

void reshapeRange(GrowingKernel &kernel, uint32_t form)
{
    Reshaper(kernel, form).run();
}

void offsetPointers(GrowingKernel &kernel)
{
    for (Argument &base : kernel.function().args()) {
        const socl_arg_info info = kernel.info().args[base.getArgNo()];
        if ((info.kind != SOCL_ARG_GLOBAL && info.kind != SOCL_ARG_CONSTANT) || base.use_empty())
            continue;
        Value *offset = kernel.request(SOCL_ROLE_OFFSET, base.getArgNo(), "(offset)");
        Value *pointer = kernel.atStart().CreatePtrAdd(&base, offset);
        base.replaceUsesWithIf(pointer, [&](const Use &use) { return use.getUser() != pointer; });
    }
}

} // namespace socl
