// Reads a nest in the order in which it runs. On the way it follows which polynomial each integer
// variable holds, and which scalars the iteration has assigned for certain.
#include "offload/nest.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace socl::offload {
namespace {

struct Value {
    Polynomial polynomial;
    bool wraps = false; // it is only congruent to C's value, modulo the size of its type
    std::vector<Assumption> assumptions = {};
};

using MaybeValue = std::optional<Value>;

Assumption fits(const Polynomial &value, Type type)
{
    const bool isSigned = type.kind == Type::Signed;
    const int64_t count = type.bits == 64 ? maxLong : int64_t{1} << (type.bits - isSigned);
    return {{0}, value, isSigned ? -count : 0, count - 1};
}

// Whether a `break` or `continue` of this kind belongs to the loop whose body this is.
bool jumps(const Node &node, Node::Kind kind)
{
    return node.kind == kind ||
           (node.kind != Node::For && node.kind != Node::Do &&
            std::any_of(node.children.begin(), node.children.end(),
                        [&](const Node &child) { return jumps(child, kind); }));
}

const Node &only(const Node &node)
{
    const bool isWrapper = node.kind == Node::Block || node.kind == Node::Declarations;
    return isWrapper && node.children.size() == 1 ? only(node[0]) : node.bare();
}

class Reader {
public:
    Reader(const File &source, const Node &loop, const std::vector<Section> &clause, Refusal &cause)
        : file(source), outermost(loop), sections(clause), refusal(cause), changing(loop.targets())
    {
        loop.forEach([this](const Node &node) {
            if (node.kind == Node::Declaration)
                own.insert(node.variable);
        });
    }

    Nest read()
    {
        nest.scopes.emplace_back();
        visit(outermost);
        const Node *next = &outermost;
        for (size_t i = 1; i < nest.scopes.size(); i++)
            if (nest.scopes[i].loop == next && !jumps((*next)[3], Node::Break)) {
                nest.perfect.push_back(i);
                next = &only((*next)[3]);
            }
        if (jumps(outermost[3], Node::Break))
            refusal.because(
                outermost, "a break may end the loop, so its iterations are not independent", true);
        if (nest.perfect.empty())
            refusal.because(
                outermost,
                "the loop's iterations cannot be counted beforehand: it needs an integer counter "
                "with a constant step, and bounds that are affine in integer variables",
                true);
        return std::move(nest);
    }

private:
    // ---- Values ----

    static MaybeValue exact(MaybeValue value, Type type)
    {
        if (value && value->wraps) {
            value->assumptions.push_back(fits(value->polynomial, type));
            value->wraps = false;
        }
        return value;
    }

    MaybeValue exactValue(const Node &node) { return exact(valueOf(node), node.type); }

    Polynomial symbol(Symbol::Kind kind, const Polynomial &left, const Polynomial &right)
    {
        const bool varies = nest.symbols.varies(left) || nest.symbols.varies(right);
        return Polynomial::of({nest.symbols.add({kind, "", left, right, varies})});
    }

    static Value combine(const Polynomial &result, bool wraps, const Value &a, const Value &b)
    {
        Value value{result, wraps, a.assumptions};
        for (const Assumption &assumption : b.assumptions)
            if (std::find(value.assumptions.begin(), value.assumptions.end(), assumption) ==
                value.assumptions.end())
                value.assumptions.push_back(assumption);
        return value;
    }

    bool mayWrap(Type type) const { return type.kind == Type::Unsigned || file.signedWraps; }

    MaybeValue divide(const Node &node)
    {
        MaybeValue a = exactValue(node[0]);
        MaybeValue b = exactValue(node[1]);
        if (!a || !b)
            return std::nullopt;
        int64_t divisor = b->polynomial.constant().value_or(0);
        if (node.text == ">>") {
            if (divisor < 1 || divisor > 30)
                return std::nullopt;
            b->polynomial = divisor = int64_t{1} << divisor;
            a->assumptions.push_back({{0}, a->polynomial, 0, maxLong}); // or it would round down
        }
        const bool isRemainder = node.text == "%";
        if (const auto known = a->polynomial.constant(); known && divisor > 0)
            return combine(isRemainder ? *known % divisor : *known / divisor, false, *a, *b);
        if (!nest.symbols.isAffine(a->polynomial) || nest.symbols.varies(b->polynomial) ||
            (divisor <= 0 && nest.symbols.varies(a->polynomial)))
            return std::nullopt;
        return combine(symbol(isRemainder ? Symbol::Remainder : Symbol::Quotient, a->polynomial,
                              b->polynomial),
                       false, *a, *b);
    }

