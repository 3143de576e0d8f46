// Overlapped tiling. Each work-item goes through a few cells of its group's patch:
//
//     for each cell, for each grid:  patch[cell] = source[cell]
//     for each member:               barrier;  for each cell:  member(cell)
//     for each cell but the halo's:  target[cell] = patch[cell]
//
// In a plane those are neighbours in a column, so that they share what they load. Patches that lie
// within the border have code without guards, which is unrolled.
#include "compiler/fusion/stencil.hpp"

#include "compiler/backend/item.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

// Where a cell lies. All but the last two are i32.
struct Place {
    std::array<Value *, 2> within; // the patch
    std::array<Value *, 2> id;     // of its work-item, if rows had no end
    Value *linear;
    Value *slot;  // in local memory, from the work-item's first cell
    Value *index; // among the work-item's cells
};

class Writer : IRBuilder<> {
public:
    Writer(const socl_recipe &recipe, ArrayRef<MemberCode> code, Parameters &parameters,
           Function &body)
        : IRBuilder<>(body.getContext()), recipe(recipe), stencil(recipe.stencil), code(code),
          parameters(parameters), body(body), rank(stencil.pitch != 0 ? 2 : 1)
    {
    }
    bool write(Optimiser &optimiser);

private:
    BasicBlock *newBlock() { return BasicBlock::Create(getContext(), "", &body); }
    Value *toSize(Value *value) { return CreateZExt(value, getIntPtrTy(body.getDataLayout())); }
    Value *isBetween(Value *value, int32_t first, int32_t end)
    {
        return CreateICmpULT(CreateSub(value, getInt32(first)), getInt32(end - first));
    }
    void onlyIf(Value *condition, function_ref<void()> emit);
    void forEachCell(bool isUnrolled, function_ref<void(const Place &)> emit);
    void createPatches();
    Value *locate();
    void load(const Place &place);
    void store(const Place &place, bool isInner);
    void barrier();
    void call(unsigned member, Function &step, const Place &place, std::array<Value *, 2> id);
    void callAtEdge(unsigned member, Function &step, const Place &place);
    bool runSteps(bool isInner, Optimiser &optimiser);

    const socl_recipe &recipe;
    const socl_stencil &stencil;
    ArrayRef<MemberCode> code;
    Parameters &parameters;
    Function &body;
    const unsigned rank;
    SmallVector<GlobalVariable *> patches;
    std::array<Value *, 2> corner{};      // of the patch
    std::array<Value *, 2> firstWithin{}; // the work-item's first cell
    Value *firstSlot = nullptr;
    Value *copies = nullptr; // of the work-item's cells
    SmallVector<CallInst *> calls;
};

void Writer::onlyIf(Value *condition, function_ref<void()> emit)
{
    BasicBlock *taken = newBlock();
    BasicBlock *after = newBlock();
    CreateCondBr(condition, taken, after);
    SetInsertPoint(taken);
    emit();
    CreateBr(after);
    SetInsertPoint(after);
}

void Writer::forEachCell(bool isUnrolled, function_ref<void(const Place &)> emit)
{
    BasicBlock *before = GetInsertBlock();
    BasicBlock *header = newBlock();
    CreateBr(header);
    SetInsertPoint(header);
    PHINode *count = CreatePHI(getInt32Ty(), 2);
    Value *slots = CreateNUWMul(count, getInt32(ownCellDistance(stencil)));
    Place place = {firstWithin, {}, nullptr, toSize(slots), toSize(count)};
    place.within[rank - 1] = CreateAdd(firstWithin[rank - 1], rank == 2 ? count : slots);
    for (unsigned d = 0; d < 2; d++)
        place.id[d] = CreateAdd(corner[d], place.within[d]);
    place.linear = CreateAdd(CreateMul(place.id[1], getInt32(stencil.pitch)), place.id[0]);
    emit(place);

    Value *next = CreateNUWAdd(count, getInt32(1));
    count->addIncoming(getInt32(0), before);
    count->addIncoming(next, GetInsertBlock());
    MDString *hint = MDString::get(getContext(), isUnrolled ? "llvm.loop.unroll.enable"
                                                            : "llvm.loop.unroll.disable");
    MDNode *hints = MDNode::getDistinct(getContext(), {nullptr, MDNode::get(getContext(), hint)});
    hints->replaceOperandWith(0, hints);
    BasicBlock *after = newBlock();
    CreateCondBr(CreateICmpULT(next, getInt32(stencil.cells)), header, after)
        ->setMetadata(LLVMContext::MD_loop, hints);
    SetInsertPoint(after);
}

