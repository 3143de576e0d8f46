// Each block holds the instructions of all lanes, one lane's after another's, for the scheduler to
// interleave. What has an exact stride is computed for lane 0 alone. The lanes stay together for as
// long as they agree at branches. Where they do not, each finishes the divergent part by itself:
//
//     if (c) A; else B;  C;   ->   if (c0 && c1)         A0 A1
//                                  else if (!c0 && !c1)  B0 B1
//                                  else                  { c0 ? A0 : B0;  c1 ? A1 : B1; }
//                                  C0 C1
//
// They meet again at the first block that all of them are bound to reach, which is one that Shapes
// finds to be led by the entry. Values pass between blocks in variables, so that copies of a block
// need not know of one another.
#include "compiler/backend/loops/chain.hpp"

#include "compiler/backend/analyses/shapes.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace socl {
namespace {

// In instructions. Staying together through a divergent part takes another copy of it, and of what
// follows each branch in it. A short part does not repay the test for agreement.
constexpr unsigned shortestSharedPart = 12;
constexpr unsigned sharingBudget = 3000;

// Without these, work-items that touch the same byte between two barriers have a data race.
bool synchronises(const Function &function)
{
    return any_of(instructions(function),
                  [](const Instruction &i) { return i.isAtomic() || i.isVolatile(); });
}

class Chainer {
public:
    Chainer(Function &scalar, unsigned lanes, unsigned axis, unsigned shortestPart)
        : scalar(scalar), lanes(lanes), shortestPart(shortestPart), flow(scalar),
          shapes(flow, {axis, lanes}), builder(scalar.getContext())
    {
    }
    Function &run();

private:
    using Part = SmallSetVector<BasicBlock *, 8>;
    // A phi has a second variable, for the value that it will take next.
    enum Role : uint8_t { Current, Incoming };

    BasicBlock *newBlock() { return BasicBlock::Create(builder.getContext(), "", chained); }
    bool isShared(const Value *value) const { return shapes.of(value).kind == Shape::Exact; }
    bool isLanesOwn(const Instruction &access) const;
    bool reunites(const BasicBlock *block) const { return shapes.leader(block)->isEntryBlock(); }

    Value *advance(IRBuilder<> &at, Value *lane0, const Value *original, unsigned lane) const;
    AllocaInst *variable(const Value *value, Role role, unsigned lane);
    Value *read(const Value *value, Role role, unsigned lane);
    Value *get(Value *value, unsigned lane);
    void copy(Instruction &instruction, unsigned lane);
    void handOver(BasicBlock *block, unsigned lane);
    BranchInst *copyBranch(BranchInst &branch, Value *condition,
                           function_ref<BasicBlock *(BasicBlock *)> target);

    Part divergentPart(BasicBlock *block) const;
    BasicBlock *emitApart(BranchInst &branch, ArrayRef<Value *> conditions, const Part &part);
    BasicBlock *together(BasicBlock *block);
    void emitDivergentBranch(BranchInst &branch);
    void emitTogether(BasicBlock *block);

    Function &scalar;
    const unsigned lanes;
    const unsigned shortestPart; // that the lanes share
    const Flow flow;
    const Shapes shapes;
    IRBuilder<> builder;
    Function *chained = nullptr;
    SmallVector<Metadata *> scopes; // one for each lane, if their accesses are independent
    unsigned spent = 0;             // of sharingBudget

