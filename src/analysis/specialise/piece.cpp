#include "analysis/specialise/piece.hpp"

namespace socl::analysis {

Linear Piece::addVariable(const Interval &bounds)
{
    variables.push_back({{trace->simplify(bounds.low), trace->simplify(bounds.high)}, false});
    return Linear::variable(variables.size() - 1);
}

Linear Piece::approximate(const Interval &bounds)
{
    exact = false;
    return addVariable(bounds);
}

Number Piece::boxLow(const Linear &sum) const
{
    Number least = sum.constant;
    for (const Term &term : sum.terms) {
        const Interval &bounds = variables[term.symbol].bounds;
        least.add(term.factor > 0 ? bounds.low : bounds.high, term.factor);
    }
    return least;
}

Interval Piece::boxRange(const Linear &sum) const
{
    return {boxLow(sum), -boxLow(-sum)};
}

// Taking a multiple of a constraint away cannot make a sum larger, but can leave less to estimate.
// Any bound is sound, so the choice between them needs no guard.
Number Piece::low(Linear sum) const
{
    Number best = boxLow(sum);
    for (const Linear &constraint : constraints)
        for (const Term &term : constraint.terms) {
            const Wide multiple = sum.terms.factorOf(term.symbol) / term.factor;
            if (multiple <= 0)
                continue;
            Linear rest = sum - (constraint * multiple);
            if (rest.terms.exceeds(maxStride) || rest.constant.terms.exceeds(Trace::maxFactor))
                continue;
            if (Number bound = boxLow(rest); bound.value > best.value) {
                best = std::move(bound);
                sum = std::move(rest);
                break;
            }
        }
    return best;
}

Interval Piece::range(const Linear &sum) const
{
    return {low(sum), -low(-sum)};
}

// term + rest >= 0
void Piece::narrow(const Term &term, const Number &rest)
{
    Variable &variable = variables[term.symbol];
    const Number &weakest = term.factor > 0 ? variable.bounds.low : variable.bounds.high;
    if (trace->nonNegative(rest + (weakest * term.factor)))
        return;
    const Number limit = trace->divide(rest, magnitude(term.factor));
    const Interval bounds = term.factor > 0 ? Interval{-limit, variable.bounds.high}
                                            : Interval{variable.bounds.low, limit};
    if (trace->atMost(bounds.low, bounds.high))
        variable = {bounds, true};
    else
        empty = true;
}

void Piece::constrain(Linear sum)
{
    if (sum.isUniform()) {
        empty |= !trace->nonNegative(sum.constant);
        return;
    }
    if (empty || trace->nonNegative(boxLow(sum)))
        return;
    sum.constant = trace->divide(sum.constant, sum.terms.reduce());
    for (const Term &term : sum.terms) {
        Linear rest = sum;
        rest.terms.add(term.symbol, -term.factor);
        narrow(term, -boxLow(-rest));
    }
    if (sum.terms.size() == 1)
        return;
    const Terms opposite = (-sum).terms;
    for (const Linear &known : constraints)
        if (known.terms == opposite && !trace->nonNegative(known.constant + sum.constant))
            empty = true;
    for (Linear &known : constraints)
        if (known.terms == sum.terms) {
            known.constant = trace->min(known.constant, sum.constant);
            return;
        }
    constraints.push_back(std::move(sum));
}

bool Piece::interlocks(const Linear &constraint) const
{
    const auto overlaps = [&](const Linear &other) {
        return llvm::any_of(other.terms, [&](const Term &term) {
            return constraint.terms.factorOf(term.symbol) != 0;
        });
    };
    const Terms opposite = (-constraint).terms;
    return llvm::any_of(constraints,
                        [&](const Linear &other) {
                            return overlaps(other) && other.terms != constraint.terms &&
                                   other.terms != opposite;
                        }) ||
           llvm::any_of(divisions, [&](const Division &division) {
               return constraint.terms.factorOf(division.quotient) != 0 ||
                      constraint.terms.factorOf(division.remainder) != 0 ||
                      (overlaps(division.dividend) && (variables[division.quotient].narrowed ||
                                                       variables[division.remainder].narrowed));
           });
}

void Piece::dropImpliedConstraints()
{
    llvm::erase_if(constraints,
                   [this](const Linear &sum) { return trace->nonNegative(boxLow(sum)); });
}

bool Piece::isBox() const
{
    return llvm::all_of(constraints,
                        [this](const Linear &sum) { return trace->nonNegative(boxLow(sum)); }) &&
           llvm::none_of(divisions, [this](const Division &division) {
               return variables[division.quotient].narrowed ||
                      variables[division.remainder].narrowed;
           });
}

Linear extractMultiples(Linear &sum, Wide divisor)
{
    Linear multiples;
    llvm::erase_if(sum.terms, [&](const Term &term) {
        const bool divides = term.factor % divisor == 0;
        if (divides)
            multiples.terms.add(term.symbol, term.factor / divisor);
        return divides;
    });
    return multiples;
}

Divided Piece::divide(const Linear &dividend, Wide divisor)
{
    Linear rest = dividend;
    const Linear whole = extractMultiples(rest, divisor);
    for (const Division &known : divisions)
        if (known.divisor == divisor && known.dividend.terms == rest.terms &&
            trace->equal(known.dividend.constant, rest.constant))
            return {whole + Linear::variable(known.quotient), Linear::variable(known.remainder)};

    const Interval bounds = range(rest);
    const Interval quotients{trace->divide(bounds.low, divisor),
                             trace->divide(bounds.high, divisor)};
    if (trace->atMost(quotients.high, quotients.low))
        return {whole + quotients.low, rest - (quotients.low * divisor)};

    const auto first = static_cast<uint32_t>(variables.size());
    divisions.push_back({rest, divisor, first, first + 1});
    const Linear quotient = addVariable(quotients);
    return {whole + quotient, addVariable({0, divisor - 1})};
}

void Piece::recombine(Linear &sum) const
{
    for (const Division &division : llvm::reverse(divisions)) {
        const Wide scale = sum.terms.factorOf(division.remainder);
        if (scale == 0 || sum.terms.factorOf(division.quotient) != scale * division.divisor)
            continue;
        Linear whole = sum + (division.dividend * scale);
        whole.terms.add(division.remainder, -scale);
        whole.terms.add(division.quotient, -scale * division.divisor);
        if (!whole.terms.exceeds(maxStride))
            sum = std::move(whole);
    }
}

} // namespace socl::analysis
