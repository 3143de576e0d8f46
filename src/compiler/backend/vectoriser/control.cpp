// Control flow under masks. The blocks are laid out as Flow's tree, each under a test of whether
// any lane has come to it:
//
//     if (x < n) A; else B;   ->   m = x < n;  if (any(m)) A under m;  if (any(!m)) B under !m
//
// A branch on a uniform value sets a scalar flag in place of a mask, and the lanes stay together.
// A loop repeats while any lane has taken its back edge. No block runs with an empty mask, so
// uniform loads, divisions and loops need no further care.
#include "compiler/backend/groups/privates.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/backend/vectoriser/widener.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace socl {
namespace {

constexpr size_t largestCopiedLoop = 100; // instructions

bool isWorthACopy(const Loop &loop, const Shapes &shapes)
{
    size_t size = 0;
    for (const BasicBlock *block : loop.blocks())
        size += block->size();
    return size <= largestCopiedLoop && loop.isInnermost() && shapes.diverges(&loop) &&
           any_of(loop.getHeader()->phis(),
                  [&](const PHINode &counter) { return shapes.of(&counter).stride != 0; });
}

} // namespace

Widener::Widener(Function &scalar, unsigned lanes, const Compilation &compilation)
    : scalar(scalar), lanes(lanes), compilation(compilation), layout(scalar.getDataLayout()),
      flow(scalar),
      shapes(flow, {compilation.variant.axis, lanes, lanes == compilation.traits.sub_group_size}),
      builder(scalar.getContext())
{
}

BasicBlock *Widener::newBlock()
{
    return BasicBlock::Create(builder.getContext(), "", wide);
}

AllocaInst *Widener::newVariable(Type *type)
{
    variables.push_back(new AllocaInst(type, 0, "", wide->getEntryBlock().begin()));
    return variables.back();
}

Value *Widener::read(Value *variable)
{
    if (!variable)
        return nullptr;
    return builder.CreateLoad(cast<AllocaInst>(variable)->getAllocatedType(), variable);
}

Value *Widener::maskBits(Value *lanesOn)
{
    return builder.CreateBitCast(lanesOn, builder.getIntNTy(lanes));
}

Value *Widener::anyLane(Value *lanesOn)
{
    return lanesOn->getType()->isVectorTy() ? builder.CreateIsNotNull(maskBits(lanesOn)) : lanesOn;
}

Value *Widener::allLanes(Value *lanesOn)
{
    Value *bits = maskBits(lanesOn);
    return builder.CreateICmpEQ(bits, Constant::getAllOnesValue(bits->getType()));
}

// if (condition) likely(); else unlikely(); with their result, which may be null.
Value *Widener::choose(Value *condition, Emit likely, Emit unlikely)
{
    if (const auto *known = dyn_cast<ConstantInt>(condition))
        return known->isOne() ? likely() : unlikely();
    BasicBlock *arms[] = {newBlock(), newBlock()};
    BasicBlock *after = newBlock();
    builder.CreateCondBr(condition, arms[0], arms[1],
                         MDBuilder(builder.getContext()).createBranchWeights(31, 1));
    PHINode *result = nullptr;
    for (BasicBlock *arm : arms) {
        builder.SetInsertPoint(arm);
        if (Value *value = arm == arms[0] ? likely() : unlikely()) {
            result = result ? result : PHINode::Create(value->getType(), 2, "", after);
            result->addIncoming(value, builder.GetInsertBlock());
        }
        builder.CreateBr(after);
    }
    builder.SetInsertPoint(after);
    return result;
}

