// Atomic functions, in the styles of OpenCL C 1.x and of C11, and fences. Every scope is that of
// all devices, and every order but a literal memory_order_relaxed is sequentially consistent.
#include "compiler/builtins/call.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace socl {
namespace {

using Operation = AtomicRMWInst::BinOp;

// `index` is where the _explicit form has its order.
AtomicOrdering ordering(const Call &c, unsigned index)
{
    const auto *order =
        c.name.ends_with("_explicit") ? dyn_cast<ConstantInt>(c.operand(index)) : nullptr;
    return order && order->isZero() ? AtomicOrdering::Monotonic
                                    : AtomicOrdering::SequentiallyConsistent;
}

// The functions of C11's style have fetch_ or exchange in their names.
Value *noteStyle(Call &c, Instruction *access)
{
    if (!c.name.contains("fetch_") && !c.name.contains("exchange"))
        access->setMetadata(unorderedMetadata, MDNode::get(c.getContext(), {}));
    return access;
}

// Floating-point values that are only moved go as their bits.
template <Operation ifSigned, Operation ifUnsigned = ifSigned, Operation ifReal = ifSigned>
Value *modify(Call &c)
{
    const bool isArithmetic = ifReal != ifSigned && c.type->isFloatingPointTy();
    Value *value = c.site.arg_size() == 1 ? ConstantInt::get(c.type, 1) : c.operand(1);
    const Operation forIntegers = c.isSigned ? ifSigned : ifUnsigned;
    Instruction *update =
        c.CreateAtomicRMW(isArithmetic ? ifReal : forIntegers, c.operand(0),
                          isArithmetic ? value : c.bitsOf(value), {}, ordering(c, 2));
    return c.CreateBitCast(noteStyle(c, update), c.type);
}

Value *exchangeIfEqual(Call &c, Value *expected)
{
    constexpr AtomicOrdering order = AtomicOrdering::SequentiallyConsistent;
    return noteStyle(
        c, c.CreateAtomicCmpXchg(c.operand(0), expected, c.bitsOf(c.operand(2)), {}, order, order));
}

// After a success, another work-item may already be using what `expected` points to.
Value *compareExchange(Call &c)
{
    Value *outcome = exchangeIfEqual(c, c.CreateLoad(c.getIntNTy(c.elementBits), c.operand(1)));
    Value *found = c.CreateExtractValue(outcome, 0);
    Value *succeeded = c.CreateExtractValue(outcome, 1);
    c.SetInsertPoint(SplitBlockAndInsertIfElse(succeeded, &c.site, false));
    c.CreateStore(found, c.operand(1));
    c.SetInsertPoint(&c.site);
    return succeeded;
}

Value *load(Call &c)
{
    LoadInst *value = c.CreateLoad(c.type, c.operand(0));
    value->setAtomic(ordering(c, 1));
    return value;
}

Value *store(Call &c, Value *value, AtomicOrdering order)
{
    c.CreateStore(value, c.operand(0))->setAtomic(order);
    return nullptr;
}

Value *testAndSet(Call &c)
{
    return c.CreateIsNotNull(
        c.CreateAtomicRMW(Operation::Xchg, c.operand(0), c.getInt32(1), {}, ordering(c, 1)));
}

template <AtomicOrdering order> Value *fence(Call &c)
{
    return c.CreateFence(order);
}

// By their names without atom_, atomic_, fetch_ and _explicit.
constexpr Builtin atomics[] = {
    {"add", modify<Operation::Add, Operation::Add, Operation::FAdd>},
    {"sub", modify<Operation::Sub, Operation::Sub, Operation::FSub>},
    {"inc", modify<Operation::Add>},
    {"dec", modify<Operation::Sub>},
    {"and", modify<Operation::And>},
    {"or", modify<Operation::Or>},
    {"xor", modify<Operation::Xor>},
    {"min", modify<Operation::Min, Operation::UMin, Operation::FMin>},
    {"max", modify<Operation::Max, Operation::UMax, Operation::FMax>},
    {"xchg", modify<Operation::Xchg>},
    {"exchange", modify<Operation::Xchg>},
    {"cmpxchg", [](Call &c) { return c.CreateExtractValue(exchangeIfEqual(c, c.operand(1)), 0); }},
    {"compare_exchange_strong", compareExchange},
    {"compare_exchange_weak", compareExchange},
    {"load", load},
    {"store", [](Call &c) { return store(c, c.operand(1), ordering(c, 2)); }},
    {"init", [](Call &c) { return store(c, c.operand(1), AtomicOrdering::NotAtomic); }},
    {"flag_clear", [](Call &c) { return store(c, c.getInt32(0), ordering(c, 1)); }},
    {"flag_test_and_set", testAndSet},
    {"work_item_fence", fence<AtomicOrdering::SequentiallyConsistent>},
};

constexpr Builtin fences[] = {
    {"mem_fence", fence<AtomicOrdering::AcquireRelease>},
    {"read_mem_fence", fence<AtomicOrdering::Acquire>},
    {"write_mem_fence", fence<AtomicOrdering::Release>},
};

} // namespace

Expander findAtomic(StringRef name)
{
    if (!name.consume_front("atomic_") && !name.consume_front("atom_"))
        return findIn(fences, name);
    name.consume_front("fetch_");
    name.consume_back("_explicit");
    return findIn(atomics, name);
}

} // namespace socl