    MaybeValue binary(const Node &node)
    {
        if (node.text == "/" || node.text == "%" || node.text == ">>")
            return divide(node);
        const MaybeValue a = valueOf(node[0]);
        const MaybeValue b = a ? valueOf(node[1]) : std::nullopt;
        if (!a || !b)
            return std::nullopt;
        const bool wraps = a->wraps || b->wraps || mayWrap(node.type);
        const int64_t shift = b->polynomial.constant().value_or(-1);
        if (node.text == "+")
            return combine(a->polynomial + b->polynomial, wraps, *a, *b);
        if (node.text == "-")
            return combine(a->polynomial - b->polynomial, wraps, *a, *b);
        if (node.text == "*")
            return combine(a->polynomial * b->polynomial, wraps, *a, *b);
        if (node.text == "<<" && shift >= 0 && shift <= 30)
            return combine(a->polynomial * (int64_t{1} << shift), true, *a, *b);
        return std::nullopt;
    }

    // A choice that is a minimum or a maximum, such as i > 0 ? i - 1 : 0.
    MaybeValue choice(const Node &node)
    {
        Value test;
        bool isExact = true;
        const Condition condition = conditionOf(node[0], true, test.assumptions, isExact);
        if (condition.kind != Condition::NotNegative || !isExact)
            return std::nullopt;
        const MaybeValue a = valueOf(node[1]);
        const MaybeValue b = valueOf(node[2]);
        if (!a || !b || !nest.symbols.isAffine(a->polynomial) ||
            !nest.symbols.isAffine(b->polynomial))
            return std::nullopt;
        for (const int sign : {1, -1}) {
            const auto gap = ((a->polynomial - b->polynomial) * sign - condition.value).constant();
            if (gap == 0 || gap == 1)
                return combine(symbol(sign > 0 ? Symbol::Maximum : Symbol::Minimum, a->polynomial,
                                      b->polynomial),
                               a->wraps || b->wraps, combine(0, false, *a, *b), test);
        }
        return std::nullopt;
    }

    MaybeValue conversion(const Node &node)
    {
        const Type from = node[0].type;
        const bool widens = node.type.bits > from.bits;
        MaybeValue value = widens ? exactValue(node[0]) : valueOf(node[0]);
        if (!value || node.type.kind == Type::Bool)
            return std::nullopt;
        value->wraps |= widens ? from.kind == Type::Signed && node.type.kind == Type::Unsigned
                               : !(from == node.type);
        return value;
    }

    MaybeValue compute(const Node &node)
    {
        switch (node.kind) {
        case Node::Constant:
            return Value{node.value, node.type.kind == Type::Unsigned};
        case Node::Name:
            if (changing.count(node.variable)) {
                const auto found = state.values.find(node.variable);
                return found == state.values.end() ? MaybeValue() : found->second;
            }
            return Value{Polynomial::of({nest.symbols.add(
                             {Symbol::Parameter, "(long)" + node.variable->name, 0, 0, false,
                              fits(0, node.type).least, fits(0, node.type).greatest})}),
                         node.type == Type{Type::Unsigned, 64}};
        case Node::Parentheses:
            return valueOf(node[0]);
        case Node::Conversion:
        case Node::Cast:
            return conversion(node);
        case Node::Unary:
            if (const MaybeValue value = node.text == "-" ? valueOf(node[0]) : std::nullopt)
                return Value{0 - value->polynomial, value->wraps || mayWrap(node.type),
                             value->assumptions};
            return std::nullopt;
        case Node::Binary:
            return binary(node);
        case Node::Conditional:
            return choice(node);
        default:
            return std::nullopt;
        }
    }

    // Nothing if the expression has effects, or depends on data.
    MaybeValue valueOf(const Node &node)
    {
        MaybeValue value = node.type.isInteger() ? compute(node) : std::nullopt;
        if (!value || !value->polynomial.isModest())
            return std::nullopt;
        const Assumption range = fits(0, node.type);
        if (const auto known = value->polynomial.constant())
            value->wraps = *known < range.least || *known > range.greatest;
        return value;
    }

