// After a launch the data is *away*, until streamocl_fetch(). That goes before the first statement
// that may touch it or jump, and at the end of a block whose arrays end there.
//
//     for (t = 0; t < n; t++) {             for (t = 0; t < n; t++) {
//         nest; swap = a; a = b; b = swap;      launch; swap = a; a = b; b = swap;
//         if (t % 100 == 0)           ->        if (t % 100 == 0)
//             print(a);                             { streamocl_fetch(); print(a); }
//     }                                     }
//                                           streamocl_fetch();
//
// The host may use any variable of at most 8 bytes meanwhile. An array that is such a variable is
// as small, and the device never keeps those.
#include "offload/rewrite.hpp"

#include <algorithm>

namespace socl::offload {
namespace {

constexpr const char *fetch = "streamocl_fetch();";

class Rewriter {
public:
    Rewriter(const File &source, const std::string &original, const Launches &nests)
        : file(source), text(original), launches(nests)
    {
    }

    std::string run()
    {
        for (const Function *function : file.marked) {
            const size_t before = insertions.size();
            hasRoom = function->isTransparent;
            place(function->body, false, true);
            if (!hasRoom) {
                insertions.resize(before);
                fetchAfterEach(function->body);
            }
        }
        for (const Pragma &pragma : file.pragmas)
            for (size_t at = pragma.begin; at < pragma.end;
                 at = std::min(text.find('\n', at), pragma.end) + 1)
                insertions.emplace_back(at, "// ");
        const std::multimap<size_t, std::string> ordered(insertions.begin(), insertions.end());
        std::string result;
        size_t copied = 0;
        for (const auto &[at, addition] : ordered) {
            result.append(text, copied, at - copied).append(addition);
            copied = at;
        }
        return result.append(text, copied);
    }

private:
    size_t lineStart(size_t at) const { return at == 0 ? 0 : text.rfind('\n', at - 1) + 1; }

    std::string indentAt(size_t at) const
    {
        const size_t start = lineStart(at);
        return text.substr(start, text.find_first_not_of(" \t", start) - start);
    }

    // Puts whole lines before a statement, and before the hints that belong to it.
    void insertBefore(size_t at, const std::vector<std::string> &lines)
    {
        hasRoom &= at != nowhere;
        if (at == nowhere)
            return;
        const std::string indent = indentAt(at);
        for (const Directive &directive : file.directives)
            if (directive.kind == Directive::LoopHint && directive.next == at)
                at = directive.begin;
        const bool startsLine = lineStart(at) + indentAt(at).size() == at;
        at = startsLine ? lineStart(at) : at;
        const std::string block = indent + join(lines, "\n" + indent) + "\n";
        insertions.emplace_back(at, startsLine ? block : "\n" + block + indent);
    }

    void insertAfter(const Node &statement, const std::vector<std::string> &lines)
    {
        hasRoom &= statement.begin != nowhere && statement.end != nowhere;
        if (statement.begin == nowhere || statement.end == nowhere)
            return;
        const std::string newLine = "\n" + indentAt(statement.begin);
        insertions.emplace_back(statement.end, newLine + join(lines, newLine));
    }

    void insertLaunch(const Node &loop, bool fetches)
    {
        const Launch &launch = launches.at(&loop);
        std::vector<std::string> lines = {"{"};
        for (const std::string &line : launch.setUp)
            lines.push_back("    " + line);
        for (const std::string &test : launch.tests)
            lines.push_back((&test == &launch.tests.front() ? "    if (!(" : "          ") + test +
                            (&test == &launch.tests.back() ? ")) {" : " &&"));
        lines.push_back(std::string("        ") + fetch);
        insertBefore(loop.begin, lines);

        insertions.emplace_back(loop.begin, "        ");
        for (size_t at = loop.begin + 1; at < loop.end; at++)
            if (text[at - 1] == '\n' && text[at] != '\n' &&
                text[text.find_last_not_of('\r', at - 2)] != '\\')
                insertions.emplace_back(at, "        ");

        lines = {launch.finish.empty() ? "    }" : "    } else {"};
        for (const std::string &line : launch.finish)
            lines.push_back("        " + line);
        if (!launch.finish.empty())
            lines.emplace_back("    }");
        if (fetches)
            lines.push_back(std::string("    ") + fetch);
        lines.emplace_back("}");
        insertAfter(loop, lines);
    }

