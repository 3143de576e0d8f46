// LLVM gives a vector of bits whatever type is legal for its length, and then packs and unpacks it
// around every use. So masks are rewritten in the form in which the hardware makes and uses them,
// one register at a time:
//
//     <32 x i1>   ->   2 of <16 x i1>, with mask registers
//                      4 of <8 x i32>, all ones or all zeros in each lane, without
#include "compiler/backend/machine/passes.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {
namespace {

class MaskSplitter {
public:
    MaskSplitter(Function &function, const Machine &machine)
        : function(function), machine(machine), width(machine.vectorBits / 32)
    {
    }
    void run();

private:
    using Parts = SmallVector<Value *, 4>;

    bool isAwkward(const Value &value) const;
    bool isWorthSplitting(const Instruction &mask) const;
    unsigned partCount(const Value &mask) const;
    Value *slice(IRBuilder<> &builder, Value *vector, unsigned part) const;
    Value *computePart(IRBuilder<> &builder, Value *mask, unsigned part);
    Parts split(Value *mask);
    Value *toBits(IRBuilder<> &builder, Value *lanes) const;
    bool rewriteTest(BitCastInst &bits, ArrayRef<Value *> pieces) const;
    bool splitUser(Use &use, ArrayRef<Value *> pieces);
    void rewriteUses(Instruction &mask);

