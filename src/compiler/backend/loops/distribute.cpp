// Loop distribution. Most arithmetic of a serial loop often depends on nothing but its counter and
// on memory that it leaves alone. That *slice* is widened with an iteration in each lane, whatever
// branches it stood behind, and the loop picks up the results one by one:
//
//     for (k = 0; k < n; k++) {            for (k = 0; k < n; k++) {
//         w = exp(a[k]);             ->        if (k % 16 == 0) ahead = exp(vload16(0, a + k));
//         bins[b[k]] += w;                     bins[b[k]] += ahead[k % 16];
#include "compiler/backend/loops/distribute.hpp"

#include "compiler/backend/analyses/flow.hpp"
#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/vectoriser/address.hpp"
#include "compiler/backend/vectoriser/cost.hpp"
#include "compiler/backend/vectoriser/widen.hpp"
#include "compiler/loop_analyses.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace socl {
namespace {

constexpr size_t mostResults = 32;
constexpr size_t largestSlice = 600; // instructions
constexpr uint64_t longestStep = 1 << 16;
// In the cost model's units, for each iteration. The factor allows for branches that would have
// skipped the work, and for loops that are shorter than a vector.
constexpr double leastGain = 2;
constexpr double refillCost = 4;

// 0 unless the value moves by a constant in each iteration.
int64_t stepOf(const SCEV *value, const Loop &loop, ScalarEvolution &evolution)
{
    const auto *walk = dyn_cast<SCEVAddRecExpr>(value);
    const auto *step = walk && walk->getLoop() == &loop
                           ? dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution))
                           : nullptr;
    return step && step->getAPInt().abs().ule(longestStep) ? step->getAPInt().getSExtValue() : 0;
}

// An access's own address space may have come from a generic pointer, so this goes by the objects.
bool areDistinct(const Value *a, const Value *b)
{
    auto isBuffer = [](const Value *object) {
        return isa<Argument>(object) && is_contained({GlobalSpace, ConstantSpace},
                                                     object->getType()->getPointerAddressSpace());
    };
    auto isGroupsOwn = [](const Value *object) {
        const auto *argument = dyn_cast<Argument>(object);
        return argument
                   ? is_contained<unsigned>({FixedScratch, ItemScratch}, argument->getArgNo()) ||
                         argument->getType()->getPointerAddressSpace() == LocalSpace
                   : isa<AllocaInst>(object);
    };
    return (a != b && isIdentifiedObject(a) && isIdentifiedObject(b)) ||
           (isBuffer(a) && isGroupsOwn(b)) || (isBuffer(b) && isGroupsOwn(a));
}

// Whether no iteration stores to what any loads.
bool areDisjoint(LoadInst &load, StoreInst &store, const Loop &loop, ScalarEvolution &evolution)
{
    if (areDistinct(getUnderlyingObject(load.getPointerOperand()),
                    getUnderlyingObject(store.getPointerOperand())))
        return true;

    // Different fields of the records that both walk.
    const SCEV *read = evolution.getSCEV(load.getPointerOperand());
    const auto *distance = dyn_cast<SCEVConstant>(
        evolution.getMinusSCEV(evolution.getSCEV(store.getPointerOperand()), read));
    const int64_t record = std::abs(stepOf(read, loop, evolution));
    if (!distance || record == 0)
        return false;
    auto bytes = [&](Instruction &access) {
        return static_cast<int64_t>(
            load.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
    };
    const int64_t field = ((distance->getAPInt().getSExtValue() % record) + record) % record;
    return bytes(load) <= field && field + bytes(store) <= record;
}

bool computesReals(const Instruction &instruction)
{
    return isa<BinaryOperator, CallInst>(instruction) && instruction.getType()->isFPOrFPVectorTy();
}

// Bits are kept as bytes.
Type *keptType(Type *type)
{
    return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
}

class Distributor {
public:
    Distributor(Loop &loop, LoopAnalyses &analyses, const Compilation &compilation)
        : loop(loop), analyses(analyses), compilation(compilation),
          body(*loop.getHeader()->getParent()), size(param(body, GlobalId)->getType()),
          lanes(compilation.machine.vectorBits / 32)
    {
    }
    bool run(Optimiser &optimiser);

private:
    bool canLoadAhead(LoadInst &load) const;
    bool canRunAhead(Instruction &instruction) const;
    void findResults();
    void collect(Value *value);
    Function &outline() const;
    void pickUp(Function &wide, Value *trips);

    Loop &loop;
    LoopAnalyses &analyses;
    const Compilation &compilation;
    Function &body;
    Type *size;
    unsigned lanes;
    DenseMap<const Value *, int64_t> steps; // of the counters
    SmallVector<Instruction *> results;
    SetVector<Value *> inputs;      // counters, and what the loop does not change
    SetVector<Instruction *> slice; // operands first
};

bool Distributor::canLoadAhead(LoadInst &load) const
{
    auto spares = [&](Instruction &other) {
        auto *store = dyn_cast<StoreInst>(&other);
        return !other.mayWriteToMemory() ||
               (store && !store->isAtomic() && areDisjoint(load, *store, loop, analyses.evolution));
    };
    return load.isSimple() && !compilation.traits.may_wait &&
           analyses.dominators.dominates(load.getParent(), loop.getLoopLatch()) &&
           all_of(loop.blocks(), [&](BasicBlock *block) { return all_of(*block, spares); });
}

bool Distributor::canRunAhead(Instruction &instruction) const
{
    const Type *type = instruction.getType();
    if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy() && !type->isPointerTy())
        return false;
    if (auto *load = dyn_cast<LoadInst>(&instruction))
        return canLoadAhead(*load);
    const auto *call = dyn_cast<CallInst>(&instruction);
    return (call && isMaths(call->getCalledFunction())) ||
           isSafeToSpeculativelyExecute(&instruction);
}

