#include "analysis/specialise/path.hpp"

#include <llvm/Support/SaveAndRestore.h>

#include <cstddef>

namespace socl::analysis {
namespace {

Truth operator!(Truth truth)
{
    if (truth == Truth::Maybe)
        return truth;
    return truth == Truth::Yes ? Truth::No : Truth::Yes;
}

// `second` is not evaluated, and so does not fork, once `first` has failed.
template <class Second> Truth both(Truth first, Second second)
{
    if (first == Truth::No)
        return first;
    const Truth other = second();
    return other == Truth::Yes ? first : other;
}

// Takes the entries that vary with a loop out of `memo`.
template <class Memo> Memo takeVarying(Memo &memo, const Relations &relations, uint64_t bit)
{
    Memo taken;
    for (auto &[id, entry] : memo)
        if ((relations.nodes[id].loops & bit) != 0)
            taken.try_emplace(id, std::move(entry));
    for (const auto &entry : taken)
        memo.erase(entry.first);
    return taken;
}

} // namespace

bool Choices::next()
{
    if (position == taken.size())
        taken.push_back(true);
    return taken[position++];
}

bool Choices::advance()
{
    position = 0;
    while (!taken.empty() && !taken.back())
        taken.pop_back();
    if (!taken.empty())
        taken.back() = false;
    return !taken.empty();
}

Path::Path(const Relations &kernel, Trace &launch, int64_t &budget, bool cellsAreGroups)
    : piece(launch), relations(&kernel), trace(&launch), fuel(&budget), groupCells(cellsAreGroups)
{
    const size_t extents = groupCells ? offsetof(streamocl_range, group_count)
                                      : offsetof(streamocl_range, global_size);
    for (unsigned d = 0; d < cellVariables; d++)
        piece.addVariable({0, launch.rangeField(extents, d) - 1});
    // The next three are the local id.
    for (unsigned d = 0; groupCells && d < cellVariables; d++)
        piece.addVariable(
            {0, launch.pin(launch.rangeField(offsetof(streamocl_range, local_size), d)) - 1});
}

// Pays for one node. Loops lead from one part of the graph to another, so its depth is no bound on
// that of the application's stack.
bool Path::spend()
{
    constexpr unsigned maxDepth = 160;
    if (depth > maxDepth)
        *fuel = 0;
    return --*fuel >= 0;
}

Truth Path::decide(const Linear &nonNegative)
{
    if (piece.empty)
        return Truth::No;
    const Interval bounds = piece.range(nonNegative);
    if (trace->nonNegative(bounds.low))
        return Truth::Yes;
    if (!trace->nonNegative(bounds.high))
        return Truth::No;
    if (!choices) {
        piece.exact = false;
        return Truth::Maybe;
    }
    const bool holds = choices->next();
    piece.constrain(holds ? nonNegative : -nonNegative - 1);
    return holds ? Truth::Yes : Truth::No;
}

Truth Path::truth(NodeId id)
{
    if (const auto found = truths.find(id); found != truths.end())
        return found->second;
    const Node &node = relations->nodes[id];
    if (!spend())
        return Truth::Maybe;
    const llvm::SaveAndRestore deeper(depth, depth + 1);
    const Truth result = evaluateCondition(node);
    if (result == Truth::Maybe && node.op == Op::Unknown && !node.indirect)
        piece.exact = false;
    return truths[id] = result;
}

Truth Path::evaluateCondition(const Node &node)
{
    // What cannot fork goes first.
    const bool swaps = !relations->nodes[node.b].varies;
    const NodeId first = swaps ? node.b : node.a;
    const NodeId second = swaps ? node.a : node.b;
    switch (node.op) {
    case Op::Unknown:
        return Truth::Maybe;
    case Op::RunsOnce:
        return runsOnce(node.value);
    case Op::Not:
        return !truth(node.a);
    case Op::Both:
        return both(truth(first), [&] { return truth(second); });
    case Op::Either:
        return !both(!truth(first), [&] { return !truth(second); });
    default:
        break;
    }
    if (node.indirect && !followsData)
        return Truth::Maybe;
    if (node.op == Op::RealCompare)
        return compareReals(node);
    if (node.op != Op::Equal && node.op != Op::SignedLess && node.op != Op::UnsignedLess)
        return decide(integer(&node - relations->nodes.data(), false) - 1);

    const bool isSigned = node.op != Op::UnsignedLess;
    const Linear left = integer(node.a, isSigned);
    const Linear excess = integer(node.b, isSigned) - left;
    if (node.op != Op::Equal)
        return decide(excess - 1);
    return both(decide(excess), [&] { return decide(-excess); });
}

void Path::assume(NodeId condition, bool holds)
{
    const Node &node = relations->nodes[condition];
    const bool orders = node.op == Op::SignedLess || node.op == Op::UnsignedLess;
    const Truth wanted = holds ? Truth::Yes : Truth::No;
    if (piece.empty)
        return;
    if (const auto known = truths.find(condition); known != truths.end()) {
        piece.empty = known->second == !wanted;
        return;
    }

    if (node.op == Op::Not) {
        assume(node.a, !holds);
    } else if (node.op == (holds ? Op::Both : Op::Either)) {
        assume(node.a, holds);
        assume(node.b, holds);
    } else if ((orders || (node.op == Op::Equal && holds)) && (!node.indirect || followsData)) {
        const Linear left = integer(node.a, node.op != Op::UnsignedLess);
        const Linear excess = integer(node.b, node.op != Op::UnsignedLess) - left;
        piece.constrain(orders && holds ? excess - 1 : -excess);
        if (!orders)
            piece.constrain(excess);
    } else if (truth(condition) == !wanted) {
        piece.empty = true;
    }
    truths[condition] = wanted;
}

bool Path::proves(NodeId condition) const
{
    Path copy = *this;
    copy.choices = nullptr;
    return copy.truth(condition) == Truth::Yes && !copy.overflowed && *fuel > 0;
}

void Path::assumeUniform(NodeId condition, bool holds)
{
    const Node &node = relations->nodes[condition];
    if (piece.empty || !spend())
        return;
    if (!node.varies) {
        assume(condition, holds);
    } else if (node.op == Op::Not) {
        assumeUniform(node.a, !holds);
    } else if (node.op == (holds ? Op::Both : Op::Either)) {
        assumeUniform(node.a, holds);
        assumeUniform(node.b, holds);
    }
}

// Evaluates the loop's first iteration, apart from what is known of the current one.
Truth Path::runsOnce(uint32_t loop)
{
    const uint64_t bit = loopBit(loop);
    const LoopBounds &bounds = relations->loops[loop];
    if ((firstIterations & bit) != 0)
        return Truth::Yes;
    if (bounds.testCount != 0)
        return Truth::No;

    // Loops are numbered outside in, so those within this one have higher bits.
    const llvm::SaveAndRestore held(firstIterations, (firstIterations & (bit - 1)) | bit);
    const auto currentValues = takeVarying(values, *relations, bit);
    const auto currentTruths = takeVarying(truths, *relations, bit);
    values[bounds.counter] = 0;
    const Truth repeats = truth(bounds.repeats);
    takeVarying(values, *relations, bit);
    takeVarying(truths, *relations, bit);
    values.insert(currentValues.begin(), currentValues.end());
    truths.insert(currentTruths.begin(), currentTruths.end());
    return repeats == Truth::No ? Truth::Yes : Truth::No;
}

std::optional<std::pair<Linear, Wide>> Path::slackOf(const LoopTest &test)
{
    using Order = LoopTest::Order;
    const auto increment = uniform(integer(test.increment, true));
    if (!increment || trace->pin(*increment) == 0 || magnitude(increment->value) > maxStride)
        return std::nullopt;
    const Wide pace = magnitude(increment->value);
    const Wide direction = increment->value / pace;
    if (test.order != Order::Unequal &&
        (test.order == Order::Below || test.order == Order::AtMost) != (direction > 0))
        return std::nullopt;

    const Linear start = integer(test.start, test.signedStart);
    const Linear limit = integer(test.limit, test.signedLimit);
    const Linear distance = (limit - start) * direction;
    if (test.order == Order::Unequal) {
        Linear rest = distance;
        extractMultiples(rest, pace);
        const Number increments = trace->divide(rest.constant, pace);
        if (!rest.isUniform() || !trace->equal(increments * pace, rest.constant) ||
            decide(distance) != Truth::Yes)
            return std::nullopt;
    }
    const bool inclusive = test.order == Order::AtMost || test.order == Order::AtLeast;
    const Linear slack = distance - (inclusive ? 0 : 1);
    const Wide overshoot = test.order == Order::Unequal ? 0 : pace - (inclusive ? 0 : 1);

    // Up to the value that fails, the variable must mean the same to its type and to the test.
    Interval valid = typeRange(relations->nodes[test.start].bits, test.signedStart);
    if (!test.signedLimit)
        valid.low = 0;
    const Interval last = piece.range(limit + (overshoot * direction));
    const bool stays =
        direction > 0 ? trace->atMost(last.high, valid.high) : trace->atMost(valid.low, last.low);
    if (!stays || !trace->atMost(valid.low, piece.range(start).low))
        return std::nullopt;
    return std::pair(slack, pace);
}

Linear Path::counter(const LoopBounds &loop)
{
    if (freeCounters)
        return piece.addVariable({0, endless});
    Number most(loop.maxRepeats);
    llvm::SmallVector<std::pair<Linear, Wide>, 2> limits;
    piece.exact &= loop.counted;
    for (const LoopTest &test :
         llvm::ArrayRef(relations->tests).slice(loop.firstTest, loop.testCount)) {
        const auto slack = slackOf(test);
        if (!slack) {
            piece.exact = false;
            continue;
        }
        // Iteration k needs the test to have passed in iteration k - 1, unless k is 0.
        const Linear room = slack->first + slack->second;
        if (decide(room) == Truth::Yes)
            limits.emplace_back(room, slack->second);
        most =
            trace->min(most, trace->max(0, trace->divide(piece.range(room).high, slack->second)));
    }
    Linear iteration = piece.addVariable({0, most});
    for (const auto &[room, pace] : limits)
        piece.constrain(room - (iteration * pace));
    return iteration;
}

} // namespace socl::analysis
