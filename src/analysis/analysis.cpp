// The module's interface: a kernel's relations, and the tables of its recent launch shapes.
#include "analysis/analysis.h"
#include "analysis/explain.hpp"
#include "analysis/flow/bytes.hpp"
#include "analysis/inspect/inspect.hpp"
#include "analysis/service.hpp"
#include "analysis/specialise/specialise.hpp"
#include "analysis/specialise/stride.hpp"

#include "util/log.h"

#include <atomic>
#include <list>
#include <mutex>

using namespace socl::analysis;

namespace {

// Work is counted in evaluated nodes, of a few hundred nanoseconds each, and not timed, so that the
// same program always gets the same footprints.
constexpr int64_t shapeBudget = 100'000;

// A kernel whose every launch has a new shape must not spend more on specialising than it can gain.
// It starts with this much to spend, and earns one more unit for so many work-items launched.
constexpr int64_t fullAllowance = 4 * shapeBudget;
constexpr uint64_t itemsPerUnit = 16384;

// What a proof by ISL is charged.
constexpr int64_t proofCost = 2'000;

class Allowance {
public:
    void earn(const streamocl_range &range)
    {
        const uint64_t items = range.global_size[0] * range.global_size[1] * range.global_size[2];
        left = std::min(left + static_cast<int64_t>(items / itemsPerUnit) + 1, fullAllowance);
    }

    int64_t left = fullAllowance;
};

// Whether some regions cover a range of offsets, as ISL found.
struct Proof {
    std::vector<socl_region> regions;
    int64_t begin, end;
    bool covers;
};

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

std::vector<NodeId> listArguments(const Relations &kernel)
{
    std::vector<NodeId> arguments;
    for (const auto &[id, node] : llvm::enumerate(kernel.nodes))
        if (node.op == Op::Argument)
            arguments.push_back(id);
    return arguments;
}

std::atomic<uint64_t> nextSerial;

} // namespace

struct socl_relations {
    explicit socl_relations(const socl_kernel_ir &ir)
        : info(*socl_kernel_ir_info(&ir)), kernel(obtainRelations(ir))
    {
    }
    socl_relations(const socl_relations &) = delete;
    socl_relations &operator=(const socl_relations &) = delete;
    ~socl_relations() { socl_footprint_clear(&scratch); }

    void findFootprint(const streamocl_range &range, const void *arguments, socl_footprint &out);
    void findMustWrites(const streamocl_range &range, const void *arguments, socl_footprint &out);
    bool proveCover(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end);
    Figures findStrides(const streamocl_range &range, const void *arguments);
    void addInputs(llvm::ArrayRef<NodeId> wanted, const streamocl_range &range,
                   const void *arguments, GString *key) const;

    const socl_kernel_info &info;
    const Relations kernel;
    const Inspector inspector{kernel};
    const std::vector<NodeId> inputs = listArguments(kernel);
    const uint64_t serial = nextSerial++;

    std::mutex lock; // guards the rest
    ShapeCache footprints, mustWrites, strides, trips;
    uint64_t shapes = 0, rejections = 0;
    // Asking for must-writes never changes a footprint.
    Allowance forFootprints, forMustWrites;
    std::optional<ShapeTable> fallback;
    std::list<Proof> proofs; // the newest first
    socl_footprint scratch{};
};

void socl_relations::findFootprint(const streamocl_range &range, const void *arguments,
                                   socl_footprint &out)
{
    for (int d = 0; d < 3; d++)
        out.cell_size[d] = kernel.groupCells ? range.local_size[d] : 1;
    forFootprints.earn(range);
    if (footprints.apply(range, arguments, out))
        return;
    bool rejected = false;
    if (forFootprints.left > 0) {
        int64_t budget = shapeBudget;
        const ShapeTable &table =
            footprints.add(specialise(kernel, range, arguments, budget, rejected));
        forFootprints.left -= shapeBudget - budget;
        shapes++;
        if (rejected && rejections++ == 0)
            socl_log(SOCL_LOG_INFO, "a launch of kernel %s is outside what Polly has assumed",
                     info.name);
        if (table.apply(range, arguments, out))
            return;
    }
    int64_t nothing = 0;
    if (!fallback || !fallback->apply(range, arguments, out))
        fallback.emplace(specialise(kernel, range, arguments, nothing, rejected))
            .apply(range, arguments, out);
}

