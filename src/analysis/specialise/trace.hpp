// Finds the shape of a launch while its footprint is worked out.
//
// All arithmetic runs on the values of one launch, but keeps track of how each result moves with
// the arguments and the range. Each comparison leaves a guard behind, and a value that has to be a
// constant, such as a pitch, is pinned. The footprint then holds for every launch that meets the
// guards: those are the launches of this shape.
#pragma once

#include "analysis/specialise/sum.hpp"

#include <streamocl/kernel.h>

#include <map>
#include <vector>

namespace socl::analysis {

// Something that a launch determines, as a signed 64-bit integer.
struct Parameter {
    enum class Kind : uint8_t { Argument, RangeField, Product, Quotient };

    Kind kind;
    uint8_t bytes;   // of an input
    uint32_t offset; // likewise
    Number a, b;     // a * b, or floor(a / b) with a constant b
    int64_t value;
    bool pinned;
};

struct Bounds {
    Wide low = -twoToThe(126);
    Wide high = twoToThe(126);
};

// The sign-extended integer of `bytes` bytes at `place`.
inline int64_t readInput(const void *place, unsigned bytes)
{
    const auto read = [place](auto value) -> int64_t {
        __builtin_memcpy(&value, place, sizeof value);
        return value;
    };
    if (bytes == 4)
        return read(int32_t{});
    if (bytes == 8)
        return read(int64_t{});
    return bytes == 2 ? read(int16_t{}) : read(int8_t{});
}

class Trace {
public:
    // No term of a guard or of a result has a larger factor.
    static constexpr Wide maxFactor = twoToThe(56);

    Trace(const streamocl_range &launchRange, const void *launchArguments)
        : range(launchRange), arguments(launchArguments)
    {
    }

    Number argument(uint32_t offset, unsigned bytes);
    Number rangeField(size_t offset, unsigned dimension = 0);
    Number parameter(uint32_t index) const;

    bool nonNegative(const Number &number);
    bool atMost(const Number &a, const Number &b) { return nonNegative(b - a); }
    bool equal(const Number &a, const Number &b) { return atMost(a, b) && atMost(b, a); }
    Number min(const Number &a, const Number &b) { return atMost(a, b) ? a : b; }
    Number max(const Number &a, const Number &b) { return atMost(b, a) ? a : b; }
    Interval hull(const Interval &a, const Interval &b);
    Wide pin(const Number &number);

    // Both are at most 2^63 in magnitude.
    Number multiply(const Number &a, const Number &b);
    // `divisor` is positive.
    Number divide(const Number &dividend, Wide divisor);

    // Drops the terms of pinned parameters, and pins those whose factor is too large.
    Number simplify(Number number);
    // What remains of `number` when all its parameters are zero.
    Wide constantOf(const Number &number) const;

    // Runs `work`, which has no effect but its result, and keeps its guards only if that is true.
    // For an improvement that is as sound to leave out.
    template <class Work> auto attempt(Work work)
    {
        recording = false;
        auto result = work();
        recording = true;
        return result ? work() : result;
    }

    std::vector<Parameter> parameters;
    std::map<Terms, Bounds> guards; // on sums with no common divisor and a positive first factor

private:
    Number input(Parameter::Kind kind, uint32_t offset, unsigned bytes);
    void pinRange();
    Number derive(Parameter::Kind kind, const Number &a, const Number &b, Wide value);
    void require(Number nonNegative);

    const streamocl_range &range;
    const void *arguments;
    bool recording = true;
};

} // namespace socl::analysis
