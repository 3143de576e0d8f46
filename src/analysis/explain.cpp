// Writes relations as if integers did not wrap. x, y and z are the global id; lx and gx are the
// local id and the group's; k0 counts a loop's iterations; u0 is a value that is not known.
#include "analysis/explain.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace socl::analysis {
namespace {

// Shared nodes are written out each time, so a graph can be far smaller than its text.
constexpr size_t maxText = 2000;
constexpr size_t maxMonomials = 64;

// Sorted factors, to their coefficient.
using Polynomial = std::map<std::vector<std::string>, int64_t>;

void addTo(Polynomial &sum, std::vector<std::string> factors, uint64_t coefficient)
{
    std::sort(factors.begin(), factors.end());
    int64_t &total = sum[factors];
    total = static_cast<int64_t>(static_cast<uint64_t>(total) + coefficient);
    if (total == 0)
        sum.erase(factors);
}

template <class Strings> std::string join(const Strings &parts, const char *separator)
{
    std::string text;
    for (const std::string &part : parts)
        text += (text.empty() ? "" : separator) + part;
    return text;
}

std::string toText(const Polynomial &sum)
{
    std::string text;
    for (auto term = sum.rbegin(); term != sum.rend(); ++term) {
        const bool negative = term->second < 0;
        const auto size = static_cast<uint64_t>(term->second) * (negative ? UINT64_MAX : 1);
        text += text.empty() ? (negative ? "-" : "") : (negative ? " - " : " + ");
        if (size != 1 || term->first.empty())
            text += std::to_string(size) + (term->first.empty() ? "" : "*");
        text += join(term->first, "*");
    }
    return text.empty() ? "0" : text;
}

class Writer {
public:
    Writer(const Relations &kernel, const socl_kernel_info &kernelInfo)
        : nodes(kernel.nodes), info(kernelInfo)
    {
    }

    std::string write(const Relation &access)
    {
        Polynomial end = polynomial(access.offset);
        for (const auto &[factors, coefficient] : polynomial(access.size))
            addTo(end, factors, coefficient);
        std::string body = text(access.offset) + " <= o < " + toText(end);
        if (nodes[access.domain].op != Op::Constant)
            body += " and " + condition(access.domain, true, true);
        for (const std::string &name : hidden)
            if (name[0] == 'k' && !access.byPolly)
                body += " and " + name + " >= 0";
        if (!hidden.empty())
            body = "exists (" + join(hidden, ", ") + " : " + body + ")";
        return (parameters.empty() ? "" : "[" + join(parameters, ", ") + "] -> ") + "{ [" +
               join(ids, ", ") + "] -> " + info.args[access.arg].name + "[o] : " + body + " }";
    }

private:
    static std::string declare(std::set<std::string> &names, const std::string &name)
    {
        return *names.insert(name).first;
    }

    std::string text(NodeId id) { return toText(polynomial(id)); }

    std::string operand(NodeId id)
    {
        return polynomial(id).size() > 1 ? "(" + text(id) + ")" : text(id);
    }

    std::string unknown(NodeId id)
    {
        return declare(
            hidden, "u" + std::to_string(unknowns.try_emplace(id, unknowns.size()).first->second));
    }

    std::string argument(const Node &node)
    {
        const socl_arg_info *arg = info.args + info.arg_count - 1;
        while (arg->offset > node.value)
            arg--;
        // Part of a structure, a vector or an image goes by its offset.
        const bool isPart = arg->size * 8 != node.bits;
        return declare(parameters,
                       arg->name + (isPart ? "_" + std::to_string(node.value - arg->offset) : ""));
    }

    std::string rangeField(const Node &node)
    {
        static constexpr const char *fields[] = {"offset_", "global_", "local_", "groups_"};
        const int64_t index = node.value / 8;
        return declare(parameters, index < 12 ? fields[index / 3] + std::string(1, "xyz"[index % 3])
                                              : "work_dim");
    }