void socl_relations::findMustWrites(const streamocl_range &range, const void *arguments,
                                    socl_footprint &out)
{
    out.region_count = 0;
    forMustWrites.earn(range);
    if (kernel.mustWrites.empty() || mustWrites.apply(range, arguments, out) ||
        forMustWrites.left <= 0)
        return;
    int64_t budget = shapeBudget;
    mustWrites.add(specialiseMustWrites(kernel, range, arguments, budget))
        .apply(range, arguments, out);
    forMustWrites.left -= shapeBudget - budget;
}

bool socl_relations::proveCover(llvm::ArrayRef<socl_region> regions, int64_t begin, int64_t end)
{
    constexpr size_t maxProofs = 16;
    for (const Proof &proof : proofs)
        if (proof.begin == begin && proof.end == end && proof.regions.size() == regions.size() &&
            std::equal(regions.begin(), regions.end(), proof.regions.begin(), haveSameBytes))
            return proof.covers;
    if (forMustWrites.left <= 0)
        return false;
    forMustWrites.left -= proofCost;
    if (proofs.size() == maxProofs)
        proofs.pop_back();
    proofs.push_front({regions.vec(), begin, end, cover(regions, begin, end)});
    return proofs.front().covers;
}

Figures socl_relations::findStrides(const streamocl_range &range, const void *arguments)
{
    Figures figures;
    if (!strides.apply(range, arguments, figures))
        strides.add(tabulateStrides(kernel, range, arguments)).apply(range, arguments, figures);
    return figures;
}

void socl_relations::addInputs(llvm::ArrayRef<NodeId> wanted, const streamocl_range &range,
                               const void *arguments, GString *key) const
{
    llvm::SmallVector<uint64_t, 32> words = {serial, range.dimensions};
    for (int d = 0; d < 3; d++)
        words.append({range.global_size[d], range.local_size[d], range.group_count[d],
                      range.global_offset[d]});
    for (const NodeId id : wanted) {
        const Node &node = kernel.nodes[id];
        words.push_back(
            readInput(static_cast<const char *>(arguments) + node.value, node.bits / 8));
    }
    g_string_append_len(key, reinterpret_cast<const char *>(words.data()),
                        static_cast<gssize>(words.size_in_bytes()));
}

socl_relations *socl_relations_new(const socl_kernel_ir *ir)
{
    return new socl_relations(*ir);
}

void socl_relations_free(socl_relations *relations)
{
    delete relations;
}

GBytes *socl_binary_with_relations(socl_module *module)
{
    return binaryWithRelations(*module);
}

socl_origin socl_relations_origin(const socl_relations *relations)
{
    const Relations &kernel = relations->kernel;
    const size_t byPolly =
        llvm::count_if(kernel.accesses, [](const Relation &access) { return access.byPolly; });
    if (byPolly == kernel.accesses.size() + kernel.fallbacks.size())
        return SOCL_FROM_POLLY;
    return byPolly > 0 ? SOCL_FROM_BOTH : SOCL_FROM_FALLBACK;
}

const char *socl_origin_name(socl_origin origin)
{
    static const char *const names[] = {"polly", "mixed", "fallback"};
    return names[origin];
}

uint32_t socl_relations_mode(const socl_relations *relations, uint32_t arg)
{
    return relations->kernel.modes[arg];
}

uint32_t socl_relations_commutation(const socl_relations *relations, uint32_t arg)
{
    return relations->kernel.commutations[arg];
}

