// A loop may wait for another group if its exit depends on a poll inside it: a read of global
// memory that is meant to see what others write meanwhile. The dependence may be one of data or of
// control, and may pass through memory:
//
//     do {
//         if (get_local_id(0) == 0 && atomic_or(&flags[group - 1], 0))     the poll
//             ready = true;                                                in local memory
//         barrier(CLK_LOCAL_MEM_FENCE);
//     } while (!ready);
//
// A loop that only retries a compare-and-swap waits for nobody, since it ends once it runs alone.
#include "compiler/waits.hpp"

#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CycleInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

// ---- Accesses ----

// Null if the instruction does not read, or does not write, through a pointer.
const Value *sourceOf(const Instruction &instruction)
{
    if (const auto *copy = dyn_cast<MemTransferInst>(&instruction))
        return copy->getRawSource();
    return isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction) ? instruction.getOperand(0)
                                                                        : nullptr;
}

const Value *targetOf(const Instruction &instruction)
{
    if (const auto *store = dyn_cast<StoreInst>(&instruction))
        return store->getPointerOperand();
    return isa<MemIntrinsic, AtomicRMWInst, AtomicCmpXchgInst>(instruction)
               ? instruction.getOperand(0)
               : nullptr;
}

bool isGlobal(const Value *pointer)
{
    return pointer && pointer->getType()->getPointerAddressSpace() == GlobalSpace;
}

// A set of arguments and variables. A pointer of unknown origin stands for its whole address space.
class Objects {
public:
    void add(const Value &pointer)
    {
        spaces.insert(pointer.getType());
        for (const Value *object : originsOf(pointer))
            members.insert({pointer.getType(), object});
    }

    bool mayHold(const Value &pointer) const
    {
        const Type *space = pointer.getType();
        return spaces.contains(space) && (members.contains({space, nullptr}) ||
                                          any_of(originsOf(pointer), [&](const Value *object) {
                                              return !object || members.contains({space, object});
                                          }));
    }

private:
    static SmallVector<const Value *> originsOf(const Value &pointer)
    {
        constexpr unsigned longestSearch = 32;
        SmallVector<const Value *> objects;
        getUnderlyingObjects(&pointer, objects, nullptr, longestSearch);
        for (const Value *&object : objects)
            if (!isa<Argument, AllocaInst, GlobalVariable>(object))
                object = nullptr;
        return objects;
    }

    SmallPtrSet<const Type *, 4> spaces;
    DenseSet<std::pair<const Type *, const Value *>> members;
};

// Atomic and volatile reads poll, and so does any read beside a fence. Barriers and atomics imply
// fences, but ordinary loops have them too, so beside those only a read of what is `written` does.
SmallVector<Instruction *> findPolls(ArrayRef<Instruction *> loop, const Objects &written)
{
    const bool fenced = any_of(loop, IsaPred<FenceInst>);
    const bool synchronised =
        any_of(loop, [](const Instruction *i) { return i->isAtomic() || isBarrier(*i); });
    return to_vector(make_filter_range(loop, [&](const Instruction *i) {
        const Value *source = sourceOf(*i);
        return isGlobal(source) && (i->isAtomic() || i->isVolatile() || fenced ||
                                    (synchronised && written.mayHold(*source)));
    }));
}

// ---- Retries ----

Value *withoutCasts(Value *value)
{
    while (auto *cast = dyn_cast<BitCastInst>(value))
        value = cast->getOperand(0);
    return value;
}

// What `value` comes to if the swap has succeeded.
Value *afterSuccess(Value *value, AtomicCmpXchgInst &swap, unsigned depth)
{
    if (match(value, m_ExtractValue<0>(m_Specific(&swap))))
        return swap.getCompareOperand();
    if (match(value, m_ExtractValue<1>(m_Specific(&swap))))
        return ConstantInt::getTrue(value->getContext());
    if (depth == 0 || !isa<CmpInst, CastInst, BinaryOperator, SelectInst>(value))
        return value;
    auto &instruction = *cast<Instruction>(value);
    SmallVector<Value *, 3> operands;
    for (Value *operand : instruction.operands())
        operands.push_back(afterSuccess(operand, swap, depth - 1));
    Value *simpler =
        simplifyInstructionWithOperands(&instruction, operands, instruction.getDataLayout());
    return simpler ? simpler : value;
}

// Whether the swap expects what this iteration, or the last, has found at its address.
bool expectsWhatItFound(AtomicCmpXchgInst &swap, const Cycle &loop)
{
    auto isInside = [&](const Value *value) {
        return isa<Instruction>(value) && loop.contains(cast<Instruction>(value)->getParent());
    };
    auto isFound = [&](Value *value) {
        value = withoutCasts(value);
        const auto found = m_ExtractValue<0>(m_Specific(&swap));
        const auto succeeded = m_ExtractValue<1>(m_Specific(&swap));
        return isInside(value) &&
               (match(value, m_Load(m_Specific(swap.getPointerOperand()))) || match(value, found) ||
                match(value, m_Select(succeeded, m_Value(), found)));
    };
    if (isInside(swap.getPointerOperand()))
        return false;
    auto *carried = dyn_cast<PHINode>(withoutCasts(swap.getCompareOperand()));
    if (!carried || carried->getParent() != loop.getHeader())
        return isFound(swap.getCompareOperand());
    return all_of(carried->incoming_values(), [&](const Use &incoming) {
        return !loop.contains(carried->getIncomingBlock(incoming)) || isFound(incoming);
    });
}

