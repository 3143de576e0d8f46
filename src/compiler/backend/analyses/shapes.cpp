// Starts from the hope that everything is uniform, and gives up as little as it must.
#include "compiler/backend/analyses/shapes.hpp"

#include "compiler/backend/item.hpp"
#include "compiler/sub_groups.hpp"

#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral shapeMetadata = "socl.shape";

constexpr unsigned deepestSample = 5; // operations

// Larger strides are of no use, and this bound keeps their products within 64 bits.
constexpr int64_t strideLimit = int64_t{1} << 40;

Shape join(Shape a, Shape b)
{
    if (a.kind == Shape::Unknown || b.kind == Shape::Unknown)
        return a.kind == Shape::Unknown ? b : a;
    if (!a.hasStride() || !b.hasStride() || a.stride != b.stride)
        return Shape::varying();
    return {std::max(a.kind, b.kind), a.stride};
}

// For a choice that all lanes make alike. A uniform alternative is taken for a rare special case.
Shape either(Shape a, Shape b)
{
    if (a.isUniform() && b.stride != 0)
        return {Shape::Likely, b.stride};
    if (b.isUniform() && a.stride != 0)
        return {Shape::Likely, a.stride};
    return join(a, b);
}

// a + b * factor
Shape combine(Shape a, Shape b, int64_t factor)
{
    int64_t step = 0;
    if (!a.hasStride() || !b.hasStride() || MulOverflow(b.stride, factor, step) ||
        step <= -strideLimit || step >= strideLimit)
        return Shape::varying();
    return {std::max(a.kind, b.kind), a.stride + step};
}

Shape likely(Shape operand, int64_t stride)
{
    return operand.hasStride() ? Shape{Shape::Likely, stride} : Shape::varying();
}

bool isPure(const Instruction &instruction)
{
    if (const auto *load = dyn_cast<LoadInst>(&instruction))
        return load->isSimple();
    return !instruction.mayWriteToMemory() && !isa<AllocaInst>(instruction);
}

} // namespace

void declareShape(Instruction &instruction, Shape shape)
{
    auto field = [&](int64_t value) -> Metadata * {
        return ConstantAsMetadata::get(
            ConstantInt::getSigned(Type::getInt64Ty(instruction.getContext()), value));
    };
    instruction.setMetadata(shapeMetadata, MDNode::get(instruction.getContext(),
                                                       {field(shape.kind), field(shape.stride)}));
}

std::optional<Shape> declaredShape(const Instruction &instruction)
{
    const MDNode *node =
        isa<LoadInst, AllocaInst>(instruction) ? instruction.getMetadata(shapeMetadata) : nullptr;
    if (!node)
        return std::nullopt;
    auto field = [&](unsigned i) {
        return mdconst::extract<ConstantInt>(node->getOperand(i))->getSExtValue();
    };
    return Shape{static_cast<Shape::Kind>(field(0)), field(1)};
}

bool mayWaitForOthers(const Instruction &instruction, const Flow &flow)
{
    if (!flow.loops().getLoopFor(instruction.getParent()))
        return false;
    if (const auto *load = dyn_cast<LoadInst>(&instruction))
        return (load->isVolatile() && load->getPointerAddressSpace() != 0) || load->isAtomic();
    return isa<FenceInst>(instruction) ||
           (isa<AtomicCmpXchgInst, AtomicRMWInst>(instruction) && !instruction.use_empty());
}

Shapes::Shapes(const Flow &flow, Lanes lanes) : flow(flow), lanes(lanes)
{
    const Function &function = *flow.order().front()->getParent();
    const Shape step = lanes.count ? Shape{Shape::Exact, 1} : Shape::varying();
    for (unsigned d = 0; d < 3; d++)
        if (lanes.count ? d == lanes.axis : !lanes.isFlat[d])
            shapes[param(function, LocalId, d)] = shapes[param(function, GlobalId, d)] = step;
    shapes[param(function, ItemIndex)] = step;

    for (bool changed = true; changed;) {
        changed = false;
        for (const BasicBlock *block : flow.order()) {
            findLeader(block);
            for (const Instruction &instruction : *block) {
                if (instruction.getType()->isVoidTy())
                    continue;
                const Shape old = of(&instruction);
                Shape found = infer(instruction);
                if (!found.hasStride() && old.kind != Shape::Varying && lanes.count != 0) {
                    found = guess(instruction);
                    guessed.insert(&instruction);
                }
                const Shape next = join(old, found);
                shapes[&instruction] = next;
                changed |= !(next == old);
            }
        }
        changed |= findDivergentLoops();
    }
}