    MapVector<std::tuple<const Value *, unsigned, unsigned>, AllocaInst *> variables;
    DenseMap<std::pair<const Value *, unsigned>, Value *> arrays;
    DenseMap<std::pair<const Value *, unsigned>, Value *> inBlock;
    MapVector<BasicBlock *, BasicBlock *> sharedBlocks;
    // While the lanes are apart: where they parted, and the shared variables copied there.
    Instruction *parting = nullptr;
    SmallPtrSet<AllocaInst *, 16> unshared;
};

// ---- Values ----

Value *Chainer::advance(IRBuilder<> &at, Value *lane0, const Value *original, unsigned lane) const
{
    const int64_t distance = shapes.of(original).stride * lane;
    Type *type = lane0->getType();
    if (distance == 0)
        return lane0;
    if (!type->isPointerTy())
        return at.CreateAdd(lane0, ConstantInt::getSigned(type, distance));
    return at.CreatePtrAdd(
        lane0, ConstantInt::getSigned(scalar.getDataLayout().getIndexType(type), distance));
}

AllocaInst *Chainer::variable(const Value *value, Role role, unsigned lane)
{
    AllocaInst *&slot = variables[{value, role, lane}];
    if (!slot)
        slot = new AllocaInst(value->getType(), 0, "", chained->getEntryBlock().begin());
    return slot;
}

Value *Chainer::read(const Value *value, Role role, unsigned lane)
{
    AllocaInst *own = variable(value, role, lane);
    if (lane != 0 && isShared(value) && unshared.insert(own).second) {
        IRBuilder<> early(parting);
        Value *lane0 = early.CreateLoad(value->getType(), variable(value, role, 0));
        early.CreateStore(advance(early, lane0, value, lane), own);
    }
    return builder.CreateLoad(value->getType(), own);
}

Value *Chainer::get(Value *value, unsigned lane)
{
    if (const auto *argument = dyn_cast<Argument>(value))
        return advance(builder, chained->getArg(argument->getArgNo()), value, lane);
    if (!isa<Instruction>(value))
        return value;
    if (isa<AllocaInst>(value))
        return arrays.lookup({value, lane});
    if (!parting && lane != 0 && isShared(value))
        return advance(builder, get(value, 0), value, lane);
    Value *known = inBlock.lookup({value, lane});
    return known ? known : read(value, Current, lane);
}

// Work-items may all fill one table with the same values, and then read it without a barrier. LLVM
// keeps one lane's stores, which must stay ahead of every lane's loads.
bool Chainer::isLanesOwn(const Instruction &access) const
{
    const auto *store = dyn_cast<StoreInst>(&access);
    if (!store)
        return isa<LoadInst>(access);
    const Shape place = shapes.of(store->getPointerOperand());
    return !place.hasStride() || place.stride != 0;
}

void Chainer::copy(Instruction &instruction, unsigned lane)
{
    const bool shared = !parting && !instruction.getType()->isVoidTy() && isShared(&instruction);
    if (isa<AllocaInst>(instruction) || (shared && lane != 0))
        return;
    Value *result = nullptr;
    if (isa<PHINode>(instruction)) {
        result = read(&instruction, Incoming, lane);
    } else {
        Instruction *clone = instruction.clone();
        for (Use &operand : clone->operands())
            operand = get(operand, lane);
        result = builder.Insert(clone);
        if (!shared && !scopes.empty() && isLanesOwn(instruction)) {
            SmallVector<Metadata *> others = scopes;
            others.erase(others.begin() + lane);
            LLVMContext &context = builder.getContext();
            clone->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(context, scopes[lane]));
            clone->setMetadata(LLVMContext::MD_noalias, MDNode::get(context, others));
        }
        // Lane 0 may have no use for a value that is poison to it, and that others build on.
        if (shared && any_of(instruction.operands(), [&](const Value *operand) {
                return shapes.of(operand).stride != 0;
            })) {
            clone->dropPoisonGeneratingAnnotations();
            if (clone->getOpcode() == Instruction::Or)
                result = builder.CreateAdd(clone->getOperand(0), clone->getOperand(1));
        }
    }
    inBlock[{&instruction, lane}] = result;
    if (instruction.isUsedOutsideOfBlock(instruction.getParent()))
        builder.CreateStore(result, variable(&instruction, Current, lane));
}

void Chainer::handOver(BasicBlock *block, unsigned lane)
{
    for (BasicBlock *successor : successors(block))
        for (const PHINode &phi : successor->phis())
            if (parting || lane == 0 || !isShared(&phi))
                builder.CreateStore(get(phi.getIncomingValueForBlock(block), lane),
                                    variable(&phi, Incoming, lane));
}

// ---- Control flow ----

BranchInst *Chainer::copyBranch(BranchInst &branch, Value *condition,
                                function_ref<BasicBlock *(BasicBlock *)> target)
{
    BranchInst *clone = builder.Insert(cast<BranchInst>(branch.clone()));
    if (condition)
        clone->setCondition(condition);
    for (unsigned i = 0; i < branch.getNumSuccessors(); i++)
        clone->setSuccessor(i, target(branch.getSuccessor(i)));
    return clone;
}

// What a lane may run after `block`, before all are together again.
Chainer::Part Chainer::divergentPart(BasicBlock *block) const
{
    Part part;
    for (size_t next = 0; block; block = next < part.size() ? part[next++] : nullptr)
        for (BasicBlock *successor : successors(block))
            if (!reunites(successor))
                part.insert(successor);
    return part;
}

// Returns the start of the code in which the lanes take `branch` and run `part`, in turn.
BasicBlock *Chainer::emitApart(BranchInst &branch, ArrayRef<Value *> conditions, const Part &part)
{
    const IRBuilderBase::InsertPointGuard guard(builder);
    BasicBlock *start = newBlock();
    builder.SetInsertPoint(start);
    BasicBlock *turn = newBlock();
    parting = builder.CreateBr(turn);
    unshared.clear();

    for (unsigned lane = 0; lane < lanes; lane++) {
        BasicBlock *nextTurn = lane + 1 < lanes ? newBlock() : nullptr;
        DenseMap<BasicBlock *, BasicBlock *> own;
        for (BasicBlock *block : part)
            own[block] = newBlock();
        auto target = [&](BasicBlock *block) {
            if (!reunites(block))
                return own.lookup(block);
            return nextTurn ? nextTurn : together(block);
        };
        builder.SetInsertPoint(turn);
        copyBranch(branch, conditions[lane], target)->setMetadata(LLVMContext::MD_loop, nullptr);
        for (BasicBlock *block : part) {
            builder.SetInsertPoint(own[block]);
            inBlock.clear();
            for (Instruction &instruction : drop_end(*block))
                copy(instruction, lane);
            handOver(block, lane);
            if (auto *end = dyn_cast<BranchInst>(block->getTerminator()))
                copyBranch(*end, end->isConditional() ? get(end->getCondition(), lane) : nullptr,
                           target);
            else if (nextTurn)
                builder.CreateBr(nextTurn);
            else
                builder.CreateRetVoid();
        }
        turn = nextTurn;
    }
    parting = nullptr;
    return start;
}