    std::string condition(NodeId id, bool holds, bool inConjunction)
    {
        const Node &node = nodes[id];
        if (++written > maxText)
            return "...";
        switch (node.op) {
        case Op::Not:
            return condition(node.a, !holds, inConjunction);
        case Op::Both:
        case Op::Either: {
            const bool isAnd = (node.op == Op::Both) == holds;
            std::string both = condition(node.a, holds, isAnd) + (isAnd ? " and " : " or ");
            both += condition(node.b, holds, isAnd);
            return inConjunction && !isAnd ? "(" + both + ")" : both;
        }
        case Op::Equal:
            return text(node.a) + (holds ? " = " : " != ") + text(node.b);
        case Op::SignedLess:
        case Op::UnsignedLess:
            return text(node.a) + (holds ? " < " : " >= ") + text(node.b);
        default:
            return (node.op == Op::Truncate ? operand(node.a) + " mod 2" : unknown(id)) +
                   (holds ? " != 0" : " = 0");
        }
    }

    std::string atom(NodeId id)
    {
        static const std::map<Op, const char *> functions = {
            {Op::SignedMin, "min"},         {Op::UnsignedMin, "min"}, {Op::SignedMax, "max"},
            {Op::UnsignedMax, "max"},       {Op::And, "bit_and"},     {Op::Or, "bit_or"},
            {Op::Xor, "bit_xor"},           {Op::ShiftLeft, "shl"},   {Op::SignedShiftRight, "shr"},
            {Op::UnsignedShiftRight, "shr"}};
        const Node &node = nodes[id];
        if (const auto function = functions.find(node.op); function != functions.end())
            return function->second + ("(" + text(node.a)) + ", " + text(node.b) + ")";
        switch (node.op) {
        case Op::Argument:
            return argument(node);
        case Op::RangeField:
            return rangeField(node);
        case Op::ItemId:
            return declare(ids, {"xyz"[node.value]});
        case Op::LocalId:
        case Op::GroupId:
            return declare(ids, {node.op == Op::LocalId ? 'l' : 'g', "xyz"[node.value]});
        case Op::Counter:
            return declare(hidden, "k" + std::to_string(node.value));
        case Op::Elsewhere:
            return "NaN";
        case Op::SignedDivide:
        case Op::UnsignedDivide:
            return "floor(" + operand(node.a) + "/" + operand(node.b) + ")";
        case Op::SignedRemainder:
        case Op::UnsignedRemainder:
            return "(" + operand(node.a) + " mod " + operand(node.b) + ")";
        case Op::Select:
            return "(" + condition(node.a, true, false) + " ? " + text(node.b) + " : " +
                   text(node.c) + ")";
        default:
            return node.bits == 1 ? "(" + condition(id, true, false) + " ? 1 : 0)" : unknown(id);
        }
    }

    Polynomial expand(NodeId id)
    {
        const Node &node = nodes[id];
        Polynomial result;
        if (node.op == Op::Constant) {
            addTo(result, {}, node.value);
        } else if (node.op == Op::Add) {
            result = polynomial(node.a);
            // What is added to a work-item's id is the global offset.
            if (nodes[node.a].op != Op::ItemId)
                for (const auto &[factors, coefficient] : polynomial(node.b))
                    addTo(result, factors, coefficient);
        } else if (node.op == Op::Multiply) {
            for (const auto &[left, first] : polynomial(node.a))
                for (const auto &[right, second] : polynomial(node.b)) {
                    std::vector<std::string> factors = left;
                    factors.insert(factors.end(), right.begin(), right.end());
                    addTo(result, factors, static_cast<uint64_t>(first) * second);
                }
        } else if (node.op == Op::ZeroExtend && nodes[node.a].op == Op::Truncate &&
                   nodes[node.a].bits < 32) {
            addTo(
                result,
                {"(" + operand(node.a) + " mod " + std::to_string(1U << nodes[node.a].bits) + ")"},
                1);
        } else if (node.op == Op::Truncate || node.op == Op::SignExtend ||
                   node.op == Op::ZeroExtend) {
            result = polynomial(node.a);
        } else {
            addTo(result, {atom(id)}, 1);
        }
        return result;
    }

