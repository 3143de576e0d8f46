// Each region becomes a function, which the loop nest runs for all work-items of a group before it
// starts the next. A value that is alive at a barrier is carried over in the cheapest way:
//
//     arithmetic on ids and uniform values    computed again where it is used
//     the same in the whole group             one field of the group's state
//     anything else                           an array in scratch memory, indexed by work-item
//
// The language requires all work-items of a group to reach the same barrier. Where the analysis
// cannot prove that, each work-item also records where it waits, so that one which has returned
// early stays out of the later regions.
#include "compiler/backend/groups/barriers.hpp"

#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/groups/privates.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/waits.hpp"

#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace socl {
namespace {

// The most instructions that are repeated to save one spill.
constexpr int recomputeBudget = 24;

// Enough lanes for the analysis to tell strides.
constexpr unsigned typicalLanes = 16;

SmallVector<Instruction *> findBarriers(Function &item)
{
    SmallVector<Instruction *> barriers;
    for (Instruction &instruction : instructions(item))
        if (isBarrier(instruction))
            barriers.push_back(&instruction);
    return barriers;
}

Extent localSize(const Compilation &compilation)
{
    const uint32_t *size = compilation.variant.local_size;
    return {size[0], size[1], size[2]};
}

BasicBlock *blockOfUse(const Use &use)
{
    auto *user = cast<Instruction>(use.getUser());
    auto *phi = dyn_cast<PHINode>(user);
    return phi ? phi->getIncomingBlock(use) : user->getParent();
}

// A value that is alive at some barrier.
struct Carried {
    AllocaInst *variable = nullptr;
    BasicBlock *definedIn = nullptr;
    SmallVector<unsigned, 2> liveInto; // regions
    Shape shape;                       // along the axis
    unsigned field = 0;                // in the group's state; 0 if it is spilled
    uint64_t offset = 0;               // in Compilation::perItem
};

class Splitter {
public:
    Splitter(Function &item, Compilation &compilation) : item(item), compilation(compilation) {}
    Regions run();

private:
    void startRegionAt(Instruction &first);
    void markLockedLoads(const Flow &flow);
    void analyse();
    void isolateLoopControl(const Flow &flow, const Shapes &group);
    SmallVector<unsigned, 2> liveInto(Instruction &value) const;
    bool canRecompute(Value *value, int &budget) const;
    Value *recompute(Value *value, Instruction *before);
    void recomputeCheapValues();
    void assignSlots(ArrayRef<Instruction *> values);
    void demoteCarriedValues();

    Type *spillType(Type *type) const;
    Value *spillAddress(IRBuilder<> &builder, uint64_t offset, Type *type) const;
    Value *restore(IRBuilder<> &builder, const Carried &value);
    void save(IRBuilder<> &builder, const Carried &slot, Value *value);
    void recordWait(IRBuilder<> &builder, unsigned region) const;
    SetVector<BasicBlock *> blocksOf(unsigned region) const;
    void dropIdleSpills(Function &function);
    Region extract(unsigned region);