void Writer::createPatches()
{
    const int32_t cells = (stencil.cells * SOCL_STENCIL_GROUP) + (2 * socl_patch_padding(&stencil));
    for (const socl_grid &grid : ArrayRef(stencil.grids, stencil.grid_count)) {
        Type *cell = grid.cell_bytes <= 8 ? static_cast<Type *>(getIntNTy(8 * grid.cell_bytes))
                                          : FixedVectorType::get(getInt32Ty(), grid.cell_bytes / 4);
        Type *type = ArrayType::get(cell, cells);
        patches.push_back(new GlobalVariable(
            *body.getParent(), type, false, GlobalValue::InternalLinkage, UndefValue::get(type),
            "patch", nullptr, GlobalValue::NotThreadLocal, LocalSpace));
        patches.back()->setAlignment(Align(grid.cell_bytes));
    }
}

// Returns whether the patch lies within the border.
Value *Writer::locate()
{
    auto ask = [&](StringRef what, unsigned d) {
        return CreateTrunc(askRange(*this, what, d), getInt32Ty());
    };
    Value *own = ask(primitive::localId, 0);
    Value *width = getInt32(socl_patch_size(&stencil, 0));
    firstWithin = {CreateURem(own, width),
                   CreateMul(CreateUDiv(own, width), getInt32(stencil.cells))};
    firstSlot = toSize(CreateAdd(CreateAdd(CreateMul(firstWithin[1], width), firstWithin[0]),
                                 getInt32(socl_patch_padding(&stencil))));
    corner[1] = getInt32(0);
    Value *isInner = getTrue();
    for (int d = 0; d < static_cast<int>(rank); d++) {
        const int32_t start = (d + 1U == rank ? stencil.origin : 0) - stencil.halo[d][0];
        corner[d] =
            CreateAdd(CreateMul(ask(primitive::groupId, d), getInt32(socl_patch_step(&stencil, d))),
                      getInt32(start));
        const int32_t last = stencil.inner_end[d] - socl_patch_size(&stencil, d);
        isInner = CreateAnd(CreateAnd(CreateICmpSGE(corner[d], getInt32(SOCL_STENCIL_BORDER)),
                                      CreateICmpSLE(corner[d], getInt32(last))),
                            isInner);
    }
    return isInner;
}

// No member reads a cell that is not moved, so any value will do there. A branch would keep the
// loads from being in flight together.
void Writer::load(const Place &place)
{
    for (const auto &[g, patch] : enumerate(patches)) {
        const socl_grid &grid = stencil.grids[g];
        Type *type = patch->getValueType()->getArrayElementType();
        Value *cell = CreateAdd(place.linear, getInt32(grid.base));
        cell = CreateBinaryIntrinsic(Intrinsic::smax, cell, getInt32(grid.first));
        cell = CreateBinaryIntrinsic(Intrinsic::smin, cell, getInt32(grid.end - 1));
        Value *value =
            CreateLoad(type, CreateInBoundsGEP(type, parameters.buffer(g), toSize(cell)));
        CreateStore(value, patchCell(*this, *patch, firstSlot, place.slot));
        CreateStore(value, ownCell(*this, stencil, copies, g, place.index));
    }
}

void Writer::store(const Place &place, bool isInner)
{
    Value *isKept = rank == 2 ? CreateICmpSLT(place.id[0], getInt32(stencil.pitch)) : getTrue();
    for (int d = 0; d < static_cast<int>(rank); d++) {
        const int32_t first = stencil.halo[d][0];
        isKept = CreateAnd(isBetween(place.within[d], first, first + socl_patch_step(&stencil, d)),
                           isKept);
    }
    for (unsigned g = 0; g < patches.size(); g++) {
        const socl_grid &grid = stencil.grids[g];
        Type *type = patches[g]->getValueType()->getArrayElementType();
        Value *cell = CreateAdd(place.linear, getInt32(grid.base));
        Value *value =
            CreateLoad(type, isInner ? ownCell(*this, stencil, copies, g, place.index)
                                     : patchCell(*this, *patches[g], firstSlot, place.slot));
        onlyIf(CreateAnd(isKept, isBetween(cell, grid.first, grid.end)), [&] {
            CreateStore(value, CreateInBoundsGEP(type, parameters.buffer(patches.size() + g),
                                                 toSize(cell)));
        });
    }
}

void Writer::barrier()
{
    auto *function = cast<Function>(
        body.getParent()->getOrInsertFunction(primitive::barrier, getVoidTy()).getCallee());
    function->setConvergent();
    function->setDoesNotThrow();
    CreateCall(function);
}