Shape Shapes::of(const Value *value) const
{
    const auto found = shapes.find(value);
    if (found != shapes.end())
        return found->second;
    return isa<Instruction>(value) ? Shape() : Shape::uniform();
}

bool Shapes::branchesUniformly(const BasicBlock *block) const
{
    const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
    return !branch || branch->isUnconditional() || of(branch->getCondition()).isUniform();
}

bool Shapes::leavesDivergentLoop(const BasicBlock *from, const BasicBlock *to) const
{
    for (const Loop *loop = flow.loops().getLoopFor(from); loop && !loop->contains(to);
         loop = loop->getParentLoop())
        if (diverges(loop))
            return true;
    return false;
}

void Shapes::findLeader(const BasicBlock *block)
{
    if (block->isEntryBlock()) {
        leaders[block] = block;
        return;
    }
    if (flow.loops().isLoopHeader(block)) {
        const BasicBlock *outside = leader(flow.parent(block));
        leaders[block] = diverges(flow.loops().getLoopFor(block)) ? block : outside;
        return;
    }
    const BasicBlock *common = leader(*pred_begin(block));
    bool together = true;
    bool late = false;
    for (const BasicBlock *from : predecessors(block)) {
        together &= leader(from) == common && branchesUniformly(from);
        late |= leavesDivergentLoop(from, block);
    }
    if (late || (!together && !block->getUniquePredecessor()))
        mixingBlocks.insert(block);
    const BasicBlock *first = together && !late ? common : block;
    if (flow.rejoins(block))
        first = leader(flow.parent(block));
    leaders[block] = first;
}

bool Shapes::findDivergentLoops()
{
    bool changed = false;
    for (const Loop *loop : flow.loops().getLoopsInPreorder()) {
        SmallVector<BasicBlock *> exiting;
        loop->getExitingBlocks(exiting);
        if (any_of(exiting, [&](const BasicBlock *block) {
                return leader(block) != leader(loop->getHeader()) || !branchesUniformly(block);
            }))
            changed |= divergentLoops.insert(loop).second;
    }
    return changed;
}

// Whether lanes differ in `value` only because their ids do.
bool Shapes::ignoresData(const Value *value, SmallPtrSetImpl<const Value *> &seen) const
{
    constexpr unsigned mostSteps = 48;
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || (of(value).hasStride() && !seen.empty()) || !seen.insert(value).second)
        return true;
    if (instruction->mayReadOrWriteMemory() || value->getType()->isFPOrFPVectorTy() ||
        seen.size() > mostSteps)
        return false;
    auto ignores = [&](const Value *operand) { return ignoresData(operand, seen); };
    auto decidesBlindly = [&](const BasicBlock *block) {
        const auto *branch = dyn_cast<BranchInst>(block->getTerminator());
        return branch && (branch->isUnconditional() || ignores(branch->getCondition()));
    };
    const auto *phi = dyn_cast<PHINode>(instruction);
    return all_of(instruction->operand_values(), ignores) &&
           (!phi || (all_of(phi->blocks(), decidesBlindly) &&
                     decidesBlindly(flow.parent(phi->getParent()))));
}

// What a lane would hold if all that has a stride began at a round number. Null unless the value is
// worked out from such values by a few simple operations.
Constant *Shapes::sample(const Value *value, unsigned lane, unsigned depth) const
{
    constexpr int64_t roundNumber = 0x50400;
    if (const auto *constant = dyn_cast<ConstantInt>(value))
        return const_cast<ConstantInt *>(constant);
    if (depth != 0 && of(value).hasStride())
        return ConstantInt::getSigned(value->getType(), roundNumber + (of(value).stride * lane));
    const auto *operation = dyn_cast<BinaryOperator>(value);
    if (!operation || operation->isIntDivRem() || depth == deepestSample)
        return nullptr;
    Constant *a = sample(operation->getOperand(0), lane, depth + 1);
    Constant *b = a ? sample(operation->getOperand(1), lane, depth + 1) : nullptr;
    return b ? dyn_cast_or_null<ConstantInt>(
                   ConstantFoldBinaryInstruction(operation->getOpcode(), a, b))
             : nullptr;
}