    const Polynomial &polynomial(NodeId id)
    {
        if (const auto found = polynomials.find(id); found != polynomials.end())
            return found->second;
        Polynomial result = expand(id);
        if (result.size() > maxMonomials || toText(result).size() > maxText)
            result = {{{"..."}, 1}};
        return polynomials[id] = std::move(result);
    }

    const std::vector<Node> &nodes;
    const socl_kernel_info &info;
    std::set<std::string> parameters, ids, hidden;
    std::map<NodeId, size_t> unknowns;
    std::map<NodeId, Polynomial> polynomials;
    size_t written = 0; // conditions
};

// Why the node is not linear, or null, given the same for its operands.
const char *diagnose(const Relations &relations, const Node &node,
                     const std::vector<const char *> &faults)
{
    const char *inherited = faults[node.a] ? faults[node.a] : faults[node.b];
    const Node &a = relations.nodes[node.a];
    const Node &b = relations.nodes[node.b];
    switch (node.op) {
    case Op::Unknown:
        return node.indirect ? "the index depends on data"
                             : "a loop changes the index by varying amounts";
    case Op::Select: {
        const bool mayRunOnce = a.op == Op::RunsOnce && relations.loops[a.value].testCount == 0;
        return faults[node.b] || mayRunOnce ? faults[node.b] : faults[node.c];
    }
    case Op::Multiply:
    case Op::RealMultiply:
        return inherited || !a.varies || !b.varies
                   ? inherited
                   : "the index multiplies two values that both vary within a launch";
    case Op::SignedDivide:
    case Op::UnsignedDivide:
    case Op::SignedRemainder:
    case Op::UnsignedRemainder:
    case Op::ShiftLeft:
    case Op::SignedShiftRight:
    case Op::UnsignedShiftRight:
    case Op::RealDivide:
        return inherited || !b.varies
                   ? inherited
                   : "the index divides or shifts by a value that varies within a launch";
    default:
        return inherited;
    }
}

bool isMustWrite(const Relations &relations, const Relation &access)
{
    const auto key = [](const Relation &one) {
        return std::tie(one.arg, one.mode, one.offset, one.size, one.domain, one.byPolly);
    };
    return std::any_of(relations.mustWrites.begin(), relations.mustWrites.end(),
                       [&](const Relation &store) { return key(store) == key(access); });
}

void clearAccess(void *data)
{
    g_free(static_cast<socl_source_access *>(data)->file);
    g_free(static_cast<socl_source_access *>(data)->relation);
}

} // namespace

GArray *explain(const Relations &relations, const socl_kernel_info &info)
{
    std::vector<const char *> faults(relations.nodes.size());
    for (size_t id = 0; id < faults.size(); id++)
        faults[id] = diagnose(relations, relations.nodes[id], faults);

    GArray *accesses = g_array_new(FALSE, FALSE, sizeof(socl_source_access));
    g_array_set_clear_func(accesses, clearAccess);
    const auto add = [&](const auto &source, const std::string &relation, const char *fallback,
                         bool byPolly, bool mustWrite) {
        const socl_source_access access{source.arg,
                                        source.mode,
                                        g_strdup(source.place.file.c_str()),
                                        source.place.line,
                                        g_strdup(relation.c_str()),
                                        fallback,
                                        byPolly ? SOCL_FROM_POLLY : SOCL_FROM_FALLBACK,
                                        mustWrite};
        g_array_append_val(accesses, access);
    };
    for (const Relation &access : relations.accesses)
        add(access, Writer(relations, info).write(access), faults[access.offset], access.byPolly,
            isMustWrite(relations, access));
    for (const Fallback &access : relations.fallbacks)
        add(access, std::string("{ [x, y, z] -> ") + info.args[access.arg].name + "[o] }",
            g_intern_string(access.reason.c_str()), false, false);
    g_array_sort(accesses, [](const void *a, const void *b) {
        return static_cast<int>(static_cast<const socl_source_access *>(a)->line -
                                static_cast<const socl_source_access *>(b)->line);
    });
    return accesses;
}

} // namespace socl::analysis
