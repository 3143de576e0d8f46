// The footprint of all launches of one shape, as tables that take no library to evaluate.
#pragma once

#include "analysis/specialise/region.hpp"

namespace socl::analysis {

using Figures = llvm::SmallVector<Wide, 8>;

class ShapeTable {
public:
    // Takes the guards that `trace` has collected while the regions and figures were worked out.
    ShapeTable(Trace &trace, llvm::ArrayRef<Region> described, llvm::ArrayRef<Number> results = {});

    // Fills in the regions of `footprint`, or returns false if the launch has another shape.
    bool apply(const streamocl_range &range, const void *arguments,
               socl_footprint &footprint) const;
    // Likewise, for the figures.
    bool apply(const streamocl_range &range, const void *arguments, Figures &out) const;

private:
    struct Factor {
        int64_t value;
        uint32_t slot;
    };
    struct Form {
        Wide constant;
        uint32_t first, count; // in `factors`
    };
    // How to compute one parameter, and the bounds on it.
    struct Slot {
        Parameter::Kind kind;
        uint8_t bytes;
        uint32_t place; // the offset of an input, or the first of two forms in `operands`
        int64_t low, high;
    };
    struct Guard {
        Form form;
        Bounds bounds;
    };
    struct Patch {
        Form form;
        size_t place; // of an int64_t in `regions`, in bytes
    };
    class Builder;
    using Values = llvm::SmallVector<int64_t, 128>;

    bool match(const streamocl_range &range, const void *arguments, Values &values) const;

    Wide evaluate(const Form &form, const int64_t *values) const;

    std::vector<Factor> factors;
    std::vector<Form> operands, figures;
    std::vector<Slot> slots;
    std::vector<Guard> guards;
    std::vector<Patch> patches;
    std::vector<socl_region> regions;
};

} // namespace socl::analysis