void socl_relations_specialise(socl_relations *relations, const streamocl_range *range,
                               const void *arguments, socl_footprint *footprint)
{
    const std::lock_guard hold(relations->lock);
    relations->findFootprint(*range, arguments, *footprint);
}

void socl_relations_must_writes(socl_relations *relations, const streamocl_range *range,
                                const void *arguments, socl_footprint *footprint)
{
    const std::lock_guard hold(relations->lock);
    relations->findMustWrites(*range, arguments, *footprint);
}

gboolean socl_relations_overwrites(socl_relations *relations, const streamocl_range *range,
                                   const void *arguments, uint32_t arg, int64_t begin, int64_t end)
{
    if (begin >= end)
        return FALSE;
    const std::lock_guard hold(relations->lock);
    relations->findMustWrites(*range, arguments, relations->scratch);
    const auto regions =
        llvm::ArrayRef(relations->scratch.regions, relations->scratch.region_count)
            .drop_while([arg](const socl_region &region) { return region.arg != arg; })
            .take_while([arg](const socl_region &region) { return region.arg == arg; });
    const std::optional<bool> plainly = coverPlainly(regions, begin, end);
    return plainly ? *plainly : relations->proveCover(regions, begin, end);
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

uint64_t socl_relations_rejections(socl_relations *relations)
{
    const std::lock_guard hold(relations->lock);
    return relations->rejections;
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
    relations->findFootprint(wide, arguments, relations->scratch);
    if (!areIndependent(relations->scratch, addresses))
        return FALSE;
    *range = wide;
    return TRUE;
}

gboolean socl_relations_single_trip(socl_relations *relations, const streamocl_range *range,
                                    const void *arguments)
{
    if (relations->kernel.strideLoops.empty() || range->global_size[1] * range->global_size[2] != 1)
        return FALSE;
    const std::lock_guard hold(relations->lock);
    const Figures figures = relations->findStrides(*range, arguments);
    return !figures.empty() && figures[0] <= range->global_size[0];
}

gboolean socl_relations_has_sum(const socl_relations *relations)
{
    return relations->kernel.sumLoop != noLoop;
}

uint64_t socl_relations_count_trips(socl_relations *relations, const streamocl_range *range,
                                    const void *arguments)
{
    if (relations->kernel.sumLoop == noLoop || range->global_size[1] * range->global_size[2] != 1)
        return 0;
    const std::lock_guard hold(relations->lock);
    Figures figures;
    if (!relations->trips.apply(*range, arguments, figures))
        relations->trips.add(tabulateTrips(relations->kernel, *range, arguments))
            .apply(*range, arguments, figures);
    return !figures.empty() && figures[1] > 0 && figures[1] - figures[0] <= 1
               ? static_cast<uint64_t>(figures[1])
               : 0;
}

uint32_t socl_relations_indexing(const socl_relations *relations, uint32_t arg)
{
    return relations->inspector.indexing(arg);
}

void socl_relations_inspect(const socl_relations *relations, const streamocl_range *range,
                            const void *arguments, const socl_inspected_buffer *buffers,
                            uint32_t count, socl_footprint *found)
{
    const std::vector<socl_region> regions =
        relations->inspector.inspect(*range, arguments, {buffers, count});
    for (int d = 0; d < 3; d++)
        found->cell_size[d] = relations->kernel.groupCells ? range->local_size[d] : 1;
    found->capacity = found->region_count = regions.size();
    found->regions = g_renew(socl_region, found->regions, found->capacity);
    llvm::copy(regions, found->regions);
}

void socl_relations_add_inputs(const socl_relations *relations, const streamocl_range *range,
                               const void *arguments, GString *key)
{
    relations->addInputs(relations->inputs, *range, arguments, key);
}

void socl_relations_add_inspection_inputs(const socl_relations *relations,
                                          const streamocl_range *range, const void *arguments,
                                          GString *key)
{
    relations->addInputs(relations->inspector.arguments(), *range, arguments, key);
}
