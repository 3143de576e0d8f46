#include "analysis/derive/prepare.hpp"

#include "compiler/compatibility.hpp"
#include "compiler/pointers.hpp"
#include "compiler/stride_loops.hpp"
#include "compiler/sum_loop.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopPeel.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;

namespace socl::analysis {
namespace {

constexpr unsigned maxUnrolledTrips = 16;
constexpr unsigned maxPrivateEntries = 64; // for a loop over a private array
constexpr size_t maxPeeledInstructions = 40;
constexpr size_t maxUnrolledInstructions = 4000;

bool isOnlyRead(const Value *pointer)
{
    return all_of(pointer->users(), [&](const User *user) {
        if (const auto *copy = dyn_cast<MemTransferInst>(user))
            return copy->getRawDest() != pointer;
        return isa<LoadInst>(user) || (isa<GetElementPtrInst>(user) && isOnlyRead(user));
    });
}

// Marks a store of which the back end may leave out some bytes, since their values are undefined.
constexpr StringLiteral partialStore = "socl.partial";

// As are the fourth lane of a float3, and the padding of a structure in private memory.
bool mayStoreUndefined(Instruction &access)
{
    if (const auto *copy = dyn_cast<MemTransferInst>(&access))
        return !isa<Argument>(getUnderlyingObject(copy->getRawSource()));
    if (const auto *fill = dyn_cast<MemSetInst>(&access))
        return isa<UndefValue>(fill->getValue());
    if (!isa<StoreInst>(access))
        return false;
    Value *value = access.getOperand(0);
    const auto *vector = dyn_cast<FixedVectorType>(value->getType());
    for (unsigned lane = 0; vector && lane < vector->getNumElements(); lane++)
        if (isa_and_nonnull<UndefValue>(findScalarElement(value, lane)))
            return true;
    return isa<UndefValue>(value) || value->getType()->isAggregateType();
}

// What goes through such a generic pointer may come back as a subscript.
bool mayBePrivate(Value *pointer)
{
    return any_of(origins(pointer), [](const Value *origin) {
        return isa<AllocaInst>(origin) || isUntraced(*origin);
    });
}

// Cuts an access off from the data that it stores, and keeps clean-ups from deleting it.
void isolate(Instruction &access)
{
    const auto forget = [](Use &use) { use.set(Constant::getNullValue(use->getType())); };
    if (mayStoreUndefined(access))
        access.setMetadata(partialStore, MDNode::get(access.getContext(), {}));
    if (auto *load = dyn_cast<LoadInst>(&access))
        load->setVolatile(true);
    else if (auto *block = dyn_cast<MemIntrinsic>(&access))
        block->setVolatile(ConstantInt::getTrue(access.getContext()));
    else if (any_of(addressOperands(access), [](Use *address) { return mayBePrivate(*address); }))
        return;
    else if (isa<StoreInst>(access))
        forget(access.getOperandUse(0));
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(access))
        for_each(drop_begin(access.operands()), forget);
}

// Everything that takes the address of a private array, directly or not.
void addUsers(Instruction &array, SmallVectorImpl<Instruction *> &out)
{
    SmallSetVector<Instruction *, 16> users;
    users.insert(&array);
    for (size_t i = 0; i < users.size(); i++)
        if (const Type *type = users[i]->getType();
            !type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy())
            for (User *user : users[i]->users())
                users.insert(cast<Instruction>(user));
    append_range(out, users);
}

bool indexesPrivateArray(const Loop &loop)
{
    return any_of(loop.blocks(), [](const BasicBlock *block) {
        return any_of(*block, [](const Instruction &instruction) {
            const Value *pointer = getLoadStorePointerOperand(&instruction);
            return pointer && isa<AllocaInst>(getUnderlyingObject(pointer));
        });
    });
}

// Whether the loop carries an integer that is no induction variable.
bool hidesValues(const Loop &loop, ScalarEvolution &evolution)
{
    return any_of(loop.getHeader()->phis(), [&](PHINode &phi) {
        return evolution.isSCEVable(phi.getType()) && !isa<SCEVAddRecExpr>(evolution.getSCEV(&phi));
    });
}

// `while (outside(x)) x = mirror(x);` seldom repeats, but its header does. With one iteration
// peeled off, the rest of the loop can be seen to end at once.
bool isCorrection(const Loop &loop, ScalarEvolution &evolution)
{
    size_t size = 0;
    for (const BasicBlock *block : loop.blocks()) {
        size += block->size();
        if (any_of(*block, [](const Instruction &instruction) {
                return instruction.mayReadOrWriteMemory();
            }))
            return false;
    }
    return size <= maxPeeledInstructions && loop.isInnermost() && !loop.isRotatedForm() &&
           canPeel(&loop) && hasSingleElement(loop.getHeader()->phis()) &&
           hidesValues(loop, evolution);
}

// Programs do overflow signed integers, in hashes above all, and the hardware then wraps.
void allowWrapping(Instruction &instruction)
{
    if (isa<OverflowingBinaryOperator>(instruction) || isa<GetElementPtrInst>(instruction))
        instruction.dropPoisonGeneratingFlags();
}

} // namespace

