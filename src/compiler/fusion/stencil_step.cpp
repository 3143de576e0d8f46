// Turns a member's accesses to grids into accesses to their patches. With its sizes put in, the
// distance from its own cell is mostly a constant:
//
//     in[y * w + x - w]      ->      -w cells, so one row up      ->      patch[own - 64]
//
// Away from the borders, its guards and clamps fold too. There a work-item also keeps its own cells
// in registers, since local memory's bandwidth is what limits a step.
#include "compiler/backend/item.hpp"
#include "compiler/backend/scalar/optimise.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/fusion/stencil.hpp"
#include "compiler/loop_analyses.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace socl {
namespace {

// Offsets and distances have 32 bits. They may wrap, since only small differences matter.
class Step {
public:
    Step(const socl_stencil &stencil, const socl_recipe_member &member, Function &item,
         bool isInner)
        : stencil(stencil), member(member), item(item), isInner(isInner)
    {
    }
    void bindRange();
    void boundIds();
    void bindConstants();
    bool findAccesses();
    void foldDistances();
    bool redirect(ArrayRef<GlobalVariable *> patches, bool onlyIfConstant) const;

private:
    struct Access {
        Instruction *instruction;
        unsigned grid;
        Value *distance; // in bytes, from the work-item's own cell
    };

    Value *position(IRBuilder<> &builder, unsigned dimension) const;
    Value *offsetOf(Value *pointer);
    bool canMoveAtOnce(const Access &access) const;
    void keepInRegisters(Instruction &access, unsigned grid, int64_t within) const;

