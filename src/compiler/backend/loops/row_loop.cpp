//     for (x = liveBegin; x < liveEnd;)
//         if (interiorBegin <= x && x + lanes <= interiorEnd)  interior(x), as long as that holds
//         else                                                 general(x), up to an aligned place
#include "compiler/backend/loops/row_loop.hpp"

using namespace llvm;

namespace socl {

RowLoop::RowLoop(const RowCode &code, const Compilation &compilation, IRBuilder<> &builder,
                 SmallVectorImpl<CallInst *> &calls)
    : code(code), compilation(compilation), builder(builder), calls(calls),
      size(param(*code.general.function, GlobalId)->getType())
{
}

BasicBlock *RowLoop::newBlock() const
{
    return BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

Value *RowLoop::call(Function *function, const Row &row, Value *offset, Value *end)
{
    const unsigned axis = compilation.variant.axis;
    SmallVector<Value *, 48> actual = row.parameters;
    for (const unsigned moving : {LocalId + axis, GlobalId + axis, unsigned{ItemIndex}})
        actual[moving] = builder.CreateNUWAdd(actual[moving], offset);
    actual[Remaining] = builder.CreateNUWSub(end, offset);
    calls.push_back(builder.CreateCall(function, actual));
    return calls.back();
}

Value *RowLoop::misalignment(const Row &row, Value *position)
{
    return builder.CreateAnd(builder.CreateSub(position, row.bounds[AlignedAt]),
                             code.general.lanes - 1);
}

Value *RowLoop::fits(Value *position, Value *end)
{
    return builder.CreateICmpULE(builder.CreateNUWAdd(position, number(code.interior.lanes)), end);
}

Row RowLoop::locate(ArrayRef<Value *> parameters, Value *length)
{
    Value *zero = number(0);
    Row row{SmallVector<Value *, 48>(parameters), length, {zero, length, zero, length, zero}};
    if (!code.bounds)
        return row;
    Value *found = call(code.bounds, row, zero, length);
    auto clamp = [&](Bound which, Value *low, Value *high) {
        Type *wide = builder.getInt64Ty();
        Value *bound = builder.CreateExtractValue(found, which);
        bound =
            builder.CreateBinaryIntrinsic(Intrinsic::smax, bound, builder.CreateZExt(low, wide));
        bound =
            builder.CreateBinaryIntrinsic(Intrinsic::smin, bound, builder.CreateZExt(high, wide));
        row.bounds[which] = builder.CreateTrunc(bound, size);
    };
    // One work-item always runs, for the sake of what all of them do.
    clamp(LiveBegin, zero, builder.CreateSub(length, number(1)));
    clamp(LiveEnd, builder.CreateAdd(row.bounds[LiveBegin], number(1)), length);
    clamp(InteriorBegin, zero, length);
    clamp(InteriorEnd, zero, row.bounds[LiveEnd]);
    row.bounds[AlignedAt] = builder.CreateTrunc(builder.CreateExtractValue(found, AlignedAt), size);
    Value *busy = builder.CreateIsNull(builder.CreateExtractValue(found, Idle));
    row.bounds[LiveEnd] = builder.CreateSelect(busy, row.bounds[LiveEnd],
                                               builder.CreateAdd(row.bounds[LiveBegin], number(1)));
    row.bounds[InteriorEnd] = builder.CreateSelect(busy, row.bounds[InteriorEnd], zero);
    if (Value *&first = row.bounds[LiveBegin]; !code.overlaps)
        first = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, first, misalignment(row, first));
    return row;
}

// Runs the body at least once, and returns where it ended.
Value *RowLoop::runVectors(const Body &body, ArrayRef<const Row *> rows, Value *start,
                           Value *lastStart)
{
    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *inside = newBlock();
    BasicBlock *after = newBlock();
    builder.CreateBr(inside);
    builder.SetInsertPoint(inside);
    PHINode *position = builder.CreatePHI(size, 2);
    for (const Row *row : rows)
        call(body.function, *row, position, row->length);
    Value *next = builder.CreateNUWAdd(position, number(body.lanes));
    position->addIncoming(start, before);
    position->addIncoming(next, inside);
    builder.CreateCondBr(builder.CreateICmpULE(next, lastStart), inside, after);
    builder.SetInsertPoint(after);
    return next;
}

// Vectors that may overlap start anywhere before `end`, and step back to be aligned or to end
// there. Returns the next position.
Value *RowLoop::runOverlapping(ArrayRef<const Row *> rows, Value *position, Value *end)
{
    Value *lastStart = builder.CreateSub(end, number(code.interior.lanes));
    Value *start = builder.CreateBinaryIntrinsic(Intrinsic::umin, position, lastStart);
    Value *excess = misalignment(*rows[0], start);
    Value *next = runVectors(code.interior, rows, start,
                             builder.CreateSelect(builder.CreateIsNull(excess), lastStart, start));
    return builder.CreateSelect(builder.CreateICmpEQ(next, end), next,
                                builder.CreateSub(next, excess));
}

// Returns the next position, or goes to `otherwise` if the interior body cannot run here.
Value *RowLoop::runInterior(const Row &row, Value *position, BasicBlock *otherwise)
{
    Value *begin = row.bounds[InteriorBegin];
    Value *end = row.bounds[InteriorEnd];
    Value *possible =
        code.overlaps ? builder.CreateAnd(builder.CreateICmpULT(position, end), fits(begin, end))
                      : builder.CreateAnd(fits(position, end),
                                          builder.CreateIsNull(misalignment(row, position)));
    BasicBlock *inside = newBlock();
    builder.CreateCondBr(builder.CreateAnd(builder.CreateICmpUGE(position, begin), possible),
                         inside, otherwise);
    builder.SetInsertPoint(inside);
    return code.overlaps ? runOverlapping(&row, position, end)
                         : runVectors(code.interior, &row, position,
                                      builder.CreateSub(end, number(code.interior.lanes)));
}

Value *RowLoop::runGeneral(const Row &row, Value *position)
{
    Value *next = builder.CreateNUWAdd(position, number(code.general.lanes));
    if (code.bounds && !compilation.wholeGroups())
        next = builder.CreateNUWSub(next, misalignment(row, position));
    call(code.general.function, row, position,
         builder.CreateBinaryIntrinsic(Intrinsic::umin, next, row.length));
    return next;
}

void RowLoop::run(const Row &row, Stretch done)
{
    if (!code.bounds && !code.interior.function && row.length == number(code.general.lanes)) {
        call(code.general.function, row, number(0), row.length);
        return;
    }
    BasicBlock *header = newBlock();
    BasicBlock *latch = newBlock();
    BasicBlock *after = newBlock();
    auto *position = PHINode::Create(size, 2, "", header);
    auto *next = PHINode::Create(size, 2, "", latch);
    auto goOnAt = [&](Value *place) {
        if (done.begin)
            place =
                builder.CreateSelect(builder.CreateICmpULT(builder.CreateSub(place, done.begin),
                                                           builder.CreateSub(done.end, done.begin)),
                                     done.end, place);
        position->addIncoming(place, builder.GetInsertBlock());
        if (place == row.bounds[LiveBegin])
            builder.CreateBr(header);
        else
            builder.CreateCondBr(builder.CreateICmpULT(place, row.bounds[LiveEnd]), header, after);
    };
    auto reach = [&](Value *place) {
        next->addIncoming(place, builder.GetInsertBlock());
        builder.CreateBr(latch);
    };

    goOnAt(row.bounds[LiveBegin]);
    builder.SetInsertPoint(header);
    if (code.interior.function) {
        BasicBlock *outside = newBlock();
        reach(runInterior(row, position, outside));
        builder.SetInsertPoint(outside);
    }
    reach(runGeneral(row, position));
    builder.SetInsertPoint(latch);
    goOnAt(next);
    builder.SetInsertPoint(after);
}

// Unless vectors may overlap, the stretch starts at the first aligned place of both interiors. So
// run() has no interior vector before it, and a general one ends where it starts.
Stretch RowLoop::runSideBySide(const Row &upper, const Row &lower, Value *wanted)
{
    Value *start = upper.bounds[InteriorBegin];
    Value *end = builder.CreateBinaryIntrinsic(Intrinsic::umin, upper.bounds[InteriorEnd],
                                               lower.bounds[InteriorEnd]);
    wanted = builder.CreateAnd(wanted, builder.CreateICmpEQ(start, lower.bounds[InteriorBegin]));
    if (!code.overlaps) {
        Value *alignedAt = upper.bounds[AlignedAt];
        wanted =
            builder.CreateAnd(wanted, builder.CreateICmpEQ(alignedAt, lower.bounds[AlignedAt]));
        start = builder.CreateNUWAdd(
            start, builder.CreateAnd(builder.CreateSub(alignedAt, start), code.general.lanes - 1));
    }

    BasicBlock *before = builder.GetInsertBlock();
    BasicBlock *inside = newBlock();
    BasicBlock *after = newBlock();
    builder.CreateCondBr(builder.CreateAnd(wanted, fits(start, end)), inside, after);
    builder.SetInsertPoint(inside);
    Value *next = nullptr;
    if (code.overlaps) {
        PHINode *position = builder.CreatePHI(size, 2);
        next = runOverlapping({&upper, &lower}, position, end);
        position->addIncoming(start, before);
        position->addIncoming(next, builder.GetInsertBlock());
        builder.CreateCondBr(builder.CreateICmpULT(next, end), inside, after);
    } else {
        next = runVectors(code.interior, {&upper, &lower}, start,
                          builder.CreateSub(end, number(code.interior.lanes)));
        builder.CreateBr(after);
    }
    BasicBlock *last = builder.GetInsertBlock();
    builder.SetInsertPoint(after);
    PHINode *reached = builder.CreatePHI(size, 2);
    reached->addIncoming(start, before);
    reached->addIncoming(next, last);
    return {start, reached};
}

void RowLoop::runJammed(ArrayRef<Row> rows, Value *wanted, BasicBlock *otherwise)
{
    Value *length = rows[0].length;
    Value *lanes = number(code.jammed.lanes);
    wanted = builder.CreateAnd(wanted, builder.CreateIsNull(builder.CreateURem(length, lanes)));
    for (const Row &row : rows)
        wanted = builder.CreateAnd({wanted, builder.CreateIsNull(row.bounds[InteriorBegin]),
                                    builder.CreateICmpEQ(row.bounds[InteriorEnd], length)});
    BasicBlock *inside = newBlock();
    builder.CreateCondBr(wanted, inside, otherwise);
    builder.SetInsertPoint(inside);
    runVectors(code.jammed, rows.data(), number(0), builder.CreateSub(length, lanes));
}

} // namespace socl
