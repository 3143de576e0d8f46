#include "analysis/specialise/trace.hpp"

namespace socl::analysis {
namespace {

// Each costs time in every launch of the shape. The range gives way first, which leaves room for
// what changes more often, such as the parity of a time step.
constexpr size_t maxParametersWithRange = 96;
constexpr size_t maxParameters = 128;

} // namespace

Number Trace::parameter(uint32_t index) const
{
    Number number(parameters[index].value);
    if (!parameters[index].pinned)
        number.terms.add(index, 1);
    return number;
}

Number Trace::input(Parameter::Kind kind, uint32_t offset, unsigned bytes)
{
    for (const auto &[index, known] : llvm::enumerate(parameters))
        if (known.kind == kind && known.offset == offset && known.bytes == bytes)
            return parameter(index);
    const void *source = kind == Parameter::Kind::Argument ? arguments : &range;
    const int64_t value = readInput(static_cast<const char *>(source) + offset, bytes);
    parameters.push_back({kind, static_cast<uint8_t>(bytes), offset, 0, 0, value, false});
    return parameter(parameters.size() - 1);
}

Number Trace::argument(uint32_t offset, unsigned bytes)
{
    return input(Parameter::Kind::Argument, offset, bytes);
}

Number Trace::rangeField(size_t offset, unsigned dimension)
{
    return input(Parameter::Kind::RangeField, offset + (dimension * sizeof(uint64_t)),
                 sizeof(uint64_t));
}

Wide Trace::constantOf(const Number &number) const
{
    Wide constant = number.value;
    for (const Term &term : number.terms)
        constant -= term.factor * parameters[term.symbol].value;
    return constant;
}

Number Trace::simplify(Number number)
{
    llvm::erase_if(number.terms, [this](const Term &term) {
        if (magnitude(term.factor) <= maxFactor)
            return parameters[term.symbol].pinned;
        pin(parameter(term.symbol));
        return true;
    });
    return number;
}

void Trace::require(Number nonNegative)
{
    if (!recording || nonNegative.terms.empty())
        return;
    Number sum = simplify(std::move(nonNegative));
    if (sum.terms.empty())
        return;
    const Wide constant = constantOf(sum);
    const Wide slack = floorDivide(constant, sum.terms.reduce());
    const bool falling = sum.terms.front().factor < 0;
    Bounds &bounds = guards[falling ? (-sum).terms : sum.terms];
    if (falling)
        bounds.high = std::min(bounds.high, slack);
    else
        bounds.low = std::max(bounds.low, -slack);
    if (sum.terms.size() == 1 && bounds.low == bounds.high)
        parameters[sum.terms.front().symbol].pinned = true;
}

bool Trace::nonNegative(const Number &number)
{
    const bool holds = number.value >= 0;
    if (recording && !number.terms.empty())
        require(holds ? number : -number - 1);
    return holds;
}

Interval Trace::hull(const Interval &a, const Interval &b)
{
    return {min(a.low, b.low), max(a.high, b.high)};
}

Wide Trace::pin(const Number &number)
{
    if (!number.terms.empty()) {
        require(number - number.value);
        require(Number(number.value) - number);
    }
    return number.value;
}

// What is derived from pinned parameters alone needs no guard of its own.
void Trace::pinRange()
{
    for (auto [index, known] : llvm::enumerate(parameters))
        if (known.kind == Parameter::Kind::RangeField)
            pin(parameter(index));
        else if (known.bytes == 0)
            known.pinned |= simplify(known.a).terms.empty() && simplify(known.b).terms.empty();
}

Number Trace::derive(Parameter::Kind kind, const Number &a, const Number &b, Wide value)
{
    const auto same = [](const Number &x, const Number &y) {
        return x.value == y.value && x.terms == y.terms;
    };
    for (const auto &[index, known] : llvm::enumerate(parameters))
        if (known.kind == kind && same(known.a, a) && same(known.b, b))
            return parameter(index);
    if (recording && parameters.size() >= maxParametersWithRange) {
        pinRange();
        if (simplify(a).terms.empty() && simplify(b).terms.empty())
            return value;
    }
    if (!recording || parameters.size() >= maxParameters || !fitsInt64(value) ||
        !fitsInt64(a.value) || !fitsInt64(b.value)) {
        pin(a);
        pin(b);
        return value;
    }
    parameters.push_back({kind, 0, 0, a, b, static_cast<int64_t>(value), false});
    return parameter(parameters.size() - 1);
}

Number Trace::multiply(const Number &a, const Number &b)
{
    const Number x = simplify(a);
    const Number y = simplify(b);
    if (x.terms.empty() || y.terms.empty())
        return simplify(x.terms.empty() ? y * x.value : x * y.value);
    return derive(Parameter::Kind::Product, x, y, x.value * y.value);
}

Number Trace::divide(const Number &dividend, Wide divisor)
{
    Number sum = simplify(dividend);
    if (divisor == 1)
        return sum;
    const Wide quotient = floorDivide(sum.value, divisor);
    if (llvm::all_of(sum.terms, [&](const Term &term) { return term.factor % divisor == 0; })) {
        for (Term &term : sum.terms)
            term.factor /= divisor;
        sum.value = quotient;
        return sum;
    }
    // Most divisions only ask whether something wraps, and a guard is cheaper than a division.
    if (divisor > INT32_MAX && magnitude(quotient) <= 1) {
        require(sum - (quotient * divisor));
        require(Number((quotient + 1) * divisor) - sum - 1);
        return quotient;
    }
    return derive(Parameter::Kind::Quotient, sum, divisor, quotient);
}

} // namespace socl::analysis
