// Work-item functions, barriers, and copies by a whole work-group.
#include "compiler/builtins/call.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

Value *query(Call &c, StringRef primitive, unsigned dimension)
{
    return c.CreateCall(declarePure(c.ir, primitive, sizeType(c), c.getInt32Ty()),
                        c.getInt32(dimension));
}

// The primitives take only constant dimensions. `beyond` is the answer for any past the third.
template <const StringLiteral &Primitive, int beyond> Value *perDimension(Call &c)
{
    Value *dimension = c.operand(0);
    const auto *known = dyn_cast<ConstantInt>(dimension);
    if (known && known->getZExtValue() < 3)
        return query(c, Primitive, known->getZExtValue());
    Value *result = ConstantInt::get(c.type, beyond);
    for (unsigned i = 0; i < 3; i++)
        result = c.CreateSelect(c.CreateICmpEQ(dimension, c.getInt32(i)), query(c, Primitive, i),
                                result);
    return result;
}

Value *globalLinearId(Call &c)
{
    return linearise(c, primitive::globalSize, [&](unsigned i) {
        Value *id = query(c, primitive::globalId, i);
        return c.CreateNUWSub(id, query(c, primitive::globalOffset, i));
    });
}

// for (i = local linear id; i < count; i += group size) to[i] = from[i], with the stride on the
// global side. Waiting for the event is then a barrier.
Value *asyncCopy(Call &c)
{
    Value *count = c.operand(2);
    Type *size = count->getType();
    Value *stride = c.site.arg_size() == 5 ? c.operand(3) : integer(count, 1);
    Type *element = c.getIntNTy(c.elementBits);
    if (c.elements > 1)
        element = FixedVectorType::get(element, PowerOf2Ceil(c.elements));

    Value *first = localLinearId(c);
    Value *step = groupSize(c, primitive::localSize);
    BasicBlock *before = c.site.getParent();
    Instruction *exit = SplitBlockAndInsertIfThen(c.CreateICmpULT(first, count), &c.site, false);

    c.SetInsertPoint(exit);
    PHINode *index = c.CreatePHI(size, 2);
    auto address = [&](Value *base) {
        const bool isLocal = base->getType()->getPointerAddressSpace() == LocalSpace;
        return c.CreateInBoundsGEP(element, base, isLocal ? index : c.CreateMul(index, stride));
    };
    const Align alignment(c.elementBits / 8);
    Value *value = c.CreateAlignedLoad(element, address(c.operand(1)), alignment);
    c.CreateAlignedStore(value, address(c.operand(0)), alignment);
    Value *next = c.CreateNUWAdd(index, step);
    index->addIncoming(first, before);
    index->addIncoming(next, exit->getParent());
    c.CreateCondBr(c.CreateICmpULT(next, count), exit->getParent(), c.site.getParent());
    exit->eraseFromParent();
    return c.operand(c.site.arg_size() - 1);
}

constexpr Builtin builtins[] = {
    {"get_global_id", perDimension<primitive::globalId, 0>},
    {"get_local_id", perDimension<primitive::localId, 0>},
    {"get_group_id", perDimension<primitive::groupId, 0>},
    {"get_global_offset", perDimension<primitive::globalOffset, 0>},
    {"get_global_size", perDimension<primitive::globalSize, 1>},
    {"get_local_size", perDimension<primitive::localSize, 1>},
    {"get_enqueued_local_size", perDimension<primitive::enqueuedLocalSize, 1>},
    {"get_num_groups", perDimension<primitive::groupCount, 1>},
    {"get_global_linear_id", globalLinearId},
    {"get_local_linear_id", localLinearId},
    {"get_work_dim",
     [](Call &c) -> Value * {
         return c.CreateCall(declarePure(c.ir, primitive::workDim, c.type, {}));
     }},
    {"barrier", callBarrier},
    {"work_group_barrier", callBarrier},
    {"async_work_group_copy", asyncCopy},
    {"async_work_group_strided_copy", asyncCopy},
    {"wait_group_events", callBarrier},
    {"prefetch", [](Call &) -> Value * { return nullptr; }},
};

} // namespace

Type *sizeType(Call &c)
{
    return c.getIntPtrTy(c.ir.getDataLayout());
}

Value *groupSize(Call &c, StringRef extent)
{
    Value *product = query(c, extent, 0);
    for (const unsigned i : {1, 2})
        product = c.CreateNUWMul(product, query(c, extent, i));
    return product;
}

Value *linearise(Call &c, StringRef extent, function_ref<Value *(unsigned)> id)
{
    Value *result = id(2);
    for (const unsigned i : {1, 0}) {
        Value *outer = c.CreateNUWMul(result, query(c, extent, i));
        result = c.CreateNUWAdd(outer, id(i));
    }
    return result;
}

Value *localLinearId(Call &c)
{
    return query(c, primitive::localLinearId, 0);
}

Value *callBarrier(Call &c)
{
    auto *function =
        cast<Function>(c.ir.getOrInsertFunction(primitive::barrier, c.getVoidTy()).getCallee());
    function->setConvergent();
    function->setDoesNotThrow();
    return c.CreateCall(function);
}

Expander findWorkGroup(StringRef name)
{
    return findIn(builtins, name);
}

} // namespace socl
