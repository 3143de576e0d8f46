// With barriers, local memory or waits:    Without:
//
//     for each group in the tile               for each row of the tile
//         for each region, in turn                 for each group in it, if the kernel can tell
//             for each row of the group                run the row
//                 run the row
//
// A row is a run of work-items along the variant's axis.
#include "compiler/backend/loops/nest.hpp"

#include "compiler/backend/debug/description.hpp"
#include "compiler/backend/loops/jam.hpp"
#include "compiler/backend/loops/row_loop.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

// Of a transposition. Wider blocks lose where the pitch makes their lines share a few cache sets.
constexpr uint64_t blockWidth = 16;
constexpr uint64_t blockHeight = 64;

Align scratchAlignment(const Compilation &compilation)
{
    return std::max(
        {compilation.fixed.alignment, compilation.perItem.alignment, Align(STREAMOCL_ALIGNMENT)});
}

class Nest {
public:
    Nest(const Regions &regions, ArrayRef<RowCode> code, const Compilation &compilation);
    Function &build();

private:
    enum EntryParam : uint8_t { Arguments, Range, Tile, Scratch, EntryParamCount };
    using Emit = function_ref<void(Value *)>;
    struct Part {
        Value *index;
        Value *origin; // where it would begin, but for the tile
        Value *begin;
        Value *end;
    };

    Value *number(uint64_t value) const { return ConstantInt::get(size, value); }
    BasicBlock *newBlock() { return BasicBlock::Create(builder.getContext(), "", entry); }
    Value *loadSize(EntryParam block, uint64_t offset);
    Value *loadArgument(const socl_arg_info &argument, Type *type);
    void loadParameters();
    void loop(Value *begin, Value *end, Emit body);
    void cutAtMultiples(unsigned dimension, Value *side, function_ref<void(const Part &)> body);

    void runRow(const RowCode &row, Value *length);
    void placeInGroup(unsigned dimension, Value *position);
    void runTileRow();
    void runTwoRows(unsigned dimension, Value *pair);
    void runTileInPairs();
    void runJammedRows(Value *begin, Value *end);
    void runTileInBlocks(ArrayRef<unsigned> dimensions);
    void runTile(ArrayRef<unsigned> outer);
    void runRegion(const RowCode &row, const Extent &busy);
    void runGroup();
    void runGroups(ArrayRef<unsigned> dimensions);

    const Regions &regions;
    ArrayRef<RowCode> code;
    const Compilation &compilation;
    Function &model; // any of the work-item functions
    IRBuilder<> builder;
    Type *size;
    Function *entry = nullptr;
    unsigned axis;
    SmallVector<unsigned, 3> order;  // the dimensions, outermost first
    SmallVector<Value *, 48> values; // for the parameters, at the start of the current row
    std::array<Value *, 3> begins{};
    std::array<Value *, 3> ends{};
    SmallVector<CallInst *> calls;
};

Nest::Nest(const Regions &regions, ArrayRef<RowCode> code, const Compilation &compilation)
    : regions(regions), code(code), compilation(compilation), model(*code[0].general.function),
      builder(model.getContext()), size(param(model, GlobalId)->getType()),
      axis(compilation.variant.axis)
{
    for (const unsigned dimension : {2U, 1U, 0U})
        if (dimension != axis)
            order.push_back(dimension);
    order.push_back(axis);
}

Value *Nest::loadSize(EntryParam block, uint64_t offset)
{
    Value *field =
        builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), entry->getArg(block), offset);
    return builder.CreateTrunc(builder.CreateLoad(builder.getInt64Ty(), field), size);
}

Value *Nest::loadArgument(const socl_arg_info &argument, Type *type)
{
    if (argument.kind == SOCL_ARG_LOCAL)
        return builder.CreateAddrSpaceCast(
            builder.CreatePtrAdd(entry->getArg(Scratch), loadSize(Arguments, argument.offset)),
            type);
    Value *field = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), entry->getArg(Arguments),
                                                      argument.offset);
    const bool inPlace =
        argument.kind == SOCL_ARG_IMAGE || (argument.kind == SOCL_ARG_VALUE && type->isPointerTy());
    if (inPlace)
        return builder.CreateAddrSpaceCast(field, type);
    return builder.CreateAlignedLoad(type, field,
                                     commonAlignment(Align(STREAMOCL_ALIGNMENT), argument.offset));
}

