// Integer nodes as linear sums. A sum need only be congruent to its node's bits, so adding and
// multiplying never have to ask about overflow; whatever reads a sign or a magnitude does.
#include "analysis/specialise/path.hpp"

#include <llvm/ADT/APInt.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cstddef>

namespace socl::analysis {
namespace {

// A remainder is split into pieces if its dividend covers at most this many periods, as at a
// periodic border.
constexpr Wide maxPeriods = 3;

// Constants are kept below this, so that scaling them cannot overflow.
constexpr Wide maxConstant = twoToThe(66);

// The integer of least magnitude that has the same low bits.
Wide centred(Wide value, unsigned bits)
{
    const Wide low = value & (twoToThe(bits) - 1);
    return low > twoToThe(bits - 1) ? low - twoToThe(bits) : low;
}

} // namespace

Interval typeRange(unsigned bits, bool isSigned)
{
    const Wide low = isSigned ? -twoToThe(bits - 1) : 0;
    return {low, low + twoToThe(bits) - 1};
}

Linear Path::anything(unsigned bits, bool isSigned)
{
    return piece.approximate(typeRange(std::min(bits, 64U), isSigned));
}

std::optional<Number> Path::uniform(const Linear &sum)
{
    if (sum.isUniform())
        return sum.constant;
    const Interval bounds = piece.boxRange(sum);
    if (bounds.low.value == bounds.high.value && trace->equal(bounds.low, bounds.high))
        return bounds.low;
    return std::nullopt;
}

// Brings the factors and the constant back within their limits.
Linear Path::wrap(Linear sum, unsigned bits)
{
    if (bits == unboundedBits) {
        // No variable can stand in for an unbounded value.
        overflowed |= sum.terms.exceeds(maxStride);
        sum.constant = trace->simplify(std::move(sum.constant));
        return overflowed ? Linear() : sum;
    }
    for (Term &term : sum.terms)
        term.factor = centred(term.factor, bits);
    llvm::erase_if(sum.terms, [](const Term &term) { return term.factor == 0; });
    if (sum.terms.exceeds(maxStride))
        return anything(bits);
    if (magnitude(sum.constant.value) > maxConstant)
        sum.constant = centred(trace->pin(sum.constant), bits);
    sum.constant = trace->simplify(std::move(sum.constant));
    return sum;
}

Linear Path::value(NodeId id)
{
    if (const auto found = values.find(id); found != values.end())
        return found->second;
    const unsigned bits = relations->nodes[id].bits;
    if (!spend())
        return 0;
    const llvm::SaveAndRestore deeper(depth, depth + 1);
    Linear result = wrap(evaluate(id), bits);
    values.try_emplace(id, result);
    return result;
}

Linear Path::integer(NodeId id, bool isSigned)
{
    const Node &node = relations->nodes[id];
    Linear sum = value(id);
    if (node.bits == unboundedBits || (node.op == Op::Argument && isSigned))
        return sum;
    const Interval type = typeRange(node.bits, isSigned);
    const Interval bounds = piece.range(sum);
    if (trace->atMost(type.low, bounds.low) && trace->atMost(bounds.high, type.high))
        return sum;
    // Splitting a value that is all over its type, such as a hash, would teach nothing.
    const bool scattered = node.bits >= 32 && bounds.length().value > twoToThe(node.bits - 1);
    const Linear raised = sum - type.low;
    const Wide modulus = twoToThe(node.bits);
    return (scattered ? piece.divide(raised, modulus) : divide(raised, modulus)).remainder +
           type.low;
}

Divided Path::divide(const Linear &dividend, Wide divisor)
{
    Linear rest = dividend;
    const Linear whole = extractMultiples(rest, divisor);
    const Interval bounds = piece.range(rest);
    const Wide periods =
        floorDivide(bounds.high.value, divisor) - floorDivide(bounds.low.value, divisor) + 1;
    if (!choices || piece.empty || periods == 1 || periods > maxPeriods ||
        bounds.length().value > maxPeriods * (divisor - 1))
        return piece.divide(dividend, divisor);
    Number quotient = trace->divide(bounds.low, divisor);
    while (decide(rest - ((quotient + 1) * divisor)) == Truth::Yes)
        quotient = quotient + 1;
    return {whole + quotient, rest - (quotient * divisor)};
}

// Rounds towards zero, as C does.
Divided Path::division(const Node &node, bool isSigned)
{
    const Linear dividend = integer(node.a, isSigned);
    const Linear divisor = integer(node.b, isSigned);
    const auto fixed = uniform(divisor);
    if (!fixed) {
        const Interval divisors = piece.range(divisor);
        if (!trace->atMost(1, divisors.low))
            return {anything(node.bits), anything(node.bits)};
        const Interval bounds = trace->hull(piece.range(dividend), {0, 0});
        return {piece.approximate(bounds),
                piece.approximate({trace->max(bounds.low, -divisors.high + 1),
                                   trace->min(bounds.high, divisors.high - 1)})};
    }
    // What a division that traps would give is not specified.
    if (trace->pin(*fixed) == 0 || fixed->value == -1)
        return {anything(node.bits), anything(node.bits)};

    const Wide size = magnitude(fixed->value);
    const Wide direction = fixed->value / size;
    const Truth positive = decide(dividend);
    if (positive == Truth::Maybe)
        return {(piece.divide(dividend, size).quotient + piece.approximate({0, 1})) * direction,
                piece.approximate({1 - size, size - 1})};
    const Wide sign = positive == Truth::Yes ? 1 : -1;
    const Divided result = divide(dividend * sign, size);
    return {result.quotient * (sign * direction), result.remainder * sign};
}

Linear Path::multiply(const Node &node)
{
    Linear a = value(node.a);
    Linear b = value(node.b);
    const auto isConstant = [](const Linear &sum) {
        return sum.isUniform() && sum.constant.terms.empty() &&
               magnitude(sum.constant.value) <= maxStride;
    };
    if (isConstant(a) || isConstant(b))
        return isConstant(a) ? b * a.constant.value : a * b.constant.value;
    if (a.isUniform() && b.isUniform())
        return trace->multiply(integer(node.a, true).constant, integer(node.b, true).constant);

    for (const auto &[factor, other] : {std::pair(&a, &b), std::pair(&b, &a)})
        if (const auto fixed =
                factor->isUniform() || !other->isUniform() ? uniform(*factor) : std::nullopt) {
            const Wide scale = centred(trace->pin(*fixed), node.bits);
            return magnitude(scale) <= maxStride ? *other * scale : anything(node.bits);
        }

    const Interval x = piece.range(integer(node.a, true));
    const Interval y = piece.range(integer(node.b, true));
    const Interval type = typeRange(node.bits, true);
    llvm::SmallVector<Number, 4> corners;
    for (const Number *left : {&x.low, &x.high})
        for (const Number *right : {&y.low, &y.high}) {
            if (!fitsInt64(left->value) || !fitsInt64(right->value))
                return anything(node.bits);
            corners.push_back(trace->multiply(*left, *right));
        }
    Interval products{corners[0], corners[0]};
    for (const Number &corner : corners)
        products = trace->hull(products, {corner, corner});
    if (!trace->atMost(type.low, products.low) || !trace->atMost(products.high, type.high * 2))
        return anything(node.bits);
    return piece.approximate(products);
}

Linear Path::shiftRight(const Node &node, bool isSigned)
{
    const Linear shifted = integer(node.a, isSigned);
    const auto distance = uniform(integer(node.b, false));
    if (!distance || trace->pin(*distance) >= node.bits)
        return piece.approximate(trace->hull(piece.range(shifted), {0, 0}));
    return piece.divide(shifted, twoToThe(distance->value)).quotient;
}

Linear Path::bitwiseAnd(const Node &node)
{
    NodeId masked = node.a;
    NodeId mask = node.b;
    const auto rank = [this](NodeId id) {
        return relations->nodes[id].op == Op::Constant ? 2 : int{value(id).isUniform()};
    };
    if (rank(masked) > rank(mask))
        std::swap(masked, mask);

    if (rank(mask) == 0) {
        std::optional<Number> most;
        for (const NodeId operand : {masked, mask})
            if (const Interval bounds = piece.range(integer(operand, true));
                trace->nonNegative(bounds.low))
                most = trace->min(most.value_or(bounds.high), bounds.high);
        return most ? piece.approximate({0, *most}) : anything(node.bits);
    }

    const Linear operand = value(masked);
    const Wide pattern = centred(trace->pin(value(mask).constant), node.bits);
    const auto bits = static_cast<uint64_t>(pattern) & llvm::maxUIntN(node.bits);
    unsigned first = 0;
    unsigned length = 0;
    if (llvm::isShiftedMask_64(bits, first, length) && twoToThe(first) <= maxStride) {
        const Linear upper = piece.divide(operand, twoToThe(first)).quotient;
        return (first + length == node.bits ? upper : divide(upper, twoToThe(length)).remainder) *
               twoToThe(first);
    }
    if (operand.isUniform() || bits == 0)
        return trace->pin(operand.constant) & pattern;
    return pattern > 0 ? piece.approximate({0, pattern})
                       : operand - piece.approximate({0, ~pattern});
}

Linear Path::countBits(const Node &node)
{
    const auto fixed = uniform(integer(node.a, false));
    if (!fixed)
        return piece.approximate({0, node.bits});
    const llvm::APInt bits(node.bits, static_cast<uint64_t>(trace->pin(*fixed)));
    if (node.op == Op::CountOnes)
        return bits.popcount();
    return node.op == Op::CountLeadingZeros ? bits.countl_zero() : bits.countr_zero();
}

// A value that lies in `bounds`, and is `a` or `b`: it is `a` plus something in `difference`.
Linear Path::either(const Linear &a, const Linear &b, const Interval &difference,
                    const Interval &bounds)
{
    const Interval fromB = trace->hull(piece.range(a - b), {0, 0});
    const Wide best = std::min(difference.length().value, fromB.length().value);
    if (bounds.length().value <= best)
        return piece.approximate(bounds);
    return difference.length().value == best ? a + piece.approximate(difference)
                                             : b + piece.approximate(fromB);
}

Linear Path::extremum(const Node &node, bool isSigned, bool isMax)
{
    const Wide sign = isMax ? 1 : -1;
    Linear a = integer(node.a, isSigned) * sign;
    Linear b = integer(node.b, isSigned) * sign;
    // A tie goes to the side that moves, so that a clamp that never acts leaves one piece.
    if (a.isUniform())
        std::swap(a, b);
    // A loaded value may be anything on either side of a clamp, so a fork would teach nothing.
    const bool scattered =
        node.indirect && b.isUniform() && piece.boxRange(a - b).length().value > twoToThe(30);
    const Truth first = scattered ? Truth::Maybe : decide(a - b);
    if (first != Truth::Maybe)
        return (first == Truth::Yes ? a : b) * sign;
    const Interval x = piece.range(a);
    const Interval y = piece.range(b);
    const Interval bounds{trace->max(x.low, y.low), trace->max(x.high, y.high)};
    if (scattered)
        return piece.approximate(bounds) * sign;
    return either(a, b, {0, piece.range(b - a).high}, bounds) * sign;
}

Linear Path::select(const Node &node)
{
    Truth condition = truth(node.a);
    if (condition == Truth::Maybe && choices) {
        const bool holds = choices->next();
        condition = truths[node.a] = holds ? Truth::Yes : Truth::No;
    }
    if (condition != Truth::Maybe)
        return value(condition == Truth::Yes ? node.b : node.c);
    const Linear a = integer(node.b, true);
    const Linear b = integer(node.c, true);
    return either(a, b, trace->hull(piece.range(b - a), {0, 0}),
                  trace->hull(piece.range(a), piece.range(b)));
}

Linear Path::workItemId(const Node &node)
{
    Linear cell = Linear::variable(node.value);
    if (groupCells ? node.op == Op::GroupId : node.op == Op::ItemId)
        return cell;
    const Wide size =
        trace->pin(trace->rangeField(offsetof(streamocl_range, local_size), node.value));
    if (!groupCells) {
        const Divided split = piece.divide(cell, size);
        return node.op == Op::GroupId ? split.quotient : split.remainder;
    }
    const Linear local = Linear::variable(cellVariables + node.value);
    return node.op == Op::LocalId ? local : (cell * size) + local;
}

Linear Path::evaluate(NodeId id)
{
    const Node &node = relations->nodes[id];
    switch (node.op) {
    case Op::Constant:
        return node.value;
    case Op::Argument:
        return trace->argument(node.value, node.bits / 8);
    case Op::RangeField:
        return trace->rangeField(node.value);
    case Op::ItemId:
    case Op::LocalId:
    case Op::GroupId:
        return workItemId(node);
    case Op::Counter:
        return counter(relations->loops[node.value]);
    case Op::Elsewhere:
        // Without forks, the other side of a select is still to come.
        piece.empty |= choices != nullptr;
        return 0;
    case Op::Truncate:
        return value(node.a);
    case Op::SignExtend:
    case Op::ZeroExtend:
        return integer(node.a, node.op == Op::SignExtend);
    case Op::Add: {
        Linear sum = value(node.a);
        sum.add(value(node.b), 1);
        piece.recombine(sum);
        return sum;
    }
    case Op::Multiply:
        return multiply(node);
    case Op::SignedDivide:
    case Op::UnsignedDivide:
        return division(node, node.op == Op::SignedDivide).quotient;
    case Op::SignedRemainder:
    case Op::UnsignedRemainder:
        return division(node, node.op == Op::SignedRemainder).remainder;
    case Op::ShiftLeft: {
        const auto distance = uniform(integer(node.b, false));
        if (!distance || trace->pin(*distance) >= std::min<Wide>(node.bits, 37))
            return anything(node.bits);
        return value(node.a) * twoToThe(distance->value);
    }
    case Op::SignedShiftRight:
    case Op::UnsignedShiftRight:
        return shiftRight(node, node.op == Op::SignedShiftRight);
    case Op::And:
        return bitwiseAnd(node);
    case Op::Or:
    case Op::Xor: {
        const Linear common = bitwiseAnd(node) * (node.op == Op::Or ? 1 : 2);
        const Linear first = value(node.a);
        return first + value(node.b) - common;
    }
    case Op::SignedMin:
    case Op::SignedMax:
        return extremum(node, true, node.op == Op::SignedMax);
    case Op::UnsignedMin:
    case Op::UnsignedMax:
        return extremum(node, false, node.op == Op::UnsignedMax);
    case Op::CountOnes:
    case Op::CountLeadingZeros:
    case Op::CountTrailingZeros:
        return countBits(node);
    case Op::Select:
        return select(node);
    case Op::ToInteger:
        return toInteger(node);
    case Op::Unknown:
        if (node.bits > 1)
            return piece.approximate(
                {relations->nodes[node.a].value, relations->nodes[node.b].value});
        break;
    default:
        break;
    }

    // What remains is a condition that is used as a number.
    Truth condition = truth(id);
    if (condition == Truth::Maybe)
        return piece.approximate({0, 1});
    return condition == Truth::Yes ? 1 : 0;
}

} // namespace socl::analysis
