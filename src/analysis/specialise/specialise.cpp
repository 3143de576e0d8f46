#include "analysis/specialise/specialise.hpp"

#include "analysis/specialise/path.hpp"

namespace socl::analysis {
namespace {

// A domain, or one access over all of its domain, that forks more often is evaluated without forks.
constexpr size_t maxPaths = 48;

// What describing a region costs, in nodes.
constexpr int64_t regionCost = 40;

class Specialiser {
public:
    Specialiser(const Relations &kernel, Trace &launch, int64_t &budget)
        : relations(kernel), trace(launch), fuel(budget), reserve(budget / 2),
          everything(kernel, launch, budget), regions(kernel.modes.size()),
          wholeModes(kernel.modes.size())
    {
        for (const Fallback &access : kernel.fallbacks)
            wholeModes[access.arg] |= access.mode;
        while (outermost > 0 && everything.piece.variables[outermost].bounds.high.value == 0)
            outermost--;
    }

    std::vector<Region> run()
    {
        for (const Relation &access : relations.accesses)
            add(access);
        std::vector<Region> all;
        for (uint32_t arg = 0; arg < regions.size(); arg++) {
            if (wholeModes[arg] != 0)
                addWhole(arg);
            mergeRegions(trace, regions[arg], outermost);
            llvm::append_range(all, regions[arg]);
        }
        return all;
    }

private:
    // Every path on which `evaluate` leaves something of one of `starts`.
    std::vector<Path> explore(llvm::ArrayRef<Path> starts,
                              llvm::function_ref<void(Path &)> evaluate)
    {
        std::vector<Path> paths;
        const auto follow = [&](Path path, Choices *choices) {
            path.choices = choices;
            evaluate(path);
            path.choices = nullptr;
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
        return paths;
    }

    const std::vector<Path> &domainOf(const Relation &access)
    {
        const bool indirect = relations.nodes[access.offset].indirect;
        const auto [entry, fresh] = domains.try_emplace({access.domain, indirect});
        if (fresh)
            entry->second = explore(everything, [&](Path &path) {
                path.followsData = indirect;
                path.assumeUniform(access.domain, true);
                path.assume(access.domain, true);
            });
        return entry->second;
    }

    void add(const Relation &access)
    {
        if ((access.mode & ~wholeModes[access.arg]) == 0)
            return;
        const auto locate = [&](Path &path) {
            const Linear offset = path.integer(access.offset, true);
            return std::pair(offset, path.integer(access.size, false));
        };
        const auto evaluate = [&](Path &path) { locate(path); };
        auto paths = fuel > 0 ? explore(domainOf(access), evaluate) : std::vector<Path>();
        // Once the fuel has run out, evaluation gives nonsense.
        if (fuel <= 0) {
            wholeModes[access.arg] |= access.mode;
            return;
        }
        for (Path &path : paths) {
            const auto [offset, size] = locate(path);
            path.piece.exact &= access.exact;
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
    std::map<std::pair<NodeId, bool>, std::vector<Path>> domains;
    std::vector<std::vector<Region>> regions; // of each argument
    std::vector<uint32_t> wholeModes;
};

} // namespace

ShapeTable specialise(const Relations &relations, const streamocl_range &range, const void *arguments,
                int64_t &budget)
{
    Trace trace(range, arguments);
    return {trace, Specialiser(relations, trace, budget).run()};
}

} // namespace socl::analysis
