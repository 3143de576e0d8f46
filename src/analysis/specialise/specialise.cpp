#include "analysis/specialise/specialise.hpp"

#include "analysis/specialise/path.hpp"

namespace socl::analysis {
namespace {

// A domain, or one access over all of its domain, that forks more often is evaluated without forks.
constexpr size_t maxPaths = 48;

// What describing a region costs, in nodes.
constexpr int64_t regionCost = 40;

// Of one argument.
constexpr size_t maxMustRegions = 32;

class Specialiser {
public:
    Specialiser(const Relations &kernel, Trace &launch, int64_t &budget, bool groupCells)
        : relations(kernel), trace(launch), fuel(budget), reserve(budget / 2),
          everything(kernel, launch, budget, groupCells), regions(kernel.modes.size()),
          wholeModes(kernel.modes.size())
    {
        while (outermost > 0 && everything.piece.variables[outermost].bounds.high.value == 0)
            outermost--;
    }

    std::vector<Region> findFootprint(bool &rejected)
    {
        for (const Fallback &access : relations.fallbacks)
            wholeModes[access.arg] |= access.mode;
        for (const Relation &access : relations.accesses) {
            if ((access.mode & ~wholeModes[access.arg]) == 0)
                continue;
            const bool hasStandby = access.standby != noStandby;
            if ((!hasStandby || meetsContext(access)) && add(access))
                continue;
            if (hasStandby && add(relations.standbys[access.standby]))
                rejected = true;
            else
                wholeModes[access.arg] |= access.mode;
        }
        std::vector<Region> all;
        for (uint32_t arg = 0; arg < regions.size(); arg++) {
            if (wholeModes[arg] != 0)
                addWhole(arg);
            mergeRegions(trace, regions[arg], outermost);
            llvm::append_range(all, regions[arg]);
        }
        return all;
    }

    // Returns false if it has left out a region for not being exact.
    bool findMustWrites(std::vector<Region> &all)
    {
        for (const Relation &store : relations.mustWrites)
            if (meetsContext(store))
                add(store, true);
        const auto isInexact = [](const Region &region) { return region.precision != SOCL_EXACT; };
        bool isComplete = true;
        for (std::vector<Region> &own : regions) {
            isComplete &= llvm::none_of(own, isInexact);
            llvm::erase_if(own, isInexact);
            mergeExactly(trace, own, outermost);
            llvm::erase_if(own, isInexact);
            llvm::append_range(all, llvm::ArrayRef(own).take_front(maxMustRegions));
        }
        return isComplete;
    }

private:
    // Nothing if the fuel has run out or a number has overflowed, for then evaluation gives
    // nonsense.
    using Paths = std::optional<std::vector<Path>>;

    // Every path on which `evaluate` leaves something of one of `starts`.
    Paths explore(llvm::ArrayRef<Path> starts, llvm::function_ref<void(Path &)> evaluate)
    {
        std::vector<Path> paths;
        bool overflowed = false;
        const auto follow = [&](Path path, Choices *choices) {
            path.choices = choices;
            evaluate(path);
            path.choices = nullptr;
            overflowed |= path.overflowed;
            if (!path.piece.empty)
                paths.push_back(std::move(path));
        };
        size_t followed = 0;
        for (const Path &start : starts) {
            const size_t before = paths.size();
            Choices choices;
            bool finished = false;
            while (!finished && followed++ < maxPaths && fuel > reserve) {
                follow(start, &choices);
                finished = !choices.advance();
            }
            if (!finished) {
                paths.erase(paths.begin() + static_cast<ptrdiff_t>(before), paths.end());
                follow(start, nullptr);
            }
        }
        return fuel > 0 && !overflowed ? Paths(std::move(paths)) : std::nullopt;
    }

    // Polly's domain is a union of convex sets, which need not be cut apart where they overlap.
    Paths exploreDomain(NodeId domain, bool byPolly, bool indirect)
    {
        if (fuel <= 0)
            return std::nullopt;
        if (const Node &node = relations.nodes[domain]; byPolly && node.op == Op::Either) {
            Paths first = exploreDomain(node.a, byPolly, indirect);
            const Paths second = exploreDomain(node.b, byPolly, indirect);
            if (!first || !second)
                return std::nullopt;
            llvm::append_range(*first, *second);
            return first;
        }
        return explore(everything, [&](Path &path) {
            path.followsData = indirect;
            path.freeCounters = byPolly;
            path.assumeUniform(domain, true);
            path.assume(domain, true);
        });
    }