// Those values that can be known ahead, that took arithmetic, and that the rest of the loop uses.
void Distributor::findResults()
{
    MapVector<Value *, bool> known; // with whether it took arithmetic
    for (PHINode &phi : loop.getHeader()->phis())
        if (const int64_t step =
                analyses.evolution.isSCEVable(phi.getType())
                    ? stepOf(analyses.evolution.getSCEV(&phi), loop, analyses.evolution)
                    : 0) {
            steps[&phi] = step;
            known[&phi] = false;
        }
    LoopBlocksRPO blocks(&loop);
    blocks.perform(&analyses.loops);
    auto isKnown = [&](Value *value) {
        return loop.isLoopInvariant(value) || known.contains(value);
    };
    for (BasicBlock *block : blocks)
        for (Instruction &instruction : *block)
            if (known.size() < largestSlice && all_of(instruction.operand_values(), isKnown) &&
                canRunAhead(instruction)) {
                const bool isDear =
                    computesReals(instruction) ||
                    any_of(instruction.operand_values(), [&](Value *v) { return known.lookup(v); });
                known[&instruction] = isDear;
            }
    for (const auto &[value, isDear] : known)
        if (isDear && any_of(value->users(), [&](User *user) { return !known.contains(user); }))
            results.push_back(cast<Instruction>(value));
}

void Distributor::collect(Value *value)
{
    auto *instruction = dyn_cast<Instruction>(value);
    if ((loop.isLoopInvariant(value) && !mayLeaveBuffer(*value)) || steps.contains(value)) {
        if (instruction || isa<Argument>(value))
            inputs.insert(value);
    } else if (!slice.contains(instruction)) {
        for (Value *operand : instruction->operand_values())
            collect(operand);
        slice.insert(instruction);
    }
}

// A work-item function whose local id counts iterations from the present one. Behind the
// kernel's arguments it takes the inputs, and an array for each result.
Function &Distributor::outline() const
{
    IRBuilder<> builder(body.getContext());
    SmallVector<Type *, 48> types(body.getFunctionType()->params());
    for (const Value *input : inputs)
        types.push_back(input->getType());
    types.append(results.size(), builder.getPtrTy());
    Function &function = *Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                           Function::InternalLinkage, "slice", body.getParent());
    builder.SetInsertPoint(BasicBlock::Create(body.getContext(), "", &function));
    Value *lane = param(function, LocalId, compilation.variant.axis);

    ValueToValueMapTy copies;
    for (const auto &[i, input] : enumerate(inputs)) {
        Value *own = function.getArg(body.arg_size() + i);
        if (const int64_t step = steps.lookup(input)) {
            Value *distance = builder.CreateMul(lane, ConstantInt::getSigned(size, step));
            own = own->getType()->isPointerTy()
                      ? builder.CreatePtrAdd(own, distance)
                      : builder.CreateAdd(own, builder.CreateSExtOrTrunc(distance, own->getType()));
        }
        copies[input] = own;
    }
    for (const Instruction *instruction : slice) {
        Instruction *copy = builder.Insert(instruction->clone());
        RemapInstruction(copy, copies, RF_NoModuleLevelChanges);
        copy->dropPoisonGeneratingAnnotations();
        copy->dropUBImplyingAttrsAndMetadata();
        copies[instruction] = copy;
    }
    for (const auto &[i, result] : enumerate(results)) {
        Type *type = keptType(result->getType());
        builder.CreateStore(
            builder.CreateZExt(copies[result], type),
            builder.CreateGEP(type, function.getArg(body.arg_size() + inputs.size() + i), lane));
    }
    builder.CreateRetVoid();
    return function;
}