bool onlyRetries(const Cycle &loop, ArrayRef<Instruction *> body, const DominatorTree &dominators)
{
    constexpr unsigned deepestTest = 6;
    const auto writes = to_vector(
        make_filter_range(body, [](const Instruction *i) { return isGlobal(targetOf(*i)); }));
    auto *swap = writes.size() == 1 ? dyn_cast<AtomicCmpXchgInst>(writes[0]) : nullptr;
    if (!swap || !loop.isReducible() || !expectsWhatItFound(*swap, loop))
        return false;
    return any_of(loop.blocks(), [&](BasicBlock *block) {
        const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
        if (!branch || !branch->isConditional())
            return false;
        const auto *outcome =
            dyn_cast<ConstantInt>(afterSuccess(branch->getCondition(), *swap, deepestTest));
        return outcome && !loop.contains(branch->getSuccessor(outcome->isOne() ? 0 : 1)) &&
               all_of(predecessors(loop.getHeader()), [&](const BasicBlock *latch) {
                   return !loop.contains(latch) || dominators.dominates(block, latch);
               });
    });
}

// ---- Dependences ----

// The instructions of one loop that depend on its polls.
class Dependents {
public:
    Dependents(const Cycle &loop, ArrayRef<Instruction *> body, const PostDominatorTree &tree)
        : loop(loop), body(body), postDominators(tree)
    {
    }
    bool includeAnExit(ArrayRef<Instruction *> polls);

private:
    void add(const Instruction &instruction)
    {
        if (loop.contains(instruction.getParent()) && found.insert(&instruction).second)
            pending.push_back(&instruction);
    }
    void followBranch(const BasicBlock &block);
    void followMemory();

    const Cycle &loop;
    ArrayRef<Instruction *> body;
    const PostDominatorTree &postDominators;
    SmallPtrSet<const Instruction *, 32> found;
    SmallVector<const Instruction *> pending;
    Objects changed;
};

// A branch decides what runs before its paths meet again, and what the phis there choose.
void Dependents::followBranch(const BasicBlock &block)
{
    const DomTreeNode *join = postDominators.getNode(&block)->getIDom();
    for (const BasicBlock *successor : successors(&block))
        for (const DomTreeNode *node = postDominators.getNode(successor);
             node != join && node->getBlock(); node = node->getIDom())
            for (const Instruction &instruction : *node->getBlock())
                add(instruction);
    if (join->getBlock())
        for (const PHINode &phi : join->getBlock()->phis())
            add(phi);
}

void Dependents::followMemory()
{
    for (const Instruction *instruction : body)
        if (const Value *source = sourceOf(*instruction); source && changed.mayHold(*source))
            add(*instruction);
}

bool Dependents::includeAnExit(ArrayRef<Instruction *> polls)
{
    for (const Instruction *poll : polls)
        add(*poll);
    while (!pending.empty()) {
        const Instruction &instruction = *pending.pop_back_val();
        for (const User *user : instruction.users())
            add(*cast<Instruction>(user));
        if (const Value *target = targetOf(instruction))
            changed.add(*target);
        if (instruction.isTerminator()) {
            const BasicBlock *block = instruction.getParent();
            if (any_of(successors(block), [&](const BasicBlock *s) { return !loop.contains(s); }))
                return true;
            followBranch(*block);
        }
        if (pending.empty())
            followMemory();
    }
    return false;
}

} // namespace

bool isBarrier(const Instruction &instruction)
{
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call && call->getCalledOperand()->getName() == primitive::barrier;
}

bool mayWaitForGroups(const Function &kernel)
{
    Objects written;
    bool synchronises = false;
    for (const Instruction &instruction : instructions(kernel)) {
        synchronises |=
            instruction.isAtomic() || instruction.isVolatile() || isBarrier(instruction);
        if (const Value *target = targetOf(instruction); isGlobal(target))
            written.add(*target);
    }
    if (!synchronises)
        return false;

    auto &function = const_cast<Function &>(kernel); // LLVM's analyses only read it
    CycleInfo cycles;
    cycles.compute(function);
    const DominatorTree dominators(function);
    const PostDominatorTree postDominators(function);
    SmallVector<const Cycle *> loops(cycles.toplevel_cycles());
    while (!loops.empty()) {
        const Cycle &loop = *loops.pop_back_val();
        append_range(loops, loop.children());
        SmallVector<Instruction *> body;
        for (BasicBlock *block : loop.blocks())
            append_range(body, make_pointer_range(*block));
        if (Dependents(loop, body, postDominators).includeAnExit(findPolls(body, written)) &&
            !onlyRetries(loop, body, dominators))
            return true;
    }
    return false;
}

} // namespace socl
