#include "offload/launch.hpp"

#include "offload/liveness.hpp"
#include "offload/plan.hpp"

#include <algorithm>

namespace socl::offload {
namespace {

constexpr size_t maxArrays = 32; // as in host/epilogue.c
constexpr size_t maxNodes = 50'000;

std::string hostName(Type type)
{
    if (type.kind == Type::Real || type.kind == Type::Bool)
        return type.kind == Type::Bool ? "_Bool" : type.bits == 32 ? "float" : "double";
    return std::string(type.kind == Type::Unsigned ? "unsigned "
                       : type.bits == 8            ? "signed "
                                                   : "") +
           (type.bits == 8    ? "char"
            : type.bits == 16 ? "short"
            : type.bits == 32 ? "int"
                              : "long");
}

class Translator {
public:
    Translator(const File &source, const Function &around, const Node &outermost,
               const std::vector<Section> &clause, Refusal &cause)
        : file(source), function(around), loop(outermost), sections(clause), refusal(cause)
    {
    }

    Launch run()
    {
        size_t nodes = 0;
        loop.forEach([&](const Node &) { nodes++; });
        if (nodes > maxNodes)
            refusal.because(loop, "it has more than 50,000 operations");
        checkDirectives();
        if (!refusal)
            checkPrintable(file, loop, refusal);
        if (refusal)
            return {};
        nest = readNest(file, loop, sections, refusal);
        if (nest.arrays.size() > maxArrays)
            refusal.because(loop, "it uses more than 32 arrays");
        const std::vector<size_t> live = findLiveCounters();
        const Plan plan = refusal ? Plan{} : planNest(nest, loop, live, refusal);
        if (std::none_of(plan.ranges.begin(), plan.ranges.end(),
                         [](const Range &range) { return range.isWritten; }))
            refusal.because(loop, "it writes to no array");
        if (refusal)
            return {};

        launch.parallelLoops = plan.counts.size();
        launch.kernel = printKernel(file, nest, plan.counts.size(), kernelName());
        printConstants();
        for (const std::string &condition : plan.conditions)
            if (condition != "1")
                launch.tests.push_back(
                    condition.find("||") == std::string::npos ? condition : "(" + condition + ")");
        printCall(plan);
        for (const size_t scope : live) {
            const Variable *counter = nest.scopes[scope].variable;
            const auto &[starts, value] = plan.finalValues.at(counter);
            launch.finish.push_back(starts == "1" ? "" : "if (" + starts + ") ");
            launch.finish.back() += counter->name + " = " + value + ";";
        }
        return std::move(launch);
    }

private:
    // Such as spread_12, or spread_12_2 for the second loop on that line.
    std::string kernelName() const
    {
        size_t position = 1;
        function.body.forEach([&](const Node &node) {
            position += node.kind == Node::For && node.line == loop.line && node.begin < loop.begin;
        });
        return function.name + "_" + std::to_string(loop.line) +
               (position > 1 ? "_" + std::to_string(position) : "");
    }

    void checkDirectives()
    {
        for (const Directive &one : file.directives) {
            const std::string subject = "the OpenMP directive of line " + std::to_string(one.line);
            if (one.kind == Directive::WorkSharing && one.next == loop.begin)
                refusal.because(loop, subject + " hands its iterations to other threads");
            if (one.kind >= Directive::Threads && loop.covers(one.begin))
                refusal.because(loop, subject + " has no meaning in a kernel");
        }
    }

    bool isInClause(const Variable &variable) const
    {
        bool found = false;
        for (const Pragma &pragma : file.pragmas)
            for (const Section &section : pragma.sections)
                found |= section.names.count(variable.name) != 0;
        return found;
    }