void Nest::loadParameters()
{
    values.assign(model.arg_size(), number(0));
    values[PreviousState] = builder.CreateAlloca(regions.state);
    values[NextState] = builder.CreateAlloca(regions.state);
    for (unsigned d = 0; d < 3; d++) {
        const uint64_t element = d * sizeof(uint64_t);
        auto field = [&](size_t offset) { return loadSize(Range, offset + element); };
        values[GlobalOffset + d] = field(offsetof(streamocl_range, global_offset));
        values[GlobalSize + d] = field(offsetof(streamocl_range, global_size));
        values[GroupCount + d] = field(offsetof(streamocl_range, group_count));
        values[LocalSize + d] = compilation.knowsLocalSize()
                                    ? number(compilation.variant.local_size[d])
                                    : field(offsetof(streamocl_range, local_size));
        begins[d] = loadSize(Tile, offsetof(streamocl_box, begin) + element);
        ends[d] = loadSize(Tile, offsetof(streamocl_box, end) + element);
    }
    values[WorkDim] = builder.CreateTrunc(loadSize(Range, offsetof(streamocl_range, dimensions)),
                                          builder.getInt32Ty());
    values[ArgumentBlock] = entry->getArg(Arguments);

    const Align align = scratchAlignment(compilation);
    Value *scratch = entry->getArg(Scratch);
    if (align > STREAMOCL_ALIGNMENT) {
        Value *gap = builder.CreateNeg(builder.CreatePtrToInt(scratch, size));
        scratch = builder.CreatePtrAdd(scratch, builder.CreateAnd(gap, align.value() - 1));
    }
    values[FixedScratch] = scratch;
    values[ItemScratch] =
        builder.CreatePtrAdd(scratch, number(alignTo(compilation.fixed.bytes, align)));

    for (unsigned i = 0; i < compilation.info.arg_count; i++)
        values[FirstArgument + i] =
            loadArgument(compilation.info.args[i], param(model, FirstArgument, i)->getType());
}

// Runs `body` for each value from `begin` up to `end`, of which there is at least one.
void Nest::loop(Value *begin, Value *end, Emit body)
{
    if (begin == number(0) && end == number(1)) {
        body(begin);
        return;
    }
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *header = newBlock();
    builder.CreateBr(header);
    builder.SetInsertPoint(header);
    PHINode *counter = builder.CreatePHI(size, 2);
    body(counter);
    Value *next = builder.CreateNUWAdd(counter, number(1));
    counter->addIncoming(begin, before);
    counter->addIncoming(next, builder.GetInsertBlock());
    BasicBlock *after = newBlock();
    builder.CreateCondBr(builder.CreateICmpULT(next, end), header, after);
    builder.SetInsertPoint(after);
}

// Runs `body` for each part of the tile that lies between two multiples of `side`.
void Nest::cutAtMultiples(unsigned dimension, Value *side, function_ref<void(const Part &)> body)
{
    Value *begin = begins[dimension];
    Value *end = ends[dimension];
    Value *last = builder.CreateUDiv(builder.CreateSub(end, number(1)), side);
    loop(builder.CreateUDiv(begin, side), builder.CreateAdd(last, number(1)), [&](Value *index) {
        Value *origin = builder.CreateMul(index, side);
        body(
            {index, origin, builder.CreateBinaryIntrinsic(Intrinsic::umax, origin, begin),
             builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.CreateAdd(origin, side), end)});
    });
}

void Nest::runRow(const RowCode &row, Value *length)
{
    RowLoop loop(row, compilation, builder, calls);
    loop.run(loop.locate(values, length));
}

// ---- Tiles of independent work-items ----

void Nest::placeInGroup(unsigned dimension, Value *position)
{
    values[GlobalId + dimension] = builder.CreateAdd(values[GlobalOffset + dimension], position);
    if (!compilation.traits.uses_groups)
        return;
    values[GroupId + dimension] = builder.CreateUDiv(position, values[LocalSize + dimension]);
    values[LocalId + dimension] = builder.CreateURem(position, values[LocalSize + dimension]);
}

void Nest::runTileRow()
{
    auto seesGroups = [&](const Body &body) {
        return body.function && !(param(*body.function, GroupId, axis)->use_empty() &&
                                  param(*body.function, LocalId, axis)->use_empty());
    };
    if (!seesGroups(code[0].general) && !seesGroups(code[0].interior) &&
        !seesGroups({code[0].bounds})) {
        values[GlobalId + axis] = builder.CreateAdd(values[GlobalOffset + axis], begins[axis]);
        runRow(code[0], builder.CreateSub(ends[axis], begins[axis]));
        return;
    }
    cutAtMultiples(axis, values[LocalSize + axis], [&](const Part &group) {
        values[GroupId + axis] = group.index;
        values[LocalId + axis] = builder.CreateSub(group.begin, group.origin);
        values[GlobalId + axis] = builder.CreateAdd(values[GlobalOffset + axis], group.begin);
        runRow(code[0], builder.CreateSub(group.end, group.begin));
    });
}

