#include "analysis/derive/delinearise.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace socl::analysis {
namespace {

// Nodes are shared, so an expression can be far larger than its graph.
constexpr int maxVisits = 1000;
constexpr size_t maxMonomials = 32;

// Within these, no sum that Polly is shown overflows when LLVM folds it.
constexpr int64_t maxFactor = int64_t{1} << 32;
constexpr int64_t maxConstant = int64_t{1} << 40;

// A larger constant factor is taken for a pitch.
constexpr int64_t maxElementBytes = 256;

bool exceeds(int64_t value, int64_t limit)
{
    return value > limit || value < -limit;
}

} // namespace

NodeId toNode(Graph &graph, const Affine &sum, unsigned bits)
{
    NodeId total = graph.constant(sum.constant, bits);
    for (const auto &[symbol, factor] : sum.factors)
        total = graph.add(total, graph.scale(graph.resize(symbol, bits, true), factor));
    return total;
}

bool Delineariser::isParameter(NodeId id)
{
    while (parameters.size() <= id) {
        const Node &node = graph[parameters.size()];
        bool linear = node.op < Op::FromSigned && !node.indirect;
        switch (node.op) {
        case Op::Counter:
        case Op::RunsOnce:
        case Op::Unknown:
        case Op::Elsewhere:
            linear = false;
            break;
        case Op::Multiply:
        case Op::And:
        case Op::Or:
        case Op::Xor:
            linear &= !graph[node.a].varies || !graph[node.b].varies;
            break;
        case Op::CountOnes:
        case Op::CountLeadingZeros:
        case Op::CountTrailingZeros:
            linear &= !node.varies;
            break;
        default:
            if (node.op >= Op::SignedDivide && node.op <= Op::UnsignedShiftRight)
                linear &= !graph[node.b].varies;
        }
        parameters.push_back(
            linear &&
            (node.depth == 0 || (parameters[node.a] && parameters[node.b] && parameters[node.c])));
    }
    return parameters[id];
}

std::optional<Delineariser::Polynomial> Delineariser::parameter(NodeId id, bool isSigned)
{
    if (!isParameter(id))
        return std::nullopt;
    const NodeId symbol =
        isSigned ? id : graph.resize(id, graph[id].bits < 64 ? 64 : unboundedBits, false);
    // The graph may have become too deep.
    return isParameter(symbol) ? std::optional(Polynomial{{{symbol}, 1}}) : std::nullopt;
}

std::optional<Delineariser::Polynomial> Delineariser::combine(const Node &node, bool isSigned)
{
    const auto a = expand(node.a, isSigned);
    const auto b = a ? expand(node.b, isSigned) : std::nullopt;
    if (!a || !b)
        return std::nullopt;
    Polynomial result = node.op == Op::Add ? *a : Polynomial();
    const auto add = [&](const Monomial &symbols, uint64_t factor) {
        int64_t &total = result[symbols];
        total = llvm::SignExtend64(static_cast<uint64_t>(total) + factor, node.bits);
        if (total == 0)
            result.erase(symbols);
    };
    for (const auto &[right, second] : *b) {
        if (node.op == Op::Add) {
            add(right, second);
            continue;
        }
        for (const auto &[left, first] : *a) {
            Monomial symbols;
            std::merge(left.begin(), left.end(), right.begin(), right.end(),
                       std::back_inserter(symbols));
            if (llvm::count_if(symbols, [&](NodeId symbol) { return graph[symbol].varies; }) > 1)
                return std::nullopt;
            add(symbols, static_cast<uint64_t>(first) * second);
        }
    }
    return result.size() <= maxMonomials ? std::optional(result) : std::nullopt;
}

// The result is congruent to the node's bits. `isSigned` only says how it will be read.
std::optional<Delineariser::Polynomial> Delineariser::expand(NodeId id, bool isSigned)
{
    const Node node = graph[id];
    if (--visitsLeft < 0)
        return std::nullopt;
    switch (node.op) {
    case Op::Constant:
        return node.value == 0 ? Polynomial() : Polynomial{{{}, node.value}};
    case Op::ItemId:
    case Op::LocalId:
    case Op::GroupId:
    case Op::RangeField:
        return parameter(id, true);
    case Op::Counter:
        if ((nest.cut & loopBit(node.value)) != 0)
            return Polynomial();
        if ((nest.counted & loopBit(node.value)) != 0)
            return Polynomial{{{id}, 1}};
        return std::nullopt;
    case Op::Truncate:
        return expand(node.a, isSigned);
    case Op::SignExtend:
    case Op::ZeroExtend:
        return read(node.a, node.op == Op::SignExtend);
    case Op::Add:
        // The global id, with its offset, is one parameter.
        return graph[node.a].op == Op::ItemId ? parameter(id, true) : combine(node, isSigned);
    case Op::Multiply:
        return combine(node, isSigned);
    default:
        return parameter(id, isSigned || node.bits == 64);
    }
}

