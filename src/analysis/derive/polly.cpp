#include "analysis/derive/polly.hpp"

#include "analysis/derive/affine_kernel.hpp"
#include "analysis/derive/scop.hpp"

#include <isl/constraint.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <polly/ScopInfo.h>

using namespace llvm;

namespace socl::analysis {
namespace {

using Symbol = AffineKernel::Symbol;

// A constraint with a larger number is left out, which only makes a set larger.
constexpr int64_t maxFactor = int64_t{1} << 32;
constexpr int64_t maxConstant = int64_t{1} << 62;

struct Condition {
    NodeId node; // holds at least wherever the set does
    bool exact;
};

class Reader {
public:
    Reader(const AffineKernel &source, const polly::Scop &description, Translator &nodes)
        : kernel(source), scop(description), translator(nodes), graph(nodes.graph)
    {
    }

    // Returns false if nothing that Polly says can be used.
    bool readAssumptions(std::vector<Assumption> &out)
    {
        for (const AffineKernel::Block &block : kernel.blocks) {
            const isl::set domain = scop.isDomainDefined(block.block)
                                        ? scop.getDomainConditions(block.block)
                                        : isl::set();
            if (domain.is_null() ||
                isl_set_dim(domain.get(), isl_dim_set) != static_cast<int>(block.counters.size()))
                return false;
            // A choice stands for one iteration's, so no later iteration may depend on it.
            if (block.isHeader && involves(domain, [&](const Symbol &symbol) {
                    return symbol.loop && block.loop->contains(symbol.loop);
                }))
                return false;
            domains.push_back(isl::manage(isl_set_reset_tuple_id(domain.copy())));
        }
        // Polly leaves out the iterations of a loop that would never end, unless it wrapped.
        const isl::set defined = scop.getDefinedBehaviorContext();
        if (defined.is_null())
            return false;
        const isl::set valid = defined.intersect(scop.getAssumedContext())
                                   .intersect(scop.getContext())
                                   .subtract(scop.getInvalidContext());
        const NodeId invalid = read(forSomeChoice(valid.complement()), {}).node;
        if (invalid != graph.truth(false))
            out.push_back({invalid, graph.truth(false)});
        for (const auto &[index, block] : enumerate(kernel.blocks))
            if (block.context != graph.truth(true))
                out.push_back({mayRun(index).node, block.context});
        return true;
    }

    std::optional<PollyAccess> readAccess(const AffineKernel::Access &access)
    {
        if (kernel.blocks[access.block].isCut ||
            involves(domains[access.block],
                     [](const Symbol &symbol) { return symbol.kind == Symbol::Kind::OtherChoice; }))
            return std::nullopt;
        const Condition domain = mayRun(access.block);
        return PollyAccess{domain.node, domain.exact, readOffset(access), access.context};
    }

    // Stores of the same bytes count together, so that those in the two arms of an `if` on data
    // make a must-write.
    void readMustWrites(ArrayRef<MemoryAccess> sources, std::vector<Relation> &out)
    {
        struct Stores {
            const AffineKernel::Block *block;
            isl::set domain;
        };
        std::map<std::array<uint32_t, 5>, Stores> found;
        for (const AffineKernel::Access &access : kernel.accesses) {
            const MemoryAccess &source = sources[access.source];
            const auto offset =
                storesEveryByte(source) && isMustWrite(access) ? readOffset(access) : std::nullopt;
            if (!offset)
                continue;
            const AffineKernel::Block &block = kernel.blocks[access.block];
            const uint32_t loop = block.loop ? translator.numberOf(block.loop) + 1 : 0;
            const auto [entry, fresh] = found.try_emplace(
                {source.args[0], *offset, translator.value(source.size), access.context, loop},
                Stores{&block, domains[access.block]});
            if (!fresh)
                entry->second.domain = entry->second.domain.unite(domains[access.block]);
        }
        for (const auto &[key, stores] : found) {
            const Condition domain = read(forEveryChoice(stores.domain), stores.block->counters);
            if (domain.exact && domain.node != graph.truth(false))
                out.push_back({key[0],
                               SOCL_WRITE,
                               key[1],
                               key[2],
                               domain.node,
                               key[3],
                               true,
                               true,
                               noStandby,
                               {}});
        }
    }

private:
    // Null unless the parameter is one of the function's arguments.
    const Symbol *symbolOf(const isl::space &space, int index) const
    {
        const isl::id id = space.get_dim_id(isl::dim::param, index);
        const auto *value = dyn_cast_or_null<SCEVUnknown>(static_cast<const SCEV *>(id.get_user()));
        const auto *argument = value ? dyn_cast<Argument>(value->getValue()) : nullptr;
        return argument && argument->getArgNo() < kernel.symbols.size()
                   ? &kernel.symbols[argument->getArgNo()]
                   : nullptr;
    }

