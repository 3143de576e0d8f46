// Regions whose bounds still move with the parameters of the launch. See socl_region.
#pragma once

#include "analysis/analysis.h"
#include "analysis/specialise/project.hpp"

#include <array>
#include <optional>

namespace socl::analysis {

struct CellTerm {
    uint32_t dimension;
    Wide divisor;
    Number shift; // 0 if the divisor is 1
    Wide stride;
};

struct Span {
    Wide stride;
    Number count;
};

struct Region {
    uint32_t arg;
    uint32_t mode;
    socl_precision precision;
    std::array<Interval, cellVariables> cells;
    Number base, width;
    Interval bytes; // the first and the last that may be touched
    bool clipped;   // it is exact only thanks to `bytes`
    llvm::SmallVector<CellTerm, 3> terms;
    llvm::SmallVector<Span, 2> spans;
};

// A box that reaches past the end of a row takes in the next one, and with it dependences that do
// not exist. If a constraint cuts the box short for a few cells at the edge of a dimension below
// `outermost`, this takes those out of `piece` and returns them.
std::optional<Piece> splitOffBorder(Piece &piece, const Linear &offset, uint32_t outermost);

// The `size` bytes at `offset`, over `piece`; nothing if that turns out to be empty. The caller
// fills in the argument and the mode.
std::optional<Region> describeRegion(Piece piece, const Linear &offset, const Linear &size,
                                     Projector &projector);

// Makes the cells of `region` touch all of its `bytes`, or all of its buffer.
void coarsenToInterval(Region &region);
void coarsenToWhole(Region &region);

// Sorts the spans, and folds each that continues another, or the width, into that.
void foldSpans(Trace &trace, Region &region);

// Replaces regions of one argument by fewer that hold the same bytes for each cell.
void mergeExactly(Trace &trace, std::vector<Region> &regions, uint32_t outermost);

// Replaces regions of one argument by fewer that cover them; exactly, unless there are many.
void mergeRegions(Trace &trace, std::vector<Region> &regions, uint32_t outermost);

} // namespace socl::analysis