// Starts the variables through which the edges into `block` hand over lanes and values.
void Widener::declareVariables(BasicBlock *block)
{
    auto declare = [&](Constant *initial) {
        AllocaInst *variable = newVariable(initial->getType());
        builder.CreateStore(initial, variable);
        return variable;
    };
    if (!flow.rejoins(block) || flow.loops().isLoopHeader(block)) {
        Type *type = shapes.leader(block) == block ? mask->getType() : builder.getInt1Ty();
        arrivals[block] = declare(Constant::getNullValue(type));
    }
    for (const PHINode &phi : block->phis()) {
        const Shape shape = shapes.of(&phi);
        Packed &packed = phis[&phi];
        if (shape.kind != Shape::Exact)
            packed.vector = declare(PoisonValue::get(wideType(phi.getType())));
        if (shapes.isGuessed(&phi))
            continue;
        if (shape.hasStride())
            packed.first = declare(PoisonValue::get(phi.getType()));
        if (shape.kind == Shape::Likely)
            packed.holds = declare(builder.getTrue());
    }
}

// The edge is taken where `condition`, if there is one, equals `sense`.
void Widener::emitEdge(BasicBlock *from, BasicBlock *to, Value *condition, bool sense)
{
    Value *taken = builder.getTrue();
    if (condition) {
        taken = shapes.of(condition).isUniform() ? first(condition) : vector(condition);
        taken = sense ? taken : builder.CreateNot(taken);
    }
    // Selects, since an inactive lane's condition may be poison.
    Value *none = Constant::getNullValue(mask->getType());
    Value *going = taken->getType()->isVectorTy() ? builder.CreateSelect(mask, taken, none)
                                                  : builder.CreateSelect(taken, mask, none);

    if (AllocaInst *arrival = arrivals.lookup(to)) {
        const bool byLane = arrival->getAllocatedType()->isVectorTy();
        builder.CreateStore(byLane ? builder.CreateOr(read(arrival), going) : taken, arrival);
    }
    // Where lanes do not mix, the last edge to be considered is the one that was taken.
    for (const PHINode &phi : to->phis()) {
        Value *incoming = phi.getIncomingValueForBlock(from);
        const Packed &variable = phis[&phi];
        if (variable.vector) {
            Value *value = vector(incoming);
            if (shapes.mixes(to))
                value = blend(going, value, read(variable.vector));
            builder.CreateStore(value, variable.vector);
        }
        if (variable.first)
            builder.CreateStore(first(incoming), variable.first);
        const bool fits = shapes.of(incoming).stride == shapes.of(&phi).stride;
        if (variable.holds)
            builder.CreateStore(fits ? holds(incoming) : builder.getFalse(), variable.holds);
    }
}

void Widener::emitBlock(BasicBlock *block)
{
    masks[block] = mask;
    for (Instruction &instruction : *block) {
        builder.SetCurrentDebugLocation(instruction.getDebugLoc());
        if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
            const Packed &variable = phis[phi];
            values[phi] = {read(variable.vector), read(variable.first), read(variable.holds)};
            if (shapes.isGuessed(phi) && shapes.of(phi).hasStride())
                confirmStride(*phi, values[phi]);
        } else if (!instruction.isTerminator()) {
            emitInstruction(instruction);
        }
    }
    for (BasicBlock *child : flow.children(block))
        declareVariables(child);
    if (auto *branch = dyn_cast<BranchInst>(block->getTerminator())) {
        Value *condition = branch->isConditional() ? branch->getCondition() : nullptr;
        for (unsigned i = 0; i < branch->getNumSuccessors(); i++)
            emitEdge(block, branch->getSuccessor(i), condition, i == 0);
    }
    for (BasicBlock *child : flow.children(block))
        emitChild(child);
}

void Widener::emitIteration(BasicBlock *header)
{
    AllocaInst *again = arrivals[header];
    builder.CreateStore(Constant::getNullValue(again->getAllocatedType()), again);
    emitBlock(header);
}