    const socl_stencil &stencil;
    const socl_recipe_member &member;
    Function &item;
    const bool isInner;
    SmallVector<Access> accesses;
};

Value *Step::position(IRBuilder<> &builder, unsigned dimension) const
{
    Argument *id = param(item, GlobalId, dimension);
    return builder.CreateNUWSub(id, ConstantInt::get(id->getType(), member.offset[dimension]));
}

void Step::bindRange()
{
    IRBuilder<> builder(&item.getEntryBlock().front());
    Type *type = param(item, GlobalId)->getType();
    auto number = [&](uint64_t value) { return ConstantInt::get(type, value); };
    for (unsigned d = 0; d < 3; d++) {
        const uint64_t size = d < 2 ? member.size[d] : 1;
        const uint64_t offset = d < 2 ? member.offset[d] : 0;
        const uint64_t group = std::max<uint64_t>(member.local_size[d], 1);
        Value *own = size == 1 ? number(0) : position(builder, d);
        param(item, GlobalOffset, d)->replaceAllUsesWith(number(offset));
        param(item, GlobalSize, d)->replaceAllUsesWith(number(size));
        param(item, GroupCount, d)->replaceAllUsesWith(number(size / group));
        param(item, GroupId, d)->replaceAllUsesWith(builder.CreateUDiv(own, number(group)));
        param(item, LocalId, d)->replaceAllUsesWith(builder.CreateURem(own, number(group)));
        if (size == 1)
            param(item, GlobalId, d)->replaceAllUsesWith(number(offset));
    }
}

void Step::boundIds()
{
    for (unsigned d = 0; d < (stencil.pitch != 0 ? 2 : 1); d++) {
        Argument *id = param(item, GlobalId, d);
        auto at = [&](uint64_t position) {
            return APInt(id->getType()->getIntegerBitWidth(), member.offset[d] + position);
        };
        const ConstantRange ids(at(isInner ? SOCL_STENCIL_BORDER : 0),
                                at(isInner ? stencil.inner_end[d] : member.size[d]));
        id->addAttr(Attribute::get(item.getContext(), Attribute::Range, ids));
    }
}

void Step::bindConstants()
{
    const int32_t *value = member.constants;
    for (uint32_t left = member.constant_args; left != 0; left &= left - 1, value++) {
        Argument *argument = param(item, FirstArgument, countr_zero(left));
        if (argument->getType()->isIntegerTy())
            argument->replaceAllUsesWith(ConstantInt::getSigned(argument->getType(), *value));
    }
}

// From the argument that it comes from. Null if that takes more than sums and choices.
Value *Step::offsetOf(Value *pointer)
{
    auto *step = dyn_cast<Instruction>(pointer);
    Type *type = Type::getInt32Ty(item.getContext());
    if (!step)
        return isa<Argument>(pointer) ? ConstantInt::get(type, 0) : nullptr;
    IRBuilder<> builder(step);
    if (isa<AddrSpaceCastInst>(step))
        return offsetOf(step->getOperand(0));
    if (auto *choice = dyn_cast<SelectInst>(step)) {
        Value *first = offsetOf(choice->getTrueValue());
        Value *second = offsetOf(choice->getFalseValue());
        return first && second ? builder.CreateSelect(choice->getCondition(), first, second)
                               : nullptr;
    }
    auto *sum = dyn_cast<GetElementPtrInst>(step);
    const DataLayout &layout = step->getDataLayout();
    compatible::IndexScales scales;
    APInt constant(layout.getIndexTypeSizeInBits(step->getType()), 0);
    Value *offset = sum && sum->collectOffset(layout, constant.getBitWidth(), scales, constant)
                        ? offsetOf(sum->getPointerOperand())
                        : nullptr;
    if (!offset)
        return nullptr;
    for (const auto &[index, scale] : scales)
        offset = builder.CreateAdd(offset, builder.CreateMul(builder.CreateSExtOrTrunc(index, type),
                                                             builder.getInt(scale.trunc(32))));
    return builder.CreateAdd(offset, builder.getInt(constant.trunc(32)));
}

bool Step::findAccesses()
{
    accesses.clear();
    for (unsigned arg = 0; arg < SOCL_MAX_MEMBER_BUFFER_ARG; arg++) {
        const int grid = member.buffers[arg] - 1;
        if (grid < 0 || grid >= stencil.grid_count)
            continue;
        const auto found = findPlainAccesses(*param(item, FirstArgument, arg));
        if (!found)
            return false;
        for (Instruction *access : *found) {
            Value *offset = offsetOf(getLoadStorePointerOperand(access));
            if (!offset)
                return false;
            IRBuilder<> builder(access);
            auto along = [&](unsigned d) {
                return builder.CreateTrunc(position(builder, d), offset->getType());
            };
            Value *cell = builder.CreateAdd(along(0), builder.getInt32(stencil.grids[grid].base));
            if (stencil.pitch != 0)
                cell = builder.CreateAdd(
                    cell, builder.CreateMul(along(1), builder.getInt32(stencil.pitch)));
            Value *own = builder.CreateMul(cell, builder.getInt32(stencil.grids[grid].cell_bytes));
            accesses.push_back(
                {access, static_cast<unsigned>(grid), builder.CreateSub(offset, own)});
        }
    }
    return true;
}

void Step::foldDistances()
{
    LoopAnalyses analyses(item);
    for (Access &access : accesses)
        if (const auto *known = dyn_cast<SCEVConstant>(analyses.evolution.getSCEV(access.distance)))
            access.distance = known->getValue();
}

// LLVM takes a patch and its buffer to be apart. So if the step writes a grid, all of its accesses
// to that grid must move together.
bool Step::canMoveAtOnce(const Access &access) const
{
    bool isWritten = false;
    bool areAllConstant = true;
    for (const Access &other : accesses) {
        if (other.grid != access.grid)
            continue;
        isWritten |= isa<StoreInst>(other.instruction);
        areAllConstant &= isa<Constant>(other.distance);
    }
    return isWritten ? areAllConstant : isa<Constant>(access.distance);
}

// `within` is in bytes of the patch. Whether that is one of the work-item's cells is known once the
// loop over those has been unrolled.
void Step::keepInRegisters(Instruction &access, unsigned grid, int64_t within) const
{
    const int64_t cell = stencil.grids[grid].cell_bytes;
    const int64_t apart = ownCellDistance(stencil);
    const int64_t further = divideFloorSigned(within, apart * cell);
    const int64_t byte = within - (further * apart * cell);
    Type *type = getLoadStoreType(&access);
    if (byte + static_cast<int64_t>(access.getDataLayout().getTypeStoreSize(type)) > cell)
        return;
    IRBuilder<> builder(access.getNextNode());
    Value *slot = param(item, Remaining);
    auto number = [&](int64_t value) { return ConstantInt::getSigned(slot->getType(), value); };
    Value *running = builder.CreateUDiv(slot, number(apart));
    Value *index = builder.CreateAdd(running, number(further));
    Value *isOwn = builder.CreateICmpULT(index, number(stencil.cells));
    Value *copy = builder.CreatePtrAdd(ownCell(builder, stencil, param(item, ItemScratch), grid,
                                               builder.CreateSelect(isOwn, index, running)),
                                       number(byte));
    if (auto *store = dyn_cast<StoreInst>(&access)) {
        builder.CreateAlignedStore(store->getValueOperand(), copy, Align(1));
        return;
    }
    Instruction *choice = builder.Insert(
        SelectInst::Create(isOwn, builder.CreateAlignedLoad(type, copy, Align(1)), &access));
    access.replaceUsesWithIf(choice, [&](const Use &use) { return use.getUser() != choice; });
}

// A distance counts as the nearest number of rows, and the rest. Returns whether none is left.
bool Step::redirect(ArrayRef<GlobalVariable *> patches, bool onlyIfConstant) const
{
    bool isDone = true;
    for (const Access &each : accesses) {
        if (onlyIfConstant && !canMoveAtOnce(each)) {
            isDone = false;
            continue;
        }
        const auto &[access, grid, distance] = each;
        IRBuilder<> builder(access);
        const int32_t cell = stencil.grids[grid].cell_bytes;
        Value *within = distance;
        if (const int32_t row = stencil.pitch * cell; row != 0) {
            const int32_t bias = stencil.reach[1];
            Value *raised = builder.CreateAdd(distance, builder.getInt32((bias * row) + (row / 2)));
            Value *rows = builder.CreateSub(builder.CreateUDiv(raised, builder.getInt32(row)),
                                            builder.getInt32(bias));
            within = builder.CreateSub(
                distance,
                builder.CreateMul(rows, builder.getInt32(row - (SOCL_STENCIL_COLUMNS * cell))));
        }
        Value *own =
            patchCell(builder, *patches[grid], param(item, ItemIndex), param(item, Remaining));
        const Align alignment = std::min(getLoadStoreAlignment(access), Align(cell));
        access->setOperand(isa<StoreInst>(access) ? 1 : 0, builder.CreatePtrAdd(own, within));
        if (auto *load = dyn_cast<LoadInst>(access))
            load->setAlignment(alignment);
        else
            cast<StoreInst>(access)->setAlignment(alignment);
        access->dropUnknownNonDebugMetadata();
        if (const auto *known = dyn_cast<ConstantInt>(within); known && isInner)
            keepInRegisters(*access, grid, known->getSExtValue());
    }
    return isDone;
}

// The work-items of a halo run on values that mean nothing. With those a loop might never end, and
// an index might lie anywhere.
bool toleratesAnyValues(Function &step)
{
    SetVector<const Value *> loaded;
    for (const Instruction &instruction : instructions(step))
        if (const auto *load = dyn_cast<LoadInst>(&instruction);
            load && load->getPointerAddressSpace() == LocalSpace)
            loaded.insert(load);
    for (size_t i = 0; i < loaded.size(); i++) {
        if (loaded[i]->getType()->isPointerTy())
            return false;
        loaded.insert(loaded[i]->user_begin(), loaded[i]->user_end());
    }
    return LoopInfo(DominatorTree(step)).empty();
}

} // namespace

