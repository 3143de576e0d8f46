// Builds the kernel of <streamocl/kernel.h>, in which each thread finds its own work-items.
//
// With whole groups:                         Without:
//
//     group = first of the tile + block          position = tile's begin + block * size + thread
//     local id = thread, by rows and planes      if all lanes lie in the tile, and pass their
//     guards, run the work-item                          run them at once; else run them one by one
#include "compiler/backend/ptx/passes.hpp"

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

constexpr Align parameterAlignment = Align::Constant<16>();
constexpr unsigned mostThreadsOfAnyBlock = 1024;

constexpr Intrinsic::ID threadIndex[] = {Intrinsic::nvvm_read_ptx_sreg_tid_x,
                                         Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                         Intrinsic::nvvm_read_ptx_sreg_tid_z};
constexpr Intrinsic::ID blockSize[] = {Intrinsic::nvvm_read_ptx_sreg_ntid_x,
                                       Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                       Intrinsic::nvvm_read_ptx_sreg_ntid_z};
constexpr Intrinsic::ID blockIndex[] = {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                        Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                        Intrinsic::nvvm_read_ptx_sreg_ctaid_z};

enum KernelParam : uint8_t { Arguments, Range, Tile };

class Kernel {
public:
    Kernel(const ThreadCode &code, const Compilation &compilation)
        : code(code), compilation(compilation), module(*code.item->getParent()),
          builder(module.getContext()),
          index(builder.getIntNTy(compilation.assumes(SOCL_VARIANT_NARROW_IDS) ? 32 : 64))
    {
    }
    Function &build();

private:
    Value *number(uint64_t value) const { return ConstantInt::get(index, value); }
    Value *wide(Value *value) { return builder.CreateZExt(value, builder.getInt64Ty()); }
    Value *read(Intrinsic::ID special)
    {
        return builder.CreateZExt(builder.CreateIntrinsic(special, {}, {}), index);
    }
    BasicBlock *newBlock() { return BasicBlock::Create(builder.getContext(), "", kernel); }
    Value *load(Type *type, KernelParam block, uint64_t offset);
    Value *loadIndex(KernelParam block, uint64_t array, unsigned dimension);
    Value *loadArgument(const socl_arg_info &argument, Type *type);
    void declare();
    void limitThreads();
    void loadParameters();
    void place(unsigned dimension, Value *position);
    void runInGroup();
    Value *firstPosition(unsigned dimension);
    void runLanes(Value *first);
    void runInTile();

    const ThreadCode &code;
    const Compilation &compilation;
    Module &module;
    IRBuilder<> builder;
    Type *index; // in which ids are worked out
    Function *kernel = nullptr;
    SmallVector<Value *, 48> values; // for the work-item function's parameters
    SmallVector<CallInst *, 2> calls;
};

Value *Kernel::load(Type *type, KernelParam block, uint64_t offset)
{
    Value *field =
        builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), kernel->getArg(block), offset);
    return builder.CreateAlignedLoad(type, field, commonAlignment(parameterAlignment, offset));
}

Value *Kernel::loadIndex(KernelParam block, uint64_t array, unsigned dimension)
{
    return load(index, block, array + (dimension * sizeof(uint64_t)));
}

Value *Kernel::loadArgument(const socl_arg_info &argument, Type *type)
{
    if (argument.kind == SOCL_ARG_LOCAL)
        return builder.CreatePtrAdd(values[FixedScratch],
                                    wide(load(builder.getInt32Ty(), Arguments, argument.offset)));
    if (argument.kind == SOCL_ARG_GLOBAL || argument.kind == SOCL_ARG_CONSTANT)
        return builder.CreateAddrSpaceCast(
            load(builder.getPtrTy(GlobalSpace), Arguments, argument.offset), type);
    if (type->isPointerTy())
        return builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), kernel->getArg(Arguments),
                                                  argument.offset);
    return load(type, Arguments, argument.offset);
}

void Kernel::declare()
{
    const uint64_t sizes[] = {compilation.info.argument_bytes, sizeof(streamocl_range),
                              sizeof(streamocl_box)};
    const SmallVector<Type *> types(std::size(sizes), builder.getPtrTy());
    kernel = Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                              Function::ExternalLinkage, STREAMOCL_ENTRY_SYMBOL, module);
    kernel->setCallingConv(CallingConv::PTX_Kernel);
    kernel->setDoesNotThrow();
    kernel->setConvergent();
    kernel->addFnAttr("no-builtins");
    for (auto [parameter, bytes] : zip(kernel->args(), sizes)) {
        AttrBuilder attributes(builder.getContext());
        attributes.addByValAttr(ArrayType::get(builder.getInt8Ty(), bytes));
        parameter.addAttrs(attributes.addAlignmentAttr(parameterAlignment));
    }
}