    const Paths &pathsOf(NodeId domain, bool byPolly, bool indirect = false)
    {
        const auto [entry, fresh] = domains.try_emplace({domain, byPolly, indirect});
        if (fresh)
            entry->second = exploreDomain(domain, byPolly, indirect);
        return entry->second;
    }

    bool isMet(const Assumption &assumption)
    {
        const Node &holds = relations.nodes[assumption.holds];
        if (holds.op == Op::Constant && holds.value != 0)
            return true;
        const Paths &paths = pathsOf(assumption.domain, true);
        const auto proves = [&](const Path &path) { return path.proves(assumption.holds); };
        return paths && llvm::all_of(*paths, proves);
    }

    bool meetsContext(const Relation &access)
    {
        if (!assumptionsHold)
            assumptionsHold = llvm::all_of(relations.assumptions,
                                           [this](const Assumption &one) { return isMet(one); });
        return *assumptionsHold && isMet({access.domain, access.context});
    }

    // Returns false if it cannot describe the access. Projecting a piece with constraints can
    // overlook that some of its cells have no point. That is harmless in a footprint, but a
    // must-write counts as exact only over a box.
    bool add(const Relation &access, bool must = false)
    {
        const auto locate = [&](Path &path) {
            const Linear offset = path.integer(access.offset, true);
            return std::pair(offset, path.integer(access.size, false));
        };
        const Paths &starts =
            pathsOf(access.domain, access.byPolly, relations.nodes[access.offset].indirect);
        Paths paths =
            starts && fuel > 0 ? explore(*starts, [&](Path &path) { locate(path); }) : std::nullopt;
        if (!paths)
            return false;
        for (Path &path : *paths) {
            const auto [offset, size] = locate(path);
            path.piece.exact &= access.exact && (!must || path.piece.isBox());
            std::vector<Piece> parts{std::move(path.piece)};
            for (size_t i = 0; i < parts.size(); i++)
                while (auto border = parts.size() < maxPaths
                                         ? splitOffBorder(parts[i], offset, outermost)
                                         : std::nullopt)
                    parts.push_back(std::move(*border));
            fuel -= regionCost * static_cast<int64_t>(parts.size());
            for (Piece &part : parts)
                if (auto region = describeRegion(std::move(part), offset, size, projector)) {
                    region->arg = access.arg;
                    region->mode = access.mode;
                    regions[access.arg].push_back(std::move(*region));
                }
        }
        return true;
    }

    void addWhole(uint32_t arg)
    {
        Region &whole = regions[arg].emplace_back();
        whole.arg = arg;
        whole.mode = wholeModes[arg];
        for (uint32_t d = 0; d < cellVariables; d++)
            whole.cells[d] = everything.piece.variables[d].bounds;
        coarsenToWhole(whole);
    }

    const Relations &relations;
    Trace &trace;
    int64_t &fuel;
    const int64_t reserve; // below this, nothing forks
    const Path everything;
    uint32_t outermost = cellVariables - 1; // of the dimensions with several cells
    Projector projector{fuel};
    std::map<std::tuple<NodeId, bool, bool>, Paths> domains;
    std::optional<bool> assumptionsHold;
    std::vector<std::vector<Region>> regions; // of each argument
    std::vector<uint32_t> wholeModes;
};

} // namespace

ShapeTable specialise(const Relations &relations, const streamocl_range &range,
                      const void *arguments, int64_t &budget, bool &rejected)
{
    Trace trace(range, arguments);
    return {trace,
            Specialiser(relations, trace, budget, relations.groupCells).findFootprint(rejected)};
}

ShapeTable specialiseMustWrites(const Relations &relations, const streamocl_range &range,
                                const void *arguments, int64_t &budget)
{
    Trace trace(range, arguments);
    // A guard on the global id is exact over work-items, and one on the local id over work-groups.
    std::vector<Region> regions;
    if (!Specialiser(relations, trace, budget, relations.groupCells).findMustWrites(regions))
        Specialiser(relations, trace, budget, !relations.groupCells).findMustWrites(regions);
    llvm::sort(regions, [](const Region &a, const Region &b) { return a.arg < b.arg; });
    return {trace, regions};
}

} // namespace socl::analysis
