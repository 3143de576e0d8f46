// The address of a load tells which work-item of the producers made the value:
//
//     t[i] = a[i] - b[i];
//     for (...) sum += t[k] * t[k];     ->     for (...) sum += (a[k] - b[k]) * (a[k] - b[k]);
//
// The consumer's own loops and barriers stay as they are, and so does the order of its additions.
#include "compiler/fusion/inlining.hpp"

#include "compiler/compatibility.hpp"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

constexpr unsigned longestResult = 6000; // instructions, before they are simplified

// The cell at `pointer`, or null if that is no plain sum. Whole cells are not divided again, so
// that the vectoriser sees their stride.
Value *cellAt(IRBuilder<> &builder, Value *pointer, const Argument &buffer, Value *base,
              unsigned cellBytes)
{
    const DataLayout &layout = buffer.getParent()->getDataLayout();
    Type *size = base->getType();
    compatible::IndexScales scales;
    APInt constant(size->getIntegerBitWidth(), 0);
    while (auto *step = dyn_cast<GetElementPtrInst>(pointer)) {
        if (!step->collectOffset(layout, constant.getBitWidth(), scales, constant))
            return nullptr;
        pointer = step->getPointerOperand();
    }
    if (pointer != &buffer)
        return nullptr;

    Value *bytes = builder.CreateSub(builder.getInt(constant), base);
    Value *cells = ConstantInt::get(size, 0);
    for (const auto &[index, scale] : scales) {
        const bool isWhole = scale.srem(cellBytes) == 0;
        Value *term = builder.CreateMul(builder.CreateSExtOrTrunc(index, size),
                                        builder.getInt(isWhole ? scale.sdiv(cellBytes) : scale));
        Value *&sum = isWhole ? cells : bytes;
        sum = builder.CreateAdd(sum, term);
    }
    return builder.CreateAdd(builder.CreateExactSDiv(bytes, ConstantInt::get(size, cellBytes)),
                             cells);
}

class Inliner {
public:
    Inliner(const socl_recipe &recipe, ArrayRef<MemberCode> code, Parameters &parameters)
        : recipe(recipe), code(code), parameters(parameters)
    {
    }
    bool replaceLoads(Argument &argument, unsigned buffer);

private:
    Value *compute(Instruction &before, unsigned buffer, Value *cell, Type *type);
    bool replace(LoadInst &load, const Argument &argument, unsigned buffer);

    const socl_recipe &recipe;
    ArrayRef<MemberCode> code;
    Parameters &parameters;
};

Value *Inliner::compute(Instruction &before, unsigned buffer, Value *cell, Type *type)
{
    Members members(recipe, code, parameters, before, cell);
    IRBuilder<> builder(&before);
    Value *pointer = members.pointer(builder, buffer, 0, recipe.buffers[buffer].cell_bytes);
    const WeakTrackingVH value(builder.CreateLoad(type, pointer));
    if (!members.finish(true) || before.getFunction()->getInstructionCount() > longestResult)
        return nullptr;
    return value;
}

bool Inliner::replace(LoadInst &load, const Argument &argument, unsigned buffer)
{
    const unsigned cellBytes = recipe.buffers[buffer].cell_bytes;
    const uint64_t bytes = load.getDataLayout().getTypeStoreSize(load.getType());
    IRBuilder<> builder(&load);
    Value *base =
        parameters.size(builder, {SOCL_FROM_LAYOUT, buffer, offsetof(socl_buffer_layout, base)});
    Value *first = cellAt(builder, load.getPointerOperand(), argument, base, cellBytes);
    if (!first || bytes % cellBytes != 0 || load.getAlign().value() % cellBytes != 0)
        return false;

    SmallVector<Value *> parts;
    for (unsigned i = 0; i < bytes / cellBytes; i++) {
        Value *cell = IRBuilder<>(&load).CreateAdd(first, ConstantInt::get(first->getType(), i));
        parts.push_back(compute(load, buffer, cell, typeOfSize(cellBytes, load.getType())));
        if (!parts.back())
            return false;
    }
    builder.SetInsertPoint(&load);
    load.replaceAllUsesWith(joinParts(builder, parts, load.getType()));
    load.eraseFromParent();
    return true;
}

bool Inliner::replaceLoads(Argument &argument, unsigned buffer)
{
    const auto accesses = findPlainAccesses(argument);
    return accesses && all_of(*accesses, [&](Instruction *access) {
               return isa<LoadInst>(access) && replace(*cast<LoadInst>(access), argument, buffer);
           });
}

} // namespace

bool inlineProducers(const socl_recipe &recipe, ArrayRef<MemberCode> code, Parameters &parameters)
{
    const unsigned last = recipe.member_count - 1;
    Inliner inliner(recipe, code, parameters);
    for (Argument &argument : code[last].signature->args()) {
        const unsigned arg = argument.getArgNo();
        const unsigned link =
            arg < SOCL_MAX_MEMBER_BUFFER_ARG ? recipe.members[last].buffers[arg] : 0;
        Value *replacement = PoisonValue::get(argument.getType());
        if (link == 0) {
            replacement = parameters.like(argument, code[last].info->args[arg], last);
        } else if (recipe.buffers[link - 1].cell_bytes == 0) {
            auto *buffer = cast<Instruction>(parameters.buffer(link - 1));
            replacement =
                IRBuilder<>(buffer->getNextNode()).CreateAddrSpaceCast(buffer, argument.getType());
        } else if (!inliner.replaceLoads(argument, link - 1)) {
            return false;
        }
        argument.replaceAllUsesWith(replacement);
    }
    return true;
}

} // namespace socl