    void assume(const std::vector<Assumption> &assumptions, Place place)
    {
        for (Assumption assumption : assumptions) {
            assumption.place = place;
            if (std::find(nest.assumptions.begin(), nest.assumptions.end(), assumption) ==
                nest.assumptions.end())
                nest.assumptions.push_back(assumption);
        }
    }

    // Holds at least wherever the expression has this truth. Clears `isExact` if it may elsewhere.
    Condition conditionOf(const Node &whole, bool truth, std::vector<Assumption> &assumptions,
                          bool &isExact)
    {
        const Node &node = whole.bare();
        const std::string op =
            node.kind == Node::Binary || node.kind == Node::Unary ? node.text : "";
        if (op == "!")
            return conditionOf(node[0], !truth, assumptions, isExact);
        if (op == "&&" || op == "||")
            return {(op == "&&") == truth ? Condition::All : Condition::Any,
                    0,
                    {conditionOf(node[0], truth, assumptions, isExact),
                     conditionOf(node[1], truth, assumptions, isExact)}};
        const bool isOrder = op == "<" || op == "<=" || op == ">" || op == ">=";
        const bool compares = isOrder || op == "==" || op == "!=";
        const MaybeValue a = exactValue(compares ? node[0] : node);
        const MaybeValue b = compares ? exactValue(node[1]) : Value{};
        if (!a || !b || !nest.symbols.isAffine(a->polynomial - b->polynomial)) {
            isExact = false;
            return {};
        }
        for (const Value *side : {&*a, &*b})
            assumptions.insert(assumptions.end(), side->assumptions.begin(),
                               side->assumptions.end());
        Polynomial difference = a->polynomial - b->polynomial;
        if (!isOrder)
            return {(op == "==") == truth ? Condition::Zero : Condition::NotZero, difference};
        difference = difference * (op[0] == '>' ? 1 : -1) - (op.size() == 1 ? 1 : 0);
        return {Condition::NotNegative, truth ? difference : -1 - difference};
    }

    // ---- Control ----

    void forget(const Node &code)
    {
        for (const Variable *variable : code.targets())
            state.values.erase(variable);
    }

    static bool isAlways(const Condition &condition)
    {
        const auto &parts = condition.parts;
        return condition.kind == Condition::All ? std::all_of(parts.begin(), parts.end(), isAlways)
                                                : std::any_of(parts.begin(), parts.end(), isAlways);
    }

    // The test has been visited.
    void branch(const Node &test, const std::function<void()> &then,
                const std::function<void()> &otherwise)
    {
        const size_t outer = scope;
        const State before = state;
        State after[2];
        size_t firstAccess[3] = {nest.accesses.size()};
        bool isExact = test.targets().empty();
        const bool isPure = isExact;
        for (const int arm : {0, 1}) {
            std::vector<Assumption> assumptions;
            const Condition condition =
                isPure ? conditionOf(test, arm == 0, assumptions, isExact) : Condition{};
            if (!isAlways(condition)) {
                assume(assumptions, {outer});
                scope = nest.scopes.size();
                nest.scopes.push_back({outer, condition});
            }
            doubts += !isExact;
            (arm == 0 ? then : otherwise)();
            doubts -= !isExact;
            scope = outer;
            after[arm] = std::exchange(state, before);
            firstAccess[arm + 1] = nest.accesses.size();
        }
        merge(after[0], after[1]);

        // What both arms access is accessed whatever the data.
        for (size_t i = firstAccess[0]; i < firstAccess[1] && !isExact; i++)
            for (size_t j = firstAccess[1]; j < firstAccess[2]; j++) {
                Access &a = nest.accesses[i];
                const Access &b = nest.accesses[j];
                if (a.array == b.array && a.offset == b.offset && a.scope == b.scope &&
                    a.doubts == doubts + 1 && b.doubts == doubts + 1)
                    a.doubts = doubts;
            }
    }