    Function &item;
    Compilation &compilation;
    SmallVector<BasicBlock *> starts;              // of each region
    DenseMap<BasicBlock *, unsigned> afterBarrier; // the inverse, without region 0
    SmallPtrSet<Value *, 32> uniform;              // in the whole group
    DenseMap<Value *, Shape> strides;              // along the axis
    bool mayDiverge = true;                        // at a barrier
    DenseMap<std::pair<Value *, BasicBlock *>, Value *> recomputed;
    std::vector<Carried> carried;
    DenseMap<const Value *, uint64_t> spills; // the current region's loads and stores, by slot
    StructType *state = nullptr;
    uint64_t waitOffset = 0;
};

void Splitter::startRegionAt(Instruction &first)
{
    BasicBlock *start = first.getParent()->splitBasicBlock(&first);
    afterBarrier[start] = starts.size();
    starts.push_back(start);
}

// Work-items that take a lock in turn find different values at one address, up to the next barrier.
void Splitter::markLockedLoads(const Flow &flow)
{
    SetVector<BasicBlock *> locked;
    for (Instruction &instruction : instructions(item))
        if (mayWaitForOthers(instruction, flow))
            locked.insert(instruction.getParent());
    for (size_t i = 0; i < locked.size(); i++) {
        for (Instruction &instruction : *locked[i])
            if (auto *load = dyn_cast<LoadInst>(&instruction);
                load && is_contained({GlobalSpace, LocalSpace}, load->getPointerAddressSpace()))
                declareShape(*load, Shape::varying());
        for (BasicBlock *next : successors(locked[i]))
            if (!afterBarrier.contains(next))
                locked.insert(next);
    }
}

void Splitter::analyse()
{
    const bool reducible = normaliseFlow(item);
    starts.push_back(&item.getEntryBlock());
    for (Instruction *barrier : findBarriers(item)) {
        startRegionAt(*barrier);
        barrier->eraseFromParent();
    }
    if (!reducible)
        return;

    const Flow flow(item);
    markLockedLoads(flow);
    const Shapes group(flow, Lanes::wholeGroup(compilation.variant.local_size));
    const Shapes row(flow, {compilation.variant.axis, typicalLanes});
    mayDiverge =
        any_of(starts, [&](BasicBlock *start) { return group.leader(start) != starts[0]; });
    for (Instruction &instruction : instructions(item)) {
        if (group.of(&instruction).isUniform() && !mayLeaveBuffer(instruction))
            uniform.insert(&instruction);
        else if (!mayDiverge && row.of(&instruction).hasStride())
            strides[&instruction] = row.of(&instruction);
    }

    if (!mayDiverge)
        isolateLoopControl(flow, group);
}

// A loop with barriers is cut at its exit too, and at its head if it ends in a barrier. Otherwise
// one region would hold the loop's test and both of its outcomes.
void Splitter::isolateLoopControl(const Flow &flow, const Shapes &group)
{
    SmallSetVector<BasicBlock *, 4> cuts;
    for (const Loop *loop : flow.loops().getLoopsInPreorder()) {
        BasicBlock *exit = loop->getUniqueExitBlock();
        if (!exit || group.leader(exit) != starts[0] ||
            none_of(starts, [&](BasicBlock *start) { return loop->contains(start); }))
            continue;
        cuts.insert(exit);
        BasicBlock *latch = loop->getLoopLatch();
        if (afterBarrier.contains(latch) && all_of(*latch, [&](Instruction &i) {
                return i.isTerminator() || uniform.contains(&i);
            }))
            cuts.insert(loop->getHeader());
    }
    for (BasicBlock *block : cuts) {
        Instruction *first = &*block->getFirstNonPHIIt();
        if (!first->isTerminator() ||
            !(succ_empty(block) || afterBarrier.contains(block->getSingleSuccessor())))
            startRegionAt(*first);
    }
}

SmallVector<unsigned, 2> Splitter::liveInto(Instruction &value) const
{
    SmallVector<unsigned, 2> regions;
    SmallPtrSet<BasicBlock *, 16> seen{value.getParent()};
    SmallVector<BasicBlock *> pending(map_range(value.uses(), blockOfUse));
    while (!pending.empty()) {
        BasicBlock *block = pending.pop_back_val();
        if (!seen.insert(block).second)
            continue;
        if (const unsigned region = afterBarrier.lookup(block))
            regions.push_back(region);
        append_range(pending, predecessors(block));
    }
    return regions;
}

bool isCheap(const Instruction &instruction)
{
    return isa<CastInst, GetElementPtrInst, ICmpInst, SelectInst, MinMaxIntrinsic>(instruction) ||
           (isa<BinaryOperator>(instruction) && instruction.getType()->isIntegerTy() &&
            (!instruction.isIntDivRem() || isa<Constant>(instruction.getOperand(1))));
}

bool Splitter::canRecompute(Value *value, int &budget) const
{
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || uniform.contains(value))
        return true;
    budget--;
    return isCheap(*instruction) && budget >= 0 &&
           all_of(instruction->operands(), [&](Value *v) { return canRecompute(v, budget); });
}

// The operands still hold what they held for the original: their definitions dominate it.
Value *Splitter::recompute(Value *value, Instruction *before)
{
    auto *original = dyn_cast<Instruction>(value);
    if (!original || uniform.contains(value))
        return value;
    if (Value *known = recomputed.lookup({value, before->getParent()});
        known && cast<Instruction>(known)->comesBefore(before))
        return known;
    Instruction *copy = original->clone();
    for (Use &operand : copy->operands())
        operand = recompute(operand, before);
    copy->insertInto(before->getParent(), before->getIterator());
    return recomputed[{value, before->getParent()}] = copy;
}

void Splitter::recomputeCheapValues()
{
    SmallVector<Instruction *> cheap;
    for (Instruction &instruction : instructions(item)) {
        int budget = recomputeBudget;
        if (!uniform.contains(&instruction) && canRecompute(&instruction, budget) &&
            !liveInto(instruction).empty())
            cheap.push_back(&instruction);
    }
    for (Instruction *value : cheap) {
        for (Use &use : make_early_inc_range(value->uses())) {
            BasicBlock *block = blockOfUse(use);
            auto *user = cast<Instruction>(use.getUser());
            if (block != value->getParent())
                use = recompute(value, isa<PHINode>(user) ? block->getTerminator() : user);
        }
    }
    // What is now unused would keep its operands alive.
    SmallVector<WeakTrackingVH> all(map_range(
        instructions(item), [](Instruction &instruction) { return WeakTrackingVH(&instruction); }));
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(all);
}

