// The module's interface: a kernel's relations, and the tables of its recent launch shapes.
#include "analysis/analysis.h"
#include "analysis/explain.hpp"
#include "analysis/service.hpp"
#include "analysis/specialise/specialise.hpp"
#include "analysis/specialise/stride.hpp"

#include <list>
#include <mutex>

using namespace socl::analysis;

namespace {

// Work is counted in evaluated nodes, of a few hundred nanoseconds each, and not timed, so that the
// same program always gets the same footprints.
constexpr int64_t shapeBudget = 100'000;

// A kernel whose every launch has a new shape must not spend more on specialising than it can gain. It
// starts with this much to spend, and earns one more unit for so many work-items launched.
constexpr int64_t fullAllowance = 4 * shapeBudget;
constexpr uint64_t itemsPerUnit = 16384;

class ShapeCache {
public:
    template <class Result>
    bool apply(const streamocl_range &range, const void *arguments, Result &result)
    {
        for (auto table = tables.begin(); table != tables.end(); ++table)
            if (table->apply(range, arguments, result)) {
                tables.splice(tables.begin(), tables, table);
                return true;
            }
        return false;
    }

    const ShapeTable &add(ShapeTable table)
    {
        if (tables.size() == maxShapes)
            tables.pop_back();
        return tables.emplace_front(std::move(table));
    }

private:
    static constexpr size_t maxShapes = 128;
    std::list<ShapeTable> tables; // the most recently used first
};

} // namespace

struct socl_relations {
    explicit socl_relations(const socl_kernel_ir &ir)
        : info(*socl_kernel_ir_info(&ir)), kernel(obtainRelations(ir))
    {
    }
    socl_relations(const socl_relations &) = delete;
    socl_relations &operator=(const socl_relations &) = delete;
    ~socl_relations() { socl_footprint_clear(&widened); }

    void findFootprint(const streamocl_range &range, const void *arguments, socl_footprint &out);
    Figures findStrides(const streamocl_range &range, const void *arguments);

    const socl_kernel_info &info;
    const Relations kernel;

    std::mutex lock; // guards the rest
    ShapeCache footprints, strides;
    uint64_t shapes = 0;
    int64_t allowance = fullAllowance;
    std::optional<ShapeTable> fallback;
    socl_footprint widened{};
};

void socl_relations::findFootprint(const streamocl_range &range, const void *arguments,
                                   socl_footprint &out)
{
    uint64_t items = 1;
    for (int d = 0; d < 3; d++) {
        out.cell_size[d] = kernel.groupCells ? range.local_size[d] : 1;
        items *= range.global_size[d];
    }
    allowance = std::min(allowance + static_cast<int64_t>(items / itemsPerUnit) + 1, fullAllowance);
    if (footprints.apply(range, arguments, out))
        return;
    if (allowance > 0) {
        int64_t budget = shapeBudget;
        const ShapeTable &table = footprints.add(specialise(kernel, range, arguments, budget));
        allowance -= shapeBudget - budget;
        shapes++;
        if (table.apply(range, arguments, out))
            return;
    }
    int64_t nothing = 0;
    if (!fallback || !fallback->apply(range, arguments, out))
        fallback.emplace(specialise(kernel, range, arguments, nothing))
            .apply(range, arguments, out);
}

Figures socl_relations::findStrides(const streamocl_range &range, const void *arguments)
{
    Figures figures;
    if (!strides.apply(range, arguments, figures))
        strides.add(tabulateStrides(kernel, range, arguments)).apply(range, arguments, figures);
    return figures;
}

socl_relations *socl_relations_new(const socl_kernel_ir *ir)
{
    return new socl_relations(*ir);
}

void socl_relations_free(socl_relations *relations)
{
    delete relations;
}

uint32_t socl_relations_mode(const socl_relations *relations, uint32_t arg)
{
    return relations->kernel.modes[arg];
}

void socl_relations_specialise(socl_relations *relations, const streamocl_range *range,
                               const void *arguments, socl_footprint *footprint)
{
    const std::lock_guard hold(relations->lock);
    relations->findFootprint(*range, arguments, *footprint);
}

GArray *socl_relations_explain(const socl_relations *relations)
{
    return explain(relations->kernel, relations->info);
}

uint64_t socl_relations_shapes(socl_relations *relations)
{
    const std::lock_guard hold(relations->lock);
    return relations->shapes;
}

gboolean socl_relations_widen(socl_relations *relations, streamocl_range *range,
                              const void *arguments, gboolean overlapping)
{
    if (relations->kernel.strideLoops.empty() || range->global_size[1] * range->global_size[2] != 1)
        return FALSE;
    const std::lock_guard hold(relations->lock);
    const Figures figures = relations->findStrides(*range, arguments);
    if (figures.empty() || figures[0] <= range->global_size[0] || figures[0] > INT32_MAX)
        return FALSE;

    streamocl_range wide = *range;
    wide.group_count[0] =
        (static_cast<uint64_t>(figures[0]) + wide.local_size[0] - 1) / wide.local_size[0];
    wide.global_size[0] = wide.group_count[0] * wide.local_size[0];
    if (relations->findStrides(wide, arguments) != figures)
        return FALSE;

    llvm::SmallVector<uint64_t, 16> addresses;
    for (uint32_t i = 0; overlapping && i < relations->info.arg_count; i++) {
        const char *place = static_cast<const char *>(arguments) + relations->info.args[i].offset;
        addresses.push_back(relations->kernel.modes[i] != 0 ? readInput(place, sizeof(uint64_t))
                                                            : 0);
    }
    relations->findFootprint(wide, arguments, relations->widened);
    if (!areIndependent(relations->widened, addresses))
        return FALSE;
    *range = wide;
    return TRUE;
}