// The assembler then uses no more registers than the block can have. Older versions of LLVM read
// the annotation, and newer ones the attribute.
void Kernel::limitThreads()
{
    const uint32_t *local = compilation.variant.local_size;
    const unsigned threads = !compilation.wholeGroups()     ? STREAMOCL_MAX_BLOCK_THREADS
                             : compilation.knowsLocalSize() ? local[0] * local[1] * local[2]
                                                            : mostThreadsOfAnyBlock;
    LLVMContext &context = builder.getContext();
    module.getOrInsertNamedMetadata("nvvm.annotations")
        ->addOperand(
            MDNode::get(context, {ValueAsMetadata::get(kernel), MDString::get(context, "maxntidx"),
                                  ValueAsMetadata::get(builder.getInt32(threads))}));
    kernel->addFnAttr("nvvm.maxntid", std::to_string(threads));
}

void Kernel::loadParameters()
{
    for (const Argument &parameter : code.item->args())
        values.push_back(Constant::getNullValue(parameter.getType()));
    for (unsigned d = 0; d < 3; d++) {
        auto field = [&](size_t array) { return wide(loadIndex(Range, array, d)); };
        values[GlobalOffset + d] = field(offsetof(streamocl_range, global_offset));
        values[GlobalSize + d] = field(offsetof(streamocl_range, global_size));
        values[GroupCount + d] = field(offsetof(streamocl_range, group_count));
        values[LocalSize + d] = compilation.knowsLocalSize()
                                    ? builder.getInt64(compilation.variant.local_size[d])
                                    : field(offsetof(streamocl_range, local_size));
    }
    values[WorkDim] = load(builder.getInt32Ty(), Range, offsetof(streamocl_range, dimensions));
    values[ArgumentBlock] = kernel->getArg(Arguments);

    auto *scratch = new GlobalVariable(module, ArrayType::get(builder.getInt8Ty(), 0), false,
                                       GlobalValue::ExternalLinkage, nullptr, "scratch", nullptr,
                                       GlobalValue::NotThreadLocal, LocalSpace);
    scratch->setAlignment(std::max(compilation.fixed.alignment, Align(STREAMOCL_ALIGNMENT)));
    values[FixedScratch] = builder.CreateAddrSpaceCast(scratch, builder.getPtrTy());
    for (unsigned a = 0; a < compilation.info.arg_count; a++)
        values[FirstArgument + a] =
            loadArgument(compilation.info.args[a], values[FirstArgument + a]->getType());
}

// `position` does not include the global offset.
void Kernel::place(unsigned dimension, Value *position)
{
    Value *offset = builder.CreateTrunc(values[GlobalOffset + dimension], index);
    values[GlobalId + dimension] =
        wide(builder.CreateAdd(offset, position, "", true, index->isIntegerTy(32)));
}

void Kernel::runInGroup()
{
    Value *rest = builder.CreateIntrinsic(threadIndex[0], {}, {});
    const uint32_t *known = compilation.variant.local_size;
    for (unsigned d = 0; d < 3; d++) {
        Value *size = builder.CreateTrunc(values[LocalSize + d], rest->getType());
        const bool isLast =
            all_of(ArrayRef(known + d + 1, known + 3), [](auto n) { return n == 1; });
        Value *local = builder.CreateZExt(isLast ? rest : builder.CreateURem(rest, size), index);
        rest = isLast ? builder.getInt32(0) : builder.CreateUDiv(rest, size);

        size = builder.CreateZExt(size, index);
        Value *begin = loadIndex(Tile, offsetof(streamocl_box, begin), d);
        Value *block = read(blockIndex[d]);
        values[LocalId + d] = wide(local);
        values[GroupId + d] = wide(builder.CreateAdd(builder.CreateUDiv(begin, size), block));
        place(d,
              builder.CreateAdd(builder.CreateAdd(begin, builder.CreateMul(block, size)), local));
    }
    calls.push_back(builder.CreateCall(code.item, values));
}