    // Each work-item has its own copy of the scalars that the nest assigns.
    std::vector<size_t> findLiveCounters()
    {
        std::vector<size_t> live;
        for (const Variable *variable : nest.assigned) {
            if (variable->isExposed)
                refusal.because(
                    loop,
                    "it assigns to '" + variable->name +
                        "', which other code may see, since it is static or its address is taken");
            if (refusal || !(isLiveAfter(function, loop, *variable) || isInClause(*variable)))
                continue;
            size_t assignments = 0;
            loop.forEach([&](const Node &node) { assignments += node.target() == variable; });
            const auto own =
                std::find_if(nest.scopes.begin(), nest.scopes.end(),
                             [&](const Scope &scope) { return scope.variable == variable; });
            if (own != nest.scopes.end() && own->isCertain && assignments == 2)
                live.push_back(own - nest.scopes.begin());
            else
                refusal.because(loop, "the value that it leaves in '" + variable->name +
                                          "' may be used afterwards");
        }
        return live;
    }

    // The kernel holds their values, which other flags for the C compiler would change.
    void printConstants()
    {
        for (const Directive &one : file.directives)
            if (one.kind == Directive::Definition && loop.covers(one.begin))
                return; // before the nest, its macros may not exist
        const std::set<const Variable *> own = loop.targets();
        std::set<std::string> tests;
        loop.forEach([&](const Node &node) {
            const bool isNamed =
                node.variable ? !own.count(node.variable) : file.macros.count(node.macro) != 0;
            if (node.kind == Node::Constant && isNamed && !node.macro.empty() &&
                node.text.find('n') == std::string::npos)
                tests.insert((node.variable ? node.macro : "(" + node.macro + ")") +
                             " == " + printConstant(node));
        });
        launch.tests.assign(tests.begin(), tests.end());
    }

    // Its rank, and then its streamocl_sections. A flat array may have several.
    std::string printSection(const Variable &array, const Section &section)
    {
        const size_t rank = array.extents.size();
        if (rank > 1 && (section.ranges.size() > rank ||
                         (array.hasRowPointers && section.ranges.size() < rank)))
            refusal.because(loop, "the data clause needs a range for each of the " +
                                      std::to_string(rank) + " dimensions of '" + array.name + "'");
        std::string text = "{";
        for (size_t i = 0; i < std::max(rank, section.ranges.size()); i++) {
            const bool isGiven = i < section.ranges.size();
            const std::string length =
                isGiven ? "(long)(" + section.ranges[i].second + ")" : extentOf(array, i, nullptr);
            text += i > 0 ? ", {" : "{";
            text +=
                (isGiven ? "(long)(" + section.ranges[i].first + ")" : "0") + ", " + length + ", ";
            text += (i == 0 ? "0" : i < rank ? extentOf(array, i, &section) : length) + "}";
        }
        return std::to_string(std::max(rank, section.ranges.size())) +
               ", .stated = (const struct streamocl_section[])" + text + "}";
    }

    // The length that a parameter is declared with, as C, if that still holds.
    std::string declaredLength(const Variable &array) const
    {
        const Variable *length = array.lengthVariable;
        const auto spoils = [&](const Node &node) {
            const Variable *changed = node.target();
            return changed && (changed == &array || (length && changed->name == length->name));
        };
        if (array.isExposed || (length && length->isExposed) || function.body.contains(spoils))
            return "";
        return length             ? "(long)" + length->name
               : array.length > 0 ? std::to_string(array.length)
                                  : "";
    }