// Where `fits` holds, the result equals the node's value.
std::optional<Delineariser::Polynomial> Delineariser::read(NodeId id, bool isSigned)
{
    const Node node = graph[id];
    const NodeId before = fits;
    std::optional<Polynomial> sum = expand(id, isSigned);
    const bool isLarge =
        sum && llvm::any_of(*sum, [](const auto &term) {
            return exceeds(term.second, term.first.empty() ? maxConstant : maxFactor);
        });
    // Narrow and unsigned integers are often meant to wrap, as in `(uint)(x - 1) < n`.
    const bool mayWrap =
        node.bits < 32 ||
        (sum && !isSigned && llvm::any_of(*sum, [](const auto &term) { return term.second < 0; }));
    if (!sum || isLarge || (mayWrap && isParameter(id))) {
        fits = before;
        return parameter(id, isSigned);
    }
    if (node.op == Op::Constant || node.op == Op::ZeroExtend ||
        (node.op == Op::SignExtend && isSigned) || sum == parameter(id, isSigned))
        return sum;

    const NodeId value = toNode(graph, flatten(*sum), unboundedBits);
    const int64_t low = isSigned ? llvm::minIntN(node.bits) : 0;
    const int64_t high = llvm::maxIntN(isSigned ? node.bits : std::min(node.bits + 1, 64));
    const NodeId below = graph.binary(Op::SignedLess, value, graph.constant(low, unboundedBits));
    const NodeId above = graph.binary(Op::SignedLess, graph.constant(high, unboundedBits), value);
    fits = graph.both(fits, graph.both(graph.negate(below), graph.negate(above)));
    return sum;
}

NodeId Delineariser::product(const Monomial &symbols)
{
    NodeId result = graph.constant(1, 64);
    for (const auto &[index, symbol] : llvm::enumerate(symbols)) {
        const NodeId factor = graph.resize(symbol, 64, true);
        result = index == 0 ? factor : graph.binary(Op::Multiply, result, factor);
    }
    return result;
}

// Each product becomes one symbol.
Affine Delineariser::flatten(const Polynomial &sum)
{
    Affine flat;
    for (const auto &[symbols, factor] : sum)
        if (symbols.empty())
            flat.constant = factor;
        else
            flat.factors[symbols.size() == 1 ? symbols[0] : product(symbols)] += factor;
    return flat;
}

std::optional<Delineariser::Polynomial> Delineariser::start(NodeId id, bool isSigned, Nest around)
{
    nest = around;
    fits = graph.truth(true);
    visitsLeft = maxVisits;
    return read(id, isSigned);
}

std::optional<Affine> Delineariser::affine(NodeId id, bool isSigned, Nest around, NodeId &context)
{
    const auto sum = start(id, isSigned, around);
    if (!sum)
        return std::nullopt;
    Affine flat = flatten(*sum);
    for (const auto &[symbol, factor] : flat.factors)
        if (graph[symbol].op != Op::Counter && !isParameter(symbol))
            return std::nullopt;
    context = graph.both(context, fits);
    return flat;
}

std::optional<llvm::SmallVector<Subscript, 3>> Delineariser::subscripts(NodeId offset, Nest around,
                                                                        NodeId &context)
{
    const auto sum = start(offset, true, around);
    if (!sum)
        return std::nullopt;
    const auto varies = [this](NodeId symbol) { return graph[symbol].varies; };
    std::map<NodeId, Affine> byStride;
    Polynomial fixed;
    for (const auto &[symbols, factor] : *sum) {
        const auto moving = llvm::find_if(symbols, varies);
        if (moving == symbols.end()) {
            fixed[symbols] = factor;
            continue;
        }
        Monomial others = symbols;
        llvm::erase_if(others, varies);
        const bool isPitch = exceeds(factor, maxElementBytes);
        if (isPitch)
            others.push_back(graph.constant(factor, 64));
        byStride[product(others)].factors[*moving] += isPitch ? 1 : factor;
    }
    for (const auto &[symbols, factor] : fixed)
        if (symbols.empty() || byStride.count(product(symbols)) != 0)
            byStride[product(symbols)].constant += factor;
        else
            byStride[product({})].factors[product(symbols)] += factor;

    llvm::SmallVector<Subscript, 3> result;
    for (auto &[stride, index] : byStride)
        result.push_back({stride, std::move(index)});
    if (result.empty())
        result.push_back({product({}), {}});
    context = graph.both(context, fits);
    return result;
}

} // namespace socl::analysis