Value *patchCell(IRBuilder<> &builder, GlobalVariable &patch, Value *first, Value *second)
{
    Type *cell = patch.getValueType()->getArrayElementType();
    return builder.CreateInBoundsGEP(cell, builder.CreateInBoundsGEP(cell, &patch, first), second);
}

Value *ownCell(IRBuilder<> &builder, const socl_stencil &stencil, Value *copies, unsigned grid,
               Value *index)
{
    const uint64_t start = grid * ownGridBytes(stencil);
    Value *bytes = builder.CreateMul(
        index, ConstantInt::get(index->getType(), stencil.grids[grid].cell_bytes));
    return builder.CreatePtrAdd(builder.CreateConstGEP1_64(builder.getInt8Ty(), copies, start),
                                bytes);
}

Function *makeStep(const socl_stencil &stencil, const socl_recipe_member &member, Function &item,
                   ArrayRef<GlobalVariable *> patches, bool isInner, Optimiser &optimiser)
{
    Function &copy = duplicate(item);
    Step step(stencil, member, copy, isInner);
    step.bindRange();
    step.bindConstants();
    optimiser.simplify(copy);
    if (!step.findAccesses())
        return nullptr;
    // Bounds let LLVM narrow sums, which can hide a constant. So the plain distances go first.
    step.foldDistances();
    step.redirect(patches, true);
    step.boundIds();
    optimiser.foldRanges(copy);
    if (!step.findAccesses())
        return nullptr;
    step.foldDistances();
    if (!step.redirect(patches, isInner))
        return nullptr;
    optimiser.tidy(copy);
    return toleratesAnyValues(copy) ? &copy : nullptr;
}

} // namespace socl