    Function &function;
    const Machine &machine;
    unsigned width;
    DenseMap<const Value *, Parts> parts;
};

unsigned lengthOf(const Value &vector)
{
    return cast<FixedVectorType>(vector.getType())->getNumElements();
}

bool isLogic(const Instruction &mask)
{
    return mask.isBitwiseLogicOp() || isa<SelectInst, FreezeInst>(mask);
}

bool MaskSplitter::isAwkward(const Value &value) const
{
    return value.getType()->isVectorTy() && value.getType()->isIntOrIntVectorTy(1) &&
           isPowerOf2_32(lengthOf(value)) && (!machine.maskRegisters || lengthOf(value) > width);
}

// Comparisons of bytes and shorts are better left as they are, while they stay in their block.
bool MaskSplitter::isWorthSplitting(const Instruction &mask) const
{
    if (isa<PHINode>(mask) || mask.isUsedOutsideOfBlock(mask.getParent()))
        return true;
    if (isa<CmpInst>(mask))
        return mask.getOperand(0)->getType()->getScalarSizeInBits() >= 32 &&
               any_of(mask.users(),
                      [&](const User *user) { return isa<BitCastInst>(user) || isAwkward(*user); });
    return isLogic(mask) && any_of(mask.operands(), [&](Value *v) { return parts.contains(v); });
}

unsigned MaskSplitter::partCount(const Value &mask) const
{
    return std::max(lengthOf(mask) / width, 1U);
}

Value *MaskSplitter::slice(IRBuilder<> &builder, Value *vector, unsigned part) const
{
    if (lengthOf(*vector) <= width)
        return vector;
    return builder.CreateShuffleVector(vector, createSequentialMask(part * width, width, 0));
}

Value *MaskSplitter::computePart(IRBuilder<> &builder, Value *mask, unsigned part)
{
    auto *definition = dyn_cast<Instruction>(mask);
    auto operand = [&](unsigned i) { return split(definition->getOperand(i))[part]; };
    if (definition && isLogic(*definition)) {
        if (isa<FreezeInst>(definition))
            return operand(0);
        if (auto *binary = dyn_cast<BinaryOperator>(definition))
            return builder.CreateBinOp(binary->getOpcode(), operand(0), operand(1));
        if (!definition->getOperand(0)->getType()->isVectorTy())
            return builder.CreateSelect(definition->getOperand(0), operand(1), operand(2));
        if (match(mask, m_LogicalOr()))
            return builder.CreateOr(operand(0), operand(2));
        Value *chosen = builder.CreateAnd(operand(0), operand(1));
        return match(mask, m_LogicalAnd())
                   ? chosen
                   : builder.CreateOr(chosen,
                                      builder.CreateAnd(builder.CreateNot(operand(0)), operand(2)));
    }

    auto *comparison = dyn_cast<CmpInst>(mask);
    Value *bits = comparison ? builder.CreateCmp(comparison->getPredicate(),
                                                 slice(builder, comparison->getOperand(0), part),
                                                 slice(builder, comparison->getOperand(1), part))
                             : slice(builder, mask, part);
    if (machine.maskRegisters)
        return bits;
    Type *words = bits->getType()->getWithNewBitWidth(32);
    Value *extended = builder.CreateSExt(bits, words);
    if (!definition)
        return extended;
    // The fence costs no instruction, and keeps LLVM from narrowing the logic again.
    Type *floats = words->getWithNewType(builder.getFloatTy());
    return builder.CreateBitCast(
        builder.CreateArithmeticFence(builder.CreateBitCast(extended, floats), floats), words);
}

MaskSplitter::Parts MaskSplitter::split(Value *mask)
{
    if (const auto found = parts.find(mask); found != parts.end())
        return found->second;
    auto *definition = dyn_cast<Instruction>(mask);
    IRBuilder<> builder(definition ? definition->getNextNode()
                                   : function.getEntryBlock().getTerminator());
    Parts result;
    for (unsigned part = 0; part < partCount(*mask); part++) {
        if (auto *phi = dyn_cast<PHINode>(mask)) {
            Type *type = split(Constant::getNullValue(mask->getType()))[0]->getType();
            result.push_back(PHINode::Create(type, phi->getNumOperands(), "", phi->getIterator()));
        } else {
            result.push_back(computePart(builder, mask, part));
        }
    }
    return parts[mask] = result;
}

Value *MaskSplitter::toBits(IRBuilder<> &builder, Value *lanes) const
{
    return machine.maskRegisters ? lanes : builder.CreateIsNeg(lanes);
}

// A test for no lane, or for every lane, needs only the union or intersection of the parts.
bool MaskSplitter::rewriteTest(BitCastInst &bits, ArrayRef<Value *> pieces) const
{
    auto *test = bits.hasOneUse() ? dyn_cast<ICmpInst>(bits.user_back()) : nullptr;
    if (!test || !test->isEquality() || !bits.getType()->isIntegerTy())
        return false;
    const bool forNone = match(test->getOperand(1), m_Zero());
    if (!forNone && !match(test->getOperand(1), m_AllOnes()))
        return false;
    IRBuilder<> builder(test);
    Value *merged = toBits(builder, forNone ? builder.CreateOr(pieces) : builder.CreateAnd(pieces));
    IntegerType *type = builder.getIntNTy(lengthOf(*merged));
    test->setOperand(0, builder.CreateBitCast(merged, type));
    test->setOperand(1, ConstantInt::getSigned(type, forNone ? 0 : -1));
    bits.eraseFromParent();
    return true;
}

// LLVM would join more than two parts in one mask register and take them out again, so that each
// register of data waits for all the others.
bool MaskSplitter::splitUser(Use &use, ArrayRef<Value *> pieces)
{
    auto *choice = dyn_cast<SelectInst>(use.getUser());
    if (!machine.maskRegisters || pieces.size() <= 2 || !choice ||
        choice->getType()->getScalarSizeInBits() < 32)
        return false;
    IRBuilder<> builder(choice);
    Parts chosen;
    for (const auto &[part, piece] : enumerate(pieces))
        chosen.push_back(builder.CreateSelect(piece, slice(builder, choice->getTrueValue(), part),
                                              slice(builder, choice->getFalseValue(), part)));
    choice->replaceAllUsesWith(concatenateVectors(builder, chosen));
    choice->eraseFromParent();
    return true;
}

void MaskSplitter::rewriteUses(Instruction &mask)
{
    const Parts pieces = parts[&mask];
    const SmallVector<Use *> uses(make_pointer_range(mask.uses()));
    for (Use *use : uses) {
        auto *user = cast<Instruction>(use->getUser());
        if (isa<PHINode>(user) || (isLogic(*user) && parts.contains(user))) {
            *use = PoisonValue::get(mask.getType());
            continue;
        }
        if (auto *bits = dyn_cast<BitCastInst>(user); bits && rewriteTest(*bits, pieces))
            continue;
        // The parts of a mask that is not logic may be made from the mask itself.
        if (!isa<PHINode, CmpInst>(mask) && !isLogic(mask) && user->getParent() == mask.getParent())
            continue;
        if (splitUser(*use, pieces))
            continue;
        IRBuilder<> builder(user);
        *use =
            toBits(builder, pieces.size() == 1 ? pieces[0] : concatenateVectors(builder, pieces));
    }
}

void MaskSplitter::run()
{
    SmallVector<Instruction *> masks;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
        for (Instruction &instruction : *block)
            if (isAwkward(instruction))
                masks.push_back(&instruction);
    for (Instruction *mask : masks)
        if (isWorthSplitting(*mask))
            split(mask);
    for (Instruction *mask : masks) {
        auto *phi = dyn_cast<PHINode>(mask);
        for (unsigned i = 0; phi && i < phi->getNumIncomingValues(); i++) {
            const Parts incoming = split(phi->getIncomingValue(i));
            for (auto [part, piece] : zip(parts[phi], incoming))
                cast<PHINode>(part)->addIncoming(piece, phi->getIncomingBlock(i));
        }
    }
    SmallVector<WeakTrackingVH> replaced;
    for (Instruction *mask : masks) {
        if (!parts.contains(mask))
            continue;
        rewriteUses(*mask);
        replaced.emplace_back(mask);
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
}

// LLVM 19 chooses between two constant masks in a general register, and moves the result to a mask
// register. Given logic on two such results, one of its rules moves the logic to the general
// registers and another moves it back, for ever. A choice lane by lane stays in the mask registers.
void chooseMasksByLane(Function &function)
{
    for (Instruction &choice : instructions(function)) {
        Value *condition = nullptr;
        if (choice.getType()->isVectorTy() && choice.getType()->isIntOrIntVectorTy(1) &&
            match(&choice, m_Select(m_Value(condition), m_Constant(), m_Constant())) &&
            !condition->getType()->isVectorTy())
            choice.setOperand(0,
                              IRBuilder<>(&choice).CreateVectorSplat(lengthOf(choice), condition));
    }
}

} // namespace

void carryMasksInRegisters(Function &entry, const Machine &machine)
{
    if (machine.vectorBits >= 128)
        MaskSplitter(entry, machine).run();
    if (machine.maskRegisters)
        chooseMasksByLane(entry);
}

} // namespace socl
