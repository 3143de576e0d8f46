// Each member is a call of its work-item function, with ids that follow from the fused work-item's:
//
//     for each member, and each j < copies
//         if (copies * x + j < its global size)
//             item(ids, arguments)
#include "compiler/fusion/members.hpp"

#include "compiler/backend/item.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

// A value that nothing folds until it is erased.
Instruction *placeholder(IRBuilder<> &builder, Type *type)
{
    return builder.Insert(new FreezeInst(PoisonValue::get(type)));
}

Value *multiplyAdd(IRBuilder<> &builder, Value *a, Value *b, Value *c)
{
    return builder.CreateAdd(builder.CreateMul(a, b), c);
}

} // namespace

Value *askRange(IRBuilder<> &builder, StringRef primitive, unsigned dimension)
{
    Module &module = *builder.GetInsertBlock()->getModule();
    auto *function = cast<Function>(
        module
            .getOrInsertFunction(primitive, builder.getIntPtrTy(module.getDataLayout()),
                                 builder.getInt32Ty())
            .getCallee());
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
    return builder.CreateCall(function, builder.getInt32(dimension));
}

Members::Members(const socl_recipe &recipe, ArrayRef<MemberCode> code, Parameters &parameters,
                 Instruction &end, ArrayRef<Value *> ids)
    : recipe(recipe), code(code), parameters(parameters), end(end)
{
    IRBuilder<> builder(&end);
    position.fill(ConstantInt::get(ids[0]->getType(), 0));
    copy(ids, position.begin());
    linearId = ids.back();
    for (unsigned d = ids.size() - 1; d-- > 0;)
        linearId =
            multiplyAdd(builder, linearId, askRange(builder, primitive::globalSize, d), ids[d]);
    begin = placeholder(builder, builder.getInt1Ty());

    for (unsigned m = 0; m < recipe.member_count; m++)
        if (recipe.members[m].kind != SOCL_MEMBER_CONSUMER)
            for (unsigned j = 0; j < recipe.members[m].copies; j++)
                emit(m, j);
}

Value *Members::pointer(IRBuilder<> &builder, unsigned buffer, unsigned offset, unsigned bytes)
{
    if (recipe.buffers[buffer].cell_bytes == 0)
        return parameters.buffer(buffer);
    markers.push_back({placeholder(builder, builder.getPtrTy(GlobalSpace)), buffer, offset, bytes});
    return markers.back().pointer;
}

Value *Members::rangeField(IRBuilder<> &builder, unsigned member, size_t field, unsigned d)
{
    return parameters.size(
        builder, {SOCL_FROM_RANGE, member, static_cast<uint32_t>(field + (d * sizeof(uint64_t)))});
}

Value *Members::argument(IRBuilder<> &builder, unsigned member, unsigned copy, unsigned arg)
{
    const socl_recipe_member &own = recipe.members[member];
    if (arg >= SOCL_MAX_MEMBER_BUFFER_ARG || own.buffers[arg] == 0)
        return parameters.like(*code[member].signature->getArg(arg), code[member].info->args[arg],
                               member);
    const unsigned buffer = own.buffers[arg] - 1;
    const unsigned bytes = recipe.buffers[buffer].cell_bytes / own.copies;
    return pointer(builder, buffer, copy * bytes, bytes);
}

// The parameter `which` of a work-item function, up to ItemIndex.
Value *Members::query(IRBuilder<> &builder, unsigned member, const Ids &ids, unsigned which)
{
    const socl_recipe_member &own = recipe.members[member];
    const unsigned d = which % 3;
    auto number = [&](uint64_t value) { return ConstantInt::get(ids[0]->getType(), value); };
    switch (which - d) {
    case GlobalOffset:
        return own.has_offset
                   ? rangeField(builder, member, offsetof(streamocl_range, global_offset), d)
                   : number(0);
    case GlobalSize:
        return rangeField(builder, member, offsetof(streamocl_range, global_size), d);
    case GroupCount:
        return rangeField(builder, member, offsetof(streamocl_range, group_count), d);
    case LocalSize:
        return number(own.local_size[d]);
    case GroupId:
        return builder.CreateUDiv(ids[d], number(own.local_size[d]));
    case LocalId:
        return builder.CreateURem(ids[d], number(own.local_size[d]));
    default:
        return builder.CreateAdd(ids[d], query(builder, member, ids, GlobalOffset + d));
    }
}