    // From `first` on. `if (c) continue; rest` is read as `if (!c) rest`.
    void visitBlock(const Node &block, size_t first)
    {
        const unsigned before = doubts;
        for (size_t i = first; i < block.children.size(); i++) {
            const Node &node = block[i];
            if (node.kind == Node::If && only(node[1]).kind == Node::Continue &&
                node[2].kind == Node::Empty) {
                visit(node[0]);
                branch(node[0], [] {}, [&] { visitBlock(block, i + 1); });
                break;
            }
            visit(node);
            doubts += jumps(node, Node::Continue);
        }
        doubts = before;
    }

    std::optional<int64_t> stepOf(const Node &node, const Variable *counter)
    {
        if (node.target() != counter)
            return std::nullopt;
        if (node.kind == Node::Increment)
            return node.text == "++" ? 1 : -1;
        const MaybeValue value = valueOf(node[1]);
        if (!value || (node.text != "=" && node.text != "+=" && node.text != "-="))
            return std::nullopt;
        // What wraps here does so modulo the counter's type or a wider one.
        const Polynomial old = node.text == "=" ? state.values[counter].polynomial : 0;
        if (!value->assumptions.empty() || (value->wraps && node[1].type.bits < counter->type.bits))
            return std::nullopt;
        return ((value->polynomial - old) * (node.text == "-=" ? -1 : 1)).constant();
    }

    // Enters a new scope if the loop is counted. Its start has been visited.
    bool enterLoop(const Node &loop, const MaybeValue &start)
    {
        const Node &first = only(loop[0]);
        const Variable *variable = first.target();
        if (!start || !nest.symbols.isAffine(start->polynomial) ||
            variable->type.kind == Type::Bool || loop[3].targets().count(variable))
            return false;
        const size_t counter = nest.symbols.add({Symbol::Counter, "", 0, 0, true});
        state.values[variable] = {Polynomial::of({counter})};
        const int64_t step = stepOf(loop[2].bare(), variable).value_or(0);
        std::vector<Assumption> assumptions;
        bool isExact = true;
        const Condition condition = conditionOf(loop[1], true, assumptions, isExact);
        if (step == 0 || !isExact) {
            state.values.erase(variable);
            return false;
        }
        const bool stepsPlainly =
            loop[2].bare().kind == Node::Increment && variable->type.bits >= 32;
        if (start->wraps || mayWrap(variable->type) || !stepsPlainly)
            assumptions.push_back(fits(Polynomial::of({counter}), variable->type));
        assume(start->assumptions, {scope});
        nest.scopes.push_back({scope, condition, &loop, variable, &first.children.back(), counter,
                               start->polynomial, step,
                               doubts == 0 && !jumps(loop[3], Node::Break)});
        scope = nest.scopes.size() - 1;
        assume(assumptions, {scope, true});
        return true;
    }

    void visitLoop(const Node &loop)
    {
        const bool isFor = loop.kind == Node::For;
        const Node &body = loop[isFor ? 3 : 0];
        MaybeValue start;
        if (isFor) {
            const Node &first = only(loop[0]);
            if (first.target() && (first.kind == Node::Declaration || first.text == "="))
                start = valueOf(first.children.back());
            visit(loop[0]);
        }
        forget(loop);
        const size_t outer = scope;
        const unsigned doubtsBefore = doubts;
        const bool isCounted = enterLoop(loop, start);
        if (isFor)
            visit(loop[1]);
        const State before = state;
        doubts += !isCounted || jumps(body, Node::Break);
        visit(body);
        state = before; // a `continue` may have skipped any of the body
        forget(loop);
        doubts++;
        visit(loop[isFor ? 2 : 1]);
        state = before;
        forget(loop);
        doubts = doubtsBefore;
        scope = outer;
    }

    // ---- Accesses ----

    void access(const Node &node, bool writes)
    {
        std::vector<const Node *> indices;
        const Variable *array = node.root(indices).variable;
        std::optional<Polynomial> offset = 0;
        std::vector<Assumption> assumptions;
        for (size_t i = 0; i < indices.size(); i++) {
            const Node &index = *indices[i];
            // Addresses wrap around as 64 bits do.
            const MaybeValue value = index.type.bits == 64 ? valueOf(index) : exactValue(index);
            visit(index);
            if (!value || !offset) {
                offset.reset();
                continue;
            }
            if (i > 0)
                offset = *offset *
                         Polynomial::of({nest.symbols.add(
                             {Symbol::Extent, extentOf(*array, i, sectionOf(sections, *array))})});
            offset = *offset + value->polynomial;
            assumptions.insert(assumptions.end(), value->assumptions.begin(),
                               value->assumptions.end());
        }
        if (own.count(array))
            return;
        if (offset)
            assume(assumptions, {scope});
        if (std::find(nest.arrays.begin(), nest.arrays.end(), array) == nest.arrays.end())
            nest.arrays.push_back(array);
        nest.accesses.push_back({&node, array, scope, offset, writes, doubts});
    }

