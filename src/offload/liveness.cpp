// Follows the nest's value forwards through the function, until nothing changes. A goto or a switch
// that carries it is taken to reach every label.
#include "offload/liveness.hpp"

#include <utility>

namespace socl::offload {
namespace {

struct Search {
    const Node &nest;
    const Variable &variable;
    bool isRead = false;
    bool jumps = false;                  // by a goto or a switch
    bool leaves = false;                 // by a break or a continue, in the loop at hand
    std::set<const Node *> repeats = {}; // the loops around which it comes

    // Whether the variable may hold the value afterwards, given whether it may before.
    bool follow(const Node &node, bool holds)
    {
        if (&node == &nest)
            return true;
        isRead |= holds && node.kind == Node::Name && node.variable == &variable;
        if (node.target() == &variable && (node.kind == Node::Declaration || node.text == "=")) {
            follow(node.children.back(), holds);
            return false;
        }
        if (node.kind == Node::For || node.kind == Node::Do)
            return followLoop(node, holds);
        if (node.kind == Node::If || node.kind == Node::Conditional) {
            holds = follow(node[0], holds);
            const bool then = follow(node[1], holds);
            return follow(node[2], holds) || then;
        }
        // Only in these does each part run, and in order.
        const bool isSequence = node.kind == Node::Block || node.kind == Node::Declarations ||
                                node.kind == Node::Parentheses || node.text == "," ||
                                node.text == "=";
        leaves |= holds && (node.kind == Node::Break || node.kind == Node::Continue);
        if (node.isJump)
            holds = jumps = jumps || holds;
        for (const Node &child : node.children)
            holds = follow(child, holds) || (holds && !isSequence);
        return holds || (node.isJump && (jumps || leaves));
    }

    bool followLoop(const Node &loop, bool holds)
    {
        const bool isFor = loop.kind == Node::For;
        if (isFor)
            holds = follow(loop[0], holds);
        holds |= repeats.count(&loop) != 0;
        if (isFor)
            holds = follow(loop[1], holds);
        const bool outer = std::exchange(leaves, false);
        const bool afterBody = follow(loop[isFor ? 3 : 0], holds);
        const bool left = std::exchange(leaves, outer);
        if (follow(loop[isFor ? 2 : 1], afterBody || left))
            repeats.insert(&loop);
        return holds || left || repeats.count(&loop) != 0;
    }
};

} // namespace

bool isLiveAfter(const Function &function, const Node &nest, const Variable &variable)
{
    Search search{nest, variable};
    size_t before = 0;
    do {
        before = search.repeats.size() + search.jumps;
        search.follow(function.body, false);
    } while (search.repeats.size() + search.jumps != before);
    return search.isRead;
}

} // namespace socl::offload