void Nest::runTile(ArrayRef<unsigned> outer)
{
    if (outer.empty()) {
        runTileRow();
        return;
    }
    loop(begins[outer[0]], ends[outer[0]], [&](Value *position) {
        placeInGroup(outer[0], position);
        runTile(outer.drop_front());
    });
}

void Nest::runTwoRows(unsigned dimension, Value *pair)
{
    Value *upperAt = builder.CreateAdd(begins[dimension], builder.CreateShl(pair, 1));
    Value *count = builder.CreateBinaryIntrinsic(
        Intrinsic::umin, builder.CreateSub(ends[dimension], upperAt), number(2));
    RowLoop rowLoop(code[0], compilation, builder, calls);
    auto locate = [&](Value *distance) {
        placeInGroup(dimension, builder.CreateAdd(upperAt, distance));
        return rowLoop.locate(values, builder.CreateSub(ends[axis], begins[axis]));
    };
    const Row upper = locate(number(0));
    const Row lower = locate(builder.CreateSub(count, number(1)));
    const Stretch done =
        rowLoop.runSideBySide(upper, lower, builder.CreateICmpEQ(count, number(2)));
    auto isDone = [&](const Row &row) {
        return builder.CreateAnd(builder.CreateICmpULE(done.begin, row.bounds[LiveBegin]),
                                 builder.CreateICmpUGE(done.end, row.bounds[LiveEnd]));
    };
    BasicBlock *rest = newBlock();
    BasicBlock *after = newBlock();
    builder.CreateCondBr(builder.CreateAnd(isDone(upper), isDone(lower)), after, rest);
    builder.SetInsertPoint(rest);
    loop(number(0), count, [&](Value *which) {
        placeInGroup(dimension, builder.CreateAdd(upperAt, which));
        Row row{values, upper.length};
        for (unsigned b = 0; b < row.bounds.size(); b++)
            row.bounds[b] =
                builder.CreateSelect(builder.CreateIsNull(which), upper.bounds[b], lower.bounds[b]);
        rowLoop.run(row, done);
    });
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
}

// Two rows at a time keep more of memory's streams going, and share what a stencil has fetched.
void Nest::runTileInPairs()
{
    const unsigned paired = order[compilation.assumes(SOCL_VARIANT_LARGE_PLANES) ? 0 : 1];
    values[GlobalId + axis] = builder.CreateAdd(values[GlobalOffset + axis], begins[axis]);
    Value *pair = nullptr;
    auto walk = [&](unsigned d, function_ref<void()> body) {
        Value *extent = builder.CreateSub(ends[d], begins[d]);
        if (d == paired)
            loop(number(0), builder.CreateLShr(builder.CreateAdd(extent, number(1)), 1),
                 [&](Value *counter) {
                     pair = counter;
                     body();
                 });
        else
            loop(begins[d], ends[d], [&](Value *position) {
                placeInGroup(d, position);
                body();
            });
    };
    walk(order[0], [&] { walk(order[1], [&] { runTwoRows(paired, pair); }); });
}

// Up to jammedRows rows of a block.
void Nest::runJammedRows(Value *begin, Value *end)
{
    values[GlobalId + axis] = builder.CreateAdd(values[GlobalOffset + axis], begins[axis]);
    RowLoop rowLoop(code[0], compilation, builder, calls);
    Value *last = builder.CreateSub(end, number(1));
    SmallVector<Row, jammedRows> rows;
    for (unsigned row = 0; row < jammedRows; row++) {
        placeInGroup(order[1], builder.CreateBinaryIntrinsic(
                                   Intrinsic::umin, builder.CreateAdd(begin, number(row)), last));
        rows.push_back(rowLoop.locate(values, builder.CreateSub(ends[axis], begins[axis])));
    }
    BasicBlock *singly = newBlock();
    BasicBlock *after = newBlock();
    rowLoop.runJammed(rows, builder.CreateICmpEQ(builder.CreateSub(end, begin), number(jammedRows)),
                      singly);
    builder.CreateBr(after);
    builder.SetInsertPoint(singly);
    loop(begin, end, [&](Value *position) {
        placeInGroup(order[1], position);
        runTileRow();
    });
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
}

// An access that runs across the rows then uses its lines up before they leave the cache.
void Nest::runTileInBlocks(ArrayRef<unsigned> dimensions)
{
    if (dimensions.empty() && !code[0].jammed.function) {
        runTile(ArrayRef(order).drop_back());
        return;
    }
    if (dimensions.empty()) {
        loop(begins[order[0]], ends[order[0]], [&](Value *plane) {
            placeInGroup(order[0], plane);
            cutAtMultiples(order[1], number(jammedRows),
                           [&](const Part &rows) { runJammedRows(rows.begin, rows.end); });
        });
        return;
    }
    const unsigned d = dimensions[0];
    cutAtMultiples(d, number(d == axis ? blockWidth : blockHeight), [&](const Part &block) {
        begins[d] = block.begin;
        ends[d] = block.end;
        runTileInBlocks(dimensions.drop_front());
    });
}