// Bits are spilled as bytes, so that neighbours can be loaded as a vector.
Type *Splitter::spillType(Type *type) const
{
    return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
}

// A phi shares a slot with its operands unless some barrier has both alive. A value that merely
// passes through the phi is then neither loaded nor stored.
void Splitter::assignSlots(ArrayRef<Instruction *> values)
{
    DenseMap<const Value *, unsigned> numbers;
    IntEqClasses slots(values.size());
    std::vector<SmallVector<unsigned, 2>> busy; // for each slot's leader, the regions
    for (const auto &[i, value] : enumerate(carried)) {
        busy.push_back(value.liveInto);
        if (!value.field)
            numbers[values[i]] = i;
    }
    for (const auto &[i, value] : enumerate(values)) {
        if (!isa<PHINode>(value) || carried[i].field)
            continue;
        for (const Value *operand : value->operands()) {
            if (!numbers.contains(operand))
                continue;
            const unsigned a = slots.findLeader(i);
            const unsigned b = slots.findLeader(numbers[operand]);
            if (any_of(busy[a], [&](unsigned region) { return is_contained(busy[b], region); }))
                continue;
            const unsigned leader = slots.join(a, b);
            append_range(busy[leader], busy[leader == a ? b : a]);
        }
    }
    const DataLayout &layout = item.getDataLayout();
    for (auto [i, value] : enumerate(carried)) {
        Type *type = spillType(values[i]->getType());
        if (slots.findLeader(i) != i)
            value.offset = carried[slots.findLeader(i)].offset;
        else if (!value.field)
            value.offset = compilation.perItem.allocate(layout.getTypeAllocSize(type),
                                                        layout.getABITypeAlign(type));
    }
}

void Splitter::demoteCarriedValues()
{
    SmallVector<Type *> fields{Type::getInt32Ty(item.getContext())};
    SmallVector<Instruction *> values;
    for (Instruction &instruction : instructions(item)) {
        Carried value;
        value.liveInto = liveInto(instruction);
        if (value.liveInto.empty())
            continue;
        value.definedIn = instruction.getParent();
        value.shape = strides.lookup(&instruction);
        if (uniform.contains(&instruction)) {
            value.field = fields.size();
            fields.push_back(instruction.getType());
        }
        carried.push_back(value);
        values.push_back(&instruction);
    }
    assignSlots(values);
    for (auto [value, instruction] : zip(carried, values))
        value.variable = DemoteRegToStack(*instruction);
    state = StructType::get(item.getContext(), fields);
    if (mayDiverge)
        waitOffset = compilation.perItem.allocate(sizeof(uint32_t), Align(sizeof(uint32_t)));
}

Value *Splitter::spillAddress(IRBuilder<> &builder, uint64_t offset, Type *type) const
{
    const Function &function = *builder.GetInsertBlock()->getParent();
    return builder.CreateInBoundsGEP(type, itemArray(builder, compilation, offset),
                                     param(function, ItemIndex));
}

Value *Splitter::restore(IRBuilder<> &builder, const Carried &value)
{
    const Function &function = *builder.GetInsertBlock()->getParent();
    Type *type = value.variable->getAllocatedType();
    if (value.field)
        return builder.CreateLoad(
            type, builder.CreateStructGEP(state, param(function, PreviousState), value.field));
    LoadInst *load =
        builder.CreateLoad(spillType(type), spillAddress(builder, value.offset, spillType(type)));
    if (value.shape.hasStride())
        declareShape(*load, value.shape);
    spills[load] = value.offset;
    return builder.CreateTrunc(load, type);
}

void Splitter::save(IRBuilder<> &builder, const Carried &slot, Value *value)
{
    const Function &function = *builder.GetInsertBlock()->getParent();
    if (slot.field) {
        builder.CreateStore(value,
                            builder.CreateStructGEP(state, param(function, NextState), slot.field));
        return;
    }
    Type *type = spillType(value->getType());
    spills[builder.CreateStore(builder.CreateZExt(value, type),
                               spillAddress(builder, slot.offset, type))] = slot.offset;
}

void Splitter::recordWait(IRBuilder<> &builder, unsigned region) const
{
    if (mayDiverge)
        builder.CreateStore(builder.getInt32(region),
                            spillAddress(builder, waitOffset, builder.getInt32Ty()));
}

SetVector<BasicBlock *> Splitter::blocksOf(unsigned region) const
{
    SetVector<BasicBlock *> blocks;
    blocks.insert(starts[region]);
    for (size_t i = 0; i < blocks.size(); i++)
        for (BasicBlock *next : successors(blocks[i]))
            if (!afterBarrier.contains(next))
                blocks.insert(next);
    return blocks;
}