void Distributor::pickUp(Function &wide, Value *trips)
{
    BasicBlock *header = loop.getHeader();
    IRBuilder<> builder(header, header->begin());
    PHINode *iteration = builder.CreatePHI(size, 2);
    builder.SetInsertPoint(header->getFirstInsertionPt());
    Value *next = builder.CreateAdd(iteration, ConstantInt::get(size, 1));
    for (BasicBlock *from : predecessors(header))
        iteration->addIncoming(loop.contains(from) ? next : ConstantInt::get(size, 0), from);
    Value *lane = builder.CreateAnd(iteration, lanes - 1);
    Value *isDue = builder.CreateIsNull(lane);
    Instruction *refill = SplitBlockAndInsertIfThen(isDue, builder.GetInsertPoint(), false);

    SmallVector<Value *, 48> actual;
    for (const Argument &unused : body.args())
        actual.push_back(Constant::getNullValue(unused.getType()));
    actual[Remaining] = IRBuilder<>(refill).CreateSub(trips, iteration);
    append_range(actual, inputs);
    for (Instruction *result : results) {
        Type *type = keptType(result->getType());
        auto *array =
            new AllocaInst(ArrayType::get(type, lanes), 0, "", body.getEntryBlock().begin());
        array->setAlignment(std::max(array->getAlign(), Align(STREAMOCL_ALIGNMENT)));
        actual.push_back(array);
        builder.SetInsertPoint(result);
        result->replaceAllUsesWith(builder.CreateTrunc(
            builder.CreateLoad(type, builder.CreateGEP(type, array, lane)), result->getType()));
    }
    InlineFunctionInfo inlined;
    InlineFunction(*IRBuilder<>(refill).CreateCall(&wide, actual), inlined, false, nullptr, false);
}

bool Distributor::run(Optimiser &optimiser)
{
    BasicBlock *before = loop.getLoopPredecessor();
    if (!before || !loop.getLoopLatch() || loop.getExitingBlock() != loop.getLoopLatch() ||
        getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized"))
        return false;
    findResults();
    if (results.empty() || results.size() > mostResults)
        return false;
    ScalarEvolution &evolution = analyses.evolution;
    const SCEV *repeats = evolution.getBackedgeTakenCount(&loop);
    SCEVExpander expander(evolution, body.getDataLayout(), "");
    if (isa<SCEVCouldNotCompute>(repeats) ||
        !expander.isSafeToExpandAt(repeats, before->getTerminator()))
        return false;

    for (Instruction *result : results)
        collect(result);
    Function &outlined = outline();
    optimiser.scalarise(outlined);
    normaliseFlow(outlined);
    bundleGathers(outlined, lanes, compilation);
    const Estimate cost = estimate(outlined, lanes, compilation);
    const auto kept = static_cast<double>(results.size());
    if (cost.scalar - kept < leastGain * (cost.vector + kept + refillCost))
        return false;

    // Lanes beyond the last iteration matter only if they would load.
    const bool isPartial = any_of(slice, IsaPred<LoadInst>) &&
                           evolution.getSmallConstantTripMultiple(&loop) % lanes != 0;
    const SCEV *trips = evolution.getAddExpr(evolution.getTruncateOrZeroExtend(repeats, size),
                                             evolution.getOne(size));
    Function &wide = widen(outlined, lanes, isPartial, compilation);
    pickUp(wide, expander.expandCodeFor(trips, size, before->getTerminator()));
    return true;
}

// Inner loops go first. Those in `done`, by their headers, are passed over.
bool distributeOne(Function &body, const Compilation &compilation, Optimiser &optimiser,
                   SmallPtrSetImpl<const BasicBlock *> &done)
{
    LoopAnalyses analyses(body);
    const auto loops = analyses.loops.getLoopsInPreorder();
    for (Loop *loop : reverse(loops)) {
        if (!done.insert(loop->getHeader()).second ||
            !Distributor(*loop, analyses, compilation).run(optimiser))
            continue;
        // The loops round it would find its vectors to widen.
        for (const Loop *outer = loop; outer; outer = outer->getParentLoop())
            done.insert(outer->getHeader());
        return true;
    }
    return false;
}

} // namespace

bool distributeLoops(Function &body, const Compilation &compilation, Optimiser &optimiser)
{
    constexpr unsigned mostLoops = 8;
    SmallPtrSet<const BasicBlock *, 16> done;
    unsigned count = 0;
    while (count < mostLoops && distributeOne(body, compilation, optimiser, done))
        count++;
    if (count != 0)
        optimiser.tidy(body);
    return count != 0;
}

} // namespace socl
