// A piece: a convex set of work-items and loop iterations over which every value is linear.
#pragma once

#include "analysis/specialise/trace.hpp"

namespace socl::analysis {

// Variables 0 to 2 are the coordinates of the cell.
inline constexpr uint32_t cellVariables = 3;

// No variable of a Linear has a larger factor.
inline constexpr Wide maxStride = twoToThe(36);

struct Variable {
    Interval bounds;
    bool narrowed; // a constraint has moved a bound
};

// dividend = divisor * quotient + remainder, where the last two are variables.
struct Division {
    Linear dividend;
    Wide divisor;
    uint32_t quotient, remainder;
};

struct Divided {
    Linear quotient, remainder;
};

class Piece {
public:
    explicit Piece(Trace &launch) : trace(&launch) {}

    // A new variable that takes every value in `bounds`.
    Linear addVariable(const Interval &bounds);
    // A stand-in for a value of which only the bounds are known.
    Linear approximate(const Interval &bounds);

    // Bounds that follow from those of the variables alone.
    Interval boxRange(const Linear &sum) const;
    // Bounds that also make quick use of the constraints.
    Interval range(const Linear &sum) const;

    // Keeps only the points at which `sum` is not negative.
    void constrain(Linear sum);
    // Whether the constraint shares a variable with another, its opposite apart.
    bool interlocks(const Linear &constraint) const;
    void dropImpliedConstraints();
    // Whether nothing but their own bounds restricts the variables that are no results of
    // divisions.
    bool isBox() const;
    // Rounds down. `divisor` is positive.
    Divided divide(const Linear &dividend, Wide divisor);
    // Puts `x` back in place of `x / n * n + x % n`.
    void recombine(Linear &sum) const;

    Trace *trace;
    llvm::SmallVector<Variable, 8> variables;
    std::vector<Division> divisions;
    std::vector<Linear> constraints; // not negative; each has several variables
    bool empty = false;
    bool exact = true; // nothing has been approximated

private:
    Number boxLow(const Linear &sum) const;
    Number low(Linear sum) const;
    void narrow(const Term &term, const Number &rest);
};

// Moves the terms of `sum` that `divisor` divides into the result, divided.
Linear extractMultiples(Linear &sum, Wide divisor);

} // namespace socl::analysis