// Deletes the stores that put back what the region found in the same slot.
void Splitter::dropIdleSpills(Function &function)
{
    for (BasicBlock &block : function)
        if (block.getSinglePredecessor())
            FoldSingleEntryPHINodes(&block);
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
        if (auto *store = dyn_cast<StoreInst>(&instruction))
            if (const auto slot = spills.find(store),
                source = spills.find(store->getValueOperand());
                slot != spills.end() && source != spills.end() && slot->second == source->second)
                store->eraseFromParent();
    spills.clear();
}

Region Splitter::extract(unsigned region)
{
    LLVMContext &context = item.getContext();
    Region result;
    Function &function = *Function::Create(item.getFunctionType(), Function::InternalLinkage,
                                           "region", item.getParent());
    function.copyAttributesFrom(&item);
    result.function = &function;
    ValueToValueMapTy map;
    for (auto [from, to] : zip(item.args(), function.args()))
        map[&from] = &to;

    BasicBlock *entry = BasicBlock::Create(context, "", &function);
    const SetVector<BasicBlock *> blocks = blocksOf(region);
    for (BasicBlock *block : blocks) {
        BasicBlock *copy = CloneBasicBlock(block, map, "", &function);
        map[block] = copy;
        for (PHINode &phi : copy->phis())
            phi.removeIncomingValueIf(
                [&](unsigned i) { return !blocks.contains(phi.getIncomingBlock(i)); }, false);
    }

    IRBuilder<> builder(entry);
    SmallVector<AllocaInst *> variables;
    for (const Carried &value : carried) {
        variables.push_back(builder.CreateAlloca(value.variable->getAllocatedType()));
        if (region == 0)
            cast<Instruction>(map[value.variable])->eraseFromParent();
        map[value.variable] = variables.back();
    }
    for (auto [value, variable] : zip(carried, variables))
        if (is_contained(value.liveInto, region))
            builder.CreateStore(restore(builder, value), variable);
    auto *start = cast<BasicBlock>(map[starts[region]]);
    if (mayDiverge && region != 0) {
        Type *number = builder.getInt32Ty();
        Value *waiting = builder.CreateLoad(number, spillAddress(builder, waitOffset, number));
        BasicBlock *absent = BasicBlock::Create(context, "", &function);
        builder.CreateCondBr(builder.CreateICmpEQ(waiting, builder.getInt32(region)), start,
                             absent);
        IRBuilder<>(absent).CreateRetVoid();
    } else {
        builder.CreateBr(start);
    }

    for (BasicBlock *block : blocks) {
        auto *copy = cast<BasicBlock>(map[block]);
        for (Instruction &instruction : *copy)
            RemapInstruction(&instruction, map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
        const unsigned next = afterBarrier.lookup(block->getSingleSuccessor());
        if (next == kernelEnd && !succ_empty(block))
            continue;
        copy->getTerminator()->eraseFromParent();
        builder.SetInsertPoint(copy);
        for (auto [value, variable] : zip(carried, variables))
            if (is_contained(value.liveInto, next) && blocks.contains(value.definedIn))
                save(builder, value, builder.CreateLoad(variable->getAllocatedType(), variable));
        if (next != kernelEnd)
            builder.CreateStore(builder.getInt32(next), param(function, NextState));
        recordWait(builder, next);
        builder.CreateRetVoid();
        if (!is_contained(result.successors, next))
            result.successors.push_back(next);
    }
    DominatorTree tree(function);
    PromoteMemToReg(variables, tree);
    dropIdleSpills(function);
    result.onlySteers =
        none_of(instructions(function), [](Instruction &i) { return hasOwnEffect(i); });
    result.extent = result.onlySteers ? Extent{1, 1, 1} : localSize(compilation);
    return result;
}

Regions Splitter::run()
{
    spreadPrivateArraysOverGroup(item, compilation);
    analyse();
    recomputeCheapValues();
    demoteCarriedValues();
    Regions regions;
    regions.state = state;
    for (unsigned region = 0; region < starts.size(); region++)
        regions.list.push_back(extract(region));
    item.eraseFromParent();
    return regions;
}

} // namespace

bool hasOwnEffect(const Instruction &instruction)
{
    const auto *store = dyn_cast<StoreInst>(&instruction);
    return store ? store->getPointerOperand()->stripInBoundsConstantOffsets() !=
                       param(*store->getFunction(), NextState)
                 : instruction.mayWriteToMemory();
}

Regions splitAtBarriers(Function &item, Compilation &compilation)
{
    if (!findBarriers(item).empty())
        return Splitter(item, compilation).run();
    return {{{&item, {kernelEnd}, false, localSize(compilation)}},
            StructType::get(Type::getInt32Ty(item.getContext()))};
}

} // namespace socl
