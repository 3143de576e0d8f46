#include "analysis/inspect/ranges.hpp"

#include "analysis/inspect/loop_tests.hpp"
#include "analysis/specialise/trace.hpp"

#include <llvm/Support/SaveAndRestore.h>

namespace socl::analysis {
namespace {

// Up to this many iterations are evaluated one by one. Together they may span a whole buffer, as
// those of `column[k * n + row]` do.
constexpr Wide maxSeparateIterations = 128;

// All loads together read each byte of the index buffers at most about this often.
constexpr Wide maxPasses = 16;
constexpr Wide spareBytes = 1 << 16;

// The recursion runs on the application's stack.
constexpr unsigned maxDepth = 128;

Wide commonDivisor(Wide a, Wide b)
{
    for (a = magnitude(a), b = magnitude(b); b != 0; std::swap(a, b))
        a %= b;
    return a;
}

Range single(Wide number)
{
    return {number, number, 0};
}

Range between(Wide low, Wide high)
{
    return {low, high, low < high};
}

Range anything(unsigned bits, bool isSigned = true)
{
    const Wide low = isSigned ? -twoToThe(bits - 1) : 0;
    return {low, low + twoToThe(bits) - 1, 1};
}

// The same bit patterns, of which the first is a value of the type.
Range rebase(const Range &range, unsigned bits, bool isSigned)
{
    const Range all = anything(bits, isSigned);
    if (range.high - range.low >= all.high - all.low)
        return all;
    const Wide shift = ((range.low - all.low) >> bits) * twoToThe(bits);
    return {range.low - shift, range.high - shift, range.stride};
}

std::optional<Range> clip(Range range, Wide low, Wide high)
{
    const Wide step = std::max<Wide>(range.stride, 1);
    if (range.low < low)
        range.low -= floorDivide(range.low - low, step) * step;
    if (range.high > high)
        range.high += floorDivide(high - range.high, step) * step;
    if (range.low > range.high)
        return std::nullopt;
    return range.low == range.high ? single(range.low) : range;
}

// The least and the greatest element, which are the wrong way round if none is wanted.
template <class Element, class Wanted>
std::pair<Element, Element> findExtremes(const char *first, int64_t count, int64_t stride,
                                         Wanted wanted)
{
    Element least = std::numeric_limits<Element>::max();
    Element most = std::numeric_limits<Element>::min();
    const auto add = [&](const char *place) {
        Element element;
        __builtin_memcpy(&element, place, sizeof element);
        least = std::min(least, wanted(element) ? element : std::numeric_limits<Element>::max());
        most = std::max(most, wanted(element) ? element : std::numeric_limits<Element>::min());
    };
    if (stride == sizeof(Element)) // this one is vectorised
        for (int64_t i = 0; i < count; i++)
            add(first + (i * sizeof(Element)));
    else
        for (int64_t i = 0; i < count; i++)
            add(first + (i * stride));
    return {least, most};
}

template <class Element, class Filter>
std::optional<Range> scan(const char *first, int64_t count, int64_t stride, const Filter &filter)
{
    using Limits = std::numeric_limits<Element>;
    const auto fit = [](int64_t bound) {
        return static_cast<Element>(std::clamp<int64_t>(bound, Limits::min(), Limits::max()));
    };
    const Element low = fit(filter.low);
    const Element high = fit(filter.high);
    const Element except = fit(filter.except.value_or(0));
    const bool takesAll = except != filter.except;
    const auto [least, most] =
        low == Limits::min() && high == Limits::max() && takesAll
            ? findExtremes<Element>(first, count, stride, [](Element) { return true; })
            : findExtremes<Element>(first, count, stride, [=](Element element) {
                  return low <= element && element <= high && (takesAll || element != except);
              });
    return least <= most ? std::optional(between(least, most)) : std::nullopt;
}

} // namespace

Range hull(const Range &a, const Range &b)
{
    return {std::min(a.low, b.low), std::max(a.high, b.high),
            commonDivisor(commonDivisor(a.stride, b.stride), a.low - b.low)};
}

RangeEvaluator::RangeEvaluator(const Relations &kernel, const streamocl_range &launch,
                               const void *block, llvm::ArrayRef<socl_inspected_buffer> buffers)
    : relations(kernel), range(launch), arguments(block), byArgument(kernel.modes.size()),
      loads(kernel.nodes.size()), memos(kernel.nodes.size())
{
    for (const socl_inspected_buffer &buffer : buffers) {
        byArgument[buffer.arg] = buffer;
        allowance += buffer.indices ? (maxPasses * buffer.size) + spareBytes : 0;
    }
    for (const Load &load : relations.loads)
        if (byArgument[load.arg].indices)
            loads[load.value] = &load;
    for (uint32_t loop = 0; loop < relations.loops.size(); loop++)
        tests.push_back(findLoopTests(relations, loop, loads));
}

// ---- Accesses ----

std::optional<Range> RangeEvaluator::bytesOf(const Relation &access, const streamocl_box &cells)
{
    box = cells;
    readings.clear();
    std::optional<Range> bytes;
    visitIterations(access, relations.nodes[access.offset].loops, 1, bytes);
    return bytes;
}

// Holds the outermost of `loops` at each of its iterations in turn, if it is short.
void RangeEvaluator::visitIterations(const Relation &access, uint64_t loops, Wide copies,
                                     std::optional<Range> &bytes)
{
    startAfresh(loops == 0 ? access.domain : 0);
    for (uint32_t loop = 0; loop < std::min<size_t>(relations.loops.size(), distinctLoops);
         loop++) {
        const NodeId id = relations.loops[loop].counter;
        if ((loops & loopBit(loop)) == 0 || relations.nodes[id].op != Op::Counter)
            continue;
        const Wide count = value(id).count();
        if (copies * count > maxSeparateIterations)
            continue;
        for (Wide iteration = 0; iteration < count; iteration++) {
            iterations.emplace_back(id, iteration);
            visitIterations(access, loops & -(2 * loopBit(loop)), copies * count, bytes);
            iterations.pop_back();
        }
        return;
    }
    if (loops != 0)
        startAfresh(access.domain);
    if (isEmpty)
        return;
    Range own = integer(access.offset, true);
    own = between(own.low, own.high + integer(access.size, false).high - 1);
    if (!isEmpty && own.low <= own.high)
        bytes = bytes ? hull(*bytes, own) : own;
}

// ---- Conditions ----

// Forgets all values. The domain is 0 if nothing is to be assumed.
void RangeEvaluator::startAfresh(NodeId domain)
{
    generation++;
    isEmpty = false;
    for (const auto &[id, iteration] : iterations)
        memos[id] = {generation, single(iteration), {}};
    if (domain != 0)
        assume(domain, true);
}

void RangeEvaluator::assume(NodeId condition, bool holds)
{
    const Node &node = relations.nodes[condition];
    const std::optional<bool> known = isEmpty ? std::nullopt : truth(condition);
    isEmpty |= known == !holds;
    if (isEmpty || known)
        return;
    // This also keeps a condition that is shared from being gone through again.
    memos[condition] = {generation, single(holds ? -1 : 0), {}};
    if (node.op == Op::Not) {
        assume(node.a, !holds);
    } else if (node.op == (holds ? Op::Both : Op::Either)) {
        assume(node.a, holds);
        assume(node.b, holds);
    } else if (node.op == Op::SignedLess || node.op == Op::UnsignedLess) {
        const bool isSigned = node.op == Op::SignedLess;
        const auto [lesser, greater] =
            holds ? std::pair(node.a, node.b) : std::pair(node.b, node.a);
        const Range below = integer(lesser, isSigned);
        const Range above = integer(greater, isSigned);
        narrow(lesser, below.low, above.high - holds, isSigned);
        narrow(greater, below.low + holds, above.high, isSigned);
    } else if (node.op == Op::Equal && !holds) {
        for (const auto &[id, other] : {std::pair(node.a, node.b), std::pair(node.b, node.a)})
            if (const Range excluded = integer(other, true); excluded.stride == 0)
                exclude(id, excluded.low);
    }
}

void RangeEvaluator::narrow(NodeId id, Wide low, Wide high, bool isSigned)
{
    const Node &node = relations.nodes[id];
    const Range before = integer(id, isSigned);
    const std::optional<Range> after = clip(before, low, high);
    isEmpty |= !after;
    if (!after || *after == before)
        return;
    memos[id].range = rebase(*after, node.bits, true);
    if (!isSigned && after->high > anything(node.bits).high)
        return;
    if (node.op == Op::SignExtend) {
        narrow(node.a, after->low, after->high, true);
        memos[id].range = integer(node.a, true);
    } else if (loads[id]) {
        Filter &filter = memos[id].filter;
        filter.low = std::max(filter.low, static_cast<int64_t>(after->low));
        filter.high = std::min(filter.high, static_cast<int64_t>(after->high));
        applyFilter(id);
    }
}

void RangeEvaluator::exclude(NodeId id, Wide excluded)
{
    const Range before = integer(id, true);
    if (loads[id]) {
        memos[id].filter.except = excluded;
        applyFilter(id);
    } else if (before.low == excluded || before.high == excluded) {
        narrow(id, before.low + (before.low == excluded), before.high - (before.high == excluded),
               true);
    }
}

void RangeEvaluator::applyFilter(NodeId id)
{
    const Filter filter = memos[id].filter;
    const std::optional<Range> found = clip(load(id, &filter), filter.low, filter.high);
    isEmpty |= !found;
    memos[id].range = found.value_or(memos[id].range);
}

std::optional<bool> RangeEvaluator::truth(NodeId id)
{
    const Range bit = value(id);
    return bit.stride == 0 ? std::optional(bit.low != 0) : std::nullopt;
}

// ---- Values ----

Range RangeEvaluator::value(NodeId id)
{
    if (memos[id].generation == generation)
        return memos[id].range;
    const unsigned bits = relations.nodes[id].bits;
    const llvm::SaveAndRestore deeper(depth, depth + 1);
    const Range found = depth <= maxDepth ? rebase(evaluate(id), bits, true) : anything(bits);
    memos[id] = {generation, found, {}};
    return found;
}

Range RangeEvaluator::integer(NodeId id, bool isSigned)
{
    const unsigned bits = relations.nodes[id].bits;
    const Range all = anything(bits, isSigned);
    const Range found = rebase(value(id), bits, isSigned);
    return found.high <= all.high ? found : all;
}

Range RangeEvaluator::evaluate(NodeId id)
{
    const Node &node = relations.nodes[id];
    const auto decide = [](bool certainly, bool certainlyNot) {
        return certainly || certainlyNot ? single(certainly) : anything(1);
    };
    switch (node.op) {
    case Op::Constant:
        return single(node.value);
    case Op::Argument:
        return single(readInput(static_cast<const char *>(arguments) + node.value, node.bits / 8));
    case Op::RangeField:
        return single(readInput(reinterpret_cast<const char *>(&range) + node.value, 8));
    case Op::ItemId:
    case Op::LocalId:
    case Op::GroupId:
        return workItemId(node);
    case Op::Counter:
        return counter(node.value);
    case Op::Unknown:
        return load(id, nullptr);
    case Op::Truncate:
        return value(node.a);
    case Op::SignExtend:
    case Op::ZeroExtend:
        return integer(node.a, node.op == Op::SignExtend);
    case Op::Add: {
        const Range a = value(node.a);
        const Range b = value(node.b);
        return {a.low + b.low, a.high + b.high, commonDivisor(a.stride, b.stride)};
    }
    case Op::Multiply:
        return multiply(value(node.a), value(node.b), node.bits);
    case Op::ShiftLeft:
        if (const Range by = integer(node.b, false); by.stride == 0 && by.low < node.bits)
            return multiply(value(node.a), single(twoToThe(by.low)), node.bits);
        return anything(node.bits);
    case Op::SignedDivide:
    case Op::UnsignedDivide:
        return divide(node, node.op == Op::SignedDivide, false);
    case Op::SignedRemainder:
    case Op::UnsignedRemainder:
        return divide(node, node.op == Op::SignedRemainder, true);
    case Op::SignedShiftRight:
    case Op::UnsignedShiftRight:
        return shiftRight(node, node.op == Op::SignedShiftRight);
    case Op::And:
        return bitwiseAnd(node);
    case Op::SignedMin:
    case Op::SignedMax:
        return extremum(node, true, node.op == Op::SignedMax);
    case Op::UnsignedMin:
    case Op::UnsignedMax:
        return extremum(node, false, node.op == Op::UnsignedMax);
    case Op::Select:
        if (const std::optional<bool> chosen = truth(node.a))
            return value(*chosen ? node.b : node.c);
        return hull(value(node.b), value(node.c));
    case Op::Equal:
    case Op::SignedLess:
    case Op::UnsignedLess: {
        const Range a = integer(node.a, node.op != Op::UnsignedLess);
        const Range b = integer(node.b, node.op != Op::UnsignedLess);
        return node.op == Op::Equal
                   ? decide(a.stride == 0 && a == b, a.high < b.low || b.high < a.low)
                   : decide(a.high < b.low, a.low >= b.high);
    }
    case Op::Not:
        return decide(truth(node.a) == false, truth(node.a) == true);
    case Op::Both:
        return decide(truth(node.a) == true && truth(node.b) == true,
                      truth(node.a) == false || truth(node.b) == false);
    case Op::Either:
        return decide(truth(node.a) == true || truth(node.b) == true,
                      truth(node.a) == false && truth(node.b) == false);
    default:
        return anything(node.bits);
    }
}

Range RangeEvaluator::workItemId(const Node &node) const
{
    const Wide local = range.local_size[node.value];
    const Wide perCell = relations.groupCells ? local : 1;
    const Wide first = box.begin[node.value] * perCell;
    const Wide last = (box.end[node.value] * perCell) - 1;
    if (node.op == Op::LocalId)
        return between(0, local - 1);
    return node.op == Op::ItemId ? between(first, last) : between(first / local, last / local);
}

Range RangeEvaluator::multiply(const Range &a, const Range &b, unsigned bits) const
{
    if (!fitsInt64(a.high) || !fitsInt64(b.high))
        return anything(bits);
    const auto [low, high] =
        std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    if (high >= low + twoToThe(bits))
        return anything(bits);
    if (a.stride != 0 && b.stride != 0)
        return between(low, high);
    return {low, high, magnitude(a.stride != 0 ? a.stride * b.low : b.stride * a.low)};
}

Range RangeEvaluator::divide(const Node &node, bool isSigned, bool wantsRemainder)
{
    const Range dividend = integer(node.a, isSigned);
    const Range divisor = integer(node.b, isSigned);
    if (divisor.stride != 0 || divisor.low <= 0)
        return anything(node.bits);
    const Wide by = divisor.low;
    if (!wantsRemainder)
        return between(dividend.low / by, dividend.high / by);
    if (dividend.low / by == dividend.high / by)
        return between(dividend.low % by, dividend.high % by);
    return between(dividend.low < 0 ? 1 - by : 0, by - 1);
}

Range RangeEvaluator::shiftRight(const Node &node, bool isSigned)
{
    const Range shifted = integer(node.a, isSigned);
    const Range by = integer(node.b, false);
    if (by.stride != 0 || by.low >= node.bits)
        return anything(node.bits);
    return between(shifted.low >> by.low, shifted.high >> by.low);
}

// A mask of the low bits takes flags off an index, and one of the high bits rounds it down.
Range RangeEvaluator::bitwiseAnd(const Node &node)
{
    Range a = integer(node.a, false);
    Range b = integer(node.b, false);
    if (a.stride == 0)
        std::swap(a, b);
    const Wide bound = std::min(a.high, b.high);
    if (b.stride != 0 || b.low == 0)
        return between(0, bound);
    const Wide span = (b.low | (b.low - 1)) + 1; // a power of two if the mask's bits are adjacent
    if ((span & (span - 1)) == 0 && a.low / span == a.high / span)
        return between(a.low & b.low, a.high & b.low);
    return between(0, bound);
}

Range RangeEvaluator::extremum(const Node &node, bool isSigned, bool isMax)
{
    const Range a = integer(node.a, isSigned);
    const Range b = integer(node.b, isSigned);
    return isMax ? between(std::max(a.low, b.low), std::max(a.high, b.high))
                 : between(std::min(a.low, b.low), std::min(a.high, b.high));
}

// ---- Loops ----

// Nothing if the variable may wrap before the test fails.
std::optional<Wide> RangeEvaluator::repeatsAllowedBy(const LoopTest &test)
{
    using Order = LoopTest::Order;
    const Range increment = integer(test.increment, true);
    const bool rises = test.order == Order::Below || test.order == Order::AtMost;
    const Wide pace = rises ? increment.low : -increment.low;
    if (test.order == Order::Unequal || increment.stride != 0 || pace <= 0)
        return std::nullopt;
    const Range start = integer(test.start, test.signedStart);
    const Range limit = integer(test.limit, test.signedLimit);
    const bool inclusive = test.order == Order::AtMost || test.order == Order::AtLeast;
    const Wide overshoot = pace - (inclusive ? 0 : 1);
    Range valid = anything(relations.nodes[test.increment].bits, test.signedStart);
    valid.low = test.signedLimit ? valid.low : 0;
    if (start.low < valid.low ||
        (rises ? limit.high + overshoot > valid.high : limit.low - overshoot < valid.low))
        return std::nullopt;
    const Wide distance = rises ? limit.high - start.low : start.high - limit.low;
    return std::max<Wide>(distance + overshoot, 0) / pace;
}

Range RangeEvaluator::counter(uint32_t loop)
{
    Wide most = relations.loops[loop].maxRepeats;
    for (const LoopTest &test : tests[loop])
        most = std::min(most, repeatsAllowedBy(test).value_or(most));
    return between(0, most);
}

// ---- Loads ----

std::optional<Range> RangeEvaluator::read(NodeId id, const Range &offsets, const Filter &filter)
{
    const unsigned bytes = relations.nodes[id].bits / 8;
    const auto scanner = bytes == 8   ? scan<int64_t, Filter>
                         : bytes == 4 ? scan<int32_t, Filter>
                         : bytes == 2 ? scan<int16_t, Filter>
                                      : scan<int8_t, Filter>;
    allowance -= offsets.count() * bytes;
    return scanner(static_cast<const char *>(byArgument[loads[id]->arg].indices) + offsets.low,
                   static_cast<int64_t>(offsets.count()), static_cast<int64_t>(offsets.stride),
                   filter);
}

// The iterations of a loop often reach much the same elements. Only the new ones are then read.
Range RangeEvaluator::readOnce(NodeId id, const Range &offsets)
{
    const auto [entry, isNew] = readings.try_emplace(id);
    Reading &known = entry->second;
    if (isNew || offsets.low < known.offsets.low || offsets.low > known.offsets.high ||
        hull(offsets, known.offsets).stride != known.offsets.stride) {
        known = {offsets, read(id, offsets, {}).value_or(Range{})};
    } else if (offsets.high > known.offsets.high) {
        const Range rest{known.offsets.high, offsets.high, known.offsets.stride};
        known = {hull(known.offsets, rest),
                 hull(known.values, read(id, rest, {}).value_or(Range{}))};
    }
    return between(known.values.low, known.values.high);
}

// What lies outside a buffer is no index that a valid program goes on to use.
Range RangeEvaluator::load(NodeId id, const Filter *filter)
{
    const Node &node = relations.nodes[id];
    const Range unknown = between(relations.nodes[node.a].value, relations.nodes[node.b].value);
    if (!loads[id] || allowance < 0)
        return unknown;
    const Range offsets = integer(loads[id]->offset, true);
    const std::optional<Range> inside =
        clip(offsets, 0, byArgument[loads[id]->arg].size - (node.bits / 8));
    // An offset of which nothing is known may also stand for a pointer into other memory.
    if (!inside || offsets == anything(relations.nodes[loads[id]->offset].bits))
        return unknown;
    const std::optional<Range> found = filter ? read(id, *inside, *filter) : readOnce(id, *inside);
    isEmpty |= !found;
    return found.value_or(unknown);
}

} // namespace socl::analysis
