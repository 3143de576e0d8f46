// Evaluates nodes for one launch, as linear sums over a piece.
//
// A comparison that goes both ways within the piece forks the path: the evaluation follows one
// side, narrows the piece to match, and is run again for the other. Without forks, it takes the
// hull of both sides instead. Integers are in integers.cpp, floating point in reals.cpp, and
// conditions and loops in path.cpp.
#pragma once

#include "analysis/relations.hpp"
#include "analysis/specialise/piece.hpp"

#include <llvm/ADT/DenseMap.h>

#include <optional>

namespace socl::analysis {

// The sides taken at the forks of one path, in an order that goes through all paths.
class Choices {
public:
    bool next();
    // Moves on to the next path, if there is one.
    bool advance();

private:
    llvm::SmallVector<bool, 32> taken;
    size_t position = 0;
};

enum class Truth : uint8_t { No, Yes, Maybe };

class Path {
public:
    // Starts with all of the launch, whose cells are work-groups or else work-items. Evaluating a
    // node takes one unit of `budget`.
    Path(const Relations &kernel, Trace &launch, int64_t &budget, bool cellsAreGroups);

    // Narrows the piece to where `condition` may be `holds`.
    void assume(NodeId condition, bool holds);
    // Does so only for the parts of `condition` that hold for all of the launch or none of it.
    void assumeUniform(NodeId condition, bool holds);
    // Whether `condition` certainly holds throughout the piece, which stays as it is.
    bool proves(NodeId condition) const;
    // The node's bits, read as a signed or an unsigned integer.
    Linear integer(NodeId id, bool isSigned);

    // A slack and a positive pace, such that the test passes in iteration k if and only if
    // slack - pace * k >= 0, up to the first time it fails. Nothing if the variable may wrap.
    std::optional<std::pair<Linear, Wide>> slackOf(const LoopTest &test);

    Piece piece;
    Choices *choices = nullptr; // null: do not fork
    bool followsData = false;   // comparisons of loaded values narrow the piece too
    bool freeCounters = false;  // only what is assumed bounds a loop, as in Polly's domains
    bool overflowed = false;    // an unbounded integer grew too large, and the piece is nonsense

private:
    struct Real;

    bool spend();
    Truth truth(NodeId id);
    Truth evaluateCondition(const Node &node);
    Truth decide(const Linear &nonNegative);
    Truth runsOnce(uint32_t loop);
    Linear counter(const LoopBounds &loop);

    // Congruent to the node's bits.
    Linear value(NodeId id);
    Linear evaluate(NodeId id);
    Linear workItemId(const Node &node);
    Linear select(const Node &node);
    Linear extremum(const Node &node, bool isSigned, bool isMax);
    Linear multiply(const Node &node);
    Linear shiftRight(const Node &node, bool isSigned);
    Linear bitwiseAnd(const Node &node);
    Linear countBits(const Node &node);
    Divided division(const Node &node, bool isSigned);
    Divided divide(const Linear &dividend, Wide divisor);
    Linear either(const Linear &a, const Linear &b, const Interval &difference,
                  const Interval &bounds);
    Linear anything(unsigned bits, bool isSigned = true);
    Linear wrap(Linear sum, unsigned bits);
    std::optional<Number> uniform(const Linear &sum);

    std::optional<Real> real(NodeId id);
    std::optional<Real> realWithinLimit(NodeId id);
    std::optional<Real> evaluateReal(const Node &node);
    Truth compareReals(const Node &node);
    Linear toInteger(const Node &node);

    const Relations *relations;
    Trace *trace;
    int64_t *fuel;
    bool groupCells;
    unsigned depth = 0;    // of the recursion
    int64_t realFloor = 0; // the fuel at which floating point is given up
    llvm::SmallDenseMap<NodeId, Linear, 1> values;
    llvm::SmallDenseMap<NodeId, Truth, 1> truths;
    uint64_t firstIterations = 0; // the loopBit of each loop that is held at its first iteration
};

// The values of an integer type.
Interval typeRange(unsigned bits, bool isSigned);

} // namespace socl::analysis
