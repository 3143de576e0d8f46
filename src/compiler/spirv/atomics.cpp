// Atomic instructions, and fences. As with OpenCL C's functions, every scope is that of all
// devices, and every order but a constant relaxed one is sequentially consistent.
#include "compiler/spirv/stand_in.hpp"

using namespace llvm;

namespace socl {
namespace {

using Update = AtomicRMWInst;

// After the pointer, the scope and the semantics.
constexpr unsigned valueIndex = 3;

constexpr std::pair<uint32_t, Update::BinOp> updates[] = {
    {OpAtomicIIncrement, Update::Add}, {OpAtomicIDecrement, Update::Sub},
    {OpAtomicIAdd, Update::Add},       {OpAtomicISub, Update::Sub},
    {OpAtomicSMin, Update::Min},       {OpAtomicUMin, Update::UMin},
    {OpAtomicSMax, Update::Max},       {OpAtomicUMax, Update::UMax},
    {OpAtomicAnd, Update::And},        {OpAtomicOr, Update::Or},
    {OpAtomicXor, Update::Xor},        {OpAtomicFAddEXT, Update::FAdd},
    {OpAtomicFMinEXT, Update::FMin},   {OpAtomicFMaxEXT, Update::FMax},
};

AtomicOrdering ordering(const StandIn &s)
{
    constexpr uint64_t orderBits = 0x1e;
    const auto *semantics = dyn_cast<ConstantInt>(s.operands[s.opcode == OpMemoryBarrier ? 1 : 2]);
    return semantics && (semantics->getLimitedValue() & orderBits) == 0
               ? AtomicOrdering::Monotonic
               : AtomicOrdering::SequentiallyConsistent;
}

// Floating-point values that are only moved go as their bits.
Value *bitsOf(StandIn &s, Value *value)
{
    Type *type = value->getType();
    return type->isFloatingPointTy()
               ? s.CreateBitCast(value, s.getIntNTy(type->getScalarSizeInBits()))
               : value;
}

Value *update(StandIn &s, Update::BinOp operation, Value *value)
{
    return s.CreateAtomicRMW(operation, s.operands[0], value, {}, ordering(s));
}

Value *store(StandIn &s, Value *value)
{
    StoreInst *access = s.CreateStore(value, s.operands[0]);
    access->setAtomic(ordering(s));
    return access;
}

} // namespace

Value *emitAtomic(StandIn &s)
{
    constexpr AtomicOrdering strongest = AtomicOrdering::SequentiallyConsistent;
    for (const auto &[opcode, operation] : updates)
        if (opcode == s.opcode)
            return update(s, operation,
                          s.operands.size() > valueIndex ? s.operands[valueIndex]
                                                         : ConstantInt::get(s.type, 1));
    switch (s.opcode) {
    case OpMemoryBarrier: // a relaxed one does nothing
        return ordering(s) == strongest ? s.CreateFence(strongest) : s.operands[0];
    case OpAtomicLoad: {
        LoadInst *access = s.CreateLoad(s.type, s.operands[0]);
        access->setAtomic(ordering(s));
        return access;
    }
    case OpAtomicStore:
        return store(s, s.operands[valueIndex]);
    case OpAtomicExchange:
        return s.CreateBitCast(update(s, Update::Xchg, bitsOf(s, s.operands[valueIndex])), s.type);
    case OpAtomicCompareExchange:
    case OpAtomicCompareExchangeWeak:
        return s.CreateExtractValue(s.CreateAtomicCmpXchg(s.operands[0], s.operands[5],
                                                          s.operands[4], {}, strongest, strongest),
                                    0);
    case OpAtomicFlagTestAndSet:
        return s.CreateIsNotNull(update(s, Update::Xchg, s.getInt32(1)));
    case OpAtomicFlagClear:
        return store(s, s.getInt32(0));
    default:
        return nullptr;
    }
}

} // namespace socl