void Writer::call(unsigned member, Function &step, const Place &place, std::array<Value *, 2> id)
{
    const socl_recipe_member &own = recipe.members[member];
    SmallVector<Value *, 48> actual;
    for (const Argument &formal : step.args())
        actual.push_back(PoisonValue::get(formal.getType()));
    for (unsigned d = 0; d < 2; d++)
        actual[GlobalId + d] = toSize(CreateAdd(id[d], getInt32(own.offset[d])));
    actual[ItemIndex] = firstSlot;
    actual[Remaining] = place.slot;
    actual[ItemScratch] = copies;
    if (!param(step, WorkDim)->use_empty())
        actual[WorkDim] = parameters.value(
            {SOCL_FROM_RANGE, member, offsetof(streamocl_range, dimensions)}, getInt32Ty());
    for (unsigned arg = 0; FirstArgument + arg < step.arg_size(); arg++) {
        const Argument *formal = param(step, FirstArgument, arg);
        if (formal->use_empty())
            continue;
        Value *value = arg < SOCL_MAX_MEMBER_BUFFER_ARG && own.buffers[arg] != 0
                           ? parameters.buffer(own.buffers[arg] - 1)
                           : parameters.like(*code[member].signature->getArg(arg),
                                             code[member].info->args[arg], member);
        actual[FirstArgument + arg] =
            value->getType()->isPointerTy() ? CreateAddrSpaceCast(value, formal->getType()) : value;
    }
    calls.push_back(CreateCall(&step, actual));
}

void Writer::callAtEdge(unsigned member, Function &step, const Place &place)
{
    std::array<Value *, 2> id = place.id;
    if (rank == 2) {
        Value *isPast = CreateICmpSGE(id[0], getInt32(stencil.pitch));
        Value *rows =
            CreateSelect(CreateIsNeg(id[0]), getInt32(-1), CreateZExt(isPast, getInt32Ty()));
        id = {CreateSub(id[0], CreateMul(rows, getInt32(stencil.pitch))), CreateAdd(id[1], rows)};
    }
    const uint32_t *size = recipe.members[member].size;
    onlyIf(
        CreateAnd(CreateICmpULT(id[0], getInt32(size[0])), CreateICmpULT(id[1], getInt32(size[1]))),
        [&] { call(member, step, place, id); });
}

bool Writer::runSteps(bool isInner, Optimiser &optimiser)
{
    DenseMap<const Function *, Function *> steps;
    for (unsigned m = 0; m < recipe.member_count; m++) {
        Function *&step = steps[code[m].item];
        if (!step)
            step = makeStep(stencil, recipe.members[m], *code[m].item, patches, isInner, optimiser);
        if (!step)
            return false;
        barrier();
        forEachCell(isInner, [&](const Place &place) {
            isInner ? call(m, *step, place, place.id) : callAtEdge(m, *step, place);
        });
    }
    // A work-item has written only its own cells, so these need no barrier.
    forEachCell(isInner, [&](const Place &place) { store(place, isInner); });
    return true;
}

bool Writer::write(Optimiser &optimiser)
{
    body.getEntryBlock().getTerminator()->eraseFromParent();
    SetInsertPoint(&body.getEntryBlock());
    AllocaInst *room =
        CreateAlloca(ArrayType::get(getInt8Ty(), stencil.grid_count * ownGridBytes(stencil)));
    room->setAlignment(Align(STREAMOCL_ALIGNMENT));
    copies = room;
    createPatches();
    Value *isWithinBorder = locate();
    forEachCell(true, [&](const Place &place) { load(place); });

    const std::array<BasicBlock *, 2> sides = {newBlock(), newBlock()};
    BasicBlock *after = newBlock();
    CreateCondBr(isWithinBorder, sides[1], sides[0]);
    for (const bool isInner : {false, true}) {
        SetInsertPoint(sides[isInner]);
        if (!runSteps(isInner, optimiser))
            return false;
        CreateBr(after);
    }
    SetInsertPoint(after);
    CreateRetVoid();
    return all_of(calls, [](CallInst *each) {
        InlineFunctionInfo inlined;
        return InlineFunction(*each, inlined, false, nullptr, false).isSuccess();
    });
}

} // namespace

bool writeStencil(const socl_recipe &recipe, ArrayRef<MemberCode> code, Parameters &parameters,
                  Function &body, Optimiser &optimiser)
{
    return Writer(recipe, code, parameters, body).write(optimiser);
}

} // namespace socl