// Each run of laneDistance() threads has `lanes` times as many work-items to itself.
Value *Kernel::firstPosition(unsigned dimension)
{
    Value *first = builder.CreateMul(read(blockIndex[dimension]), read(blockSize[dimension]));
    Value *thread = builder.CreateAdd(first, read(threadIndex[dimension]));
    if (code.coarse && dimension == compilation.variant.axis) {
        Value *within = builder.CreateURem(thread, number(laneDistance(dimension)));
        Value *run = builder.CreateMul(builder.CreateSub(thread, within), number(code.lanes));
        thread = builder.CreateAdd(run, within);
    }
    return builder.CreateAdd(loadIndex(Tile, offsetof(streamocl_box, begin), dimension), thread);
}

void Kernel::runLanes(Value *first)
{
    const unsigned axis = compilation.variant.axis;
    const uint64_t distance = laneDistance(axis);
    Value *end = loadIndex(Tile, offsetof(streamocl_box, end), axis);
    BasicBlock *start = builder.GetInsertBlock();
    BasicBlock *together = newBlock();
    BasicBlock *singly = newBlock();
    BasicBlock *done = newBlock();
    Value *last = builder.CreateAdd(first, number((code.lanes - 1) * distance));
    builder.CreateCondBr(builder.CreateICmpULT(last, end), together, singly);

    builder.SetInsertPoint(together);
    SmallVector<Value *, 48> own = values;
    if (axis == 0)
        own[firstLaneId] = std::exchange(own[GlobalId], builder.getInt64(0));
    own[passedGuards] = IRBuilder<>(&kernel->front().front()).CreateAlloca(builder.getInt1Ty());
    calls.push_back(builder.CreateCall(code.coarse, own));
    builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), own[passedGuards]), done, singly);

    builder.SetInsertPoint(singly);
    PHINode *position = builder.CreatePHI(index, 3);
    place(axis, position);
    calls.push_back(builder.CreateCall(code.item, values));
    Value *next = builder.CreateAdd(position, number(distance));
    position->addIncoming(first, start);
    position->addIncoming(first, together);
    position->addIncoming(next, singly);
    LLVMContext &context = builder.getContext();
    MDNode *hints = MDNode::getDistinct(
        context,
        {nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
    hints->replaceOperandWith(0, hints);
    Value *goesOn =
        builder.CreateAnd(builder.CreateICmpULT(next, end), builder.CreateICmpULE(next, last));
    builder.CreateCondBr(goesOn, singly, done)->setMetadata(LLVMContext::MD_loop, hints);
    builder.SetInsertPoint(done);
}

void Kernel::runInTile()
{
    Value *positions[3];
    Value *isInside = builder.getTrue();
    for (unsigned d = 0; d < 3; d++) {
        positions[d] = firstPosition(d);
        place(d, positions[d]);
        Value *end = loadIndex(Tile, offsetof(streamocl_box, end), d);
        isInside = builder.CreateAnd(builder.CreateICmpULT(positions[d], end), isInside);
    }
    BasicBlock *inside = newBlock();
    BasicBlock *done = newBlock();
    builder.CreateCondBr(isInside, inside, done);
    builder.SetInsertPoint(inside);
    if (code.coarse)
        runLanes(positions[compilation.variant.axis]);
    else
        calls.push_back(builder.CreateCall(code.item, values));
    builder.CreateBr(done);
    builder.SetInsertPoint(done);
}

Function &Kernel::build()
{
    declare();
    limitThreads();
    builder.SetInsertPoint(newBlock());
    loadParameters();
    // The kernel before may still be ending. To let the next one start even earlier, with
    // `launch_dependents`, would slow the start of this one's blocks.
    if (compilation.machine.llvm->getMCSubtargetInfo()->checkFeatures("+sm_90"))
        emitOrderingInstruction(builder, "griddepcontrol.wait;");
    if (compilation.wholeGroups())
        runInGroup();
    else
        runInTile();
    builder.CreateRetVoid();

    for (CallInst *call : calls) {
        Function *callee = call->getCalledFunction();
        InlineFunctionInfo unused;
        InlineFunction(*call, unused, false, nullptr, false);
        callee->eraseFromParent();
    }
    return *kernel;
}

} // namespace

Function &buildKernel(const ThreadCode &code, const Compilation &compilation)
{
    return Kernel(code, compilation).build();
}

// The upper half of the number of dimensions.
Value *loadOpaqueZero(Function &kernel)
{
    IRBuilder<> builder(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    constexpr size_t offset = offsetof(streamocl_range, dimensions) + sizeof(uint32_t);
    return builder.CreateLoad(
        builder.getInt32Ty(),
        builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), kernel.getArg(Range), offset));
}

} // namespace socl
