// Flow between commands, by ISL's dataflow analysis.
//
// Command i may write at the time 2i, and must write at 2i + 1. So a must-write kills all stores
// before it, those that its own command only may make included. Each byte that the last command
// reads is an instance of its own, so that the dependences tell bytes apart.
#include "analysis/flow/bytes.hpp"

#include <isl/flow.h>
#include <isl/map.h>
#include <isl/space.h>
#include <isl/union_map.h>
#include <isl/union_set.h>
#include <llvm/ADT/STLExtras.h>

#include <string>
#include <vector>

using namespace socl::analysis;

namespace {

constexpr unsigned long maxOperations = 50'000;
constexpr size_t maxStores = 64;

// The addresses that a region is confined to.
std::pair<int64_t, int64_t> hullOf(const socl_bound_region &bound)
{
    return {bound.address + std::clamp<int64_t>(bound.region.low, 0, bound.size),
            bound.address + std::clamp<int64_t>(bound.region.high, 0, bound.size)};
}

bool mayMeet(const socl_bound_region &a, const socl_bound_region &b)
{
    return std::max(hullOf(a).first, hullOf(b).first) <
           std::min(hullOf(a).second, hullOf(b).second);
}

struct Store {
    const socl_bound_region *bound;
    uint32_t command;
};

std::vector<const socl_region *> listRegions(llvm::ArrayRef<const socl_bound_region *> reads,
                                             llvm::ArrayRef<Store> stores)
{
    std::vector<const socl_region *> regions;
    for (const socl_bound_region *read : reads)
        regions.push_back(&read->region);
    for (const Store &store : stores)
        regions.push_back(&store.bound->region);
    return regions;
}

// If a region does not fit the grid, a null set runs through all of this, and the flow has failed.
class Flow {
public:
    Flow(llvm::ArrayRef<const socl_bound_region *> reads, llvm::ArrayRef<Store> stores,
         uint32_t reader)
        : grid(listRegions(reads, stores)), origin(stores.front().bound->address)
    {
        isl_set *read = grid.nothing(context.get());
        for (const socl_bound_region *bound : reads)
            read = isl_set_union(read, bytes(*bound));
        isl_map *sink =
            isl_map_set_tuple_name(isl_set_identity(isl_set_coalesce(read)), isl_dim_in, "read");
        isl_union_map *order = isl_union_map_from_map(isl_map_from_domain_and_range(
            isl_set_universe(isl_space_domain(isl_map_get_space(sink))), timeOf(reader, false)));

        isl_union_map *none = isl_union_map_empty(isl_space_params_alloc(context.get(), 0));
        isl_union_map *writes[] = {isl_union_map_copy(none), none};
        for (const auto &[bound, command] : stores) {
            isl_union_map *&kind = writes[bound->must ? 1 : 0];
            kind = isl_union_map_add_map(kind, isl_map_from_domain_and_range(
                                                   statement(command, bound->must), bytes(*bound)));
            order = isl_union_map_add_map(
                order, isl_map_from_domain_and_range(statement(command, bound->must),
                                                     timeOf(command, bound->must)));
        }
        isl_union_access_info *question =
            isl_union_access_info_from_sink(isl_union_map_from_map(sink));
        question = isl_union_access_info_set_may_source(question, writes[0]);
        question = isl_union_access_info_set_must_source(question, writes[1]);
        question = isl_union_access_info_set_schedule_map(question, order);
        isl_union_flow *flow = isl_union_access_info_compute_flow(question);
        isl_union_map *possible = isl_union_flow_get_may_dependence(flow);
        reaching = isl_union_map_domain(isl_union_map_copy(possible));
        doubtful = isl_union_map_domain(
            isl_union_map_subtract(possible, isl_union_flow_get_must_dependence(flow)));
        isl_union_flow_free(flow);
    }
    Flow(const Flow &) = delete;
    Flow &operator=(const Flow &) = delete;
    ~Flow()
    {
        isl_union_set_free(reaching);
        isl_union_set_free(doubtful);
    }

    bool reaches(uint32_t command) { return has(reaching, command); }
    bool isCertain(uint32_t command) { return !has(doubtful, command); }
    bool hasFailed() const { return failed || isl_ctx_last_error(context.get()) != isl_error_none; }

private:
    isl_set *bytes(const socl_bound_region &bound) const
    {
        const int64_t start = bound.address - origin;
        return grid.bytesOf(context.get(), bound.region, start, start, start + bound.size);
    }

    isl_set *timeOf(uint32_t command, bool must) const
    {
        return isl_set_fix_si(isl_set_universe(isl_space_set_alloc(context.get(), 0, 1)),
                              isl_dim_set, 0, static_cast<int>(2 * command) + (must ? 1 : 0));
    }

    isl_set *statement(uint32_t command, bool must) const
    {
        const std::string name = (must ? "must" : "may") + std::to_string(command);
        return isl_set_set_tuple_name(isl_set_universe(isl_space_set_alloc(context.get(), 0, 0)),
                                      name.c_str());
    }

    bool has(isl_union_set *statements, uint32_t command)
    {
        isl_union_set *own = isl_union_set_from_set(statement(command, false));
        isl_union_set *common = isl_union_set_intersect(
            isl_union_set_add_set(own, statement(command, true)), isl_union_set_copy(statements));
        const isl_bool empty = isl_union_set_is_empty(common);
        isl_union_set_free(common);
        failed |= empty == isl_bool_error;
        return empty != isl_bool_true;
    }

    const IslContext context = newIslContext(maxOperations);
    const Grid grid;
    const int64_t origin; // of the grid; rows that start at a buffer's own are not cut in two
    isl_union_set *reaching, *doubtful; // the statements that store
    bool failed = false;
};

} // namespace

gboolean socl_find_flow(const socl_flow_command *commands, uint32_t reader, GArray *sources)
{
    const auto regionsOf = [commands](uint32_t command) {
        return llvm::ArrayRef(commands[command].regions, commands[command].count);
    };
    std::vector<const socl_bound_region *> reads;
    for (const socl_bound_region &bound : regionsOf(reader))
        if ((bound.region.mode & SOCL_READ) != 0)
            reads.push_back(&bound);

    std::vector<Store> stores;
    std::vector<socl_flow_source> found;
    for (uint32_t command = 0; command < reader; command++)
        for (const socl_bound_region &bound : regionsOf(command)) {
            const auto meets = [&](const socl_bound_region *read) { return mayMeet(*read, bound); };
            if ((bound.region.mode & SOCL_WRITE) == 0 || llvm::none_of(reads, meets))
                continue;
            stores.push_back({&bound, command});
            if (found.empty() || found.back().command != command)
                found.push_back({command, FALSE});
        }

    llvm::erase_if(reads, [&](const socl_bound_region *read) {
        return llvm::none_of(stores,
                             [&](const Store &store) { return mayMeet(*read, *store.bound); });
    });
    bool isExact = stores.empty();
    if (!isExact && stores.size() <= maxStores) {
        Flow flow(reads, stores, reader);
        std::vector<socl_flow_source> exact;
        for (const socl_flow_source &source : found)
            if (flow.reaches(source.command))
                exact.push_back({source.command, flow.isCertain(source.command)});
        isExact = !flow.hasFailed();
        if (isExact)
            found = std::move(exact);
    }
    g_array_set_size(sources, 0);
    g_array_append_vals(sources, found.data(), found.size());
    return isExact;
}
