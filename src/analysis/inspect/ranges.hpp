// Evaluates nodes for a box of cells, as ranges of numbers. Unlike a Path, this looks into memory:
// a load from an index buffer gives the least and the greatest of the elements that it may reach.
//
//     row in [512, 1023]  ->  start[row] in [2560, 5115]  ->  column[k] in [448, 1090]
#pragma once

#include "analysis/analysis.h"
#include "analysis/relations.hpp"
#include "analysis/specialise/sum.hpp"

#include <llvm/ADT/DenseMap.h>

#include <optional>

namespace socl::analysis {

// Every `stride`th number from `low` to `high`. A single number has the stride 0.
struct Range {
    Wide low, high, stride;

    Wide count() const { return stride == 0 ? 1 : ((high - low) / stride) + 1; }
    bool operator==(const Range &other) const
    {
        return low == other.low && high == other.high && stride == other.stride;
    }
};

Range hull(const Range &a, const Range &b);

class RangeEvaluator {
public:
    RangeEvaluator(const Relations &kernel, const streamocl_range &launch, const void *block,
                   llvm::ArrayRef<socl_inspected_buffer> buffers);

    // The offsets of the first and the last byte that the cells may touch, if there are any.
    std::optional<Range> bytesOf(const Relation &access, const streamocl_box &cells);

private:
    // The values that the guards leave to a load, as they rule out the padding of a sparse matrix.
    struct Filter {
        int64_t low = INT64_MIN, high = INT64_MAX;
        std::optional<int64_t> except;
    };
    struct Memo {
        uint64_t generation = 0;
        Range range;
        Filter filter;
    };
    struct Reading {
        Range offsets, values;
    };

    void visitIterations(const Relation &access, uint64_t loops, Wide copies,
                         std::optional<Range> &bytes);
    void startAfresh(NodeId domain);
    void assume(NodeId condition, bool holds);
    void narrow(NodeId id, Wide low, Wide high, bool isSigned);
    void exclude(NodeId id, Wide excluded);
    void applyFilter(NodeId id);
    std::optional<bool> truth(NodeId id);

    // Congruent to the node's bits.
    Range value(NodeId id);
    Range integer(NodeId id, bool isSigned);
    Range evaluate(NodeId id);
    Range workItemId(const Node &node) const;
    Range multiply(const Range &a, const Range &b, unsigned bits) const;
    Range divide(const Node &node, bool isSigned, bool wantsRemainder);
    Range shiftRight(const Node &node, bool isSigned);
    Range bitwiseAnd(const Node &node);
    Range extremum(const Node &node, bool isSigned, bool isMax);
    Range counter(uint32_t loop);
    std::optional<Wide> repeatsAllowedBy(const LoopTest &test);
    std::optional<Range> read(NodeId id, const Range &offsets, const Filter &filter);
    Range readOnce(NodeId id, const Range &offsets);
    Range load(NodeId id, const Filter *filter);

    const Relations &relations;
    const streamocl_range &range;
    const void *arguments;
    std::vector<socl_inspected_buffer> byArgument;
    std::vector<const Load *> loads;          // of each node; null unless its buffer can be read
    std::vector<std::vector<LoopTest>> tests; // of each loop
    Wide allowance = 0;                       // the bytes that may still be read

    streamocl_box box{};
    std::vector<std::pair<NodeId, Wide>> iterations; // counters that are held at one value
    std::vector<Memo> memos;
    llvm::SmallDenseMap<NodeId, Reading> readings; // the latest of each load, for this box
    uint64_t generation = 0;
    unsigned depth = 0;
    bool isEmpty = false; // no cell meets what has been assumed
};

} // namespace socl::analysis
