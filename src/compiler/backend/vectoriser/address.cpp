#include "compiler/backend/vectoriser/address.hpp"

#include "compiler/compatibility.hpp"

#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace socl {

namespace {

constexpr unsigned deepestSum = 6;

bool isScaled(Value *index, Value *&operand, int64_t &factor)
{
    constexpr unsigned factorBits = 8;
    const APInt *constant = nullptr;
    if (match(index, m_Shl(m_Value(operand), m_APInt(constant))) && constant->ult(factorBits))
        factor = int64_t{1} << constant->getZExtValue();
    else if (match(index, m_Mul(m_Value(operand), m_APInt(constant))) &&
             constant->isIntN(factorBits))
        factor = constant->getSExtValue();
    return factor != 0;
}

// Adds the terms of `index` to `address`, taking sums apart as far as `depth` allows.
void addTerms(Address &address, Value *index, unsigned extension, int64_t scale, unsigned depth)
{
    Value *a = nullptr;
    Value *b = nullptr;
    int64_t factor = 0;
    if (const auto *constant = dyn_cast<ConstantInt>(index);
        constant && constant->getValue().isSignedIntN(16)) {
        address.offset += scale * constant->getSExtValue();
    } else if (depth > 0 && match(index, m_AddLike(m_Value(a), m_Value(b)))) {
        addTerms(address, a, extension, scale, depth - 1);
        addTerms(address, b, extension, scale, depth - 1);
    } else if (depth > 0 && isScaled(index, a, factor) && isInt<32>(scale)) {
        addTerms(address, a, extension, scale * factor, depth - 1);
    } else if (extension == 0 && isa<SExtInst, ZExtInst>(index)) { // each access may have its own
        const auto *extended = cast<CastInst>(index);
        address.terms.emplace_back(extended->getOperand(0), extended->getOpcode(), scale);
    } else {
        address.terms.emplace_back(index, extension, scale);
    }
}

} // namespace

Address splitAddress(Value *pointer, const DataLayout &layout, bool narrowBuffers)
{
    const unsigned bits = layout.getIndexTypeSizeInBits(pointer->getType());
    compatible::IndexScales scales;
    APInt constant(bits, 0);
    Value *base = pointer;
    while (auto *step = dyn_cast<GetElementPtrInst>(base)) {
        if (!step->collectOffset(layout, bits, scales, constant))
            return {pointer, {}, 0};
        base = step->getPointerOperand();
    }

    Address address{base, {}, constant.getSExtValue()};
    for (auto [index, scale] : scales) {
        unsigned extension = 0;
        if (narrowBuffers && isa<SExtInst, ZExtInst>(index) &&
            cast<CastInst>(index)->getSrcTy()->isIntegerTy(32)) {
            extension = cast<CastInst>(index)->getOpcode();
            index = cast<CastInst>(index)->getOperand(0);
        }
        const bool isExact = extension || index->getType()->isIntegerTy(bits);
        addTerms(address, index, extension, scale.getSExtValue(), isExact ? deepestSum : 0);
    }
    // Subscripts that wrap make offsets right only modulo 2^32, so large ones may hide a neighbour.
    if (!isInt<31>(address.offset))
        return {pointer, {}, 0};
    // The order in which the terms were added makes no difference.
    sort(address.terms);
    return address;
}

bool mayLeaveBuffer(const Value &value)
{
    const auto *step = dyn_cast<GetElementPtrInst>(&value);
    return step && !step->isInBounds() && step->getType()->isPointerTy();
}

} // namespace socl