// ---- Tiles of whole groups ----

void Nest::runRegion(const RowCode &row, const Extent &busy)
{
    auto whole = [&](unsigned level) { return values[LocalSize + order[level]]; };
    auto extent = [&](unsigned level) {
        return busy[order[level]] != 0 ? number(busy[order[level]]) : whole(level);
    };
    auto place = [&](unsigned level, Value *local) {
        const unsigned d = order[level];
        Value *origin = builder.CreateMul(values[GroupId + d], values[LocalSize + d]);
        values[LocalId + d] = local;
        values[GlobalId + d] =
            builder.CreateAdd(builder.CreateAdd(values[GlobalOffset + d], origin), local);
    };
    loop(number(0), extent(0), [&](Value *plane) {
        place(0, plane);
        loop(number(0), extent(1), [&](Value *line) {
            place(1, line);
            place(2, number(0));
            values[ItemIndex] = builder.CreateMul(
                builder.CreateAdd(builder.CreateMul(plane, whole(1)), line), whole(2));
            runRow(row, extent(2));
        });
    });
}

void Nest::runGroup()
{
    SmallVector<BasicBlock *> blocks;
    std::generate_n(std::back_inserter(blocks), code.size(), [&] { return newBlock(); });
    BasicBlock *done = newBlock();
    auto target = [&](unsigned region) { return region == kernelEnd ? done : blocks[region]; };

    builder.CreateBr(blocks[0]);
    for (auto [region, row, block] : zip(regions.list, code, blocks)) {
        builder.SetInsertPoint(block);
        // The lanes of a chain are marked as independent, which is untrue across a barrier.
        if (compilation.machine.core.chaining > 1)
            builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
        builder.CreateStore(builder.getInt32(kernelEnd), values[NextState]);
        runRegion(row, region.extent);
        builder.CreateMemCpy(values[PreviousState], Align(1), values[NextState], Align(1),
                             model.getDataLayout().getTypeAllocSize(regions.state));
        if (region.successors.size() == 1) {
            builder.CreateBr(target(region.successors[0]));
            continue;
        }
        // Every work-item writes a successor, unless all of them end or are absent.
        SwitchInst *choice =
            builder.CreateSwitch(builder.CreateLoad(builder.getInt32Ty(), values[NextState]), done);
        for (const unsigned successor : region.successors)
            choice->addCase(builder.getInt32(successor), target(successor));
    }
    builder.SetInsertPoint(done);
}

void Nest::runGroups(ArrayRef<unsigned> dimensions)
{
    if (dimensions.empty()) {
        runGroup();
        return;
    }
    const unsigned d = dimensions[0];
    loop(builder.CreateUDiv(begins[d], values[LocalSize + d]),
         builder.CreateUDiv(ends[d], values[LocalSize + d]), [&](Value *group) {
             values[GroupId + d] = group;
             runGroups(dimensions.drop_front());
         });
}

Function &Nest::build()
{
    Module &module = *model.getParent();
    const SmallVector<Type *> pointers(EntryParamCount, builder.getPtrTy());
    entry = Function::Create(FunctionType::get(builder.getVoidTy(), pointers, false),
                             Function::ExternalLinkage, STREAMOCL_ENTRY_SYMBOL, module);
    entry->setDoesNotThrow();
    entry->addFnAttr("no-builtins");
    builder.SetInsertPoint(newBlock());
    loadParameters();
    if (compilation.wholeGroups())
        runGroups({2, 1, 0});
    else if (compilation.assumes(SOCL_VARIANT_CROSSWISE))
        runTileInBlocks(ArrayRef(order).drop_front());
    else if (code[0].pairs)
        runTileInPairs();
    else
        runTile(ArrayRef(order).drop_back());
    builder.CreateRetVoid();

    for (CallInst *site : calls) {
        Function *callee = site->getCalledFunction();
        // What was true of the pointers within one call is not true of the whole nest.
        callee->setAttributes({});
        describeCall(*site);
        InlineFunctionInfo inlined;
        InlineFunction(*site, inlined, false, nullptr, false);
    }
    for (Function &function : make_early_inc_range(module))
        if (&function != entry && function.use_empty())
            function.eraseFromParent();
    return *entry;
}

} // namespace

Function &buildEntryPoint(const Regions &regions, ArrayRef<RowCode> code,
                          const Compilation &compilation)
{
    return Nest(regions, code, compilation).build();
}

uint64_t fixedScratchBytes(const Compilation &compilation)
{
    const Align align = scratchAlignment(compilation);
    return alignTo(compilation.fixed.bytes, align) + align.value() - STREAMOCL_ALIGNMENT;
}

} // namespace socl