// LLVM turns the likes of x / 32 * 128 + x % 32 into shifts and masks, of which only the last has a
// stride again.
Shape Shapes::guessBySampling(const Instruction &operation) const
{
    auto at = [&](unsigned lane) { return cast_or_null<ConstantInt>(sample(&operation, lane, 0)); };
    const ConstantInt *first = at(0);
    const ConstantInt *second = first ? at(1) : nullptr;
    if (!second)
        return Shape::varying();
    const APInt stride = second->getValue() - first->getValue();
    for (unsigned lane = lanes.count; lane-- > 2;)
        if (const ConstantInt *own = at(lane);
            !own || own->getValue() != first->getValue() + stride * lane)
            return Shape::varying();
    return stride.isSignedIntN(16) ? Shape{Shape::Likely, stride.getSExtValue()} : Shape::varying();
}

// A choice between subscripts that goes by position treats a border, as |x| and x < 0 ? x + w : x
// do. Most vectors lie inside, where it takes the one that runs forwards, or the operand of |x|.
Shape Shapes::guess(const Instruction &instruction) const
{
    const auto *call = dyn_cast<IntrinsicInst>(&instruction);
    const bool isAbs = call && call->getIntrinsicID() == Intrinsic::abs;
    const bool chooses =
        isa<SelectInst, MinMaxIntrinsic>(instruction) ||
        (isa<PHINode>(instruction) && !flow.loops().isLoopHeader(instruction.getParent())) || isAbs;
    if (!instruction.getType()->isIntegerTy(32) && !instruction.getType()->isIntegerTy(64))
        return Shape::varying();
    if (!chooses)
        return instruction.isBitwiseLogicOp() ? guessBySampling(instruction) : Shape::varying();
    const auto forwards = find_if(instruction.operands(), [&](const Use &use) {
        return isAbs ? of(use).stride != 0 : of(use).stride > 0;
    });
    SmallPtrSet<const Value *, 16> seen;
    return forwards != instruction.op_end() && ignoresData(&instruction, seen)
               ? Shape{Shape::Likely, of(*forwards).stride}
               : Shape::varying();
}

Shape Shapes::infer(const Instruction &instruction) const
{
    if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
        if (mixes(phi->getParent()))
            return Shape::varying();
        Shape shape;
        for (const Value *incoming : phi->incoming_values())
            if (!isa<UndefValue>(incoming))
                shape = either(shape, of(incoming));
        return shape.kind == Shape::Unknown ? Shape::uniform() : shape;
    }
    if (const std::optional<Shape> declared = declaredShape(instruction);
        declared && (lanes.count || !declared->hasStride()))
        return *declared;
    if (const auto operation = subGroupOperationOf(instruction); operation && lanes.areSubGroup) {
        const bool agrees = operation == SubGroupOperation::Ballot ||
                            (operation == SubGroupOperation::Shuffle &&
                             of(instruction.getOperand(1)).isUniform()) ||
                            (operation == SubGroupOperation::Reduce &&
                             cast<ConstantInt>(instruction.getOperand(3))->equalsInt(lanes.count));
        return agrees ? Shape::uniform() : Shape::varying();
    }
    if (!isPure(instruction))
        return Shape::varying();
    if (all_of(instruction.operands(), [&](const Use &use) { return of(use).isUniform(); }))
        return Shape::uniform();

    const Type *type = instruction.getType();
    if (!type->isPointerTy() && !(type->isIntegerTy() && type->getIntegerBitWidth() >= 8 &&
                                  type->getIntegerBitWidth() <= 64))
        return Shape::varying();
    if (isa<FreezeInst>(instruction))
        return of(instruction.getOperand(0));
    if (isa<SelectInst>(instruction))
        return of(instruction.getOperand(0)).isUniform()
                   ? either(of(instruction.getOperand(1)), of(instruction.getOperand(2)))
                   : Shape::varying();
    const Shape shape = type->isPointerTy() ? inferAddress(instruction) : inferInteger(instruction);
    // A narrow type wraps within the vector, which leaves no stride worth knowing.
    const unsigned bits = type->isPointerTy() ? 32 : std::min(type->getIntegerBitWidth(), 48U);
    return isIntN(bits, shape.stride * lanes.count) ? shape : Shape::varying();
}