// The copy of `block` that all lanes share. run() fills it in.
BasicBlock *Chainer::together(BasicBlock *block)
{
    BasicBlock *&shared = sharedBlocks[block];
    if (!shared)
        shared = newBlock();
    return shared;
}

void Chainer::emitDivergentBranch(BranchInst &branch)
{
    SmallVector<Value *> conditions;
    for (unsigned lane = 0; lane < lanes; lane++)
        conditions.push_back(get(branch.getCondition(), lane));
    const Part part = divergentPart(branch.getParent());
    BasicBlock *apart = emitApart(branch, conditions, part);

    unsigned size = 0;
    bool repeats = false;
    for (const BasicBlock *block : part) {
        size += block->size();
        repeats |= flow.loops().isLoopHeader(block);
    }
    spent += size * lanes;
    if (spent > sharingBudget || (size < shortestPart && !repeats)) {
        builder.CreateBr(apart);
        return;
    }
    // The side that goes on with a loop, or that has work to do, is tested first.
    const Loop *loop = flow.loops().getLoopFor(branch.getParent());
    const unsigned first =
        reunites(branch.getSuccessor(0)) || (loop && !loop->contains(branch.getSuccessor(0))) ? 1
                                                                                              : 0;
    auto testAll = [&](unsigned side, BasicBlock *otherwise) {
        Value *all = side == 0 ? builder.CreateAnd(conditions)
                               : builder.CreateNot(builder.CreateOr(conditions));
        return builder.CreateCondBr(all, together(branch.getSuccessor(side)), otherwise,
                                    MDBuilder(builder.getContext()).createBranchWeights(7, 1));
    };
    BasicBlock *second = newBlock();
    testAll(first, second)->copyMetadata(branch, LLVMContext::MD_loop);
    builder.SetInsertPoint(second);
    testAll(1 - first, apart);
}

void Chainer::emitTogether(BasicBlock *block)
{
    builder.SetInsertPoint(together(block));
    inBlock.clear();
    // A shared load must wait for the earlier stores of every lane, since any may be its reader.
    const BasicBlock::iterator last = block->getTerminator()->getIterator();
    for (BasicBlock::iterator begin = block->begin(), end = begin; begin != last; begin = end) {
        for (bool written = false; end != last; written |= end++->mayWriteToMemory())
            if (written && end->mayReadFromMemory() && isShared(&*end))
                break;
        for (unsigned lane = 0; lane < lanes; lane++)
            for (Instruction &instruction : make_range(begin, end))
                copy(instruction, lane);
    }
    for (unsigned lane = 0; lane < lanes; lane++)
        handOver(block, lane);

    auto *branch = dyn_cast<BranchInst>(last);
    if (!branch)
        builder.CreateRetVoid();
    else if (branch->isConditional() && !shapes.of(branch->getCondition()).isUniform())
        emitDivergentBranch(*branch);
    else
        copyBranch(*branch, branch->isConditional() ? get(branch->getCondition(), 0) : nullptr,
                   [&](BasicBlock *successor) { return together(successor); });
}

Function &Chainer::run()
{
    chained = Function::Create(scalar.getFunctionType(), Function::InternalLinkage, "chained",
                               scalar.getParent());
    chained->copyAttributesFrom(&scalar);
    if (!synchronises(scalar)) {
        MDBuilder metadata(builder.getContext());
        MDNode *domain = metadata.createAnonymousAliasScopeDomain();
        for (unsigned lane = 0; lane < lanes; lane++)
            scopes.push_back(metadata.createAnonymousAliasScope(domain));
    }
    builder.SetInsertPoint(newBlock());
    for (const Instruction &instruction : instructions(scalar))
        for (unsigned lane = 0; lane < lanes && isa<AllocaInst>(instruction); lane++)
            arrays[{&instruction, lane}] = builder.Insert(instruction.clone());
    builder.CreateBr(together(&scalar.getEntryBlock()));
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows
    for (size_t i = 0; i < sharedBlocks.size(); i++)
        emitTogether((sharedBlocks.begin() + static_cast<ptrdiff_t>(i))->first);

    DominatorTree tree(*chained);
    PromoteMemToReg(SmallVector<AllocaInst *>(make_second_range(variables)), tree);
    return *chained;
}

} // namespace

Function &chain(Function &region, unsigned lanes, const Compilation &compilation)
{
    normaliseFlow(region);
    // On a GPU, any part may wait for memory for longer than the test takes.
    const bool isGpu = compilation.machine.llvm->getTargetTriple().isNVPTX();
    return Chainer(region, lanes, compilation.variant.axis, isGpu ? 0 : shortestSharedPart).run();
}

} // namespace socl