    bool involves(const isl::set &set, function_ref<bool(const Symbol &)> matches) const
    {
        const isl::space space = set.get_space();
        for (int i = 0; i < isl_set_dim(set.get(), isl_dim_param); i++)
            if (const Symbol *symbol = symbolOf(space, i);
                symbol && matches(*symbol) &&
                isl_set_involves_dims(set.get(), isl_dim_param, i, 1) != isl_bool_false)
                return true;
        return false;
    }

    static bool isChoice(const Symbol &symbol) { return symbol.kind != Symbol::Kind::Parameter; }

    isl::set forSomeChoice(isl::set set) const
    {
        if (!involves(set, isChoice))
            return set;
        const isl::space space = set.get_space();
        for (int i = isl_set_dim(set.get(), isl_dim_param) - 1; i >= 0; i--)
            if (const Symbol *symbol = symbolOf(space, i); symbol && isChoice(*symbol))
                set = isl::manage(isl_set_project_out(set.release(), isl_dim_param, i, 1));
        return set;
    }

    isl::set forEveryChoice(const isl::set &set) const
    {
        if (!involves(set, isChoice))
            return set;
        const isl::set possible = forSomeChoice(set).coalesce();
        return possible.subtract(forSomeChoice(possible.subtract(set)));
    }

    Condition mayRun(size_t block)
    {
        const auto [entry, fresh] = conditions.try_emplace(block);
        if (fresh)
            entry->second = read(forSomeChoice(domains[block]), kernel.blocks[block].counters);
        return entry->second;
    }

    static std::optional<int64_t> readValue(isl_val *owned, int64_t limit)
    {
        const isl::val value = isl::manage(owned);
        if (value.is_null() || isl_val_cmp_si(value.get(), limit) > 0 ||
            isl_val_cmp_si(value.get(), -limit) < 0)
            return std::nullopt;
        return value.get_num_si();
    }

    // The part of `constraint` that is in the parameters and in the counters, of type `iterations`.
    std::optional<Affine> readSum(isl_constraint *constraint, isl_dim_type iterations,
                                  ArrayRef<NodeId> counters) const
    {
        const auto constant = readValue(isl_constraint_get_constant_val(constraint), maxConstant);
        if (!constant)
            return std::nullopt;
        Affine sum{{}, *constant};
        const isl::space space = isl::manage(isl_constraint_get_space(constraint));
        for (const isl_dim_type type : {isl_dim_param, iterations})
            for (int i = 0; i < isl_constraint_dim(constraint, type); i++) {
                if (isl_constraint_involves_dims(constraint, type, i, 1) == isl_bool_false)
                    continue;
                const auto factor =
                    readValue(isl_constraint_get_coefficient_val(constraint, type, i), maxFactor);
                const Symbol *symbol = type == isl_dim_param ? symbolOf(space, i) : nullptr;
                if (!factor || (type == isl_dim_param && (!symbol || isChoice(*symbol))))
                    return std::nullopt;
                sum.factors[symbol ? symbol->node : counters[i]] = *factor;
            }
        return sum;
    }

    // `sum >= 0`, if that only asks whether a parameter of one bit is set, or is clear.
    std::optional<NodeId> asCondition(const Affine &sum)
    {
        if (sum.factors.size() != 1)
            return std::nullopt;
        const auto [symbol, factor] = *sum.factors.begin();
        const NodeId bit = graph[symbol].a;
        if (graph[symbol].op != Op::ZeroExtend || graph[bit].bits != 1 ||
            (sum.constant >= 0) == (sum.constant + factor >= 0))
            return std::nullopt;
        return factor > 0 ? bit : graph.negate(bit);
    }

    // `sum = 0` or `sum >= 0`, with each term on the side where it is positive.
    NodeId compare(const Affine &sum, bool isEquality)
    {
        if (const auto condition = isEquality ? std::nullopt : asCondition(sum))
            return *condition;
        Affine sides[2];
        for (const auto &[symbol, factor] : sum.factors)
            sides[factor > 0].factors[symbol] = std::abs(factor);
        const bool isStrict = !isEquality && sum.constant < 0;
        sides[sum.constant > 0].constant = std::abs(sum.constant) - (isStrict ? 1 : 0);
        const NodeId less = toNode(graph, sides[0], unboundedBits);
        const NodeId more = toNode(graph, sides[1], unboundedBits);
        if (isEquality)
            return graph.binary(Op::Equal, more, less);
        return isStrict ? graph.binary(Op::SignedLess, less, more)
                        : graph.negate(graph.binary(Op::SignedLess, more, less));
    }

