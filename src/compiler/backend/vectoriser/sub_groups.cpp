// A sub-group is the lanes of one vector, so its primitives work within registers:
//
//     ballot(p)        the bits of p & mask
//     shuffle(x, i)    a permutation
//     reduce(x)        x = mask ? x : identity;  x += x[lane ^ 8];  x += x[lane ^ 4];  ...
#include "compiler/sub_groups.hpp"

#include "compiler/backend/vectoriser/widener.hpp"

using namespace llvm;

namespace socl {
namespace {

uint64_t constantOperand(const CallInst &call, unsigned index)
{
    return cast<ConstantInt>(call.getArgOperand(index))->getZExtValue();
}

} // namespace

// Lane i gets what lane source(i) has in `values`, or the identity if that is negative.
Value *Widener::moveLanes(Value *values, Value *identity, function_ref<int(int)> source)
{
    const SmallVector<int> pattern(map_range(seq(static_cast<int>(lanes)), [&](int lane) {
        return source(lane) < 0 ? static_cast<int>(lanes) : source(lane);
    }));
    return builder.CreateShuffleVector(values, identity, pattern);
}

Value *Widener::combineLanes(CallInst &call, SubGroupOperation operation)
{
    const auto combiner = static_cast<Combiner>(constantOperand(call, 1));
    Value *identity = vector(call.getArgOperand(2));
    Value *values = blend(mask, vector(call.getArgOperand(0)), identity);
    if (operation == SubGroupOperation::Reduce) {
        for (int step = static_cast<int>(constantOperand(call, 3)) / 2; step > 0; step /= 2)
            values = combine(builder, combiner, values,
                             moveLanes(values, identity, [&](int lane) { return lane ^ step; }));
        return values;
    }
    if (operation == SubGroupOperation::ExclusiveScan)
        values = moveLanes(values, identity, [](int lane) { return lane - 1; });
    for (int step = 1; step < static_cast<int>(lanes); step *= 2)
        values =
            combine(builder, combiner,
                    moveLanes(values, identity, [&](int lane) { return lane - step; }), values);
    return values;
}

Packed Widener::shuffleLanes(CallInst &call)
{
    Value *values = builder.CreateFreeze(vector(call.getArgOperand(0)));
    Value *index = call.getArgOperand(1);
    if (shapes.of(&call).isUniform()) {
        Value *lane = builder.CreateAnd(builder.CreateFreeze(first(index)), lanes - 1);
        return {nullptr, builder.CreateExtractElement(values, lane)};
    }
    // Instruction selection knows this for a permutation.
    Value *sources = builder.CreateAnd(builder.CreateFreeze(vector(index)), lanes - 1);
    Value *result = PoisonValue::get(values->getType());
    for (unsigned lane = 0; lane < lanes; lane++)
        result = builder.CreateInsertElement(
            result,
            builder.CreateExtractElement(values, builder.CreateExtractElement(sources, lane)),
            lane);
    return {result};
}

Packed Widener::widenSubGroupOperation(CallInst &call, SubGroupOperation operation)
{
    if (operation == SubGroupOperation::Barrier) // the lanes are in step anyway
        return {};
    if (operation == SubGroupOperation::Shuffle)
        return shuffleLanes(call);
    if (operation == SubGroupOperation::Ballot) {
        Value *votes = builder.CreateSelect(mask, vector(call.getArgOperand(0)),
                                            Constant::getNullValue(mask->getType()));
        return {nullptr, builder.CreateZExt(maskBits(votes), call.getType())};
    }
    Value *values = combineLanes(call, operation);
    return shapes.of(&call).isUniform()
               ? Packed{nullptr, builder.CreateExtractElement(values, uint64_t{0})}
               : Packed{values};
}

} // namespace socl
