#include "analysis/inspect/loop_tests.hpp"

namespace socl::analysis {
namespace {

// Of a limit's expression, and of the conditions that are looked through for a test.
constexpr unsigned maxDepth = 6;

class TestFinder {
public:
    TestFinder(const Relations &relations, uint32_t loop, llvm::ArrayRef<const Load *> loads)
        : nodes(relations.nodes), counter(relations.loops[loop].counter), bit(loopBit(loop)),
          loads(loads)
    {
    }

    void addTests(NodeId condition, bool holds, unsigned depth, std::vector<LoopTest> &tests) const
    {
        using Order = LoopTest::Order;
        const Node &node = nodes[condition];
        if (depth == maxDepth)
            return;
        if (node.op == Op::Not) {
            addTests(node.a, !holds, depth + 1, tests);
        } else if (node.op == (holds ? Op::Both : Op::Either)) {
            addTests(node.a, holds, depth + 1, tests);
            addTests(node.b, holds, depth + 1, tests);
        } else if (node.op == Op::SignedLess || node.op == Op::UnsignedLess) {
            const bool isSigned = node.op == Op::SignedLess;
            addTest(node.a, holds ? Order::Below : Order::AtLeast, node.b, isSigned, tests);
            addTest(node.b, holds ? Order::Above : Order::AtMost, node.a, isSigned, tests);
        }
    }

private:
    bool isFixed(NodeId id, unsigned depth = 0) const
    {
        const Node &node = nodes[id];
        if ((node.loops & bit) == 0)
            return true;
        if (depth == maxDepth || (node.op <= Op::Elsewhere && !loads[id]))
            return false;
        return loads[id] ? isFixed(loads[id]->offset, depth + 1)
                         : isFixed(node.a, depth + 1) && isFixed(node.b, depth + 1) &&
                               isFixed(node.c, depth + 1);
    }

    // The translator writes an induction variable as `start + increment * counter`.
    void addTest(NodeId moving, LoopTest::Order order, NodeId limit, bool isSigned,
                 std::vector<LoopTest> &tests) const
    {
        LoopTest test{0, 0, limit, order, isSigned, isSigned};
        if (const Op op = nodes[moving].op; op == Op::SignExtend || op == Op::ZeroExtend) {
            test.signedStart = op == Op::SignExtend;
            moving = nodes[moving].a;
        }
        if (nodes[moving].op == Op::Add) {
            test.start = nodes[moving].a;
            moving = nodes[moving].b;
        }
        test.increment = nodes[moving].a;
        const NodeId iteration = nodes[moving].b;
        if (nodes[moving].op == Op::Multiply &&
            (nodes[iteration].op == Op::Truncate ? nodes[iteration].a : iteration) == counter &&
            (nodes[limit].loops & bit) != 0 && isFixed(limit) && isFixed(test.start) &&
            isFixed(test.increment))
            tests.push_back(test);
    }

    const std::vector<Node> &nodes;
    const NodeId counter;
    const uint64_t bit;
    llvm::ArrayRef<const Load *> loads;
};

} // namespace

std::vector<LoopTest> findLoopTests(const Relations &relations, uint32_t loop,
                                    llvm::ArrayRef<const Load *> loads)
{
    const LoopBounds &bounds = relations.loops[loop];
    std::vector<LoopTest> tests =
        llvm::ArrayRef(relations.tests).slice(bounds.firstTest, bounds.testCount);
    TestFinder(relations, loop, loads).addTests(bounds.repeats, true, 0, tests);
    return tests;
}

} // namespace socl::analysis