    void printArray(const Range &range)
    {
        const Variable &array = *range.array;
        const Section *section = sectionOf(sections, array);
        const std::string element = firstElement(array, array.extents.size());
        // Such a declaration is not binding, so it can only vouch for a range that is known.
        const std::string length =
            range.doubt && !section && !range.dimensions.empty() ? declaredLength(array) : "";
        if (!section && (array.hasRowPointers || (range.doubt && !array.isSized && length.empty())))
            refusal.because(
                range.doubt ? *range.doubt : loop,
                "the range of '" + array.name + "' cannot be derived, because " +
                    (array.hasRowPointers ? "it holds pointers to its rows"
                     : range.dimensions.empty()
                         ? "a subscript is not affine"
                         : "a condition that is not affine may skip its first or last element") +
                    "; give it, as in data(" + array.name +
                    (array.hasRowPointers ? "[0:h][0:w])" : "[0:n])"));

        std::string flags = range.isWritten ? "STREAMOCL_WRITTEN" : "STREAMOCL_READ";
        flags += !range.doubt     ? " | STREAMOCL_EXACT"
                 : length.empty() ? ""
                                  : " | STREAMOCL_DECLARED";
        flags += array.hasRowPointers ? " | STREAMOCL_ROWS" : "";
        std::vector<std::string> &lines = launch.setUp;
        lines.push_back("    {" + array.name + ", STREAMOCL_SIZE(" + hostName(array.type) + ", " +
                        element + "), " + flags + ",");
        if (range.isUsed != "1")
            lines.push_back("     .is_unused = !(" + range.isUsed + "),");
        if (!length.empty())
            lines.push_back("     .declared_size = " + length + " * (long)sizeof " + array.name +
                            "[0],");
        if (section)
            lines.push_back("     .stated_rank = " + printSection(array, *section) + ",");
        else if (array.isSized && range.doubt)
            lines.push_back(
                "     .stated_rank = 1, .stated = &(struct streamocl_section){0, sizeof " +
                array.name + " / sizeof " + element + ", 0},");
        lines.push_back("     .subscript_count = " + std::to_string(range.dimensions.size()) +
                        (range.dimensions.empty()
                             ? "},"
                             : ", .subscripts = (const struct streamocl_subscript[]){"));
        for (const auto &[stride, least, greatest, first, last] : range.dimensions)
            lines.push_back("         {" + join({stride, least, greatest, first, last}, ", ") +
                            "},");
        if (!range.dimensions.empty())
            lines.back() += "}},";
    }

    void printCall(const Plan &plan)
    {
        std::vector<std::string> &lines = launch.setUp;
        std::vector<std::string> values;
        for (const Variable *array : nest.arrays)
            for (size_t i = 1; i < array->extents.size(); i++)
                values.push_back("long, " + extentOf(*array, i, sectionOf(sections, *array)));
        for (const Variable *scalar : launch.kernel.scalars)
            values.push_back(hostName(scalar->type) + ", " + scalar->name);
        for (size_t i = 1; i + 2 < plan.counts.size(); i++)
            values.push_back("long, " + plan.counts[i]);

        if (std::any_of(sections.begin(), sections.end(),
                        [](const Section &one) { return one.readsMemory; }))
            lines.emplace_back("streamocl_fetch(); /* for the data clause */");
        lines.emplace_back("const struct streamocl_array streamocl_arrays[] = {");
        for (const Range &range : plan.ranges)
            printArray(range);
        lines.emplace_back("};");
        lines.emplace_back("const struct streamocl_value streamocl_values[] = {");
        for (const std::string &value : values)
            lines.push_back("    STREAMOCL_VALUE(" + value + "),");
        lines.emplace_back("    {0, 0},");
        lines.emplace_back("};");
        lines.push_back("const long streamocl_counts[] = {" + join(plan.counts, ", ") + "};");
        lines.push_back("static struct streamocl_kernel streamocl_kernel = {\"" +
                        launch.kernel.name + "\", " + std::to_string(plan.ranges.size()) + ", " +
                        std::to_string(plan.counts.size()) + ", 0};");
        launch.tests.emplace_back("streamocl_launch(&streamocl_kernel, streamocl_arrays, "
                                  "streamocl_values, streamocl_counts)");
    }

    const File &file;
    const Function &function;
    const Node &loop;
    const std::vector<Section> &sections;
    Refusal &refusal;
    Nest nest;
    Launch launch;
};

} // namespace

Launch translateNest(const File &file, const Function &function, const Node &loop,
                     const std::vector<Section> &sections, Refusal &refusal)
{
    return Translator(file, function, loop, sections, refusal).run();
}

} // namespace socl::offload