// The lanes of `for (i = id; i < n; i += size)` leave together, or one iteration apart. So a copy
// of the loop without masks runs for as long as all of them stay.
void Widener::emitLoopWhileFull(const Loop &loop)
{
    // No lane has left at the start of an iteration. Saying so keeps the exits out of the loop.
    SmallVector<std::pair<Value *, Value *>> untouched;
    SmallVector<BasicBlock *> exits;
    loop.getUniqueExitBlocks(exits);
    auto remember = [&](Value *variable) {
        if (variable)
            untouched.emplace_back(read(variable), variable);
    };
    for (BasicBlock *exit : exits) {
        remember(arrivals.lookup(exit));
        for (const PHINode &phi : exit->phis())
            remember(phis[&phi].vector);
    }

    BasicBlock *top = newBlock();
    BasicBlock *after = newBlock();
    auto goOn = [&] {
        builder.CreateCondBr(allLanes(read(arrivals[loop.getHeader()])), top, after);
    };
    goOn();
    builder.SetInsertPoint(top);
    for (const auto &[value, variable] : untouched)
        builder.CreateStore(value, variable);
    mask = Constant::getAllOnesValue(mask->getType());
    emitIteration(loop.getHeader());
    goOn();
    builder.SetInsertPoint(after);
}

void Widener::emitLoop(BasicBlock *header)
{
    AllocaInst *again = arrivals[header];
    BasicBlock *top = newBlock();
    BasicBlock *after = newBlock();
    if (const Loop &loop = *flow.loops().getLoopFor(header); isWorthACopy(loop, shapes)) {
        emitLoopWhileFull(loop);
        builder.CreateCondBr(anyLane(read(again)), top, after);
    } else {
        builder.CreateBr(top);
    }
    builder.SetInsertPoint(top);
    if (shapes.leader(header) == header)
        mask = read(again);
    emitIteration(header);
    builder.CreateCondBr(anyLane(read(again)), top, after);
    builder.SetInsertPoint(after);
}

void Widener::emitChild(BasicBlock *block)
{
    mask = masks[flow.parent(block)];
    if (flow.loops().isLoopHeader(block)) {
        emitLoop(block);
        return;
    }
    if (flow.rejoins(block)) {
        emitBlock(block);
        return;
    }
    if (isa<ReturnInst>(block->front()))
        return;
    Value *arrived = read(arrivals[block]);
    BasicBlock *inside = newBlock();
    BasicBlock *after = newBlock();
    builder.CreateCondBr(anyLane(arrived), inside, after);
    builder.SetInsertPoint(inside);
    mask = shapes.leader(block) == block ? arrived : masks[shapes.leader(block)];
    emitBlock(block);
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
}

Function &Widener::run(bool partial)
{
    wide = Function::Create(scalar.getFunctionType(), Function::InternalLinkage, "wide",
                            scalar.getParent());
    wide->copyAttributesFrom(&scalar);
    for (auto [from, to] : zip(scalar.args(), wide->args()))
        values[&from].first = &to;
    BasicBlock *entry = newBlock();
    BasicBlock *start = newBlock();
    IRBuilder<>(entry).CreateBr(start);
    builder.SetInsertPoint(start);

    mask = Constant::getAllOnesValue(wideType(builder.getInt1Ty()));
    if (partial) {
        Value *remaining = param(*wide, Remaining);
        Value *count = builder.CreateBinaryIntrinsic(Intrinsic::umin, remaining,
                                                     ConstantInt::get(remaining->getType(), lanes));
        mask = builder.CreateICmpSLT(spread(builder.getInt32(0), 1),
                                     spread(builder.CreateTrunc(count, builder.getInt32Ty()), 0));
    }
    findStreams();
    emitBlock(&scalar.getEntryBlock());
    builder.CreateRetVoid();

    DominatorTree tree(*wide);
    PromoteMemToReg(variables, tree);
    return *wide;
}

Function &duplicate(Function &function)
{
    ValueToValueMapTy map;
    return *CloneFunction(&function, map);
}

Function &widen(Function &region, unsigned lanes, bool partial, const Compilation &compilation)
{
    Function &scalar = duplicate(region);
    spreadPrivateArraysOverLanes(scalar, lanes);
    normaliseFlow(scalar);
    Function &wide = Widener(scalar, lanes, compilation).run(partial);
    scalar.eraseFromParent();
    return wide;
}

} // namespace socl