bool storesEveryByte(const MemoryAccess &access)
{
    return access.mode == SOCL_WRITE && isa_and_nonnull<ConstantInt>(access.size) &&
           !access.instruction->hasMetadata(partialStore);
}

PreparedKernel::PreparedKernel(Function &kernel, const socl_kernel_info &kernelInfo)
    : function(kernel), info(kernelInfo)
{
    analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return AssumptionAnalysis(); });
    analyses.registerPass([] { return DominatorTreeAnalysis(); });
    analyses.registerPass([] { return LoopAnalysis(); });
    analyses.registerPass([] { return ScalarEvolutionAnalysis(); });
    analyses.registerPass([] { return TargetIRAnalysis(); });
    analyses.registerPass([] { return TargetLibraryAnalysis(); });

    for (const Argument &parameter : function.args())
        if (info.args[parameter.getArgNo()].kind == SOCL_ARG_IMAGE ||
            (parameter.hasByValAttr() && isOnlyRead(&parameter)))
            readOnlyStructures.insert(&parameter);

    removeUnreachableBlocks(function);
    simplifyLoops();
    strideLoops = findStrideLoops(function, get<LoopAnalysis>());
    if (const Loop *loop = findSumLoop(function, get<LoopAnalysis>(), get<DominatorTreeAnalysis>(),
                                       get<ScalarEvolutionAnalysis>()))
        sumLoop = loop->getHeader();
    analyses.clear(); // what is known of overflow is about to be dropped
    slice();
    unrollShortLoops();
    scalarise();
    hoistInvariants();
}

std::optional<int64_t> PreparedKernel::argumentOffset(const Value *pointer) const
{
    const DataLayout &layout = function.getParent()->getDataLayout();
    APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
    const Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
    if (!readOnlyStructures.contains(base))
        return std::nullopt;
    const socl_arg_info &arg = info.args[cast<Argument>(base)->getArgNo()];
    if (offset.uge(arg.size))
        return std::nullopt;
    return arg.offset + offset.getSExtValue();
}

void PreparedKernel::slice()
{
    SmallVector<Instruction *, 64> pending;
    for (const MemoryAccess &access : findAccesses(function, info)) {
        isolate(*access.instruction);
        pending.push_back(access.instruction);
    }
    for (Instruction &instruction : instructions(function))
        if (instruction.isTerminator())
            pending.push_back(&instruction);

    SmallPtrSet<Instruction *, 32> needed;
    while (!pending.empty()) {
        Instruction *instruction = pending.pop_back_val();
        if (!needed.insert(instruction).second)
            continue;
        if (isa<AllocaInst>(instruction))
            addUsers(*instruction, pending);
        for (Value *operand : instruction->operand_values())
            if (auto *source = dyn_cast<Instruction>(operand))
                pending.push_back(source);
    }
    for (Instruction &instruction : instructions(function))
        if (needed.contains(&instruction))
            allowWrapping(instruction);
        else
            pending.push_back(&instruction);
    for (Instruction *instruction : pending)
        instruction->dropAllReferences();
    for (Instruction *instruction : pending)
        instruction->eraseFromParent();
}