Shape Shapes::inferAddress(const Instruction &instruction) const
{
    if (isa<AddrSpaceCastInst>(instruction))
        return of(instruction.getOperand(0));
    const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    if (!address)
        return Shape::varying();
    const DataLayout &layout = instruction.getDataLayout();
    Shape shape = of(address->getPointerOperand());
    for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
        const Value *index = step.getOperand();
        if (of(index).isUniform())
            continue;
        if (index->getType() != layout.getIndexType(address->getType()))
            return Shape::varying();
        shape = combine(shape, of(index),
                        static_cast<int64_t>(step.getSequentialElementStride(layout)));
    }
    return shape;
}

Shape Shapes::inferInteger(const Instruction &instruction) const
{
    const Shape a = of(instruction.getOperand(0));
    if (isa<TruncInst>(instruction))
        return a;
    if (isa<SExtInst, ZExtInst>(instruction))
        return likely(a, a.stride);
    if (!isa<BinaryOperator, MinMaxIntrinsic>(instruction))
        return Shape::varying();

    const Shape b = of(instruction.getOperand(1));
    if (isa<MinMaxIntrinsic>(instruction)) {
        const Shape moving = a.isUniform() ? b : a;
        return a.isUniform() || b.isUniform() ? likely(moving, moving.stride) : Shape::varying();
    }
    if (a.hasStride() && b.hasStride() && a.stride == 0 && b.stride == 0 &&
        (!instruction.isIntDivRem() || b.isUniform()))
        return {Shape::Likely, 0};

    const auto *constant = dyn_cast<ConstantInt>(instruction.getOperand(1));
    const int64_t value = constant ? constant->getSExtValue() : 0;
    const auto bits = static_cast<uint64_t>(value);
    const int64_t power = constant && value >= 0 && value < 40 ? int64_t{1} << value : 0;
    // Whether most vectors lie between two multiples of `period`.
    auto spans = [&](uint64_t period) {
        return a.stride > 0 && period >= static_cast<uint64_t>(a.stride) * lanes.count;
    };
    // For a bitwise operation, of which a constant operand changes no bit below `lowestChanged`.
    auto keepsLowBits = [&](uint64_t lowestChanged) {
        const Shape moving = a.isUniform() ? b : a;
        const bool plausible = constant ? spans(lowestChanged) : a.isUniform() || b.isUniform();
        return plausible && moving.stride > 0 ? likely(moving, moving.stride) : Shape::varying();
    };

    switch (instruction.getOpcode()) {
    case Instruction::Or:
        return cast<PossiblyDisjointInst>(instruction).isDisjoint() ? combine(a, b, 1)
                                                                    : Shape::varying();
    case Instruction::Add:
        return combine(a, b, 1);
    case Instruction::Sub:
        return combine(a, b, -1);
    case Instruction::Xor:
        if (value == -1)
            return combine(Shape::uniform(), a, -1);
        return keepsLowBits(bits & -bits);
    case Instruction::Mul:
        return constant ? combine(Shape::uniform(), a, value) : Shape::varying();
    case Instruction::Shl:
        return power ? combine(Shape::uniform(), a, power) : Shape::varying();
    case Instruction::And: // x - x % 2^n, and x % 2^n
        if (value < 0 && isMask_64(~bits) && spans(-bits))
            return likely(a, 0);
        return keepsLowBits(~bits & (bits + 1));
    case Instruction::LShr:
    case Instruction::AShr:
        if (power && a.stride % power == 0)
            return likely(a, a.stride / power);
        return power && spans(power) ? likely(a, 0) : Shape::varying();
    case Instruction::UDiv:
    case Instruction::SDiv:
        return b.isUniform() && spans(constant ? bits : UINT64_MAX) ? likely(a, 0)
                                                                    : Shape::varying();
    case Instruction::URem:
    case Instruction::SRem:
        return b.isUniform() && spans(constant ? bits : UINT64_MAX) ? likely(a, a.stride)
                                                                    : Shape::varying();
    default:
        return Shape::varying();
    }
}

} // namespace socl