    void assign(const Node &node)
    {
        const Variable *variable = node.target();
        const bool replaces = node.kind == Node::Declaration || node.text == "=";
        const MaybeValue value = replaces ? valueOf(node.children.back()) : std::nullopt;
        if (node.kind != Node::Increment)
            visit(node.children.back());
        if (!variable) {
            access(node[0].bare(), true);
            return;
        }
        if (!replaces)
            visit(node[0]);
        state.assigned.insert(variable);
        state.values.erase(variable);
        if (value)
            state.values[variable] = *value;
        if (!own.count(variable) &&
            std::find(nest.assigned.begin(), nest.assigned.end(), variable) == nest.assigned.end())
            nest.assigned.push_back(variable);
    }

    void visit(const Node &node)
    {
        const auto later = [&](size_t child) {
            return [this, &node, child] { visit(node[child]); };
        };
        if (node.kind == Node::Name) {
            if (changing.count(node.variable) && !own.count(node.variable) &&
                !state.assigned.count(node.variable))
                refusal.because(node,
                                "the loop carries a dependence through '" + node.variable->name +
                                    "': an iteration may read the value that another left in it",
                                true);
        } else if (node.kind == Node::Subscript) {
            access(node, false);
        } else if (node.kind == Node::Assignment || node.kind == Node::Increment ||
                   node.kind == Node::Declaration) {
            assign(node);
        } else if (node.kind == Node::If || node.kind == Node::Conditional) {
            visit(node[0]);
            branch(node[0], later(1), later(2));
        } else if (node.kind == Node::Binary && (node.text == "&&" || node.text == "||")) {
            visit(node[0]);
            const std::function<void()> arms[] = {later(1), [] {}};
            branch(node[0], arms[node.text == "||"], arms[node.text == "&&"]);
        } else if (node.kind == Node::For || node.kind == Node::Do) {
            visitLoop(node);
        } else if (node.kind == Node::Block) {
            visitBlock(node, 0);
        } else {
            for (const Node &child : node.children)
                visit(child);
        }
    }

    struct State {
        std::map<const Variable *, Value> values;
        std::set<const Variable *> assigned;
    };

    void merge(const State &a, const State &b)
    {
        state = {};
        for (const Variable *variable : a.assigned)
            if (b.assigned.count(variable))
                state.assigned.insert(variable);
        for (const auto &[variable, value] : a.values)
            if (const auto other = b.values.find(variable);
                other != b.values.end() && other->second.polynomial == value.polynomial)
                state.values[variable] = combine(
                    value.polynomial, value.wraps || other->second.wraps, value, other->second);
    }

    const File &file;
    const Node &outermost;
    const std::vector<Section> &sections;
    Refusal &refusal;
    const std::set<const Variable *> changing;
    std::set<const Variable *> own; // declared in the nest
    Nest nest;
    State state;
    size_t scope = 0;
    unsigned doubts = 0;
};

} // namespace

Nest readNest(const File &file, const Node &loop, const std::vector<Section> &sections,
              Refusal &refusal)
{
    return Reader(file, loop, sections, refusal).read();
}

const Section *sectionOf(const std::vector<Section> &sections, const Variable &array)
{
    const auto found = std::find_if(sections.begin(), sections.end(),
                                    [&](const Section &one) { return one.array == array.name; });
    return found == sections.end() ? nullptr : &*found;
}

std::string firstElement(const Variable &array, size_t subscripts)
{
    std::string text = array.name;
    for (size_t i = 0; i < subscripts; i++)
        text += "[0]";
    return text;
}

std::string extentOf(const Variable &array, size_t dimension, const Section *section)
{
    if (array.hasRowPointers && section)
        return "(long)(" + section->ranges.back().second + ")";
    return "STREAMOCL_LENGTH(" + firstElement(array, dimension) + ")";
}

} // namespace socl::offload