    bool hasNest(const Node &code) const
    {
        return code.contains([this](const Node &node) { return launches.count(&node) != 0; });
    }

    void fetchAfterEach(const Node &code)
    {
        code.forEach([this](const Node &node) {
            if (launches.count(&node))
                insertLaunch(node, true);
        });
    }

    // Whether all of an `if` or a loop but its statements leaves the data alone.
    bool hasPlainControl(const Node &node) const
    {
        const auto isPlain = [&](size_t part) { return leavesDataAlone(node[part]); };
        return node.kind == Node::If    ? isPlain(0)
               : node.kind == Node::Do  ? isPlain(1)
               : node.kind == Node::For ? isPlain(0) && isPlain(1) && isPlain(2)
                                        : false;
    }

    bool needsData(const Node &node) const
    {
        return !launches.count(&node) && node.kind != Node::Block && !hasPlainControl(node) &&
               !leavesDataAlone(node);
    }

    bool placeInBlock(const Node &block, bool isAway, bool endsAtHome)
    {
        for (const Node &child : block.children) {
            if (isAway && needsData(child)) {
                insertBefore(child.begin, {fetch});
                isAway = false;
            }
            endsAtHome |= child.kind == Node::Declarations && !leavesDataAlone(child);
            isAway = place(child, isAway);
        }
        if (isAway && endsAtHome)
            insertBefore(block.end == nowhere || text[block.end - 1] != '}' ? nowhere
                                                                            : block.end - 1,
                         {std::string("    ") + fetch});
        return isAway && !endsAtHome;
    }

    // Whether the data may be away after the statement, given whether it may be before. Only a
    // statement that starts at home can be told to end there.
    bool place(const Node &node, bool isAway, bool endsAtHome = false)
    {
        if (node.kind == Node::Block)
            return placeInBlock(node, isAway, endsAtHome);
        if (launches.count(&node)) {
            insertLaunch(node, endsAtHome);
            return !endsAtHome;
        }
        if (leavesDataAlone(node) && !hasNest(node))
            return isAway;
        if (isAway && needsData(node)) {
            insertBefore(node.begin, {std::string("{ ") + fetch});
            place(node, false, true);
            insertAfter(node, {"}"});
            return false;
        }
        if (node.kind == Node::If) {
            fetchAfterEach(node[0]);
            const bool then = place(node[1], isAway, endsAtHome);
            return place(node[2], isAway, endsAtHome) || then;
        }
        if (node.kind != Node::For && node.kind != Node::Do) {
            fetchAfterEach(node);
            return false;
        }
        const Node &body = node[node.kind == Node::For ? 3 : 0];
        for (const Node &part : node.children)
            if (&part != &body)
                fetchAfterEach(part);
        if (endsAtHome || !hasPlainControl(node))
            return place(body, false, true);
        return place(body, isAway || hasNest(body)) || isAway;
    }

    const File &file;
    const std::string &text;
    const Launches &launches;
    std::vector<std::pair<size_t, std::string>> insertions;
    bool hasRoom = true; // no fetch belongs inside a macro
};

} // namespace

bool leavesDataAlone(const Node &code)
{
    return !code.contains([](const Node &node) {
        switch (node.kind) {
        case Node::Name:
            return !node.variable->isWord && !node.variable->isSized;
        case Node::Declaration:
            return !node.variable->isWord;
        case Node::Call:
            return !isMathsCall(node);
        default:
            return node.kind == Node::Subscript || node.kind >= Node::Break;
        }
    });
}

std::string rewrite(const File &file, const std::string &text, const Launches &launches)
{
    return Rewriter(file, text, launches).run();
}

} // namespace socl::offload
