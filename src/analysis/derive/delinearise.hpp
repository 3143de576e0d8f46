// Rewrites integer nodes in the affine form that Polly needs. A pitch that only the launch knows
// makes an offset non-affine, so each such factor gets a dimension of its own:
//
//     4 * sext(y * w + x + k - w)    becomes    A[4*y - 4][4*x + 4*k], with the strides w and 1
//
// Polly computes with integers that never wrap, and the machine does not. So each result comes with
// a context: a condition under which the two agree, here that y * w + x + k - w fits in 32 bits.
#pragma once

#include "analysis/derive/graph.hpp"

#include <llvm/ADT/SmallVector.h>

#include <map>

namespace socl::analysis {

// A symbol is a node, read as signed. It is a loop's counter, or else a parameter: something that
// is fixed for a work-item, and piecewise linear in its id once the launch is known.
struct Affine {
    std::map<NodeId, int64_t> factors; // of the symbols
    int64_t constant = 0;

    bool operator<(const Affine &other) const
    {
        return std::tie(factors, constant) < std::tie(other.factors, other.constant);
    }
};

struct Subscript {
    NodeId stride; // in bytes; fixed for a launch, and of 64 bits
    Affine index;
};

// The loops around a place in the kernel, by their loopBit.
struct Nest {
    uint64_t counted = 0;
    uint64_t cut = 0; // held at their first iteration
};

class Delineariser {
public:
    explicit Delineariser(Graph &nodes) : graph(nodes) {}

    // These two add to `context`, unless they fail.
    std::optional<Affine> affine(NodeId id, bool isSigned, Nest around, NodeId &context);
    std::optional<llvm::SmallVector<Subscript, 3>> subscripts(NodeId offset, Nest around,
                                                              NodeId &context);

private:
    using Monomial = std::vector<NodeId>; // sorted symbols, of which at most one varies
    using Polynomial = std::map<Monomial, int64_t>;

    std::optional<Polynomial> start(NodeId id, bool isSigned, Nest around);
    std::optional<Polynomial> read(NodeId id, bool isSigned);
    std::optional<Polynomial> expand(NodeId id, bool isSigned);
    std::optional<Polynomial> combine(const Node &node, bool isSigned);
    std::optional<Polynomial> parameter(NodeId id, bool isSigned);
    bool isParameter(NodeId id);
    NodeId product(const Monomial &symbols);
    Affine flatten(const Polynomial &sum);

    Graph &graph;
    std::vector<bool> parameters; // whether each node can be one
    Nest nest;
    NodeId fits = 0; // the context so far
    int visitsLeft = 0;
};

// The node of `sum` in integers of this width.
NodeId toNode(Graph &graph, const Affine &sum, unsigned bits);

} // namespace socl::analysis