    Condition readBasic(const isl::basic_set &part, ArrayRef<NodeId> counters)
    {
        // Outer counters are bounded before the inner ones that depend on them.
        std::multimap<std::pair<size_t, size_t>, NodeId> byDepth;
        isl_constraint_list *list = isl_basic_set_get_constraint_list(part.get());
        Condition all{graph.truth(true), list != nullptr};
        for (int i = 0; i < isl_constraint_list_size(list); i++) {
            isl_constraint *constraint = isl_constraint_list_get_at(list, i);
            if (const auto sum = readSum(constraint, isl_dim_set, counters)) {
                size_t depth = counters.size();
                while (depth > 0 && sum->factors.count(counters[depth - 1]) == 0)
                    depth--;
                const bool isEquality = isl_constraint_is_equality(constraint) == isl_bool_true;
                byDepth.emplace(std::pair(depth, sum->factors.size()), compare(*sum, isEquality));
            } else {
                all.exact = false;
            }
            isl_constraint_free(constraint);
        }
        isl_constraint_list_free(list);
        for (const auto &[depth, constraint] : byDepth)
            all.node = graph.both(all.node, constraint);
        return all;
    }

    Condition read(const isl::set &set, ArrayRef<NodeId> counters)
    {
        Condition any{graph.truth(false), true};
        const isl::stat status = set.coalesce().foreach_basic_set([&](const isl::basic_set &part) {
            const Condition one =
                readBasic(isl::manage(isl_basic_set_remove_divs(part.copy())), counters);
            any.node = graph.either(any.node, one.node);
            any.exact &= one.exact && isl_basic_set_dim(part.get(), isl_dim_div) == 0;
            return isl::stat::ok();
        });
        return status.is_ok() ? any : Condition{graph.truth(true), false};
    }

    const polly::MemoryAccess *accessOf(Instruction *instruction) const
    {
        const polly::ScopStmt *statement = scop.getStmtFor(instruction);
        return statement ? statement->getArrayAccessOrNULLFor(instruction) : nullptr;
    }

    bool isMustWrite(const AffineKernel::Access &access) const
    {
        return all_of(access.dimensions, [this](const auto &dimension) {
            const polly::MemoryAccess *found = accessOf(dimension.second);
            return found && found->isMustWrite();
        });
    }

    // The element to which Polly's access relation maps an iteration.
    std::optional<Affine> readSubscript(Instruction *instruction, ArrayRef<NodeId> counters) const
    {
        const polly::MemoryAccess *access = accessOf(instruction);
        const isl::map relation = access ? access->getAccessRelation() : isl::map();
        if (relation.is_null() || isl_map_n_basic_map(relation.get()) != 1 ||
            isl_map_dim(relation.get(), isl_dim_out) != 1)
            return std::nullopt;
        const isl::basic_map part = relation.get_basic_map_list().get_at(0);
        isl_constraint *equality = nullptr;
        if (isl_basic_map_dim(part.get(), isl_dim_div) != 0 ||
            isl_basic_map_has_defining_equality(part.get(), isl_dim_out, 0, &equality) !=
                isl_bool_true)
            return std::nullopt;
        const auto own = readValue(isl_constraint_get_coefficient_val(equality, isl_dim_out, 0), 1);
        std::optional<Affine> index = own ? readSum(equality, isl_dim_in, counters) : std::nullopt;
        isl_constraint_free(equality);
        if (index && own == 1) {
            index->constant = -index->constant;
            for (auto &[symbol, factor] : index->factors)
                factor = -factor;
        }
        return index;
    }

    std::optional<NodeId> readOffset(const AffineKernel::Access &access)
    {
        NodeId offset = graph.constant(0, 64);
        for (const auto &[stride, instruction] : access.dimensions) {
            const auto index = readSubscript(instruction, kernel.blocks[access.block].counters);
            if (!index)
                return std::nullopt;
            const NodeId element = toNode(graph, *index, 64);
            offset = graph.add(offset, graph.constantValue(stride) == 1
                                           ? element
                                           : graph.binary(Op::Multiply, element, stride));
        }
        return access.dimensions.empty() ? std::nullopt : std::optional(offset);
    }

    const AffineKernel &kernel;
    const polly::Scop &scop;
    Translator &translator;
    Graph &graph;
    std::vector<isl::set> domains;          // of each block
    std::map<size_t, Condition> conditions; // by block
};

} // namespace

std::vector<std::optional<PollyAccess>> askPolly(PreparedKernel &kernel, Translator &translator,
                                                 ArrayRef<MemoryAccess> accesses,
                                                 Relations &relations)
{
    std::vector<std::optional<PollyAccess>> described(accesses.size());
    const std::optional<AffineKernel> affine = buildAffineKernel(kernel, translator, accesses);
    if (!affine)
        return described;
    withScop(*affine->function, [&](const polly::Scop &scop) {
        Reader reader(*affine, scop, translator);
        if (!reader.readAssumptions(relations.assumptions))
            return;
        for (const AffineKernel::Access &access : affine->accesses)
            described[access.source] = reader.readAccess(access);
        reader.readMustWrites(accesses, relations.mustWrites);
    });
    return described;
}

} // namespace socl::analysis
