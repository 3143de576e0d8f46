//     parse    Clang's syntax tree -> a plain one
//     nest     a marked loop -> its counted loops, affine conditions and accesses
//     plan     Polly and ISL -> the parallel loops, and each array's range
//     kernel   the loop's body -> OpenCL C
//     launch   all that -> host code
//     rewrite  the file's text, with the launches and fetches, between the two files in host/
#include "offload/translate.hpp"

#include "offload/parse.hpp"
#include "offload/rewrite.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

extern "C" const char socl_offload_prologue[], socl_offload_epilogue[];

namespace socl::offload {
namespace {

std::string quoted(const std::string &text)
{
    g_autofree char *escaped = g_strescape(text.c_str(), nullptr);
    return std::string("\"") + escaped + "\"";
}

// The identifiers in C code.
std::set<std::string> namesIn(const char *code)
{
    g_autoptr(GRegex) tokens =
        g_regex_new(R"(/\*.*?\*/|".*?"|(\w+))", G_REGEX_DOTALL, G_REGEX_MATCH_DEFAULT, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    std::set<std::string> names;
    for (g_regex_match(tokens, code, G_REGEX_MATCH_DEFAULT, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        names.insert(name ? name : "");
    }
    return names;
}

class Translation {
public:
    Translation(const Input &given, const File &parsed, GString *diagnostics)
        : input(given), file(parsed), log(diagnostics)
    {
    }

    std::optional<Output> run()
    {
        for (const Pragma &pragma : file.pragmas) {
            bool isFound = false;
            for (const Function *function : file.marked)
                function->body.forEach([&](const Node &node) {
                    if (node.kind != Node::For || node.begin != pragma.next ||
                        pragma.next == nowhere || std::exchange(isFound, true))
                        return;
                    if (node.begin >= translatedUpTo)
                        translateMarked(*function, node, pragma);
                });
            if (!isFound)
                report(pragma.line, "error: the pragma must be followed by a loop, in a function");
        }
        if (file.pragmas.empty())
            report(1, "error: no loop has a '#pragma streamocl kernel'");
        return hasFailed ? std::nullopt : std::optional(assemble());
    }

private:
    void report(unsigned line, const std::string &text)
    {
        g_string_append_printf(log, "%s:%u: %s\n", input.path.c_str(), line, text.c_str());
        hasFailed |= text.rfind("error", 0) == 0;
    }

    void translateMarked(const Function &function, const Node &loop, const Pragma &pragma)
    {
        translatedUpTo = loop.end == nowhere ? loop.begin : loop.end;
        for (const Section &section : pragma.sections)
            if (!loop.contains([&](const Node &node) {
                    return node.kind == Node::Name && node.variable->name == section.array;
                }))
                report(pragma.line, "warning: the nest does not use '" + section.array +
                                        "', which the data clause names");
        if (const Refusal refusal = translateLoop(function, loop, pragma.sections))
            report(refusal.line, "error: cannot offload the nest of line " +
                                     std::to_string(loop.line) + ": " + refusal.cause);
    }

    // A loop that cannot be a kernel stays on the host, if it only drives inner nests.
    Refusal translateLoop(const Function &function, const Node &loop, std::vector<Section> sections)
    {
        Refusal refusal;
        if (loop.begin == nowhere || loop.end == nowhere)
            refusal.because(loop, "it begins or ends within a macro");
        for (const Pragma &pragma : file.pragmas)
            if (pragma.next == loop.begin && !pragma.sections.empty())
                sections = pragma.sections;

        // This is sent only if Polly fails or passes a limit, which ends the process.
        const size_t logged = log->len;
        report(loop.line, "note: the analysis of this nest did not end");
        Launch launch = refusal ? Launch{} : translateNest(file, function, loop, sections, refusal);
        g_string_truncate(log, logged);
        if (!refusal) {
            order.push_back(&loop);
            launches[&loop] = std::move(launch);
            return {};
        }

        std::vector<const Node *> inner;
        if (!findInnerLoops(loop[3], inner) || inner.empty())
            return refusal;
        for (const Variable *changed : loop.targets())
            sections.erase(
                std::remove_if(sections.begin(), sections.end(),
                               [&](const Section &one) { return one.names.count(changed->name); }),
                sections.end());
        for (const Node *child : inner)
            if (const Refusal own = translateLoop(function, *child, sections))
                return own.isDependence ? refusal : own;
        report(loop.line, "note: this loop stays on the host, because " + refusal.cause);
        return {};
    }

    static bool findInnerLoops(const Node &node, std::vector<const Node *> &loops)
    {
        if (node.kind == Node::Block)
            return std::all_of(node.children.begin(), node.children.end(),
                               [&](const Node &child) { return findInnerLoops(child, loops); });
        if (node.kind == Node::For)
            loops.push_back(&node);
        return node.kind == Node::For || leavesDataAlone(node);
    }

    // A macro from the command line would reach into it.
    std::string printPrologue() const
    {
        std::string before;
        std::string after;
        for (const std::string &name : namesIn(socl_offload_prologue))
            if (file.macros.count(name)) {
                before += "#pragma push_macro(" + quoted(name) + ")\n#undef " + name + "\n";
                after += "#pragma pop_macro(" + quoted(name) + ")\n";
            }
        return before + socl_offload_prologue + after;
    }

    // The epilogue includes headers that the program may not, and that may declare its names.
    std::string hideGlobals() const
    {
        const std::set<std::string> needed = namesIn(socl_offload_epilogue);
        std::string text;
        for (const std::string &name : file.globals)
            if (!needed.count(name))
                text.append("#define ").append(name).append(" streamocl_unused_").append(name) +=
                    "\n";
        return text.empty() ? "" : "/* The headers below may declare these too. */\n" + text + "\n";
    }

    Output assemble() const
    {
        Output output;
        bool usesDouble = false;
        for (const Node *loop : order) {
            const Launch &launch = launches.at(loop);
            output.source += "\n" + launch.kernel.text;
            output.kernels.push_back(
                {launch.kernel.name, loop->line, static_cast<unsigned>(launch.parallelLoops)});
            usesDouble |= launch.kernel.usesDouble;
        }
        output.source.insert(0, printKernelsHeading(usesDouble));

        std::string &host = output.host;
        host = printPrologue() + "\n" + rewrite(file, input.text, launches);
        host += "\n\n/* ---- The rest is from streamocl offload. ---- */\n\n";
        for (const std::string &macro : file.macros)
            host += "#undef " + macro + "\n";
        host += hideGlobals();
        if (input.binary.empty()) {
            host += "#define STREAMOCL_SOURCE";
            g_auto(GStrv) lines = g_strsplit(output.source.c_str(), "\n", -1);
            for (char **line = lines; line[1]; line++)
                host += " \\\n    " + quoted(*line + std::string("\n"));
        } else {
            host += "#define STREAMOCL_BINARY " + quoted(input.binary);
        }
        // The epilogue's first lines let it be compiled alone.
        host += std::string("\n") + strstr(socl_offload_epilogue, "\n\n");
        return output;
    }

    const Input &input;
    const File &file;
    GString *log;
    Launches launches;
    std::vector<const Node *> order;
    size_t translatedUpTo = 0;
    bool hasFailed = false;
};

} // namespace

std::optional<Output> translate(const Input &input, GString *log)
{
    File file;
    std::string errors;
    const bool isParsed = parse(input.path, input.text, input.flags, file, errors);
    g_string_append(log, errors.c_str());
    return isParsed ? Translation(input, file, log).run() : std::nullopt;
}

} // namespace socl::offload
