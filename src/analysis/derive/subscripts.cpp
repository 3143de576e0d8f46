// Values as nodes. ScalarEvolution finds the sums, products and induction variables; what it leaves
// opaque (signed division, masks, selects, ids, floating point) is read off the instructions.
#include "analysis/derive/accesses.hpp"
#include "analysis/derive/translator.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cstddef>

using namespace llvm;

namespace socl::analysis {
namespace {

template <class Key, size_t Size>
std::optional<Op> lookUp(const std::pair<Key, Op> (&table)[Size], unsigned key)
{
    for (const auto &[candidate, op] : table)
        if (candidate == key)
            return op;
    return std::nullopt;
}

constexpr std::pair<unsigned, Op> binaryInstructions[] = {
    {Instruction::Add, Op::Add},
    {Instruction::Mul, Op::Multiply},
    {Instruction::SDiv, Op::SignedDivide},
    {Instruction::UDiv, Op::UnsignedDivide},
    {Instruction::SRem, Op::SignedRemainder},
    {Instruction::URem, Op::UnsignedRemainder},
    {Instruction::Shl, Op::ShiftLeft},
    {Instruction::AShr, Op::SignedShiftRight},
    {Instruction::LShr, Op::UnsignedShiftRight},
    {Instruction::And, Op::And},
    {Instruction::Or, Op::Or},
    {Instruction::Xor, Op::Xor},
    {Instruction::FAdd, Op::RealAdd},
    {Instruction::FMul, Op::RealMultiply},
    {Instruction::FDiv, Op::RealDivide},
};

constexpr std::pair<unsigned, Op> castInstructions[] = {
    {Instruction::Trunc, Op::Truncate},      {Instruction::SExt, Op::SignExtend},
    {Instruction::ZExt, Op::ZeroExtend},     {Instruction::SIToFP, Op::FromSigned},
    {Instruction::UIToFP, Op::FromUnsigned}, {Instruction::FPToSI, Op::ToInteger},
    {Instruction::FPToUI, Op::ToInteger},    {Instruction::FPExt, Op::RealResize},
    {Instruction::FPTrunc, Op::RealResize},
};

constexpr std::pair<unsigned, Op> binaryIntrinsics[] = {
    {Intrinsic::smin, Op::SignedMin},   {Intrinsic::smax, Op::SignedMax},
    {Intrinsic::umin, Op::UnsignedMin}, {Intrinsic::umax, Op::UnsignedMax},
    {Intrinsic::minnum, Op::RealMin},   {Intrinsic::maxnum, Op::RealMax},
};

constexpr std::pair<SCEVTypes, Op> foldedExpressions[] = {
    {scAddExpr, Op::Add},
    {scMulExpr, Op::Multiply},
    {scUDivExpr, Op::UnsignedDivide},
    {scSMinExpr, Op::SignedMin},
    {scSMaxExpr, Op::SignedMax},
    {scUMinExpr, Op::UnsignedMin},
    {scSequentialUMinExpr, Op::UnsignedMin},
    {scUMaxExpr, Op::UnsignedMax},
};

bool hasNode(const Type *type)
{
    return type->isFloatTy() || type->isDoubleTy() ||
           (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
}

// Extends `range` to hold every scalar in `table`, all of which must be integers of its width.
bool coverTable(const Constant *table, ConstantRange &range)
{
    if (const auto *entry = dyn_cast<ConstantInt>(table)) {
        if (entry->getBitWidth() != range.getBitWidth())
            return false;
        range = range.unionWith(entry->getValue(), ConstantRange::Signed);
        return true;
    }
    constexpr unsigned maxEntries = 1024;
    if (!table->getType()->isArrayTy() && !table->getType()->isVectorTy())
        return false;
    for (unsigned i = 0; const Constant *entry = table->getAggregateElement(i); i++)
        if (i == maxEntries || !coverTable(entry, range))
            return false;
    return true;
}

// What a load from one of the program's constant tables, of offsets for example, can give.
std::optional<ConstantRange> tableRange(const Value *value)
{
    const auto *load = dyn_cast<LoadInst>(value);
    if (!load || load->getAlign().value() * 8 < load->getType()->getIntegerBitWidth())
        return std::nullopt;
    const auto *table = dyn_cast<GlobalVariable>(getUnderlyingObject(load->getPointerOperand()));
    auto range = ConstantRange::getEmpty(load->getType()->getIntegerBitWidth());
    if (!table || !table->isConstant() || !table->hasInitializer() ||
        !coverTable(table->getInitializer(), range) || range.isEmptySet())
        return std::nullopt;
    return range;
}

} // namespace

unsigned Translator::bitsOf(Type *type) const
{
    const DataLayout &layout = kernel.function.getParent()->getDataLayout();
    return type->isPointerTy() ? layout.getIndexTypeSizeInBits(type) : type->getScalarSizeInBits();
}

NodeId Translator::unknown(Value *value, bool indirect)
{
    const auto *defined = dyn_cast<Instruction>(value);
    const uint64_t varying = defined ? loopsAround(defined->getParent()) : 0;
    const unsigned bits = bitsOf(value->getType());
    if (!value->getType()->isIntegerTy() || bits == 1)
        return graph.unknown(bits, varying, indirect);
    ConstantRange range =
        tableRange(value).value_or(evolution.getSignedRange(evolution.getSCEV(value)));
    if (range.isEmptySet())
        range = ConstantRange::getFull(bits);
    return graph.unknown(bits, varying, range.getSignedMin().getSExtValue(),
                         range.getSignedMax().getSExtValue(), indirect);
}

NodeId Translator::value(Value *value)
{
    // ScalarEvolution would take conditions and signed shifts apart into something less plain.
    const auto *defined = dyn_cast<Instruction>(value);
    if (!value->getType()->isIntegerTy() || value->getType()->isIntegerTy(1) ||
        (defined && defined->getOpcode() == Instruction::AShr))
        return instruction(value);
    return expression(evolution.getSCEV(value));
}

NodeId Translator::expression(const SCEV *expression)
{
    if (const auto found = translated.find(expression); found != translated.end())
        return found->second;
    const SaveAndRestore deeper(nesting, nesting + 1);
    const NodeId node = compound(expression);
    return translated[expression] = node;
}

NodeId Translator::compound(const SCEV *scev)
{
    const unsigned bits = std::min(bitsOf(scev->getType()), 64U);
    const auto representable = [](const SCEV *part) { return hasNode(part->getType()); };
    if (nesting > maxNesting || !representable(scev) || !all_of(scev->operands(), representable))
        return graph.unknown(bits, ~uint64_t{0});

    if (const auto *constant = dyn_cast<SCEVConstant>(scev))
        return graph.constant(constant->getAPInt().getSExtValue(), bits);
    if (const auto *opaque = dyn_cast<SCEVUnknown>(scev))
        return instruction(opaque->getValue());
    if (const auto *resized = dyn_cast<SCEVIntegralCastExpr>(scev))
        return graph.resize(expression(resized->getOperand()), bits, isa<SCEVSignExtendExpr>(scev));
    if (const auto *induction = dyn_cast<SCEVAddRecExpr>(scev);
        induction && induction->isAffine()) {
        const NodeId iteration = graph.resize(counter(induction->getLoop()), bits, false);
        const NodeId increment = expression(induction->getOperand(1));
        return graph.add(expression(induction->getStart()),
                         graph.binary(Op::Multiply, increment, iteration));
    }
    const auto op = lookUp(foldedExpressions, scev->getSCEVType());
    if (!op)
        return graph.unknown(bits, ~uint64_t{0}, false);
    NodeId result = expression(scev->operands().front());
    for (const SCEV *operand : scev->operands().drop_front())
        result = graph.binary(*op, result, expression(operand));
    return result;
}

NodeId Translator::instruction(Value *value)
{
    if (const auto found = translated.find(value); found != translated.end())
        return found->second;
    const SaveAndRestore deeper(nesting, nesting + 1);
    const unsigned bits = bitsOf(value->getType());
    auto *defined = dyn_cast<Instruction>(value);
    NodeId node = 0;
    if (const auto *integer = dyn_cast<ConstantInt>(value))
        node = graph.constant(integer->getSExtValue(), bits);
    else if (const auto *real = dyn_cast<ConstantFP>(value))
        node = graph.constant(real->getValueAPF().bitcastToAPInt().getSExtValue(), bits);
    else if (const auto fixed = argument(value))
        node = *fixed;
    else if (const auto id = workItemFunction(value))
        node = *id;
    else
        node = defined && nesting <= maxNesting ? operation(*defined) : unknown(value);
    return translated[value] = node;
}

// A scalar argument, a lane of a vector argument or a field of a structure.
std::optional<NodeId> Translator::argument(Value *value)
{
    const unsigned bits = bitsOf(value->getType());
    if (bits < 8 || !isPowerOf2_32(bits))
        return std::nullopt;
    int64_t lane = 0;
    if (auto *extract = dyn_cast<ExtractElementInst>(value)) {
        const auto *index = dyn_cast<ConstantInt>(extract->getIndexOperand());
        if (!index ||
            index->uge(extract->getVectorOperandType()->getElementCount().getFixedValue()))
            return std::nullopt;
        lane = index->getSExtValue();
        value = extract->getVectorOperand();
    }
    std::optional<int64_t> place;
    if (const auto *parameter = dyn_cast<Argument>(value))
        place = kernel.info.args[parameter->getArgNo()].offset;
    else if (const auto *load = dyn_cast<LoadInst>(value))
        place = kernel.argumentOffset(load->getPointerOperand());
    if (!place || *place + ((lane + 1) * bits / 8) > kernel.info.argument_bytes)
        return std::nullopt;
    return graph.leaf(Op::Argument, bits, *place + (lane * bits / 8));
}

std::optional<NodeId> Translator::workItemFunction(Value *value)
{
    static constexpr std::pair<StringLiteral, size_t> fields[] = {
        {primitive::globalSize, offsetof(streamocl_range, global_size)},
        {primitive::localSize, offsetof(streamocl_range, local_size)},
        {primitive::groupCount, offsetof(streamocl_range, group_count)},
        {primitive::globalOffset, offsetof(streamocl_range, global_offset)},
        {primitive::workDim, offsetof(streamocl_range, dimensions)},
    };
    const auto *call = dyn_cast<CallInst>(value);
    if (!call || call->arg_size() > 1 || !all_of(call->args(), IsaPred<ConstantInt>))
        return std::nullopt;
    const int64_t dimension =
        call->arg_empty() ? 0 : cast<ConstantInt>(call->getArgOperand(0))->getSExtValue();
    const auto field = [&](size_t place) {
        return graph.leaf(Op::RangeField, 64, static_cast<int64_t>(place) + (dimension * 8));
    };
    const auto sized = [&](NodeId id) { return graph.resize(id, bitsOf(value->getType()), false); };

    if (asPrimitive(value, primitive::globalId))
        return sized(graph.add(graph.leaf(Op::ItemId, 64, dimension),
                               field(offsetof(streamocl_range, global_offset))));
    if (asPrimitive(value, primitive::localId))
        return sized(graph.leaf(Op::LocalId, 64, dimension));
    if (asPrimitive(value, primitive::groupId))
        return sized(graph.leaf(Op::GroupId, 64, dimension));
    for (const auto &[name, place] : fields)
        if (asPrimitive(value, name))
            return sized(field(place));
    return std::nullopt;
}

NodeId Translator::operation(Instruction &current)
{
    if (auto *compare = dyn_cast<ICmpInst>(&current))
        return comparison(*compare);
    if (auto *phi = dyn_cast<PHINode>(&current))
        return merge(*phi, [this](Value *incoming) { return value(incoming); });
    if (auto *call = dyn_cast<IntrinsicInst>(&current))
        return intrinsic(*call);
    if (!all_of(current.operand_values(), [](Value *input) { return hasNode(input->getType()); }))
        return unknown(&current);

    const unsigned opcode = current.getOpcode();
    const unsigned bits = bitsOf(current.getType());
    const auto operand = [&](unsigned index) { return value(current.getOperand(index)); };
    const auto negated = [&](unsigned index) {
        return graph.binary(Op::RealMultiply, operand(index),
                            value(ConstantFP::get(current.getType(), -1.0)));
    };
    switch (opcode) {
    case Instruction::Freeze:
        return operand(0);
    case Instruction::Select:
        return graph.select(operand(0), operand(1), operand(2));
    case Instruction::FCmp:
        return graph.compareReals(cast<FCmpInst>(current).getPredicate(), operand(0), operand(1));
    case Instruction::FNeg:
        return negated(0);
    case Instruction::FSub:
        return graph.binary(Op::RealAdd, operand(0), negated(1));
    default:
        break;
    }
    if (bits == 1 && opcode == Instruction::And)
        return graph.both(operand(0), operand(1));
    if (bits == 1 && opcode == Instruction::Or)
        return graph.either(operand(0), operand(1));
    if (bits == 1 && opcode == Instruction::Xor)
        return graph.select(operand(1), graph.negate(operand(0)), operand(0));
    if (const auto op = lookUp(binaryInstructions, opcode))
        return graph.binary(*op, operand(0), operand(1));
    if (const auto op = lookUp(castInstructions, opcode))
        return graph.unary(*op, bits, operand(0), opcode == Instruction::FPToSI);
    return unknown(&current);
}

NodeId Translator::intrinsic(IntrinsicInst &call)
{
    if (!all_of(call.args(), [](const Use &input) { return hasNode(input->getType()); }))
        return unknown(&call);
    const unsigned bits = bitsOf(call.getType());
    const auto operand = [&](unsigned index) { return value(call.getArgOperand(index)); };
    if (const auto op = lookUp(binaryIntrinsics, call.getIntrinsicID()))
        return graph.binary(*op, operand(0), operand(1));
    switch (call.getIntrinsicID()) {
    case Intrinsic::abs:
        return graph.binary(Op::SignedMax, operand(0), graph.scale(operand(0), -1));
    case Intrinsic::ctpop:
        return graph.unary(Op::CountOnes, bits, operand(0));
    case Intrinsic::ctlz:
        return graph.unary(Op::CountLeadingZeros, bits, operand(0));
    case Intrinsic::cttz:
        return graph.unary(Op::CountTrailingZeros, bits, operand(0));
    case Intrinsic::fma:
    case Intrinsic::fmuladd:
        return graph.binary(Op::RealAdd, graph.binary(Op::RealMultiply, operand(0), operand(1)),
                            operand(2));
    case Intrinsic::floor:
        return graph.unary(Op::RealRound, bits, operand(0), -1);
    case Intrinsic::ceil:
        return graph.unary(Op::RealRound, bits, operand(0), 1);
    case Intrinsic::nearbyint:
    case Intrinsic::rint:
    case Intrinsic::round:
    case Intrinsic::roundeven:
    case Intrinsic::trunc:
        return graph.unary(Op::RealRound, bits, operand(0), 0);
    case Intrinsic::fptosi_sat:
    case Intrinsic::fptoui_sat:
        return graph.unary(Op::ToInteger, bits, operand(0),
                           call.getIntrinsicID() == Intrinsic::fptosi_sat);
    default:
        return unknown(&call);
    }
}

NodeId Translator::comparison(ICmpInst &compare)
{
    if (!evolution.isSCEVable(compare.getOperand(0)->getType()))
        return unknown(&compare);
    CmpInst::Predicate predicate = compare.getPredicate();
    NodeId a = 0;
    NodeId b = 0;
    if (hasNode(compare.getOperand(0)->getType())) {
        a = value(compare.getOperand(0));
        b = value(compare.getOperand(1));
    } else {
        // Pointers into one object compare as their signed offsets do.
        const SCEV *left = evolution.getSCEV(compare.getOperand(0));
        const SCEV *right = evolution.getSCEV(compare.getOperand(1));
        if (!left->getType()->isPointerTy() || compare.isSigned() ||
            evolution.getPointerBase(left) != evolution.getPointerBase(right))
            return unknown(&compare);
        a = expression(evolution.removePointerBase(left));
        b = expression(evolution.removePointerBase(right));
        predicate = ICmpInst::getSignedPredicate(predicate);
    }

    if (ICmpInst::isEquality(predicate)) {
        const NodeId equal = graph.binary(Op::Equal, a, b);
        return predicate == CmpInst::ICMP_EQ ? equal : graph.negate(equal);
    }
    if (ICmpInst::isGT(predicate) || ICmpInst::isLE(predicate))
        std::swap(a, b);
    const NodeId less =
        graph.binary(CmpInst::isSigned(predicate) ? Op::SignedLess : Op::UnsignedLess, a, b);
    return CmpInst::isStrictPredicate(predicate) ? less : graph.negate(less);
}

NodeId Translator::offset(Value *pointer, uint32_t arg)
{
    if (const auto found = offsets.find({pointer, arg}); found != offsets.end())
        return found->second;
    const SaveAndRestore deeper(nesting, nesting + 1);
    const SCEV *address = evolution.getSCEV(pointer);
    const auto *root = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
    if (!root || nesting > maxNesting)
        return unknown(pointer);

    Value *base = root->getValue();
    const unsigned bits = bitsOf(pointer->getType());
    const auto recurse = [&](Value *other) { return graph.resize(offset(other, arg), bits, true); };
    NodeId start = 0;
    if (const CallInst *pixels = asPrimitive(base, primitive::imageData))
        base = pixels->getArgOperand(0)->stripPointerCasts();
    if (base == kernel.function.getArg(arg))
        start = graph.constant(0, bits);
    else if (isa<Argument, GlobalValue, ConstantPointerNull>(base))
        start = graph.leaf(Op::Elsewhere, bits, 0);
    else if (auto *choice = dyn_cast<SelectInst>(base))
        start = graph.select(value(choice->getCondition()), recurse(choice->getTrueValue()),
                             recurse(choice->getFalseValue()));
    else if (auto *phi = dyn_cast<PHINode>(base))
        start = merge(*phi, recurse);
    else if (isa<AddrSpaceCastInst, FreezeInst>(base))
        start = recurse(cast<Instruction>(base)->getOperand(0));
    else
        start = unknown(root->getValue());
    const NodeId node = graph.add(start, expression(evolution.removePointerBase(address)));
    return offsets[{pointer, arg}] = node;
}

} // namespace socl::analysis