void PreparedKernel::unrollShortLoops()
{
    LoopInfo &loops = get<LoopAnalysis>();
    if (loops.empty())
        return;
    DominatorTree &dominators = get<DominatorTreeAnalysis>();
    ScalarEvolution &evolution = get<ScalarEvolutionAnalysis>();
    size_t allowance = maxUnrolledInstructions;
    const auto outsideIn = loops.getLoopsInPreorder();
    for (Loop *loop : reverse(outsideIn)) {
        if (allowance >= maxPeeledInstructions && isCorrection(*loop, evolution)) {
            allowance -= maxPeeledInstructions;
            formLCSSARecursively(*loop->getOutermostLoop(), dominators, &loops, &evolution);
            compatible::peelFirstIteration(*loop, loops, evolution, dominators,
                                           get<AssumptionAnalysis>());
            continue;
        }
        // The header runs once more than the body.
        const unsigned trips = evolution.getSmallConstantMaxTripCount(loop);
        const unsigned most = indexesPrivateArray(*loop)      ? maxPrivateEntries + 1
                              : hidesValues(*loop, evolution) ? maxUnrolledTrips + 1
                                                              : 0;
        if (trips == 0 || trips > most || !loop->isLoopSimplifyForm() ||
            is_contained(strideLoops, loop->getHeader()))
            continue;
        size_t size = 0;
        for (const BasicBlock *block : loop->blocks())
            size += trips * block->size();
        if (size > allowance)
            continue;
        allowance -= size;
        formLCSSARecursively(*loop->getOutermostLoop(), dominators, &loops, &evolution);
        if (sumLoop == loop->getHeader())
            sumLoop = nullptr;
        UnrollLoopOptions options = {};
        options.Count = trips;
        options.Force = true;
        options.ForgetAllSCEV = true;
        UnrollLoop(loop, options, &loops, &evolution, &dominators, &get<AssumptionAnalysis>(),
                   &get<TargetIRAnalysis>(), nullptr, true);
    }
    // Later passes move instructions behind ScalarEvolution's back.
    analyses.clear();
    if (allowance == maxUnrolledInstructions)
        return;
    removeUnreachableBlocks(function);
    SROAPass(SROAOptions::PreserveCFG).run(function, analyses);
    analyses.clear();
    simplifyLoops();
    slice();
}

void PreparedKernel::simplifyLoops()
{
    LoopInfo &loops = get<LoopAnalysis>();
    for (Loop *loop : SmallVector<Loop *>(loops.begin(), loops.end()))
        simplifyLoop(loop, &get<DominatorTreeAnalysis>(), &loops, nullptr, nullptr, nullptr, false);
}

void PreparedKernel::scalarise()
{
    if (none_of(instructions(function), IsaPred<ExtractElementInst>))
        return;
    ScalarizerPass().run(function, analyses);
    analyses.clear();
}

// The copy never runs, so it does not matter whether an instruction could trap.
void PreparedKernel::hoistInvariants()
{
    const LoopInfo &loops = get<LoopAnalysis>();
    if (loops.empty())
        return;
    const auto isPure = [this](const Instruction &instruction) {
        if (const auto *load = dyn_cast<LoadInst>(&instruction))
            return argumentOffset(load->getPointerOperand()).has_value();
        return !isa<PHINode, AllocaInst>(instruction) && !instruction.isTerminator() &&
               !instruction.mayReadOrWriteMemory();
    };
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
        for (Instruction &instruction : make_early_inc_range(*block))
            for (const Loop *loop = loops.getLoopFor(block);
                 loop && loop->getLoopPreheader() && isPure(instruction) &&
                 loop->hasLoopInvariantOperands(&instruction);
                 loop = loop->getParentLoop()) {
                BasicBlock &preheader = *loop->getLoopPreheader();
                instruction.moveBefore(preheader, preheader.getTerminator()->getIterator());
            }
}

} // namespace socl::analysis