void Members::emitLaunch(IRBuilder<> &builder, unsigned member, unsigned copy, const Ids &ids)
{
    SmallVector<Value *, 48> actual;
    for (const Argument &formal : code[member].item->args()) {
        const unsigned which = formal.getArgNo();
        Type *type = formal.getType();
        if (formal.use_empty())
            actual.push_back(PoisonValue::get(type));
        else if (which < ItemIndex)
            actual.push_back(query(builder, member, ids, which));
        else if (which == ItemIndex)
            actual.push_back(builder.CreateURem(
                position[1], ConstantInt::get(type, recipe.members[member].rows)));
        else if (which == WorkDim)
            actual.push_back(builder.CreateTrunc(
                rangeField(builder, member, offsetof(streamocl_range, dimensions), 0), type));
        else if (Value *value = argument(builder, member, copy, which - FirstArgument);
                 type->isPointerTy())
            actual.push_back(builder.CreateAddrSpaceCast(value, type));
        else
            actual.push_back(value);
    }
    calls.push_back(builder.CreateCall(code[member].item, actual));
}

void Members::emitTransfer(IRBuilder<> &builder, unsigned member, unsigned copy, Value *id)
{
    const socl_recipe_member &own = recipe.members[member];
    Type *type = typeOfSize(own.item_bytes, builder.getInt32Ty());
    const Align align(MinAlign(own.item_bytes, 4));
    auto place = [&](unsigned arg) {
        return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), own.item_bytes),
                                 argument(builder, member, copy, arg), id);
    };
    Value *value = own.kind == SOCL_MEMBER_FILL
                       ? parameters.value({SOCL_FROM_ARGUMENTS, member, 0}, type)
                       : builder.CreateAlignedLoad(type, place(1), align);
    builder.CreateAlignedStore(value, place(0), align);
}

void Members::emit(unsigned member, unsigned copy)
{
    const socl_recipe_member &own = recipe.members[member];
    IRBuilder<> builder(&end);
    auto number = [&](uint64_t value) { return ConstantInt::get(linearId->getType(), value); };
    Ids ids = own.flattened ? Ids{linearId, number(0), number(0)} : position;
    ids[0] = multiplyAdd(builder, ids[0], number(own.copies), number(copy));
    if (own.rows > 1)
        ids[1] = builder.CreateUDiv(ids[1], number(own.rows));
    for (unsigned d = 0; d < 3; d++) {
        if ((own.guarded >> d & 1) == 0)
            continue;
        Value *isInside =
            builder.CreateICmpULT(ids[d], query(builder, member, ids, GlobalSize + d));
        builder.SetInsertPoint(SplitBlockAndInsertIfThen(
            isInside, compatible::before(*builder.GetInsertPoint()), false,
            MDBuilder(end.getContext()).createLikelyBranchWeights()));
    }
    if (own.kind == SOCL_MEMBER_LAUNCH)
        emitLaunch(builder, member, copy, ids);
    else
        emitTransfer(builder, member, copy, ids[0]);
}

Value *Members::cellAddress(IRBuilder<> &builder, unsigned buffer)
{
    auto field = [&](uint32_t offset) {
        return parameters.size(builder, {SOCL_FROM_LAYOUT, buffer, offset});
    };
    Value *row = field(offsetof(socl_buffer_layout, base));
    for (unsigned d = 1; d < recipe.dimensions; d++)
        row = multiplyAdd(builder, position[d],
                          field(offsetof(socl_buffer_layout, pitch) + ((d - 1) * sizeof(int64_t))),
                          row);
    return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), recipe.buffers[buffer].cell_bytes),
                             builder.CreatePtrAdd(parameters.buffer(buffer), row), position[0]);
}

bool Members::finish(bool assumesStores)
{
    for (CallInst *call : calls) {
        InlineFunctionInfo inlined;
        if (!InlineFunction(*call, inlined, false, nullptr, false).isSuccess())
            return false;
    }
    std::vector<Cell> cells(recipe.buffers, recipe.buffers + recipe.buffer_count);
    for (const Marker &marker : markers)
        if (!cells[marker.buffer].add(*marker.pointer, marker.offset, marker.bytes))
            return false;
    for (auto [b, cell] : enumerate(cells)) {
        const socl_recipe_buffer &buffer = recipe.buffers[b];
        IRBuilder<> builder(begin);
        if (buffer.cell_bytes != 0)
            cell.promote(*begin, end,
                         socl_buffer_is_in_memory(&buffer) ? cellAddress(builder, b) : nullptr,
                         assumesStores);
    }
    return true;
}

} // namespace socl
