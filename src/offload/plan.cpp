// Polly is shown a function with the nest's loops and affine conditions, which stores a byte at
// each subscript. Its domains and access relations then go to ISL, which tests them for dependences
// and finds their extremes.
//
//     for (y = 0; y < h; y++)               for (y = 0; y < h; y++)
//         for (x = 0; x < w; x++)     ->        for (x = 0; x < w; x++)
//             a[y * w + x + 1] = 0;                 probe[y] = 0, probe[x + 1] = 0;
#include "offload/plan.hpp"

#include "analysis/derive/scop.hpp"

#include <isl/ast.h>
#include <isl/ast_build.h>
#include <isl/id_to_ast_expr.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <polly/ScopInfo.h>

namespace socl::offload {
namespace {

constexpr uint64_t maxOperations = 4'000'000;
constexpr size_t maxParameters = 64;
constexpr size_t maxDimensions = 8;

using llvm::BasicBlock;
using Probes = std::vector<llvm::Instruction *>; // one for each subscript

class Skeleton {
public:
    explicit Skeleton(const Nest &source) : nest(source), module("nest", context), builder(context)
    {
        std::vector<llvm::Type *> types(maxParameters, builder.getInt64Ty());
        types.push_back(builder.getPtrTy());
        function =
            llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), types, false),
                                   llvm::Function::ExternalLinkage, "nest", module);
        builder.SetInsertPoint(newBlock());
        blocks.resize(nest.scopes.size());
        build(0);
        builder.CreateRetVoid();
        probe({0}, {0}); // Polly drops a function in which nothing runs
    }

    Probes probe(Place place, const std::vector<Polynomial> &subscripts)
    {
        const auto [test, body] = blocks[place.scope];
        builder.SetInsertPoint((place.isTest ? test : body)->getTerminator());
        Probes probes;
        for (const Polynomial &subscript : subscripts)
            probes.push_back(builder.CreateStore(
                builder.getInt8(0),
                builder.CreateInBoundsGEP(builder.getInt8Ty(), function->getArg(maxParameters),
                                          emit(subscript))));
        return probes;
    }

    llvm::Function *function;
    std::vector<Monomial> parameters; // of each argument

private:
    BasicBlock *newBlock() { return BasicBlock::Create(context, "", function); }

    void startBlock(BasicBlock *block)
    {
        builder.CreateBr(block);
        builder.SetInsertPoint(block);
    }

    llvm::Value *emitParameter(const Monomial &monomial)
    {
        if (!llvm::is_contained(parameters, monomial))
            parameters.push_back(monomial);
        const size_t index = llvm::find(parameters, monomial) - parameters.begin();
        return function->getArg(std::min(index, maxParameters - 1));
    }

    llvm::Value *emitMonomial(const Monomial &monomial)
    {
        if (monomial.size() != 1)
            return monomial.empty() ? builder.getInt64(1) : emitParameter(monomial);
        const Symbol &symbol = nest.symbols[monomial[0]];
        if (symbol.kind == Symbol::Counter)
            return counters[monomial[0]];
        const bool divides = symbol.kind == Symbol::Quotient || symbol.kind == Symbol::Remainder;
        if (symbol.kind < Symbol::Quotient || (divides && symbol.right.constant().value_or(0) <= 0))
            return emitParameter(monomial);
        llvm::Value *left = emit(symbol.left);
        llvm::Value *right = emit(symbol.right);
        if (divides)
            return symbol.kind == Symbol::Quotient ? builder.CreateSDiv(left, right)
                                                   : builder.CreateSRem(left, right);
        return builder.CreateBinaryIntrinsic(symbol.kind == Symbol::Minimum ? llvm::Intrinsic::smin
                                                                            : llvm::Intrinsic::smax,
                                             left, right);
    }

    llvm::Value *emit(const Polynomial &polynomial)
    {
        llvm::Value *sum = builder.getInt64(0);
        for (const auto &[monomial, factor] : polynomial.terms)
            sum = builder.CreateNSWAdd(
                sum, builder.CreateNSWMul(emitMonomial(monomial), builder.getInt64(factor)));
        return sum;
    }

    llvm::Value *emitCondition(const Condition &condition)
    {
        if (condition.kind >= Condition::NotNegative)
            return builder.CreateICmp(condition.kind == Condition::Zero ? llvm::CmpInst::ICMP_EQ
                                      : condition.kind == Condition::NotZero
                                          ? llvm::CmpInst::ICMP_NE
                                          : llvm::CmpInst::ICMP_SGE,
                                      emit(condition.value), builder.getInt64(0));
        if (condition.parts.empty())
            return builder.getTrue();
        llvm::Value *left = emitCondition(condition.parts[0]);
        llvm::Value *right = emitCondition(condition.parts[1]);
        return condition.kind == Condition::All ? builder.CreateAnd(left, right)
                                                : builder.CreateOr(left, right);
    }

    void build(size_t index)
    {
        startBlock(blocks[index].second = newBlock());
        startBlock(newBlock());
        for (size_t child = index + 1; child < nest.scopes.size(); child++) {
            const Scope &scope = nest.scopes[child];
            if (scope.parent != index)
                continue;
            llvm::Value *start = emit(scope.start);
            BasicBlock *before = builder.GetInsertBlock();
            BasicBlock *test = blocks[child].first = newBlock();
            startBlock(test);
            llvm::PHINode *counter =
                scope.loop ? builder.CreatePHI(builder.getInt64Ty(), 2) : nullptr;
            if (counter)
                counters[scope.counter] = counter;
            BasicBlock *inside = newBlock();
            BasicBlock *after = newBlock();
            builder.CreateCondBr(emitCondition(scope.condition), inside, after);
            builder.SetInsertPoint(inside);
            build(child);
            if (counter) {
                counter->addIncoming(start, before);
                counter->addIncoming(builder.CreateNSWAdd(counter, builder.getInt64(scope.step)),
                                     builder.GetInsertBlock());
            }
            builder.CreateBr(counter ? test : after);
            builder.SetInsertPoint(after);
        }
    }

    const Nest &nest;
    llvm::LLVMContext context;
    llvm::Module module;
    llvm::IRBuilder<> builder;
    std::vector<std::pair<BasicBlock *, BasicBlock *>> blocks; // each scope's test and body
    std::map<size_t, llvm::Value *> counters;
};

class Planner {
public:
    Planner(const Nest &source, const Node &outermost, const std::vector<size_t> &live,
            Refusal &cause)
        : nest(source), loop(outermost), refusal(cause), skeleton(source)
    {
        for (const Variable *array : nest.arrays)
            probeArray(array);
        for (const Assumption &assumption : nest.assumptions) {
            const Delinearised form = nest.symbols.isAffine(assumption.value)
                                          ? Delinearised{{{}}, {{assumption.value}}}
                                          : nest.symbols.delinearise({assumption.value});
            if (form.subscripts[0].empty())
                refusal.because(loop, "a product of counters in a subscript may wrap around");
            assumptions.push_back(
                {&assumption, form.strides, skeleton.probe(assumption.place, form.subscripts[0])});
        }
        for (const size_t scope : nest.perfect)
            bodies.push_back(skeleton.probe({scope}, {0}));
        for (const size_t scope : live)
            ends[scope] =
                skeleton.probe({scope, true}, {Polynomial::of({nest.scopes[scope].counter})});
        if (skeleton.parameters.size() > maxParameters)
            refusal.because(loop, "its bounds and subscripts have more than 64 parameters");
    }

    Plan run()
    {
        if (!refusal)
            analysis::withScop(
                *skeleton.function,
                [this](const polly::Scop &description) {
                    scop = &description;
                    read();
                    valid = {};
                },
                maxOperations);
        if (!scop)
            giveUp();
        return std::move(plan);
    }

private:
    struct Array {
        const Variable *variable;
        std::vector<Monomial> strides;
        std::vector<std::pair<const Access *, Probes>> accesses = {};
        const Access *irregular = nullptr;
    };

    struct Assumed {
        const Assumption *assumption;
        std::vector<Monomial> strides;
        Probes probes;
    };

    void giveUp()
    {
        refusal.because(loop, "Polly cannot describe the nest: a loop may never end, or its "
                              "conditions are too complex");
    }

    void probeArray(const Variable *variable)
    {
        std::vector<const Access *> accesses;
        std::vector<Polynomial> offsets;
        for (const Access &access : nest.accesses)
            if (access.array == variable) {
                accesses.push_back(&access);
                offsets.push_back(access.offset.value_or(0));
            }
        const Delinearised form = nest.symbols.delinearise(offsets);
        Array &array = arrays.emplace_back(Array{variable, form.strides});
        for (size_t i = 0; i < accesses.size(); i++)
            if (!accesses[i]->offset || form.subscripts[i].empty() ||
                form.strides.size() > maxDimensions)
                array.irregular = array.irregular ? array.irregular : accesses[i];
            else
                array.accesses.emplace_back(
                    accesses[i], skeleton.probe({accesses[i]->scope}, form.subscripts[i]));
    }

    // ---- ISL ----

    static isl::map anonymous(isl_map *map)
    {
        return isl::manage(
            isl_map_reset_tuple_id(isl_map_reset_tuple_id(map, isl_dim_in), isl_dim_out));
    }

    // From iterations to subscripts.
    isl::map relation(const Probes &probes)
    {
        BasicBlock *block = probes[0]->getParent();
        const isl::set domain =
            scop->isDomainDefined(block) ? scop->getDomainConditions(block) : isl::set();
        isl::map all = anonymous(isl_map_from_domain(domain.copy())).intersect_params(valid);
        for (llvm::Instruction *probe : probes) {
            const polly::ScopStmt *statement = scop->getStmtFor(probe);
            const polly::MemoryAccess *access =
                statement ? statement->getArrayAccessOrNULLFor(probe) : nullptr;
            if (access && access->isAffine())
                all = isl::manage(isl_map_flat_range_product(
                    all.release(), anonymous(access->getAccessRelation().release()).release()));
            else if (isl_map_is_empty(all.get()) == isl_bool_true)
                all = isl::manage(isl_map_add_dims(all.release(), isl_dim_out, 1));
            else
                all = {};
        }
        if (all.is_null())
            giveUp();
        return all;
    }

    std::string print(isl_ast_expr *expression)
    {
        isl_ctx *context = scop->getIslCtx().get();
        const isl::space space = scop->getFullParamSpace();
        isl_id_to_ast_expr *names = isl_id_to_ast_expr_alloc(context, 0);
        for (int i = 0; i < isl_space_dim(space.get(), isl_dim_param); i++) {
            const Monomial &monomial = parameter(space, i);
            const std::string text = nest.symbols.print(monomial);
            const std::string operand = monomial.size() > 1 ? "(" + text + ")" : text;
            names = isl_id_to_ast_expr_set(
                names, isl_space_get_dim_id(space.get(), isl_dim_param, i),
                isl_ast_expr_from_id(isl_id_alloc(context, operand.c_str(), nullptr)));
        }
        expression = isl_ast_expr_substitute_ids(expression, names);
        isl_printer *printer =
            isl_printer_set_output_format(isl_printer_to_str(context), ISL_FORMAT_C);
        printer =
            isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_min, "streamocl_min");
        printer =
            isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_max, "streamocl_max");
        printer =
            isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_fdiv_q, "streamocl_floor");
        printer = isl_printer_print_ast_expr(printer, expression);
        const std::unique_ptr<char, decltype(&free)> text(isl_printer_get_str(printer), free);
        isl_printer_free(printer);
        isl_ast_expr_free(expression);
        if (!text)
            giveUp();
        return text ? text.get() : "";
    }

    // Right wherever `context` holds.
    std::string print(const isl::set &condition, const isl::set &context)
    {
        const isl::ast_build build =
            isl::ast_build::from_context(isl::set::universe(scop->getFullParamSpace()));
        return print(
            isl_ast_build_expr_from_set(build.get(), condition.gist(context).coalesce().release()));
    }

    // Right wherever it is defined.
    std::string print(const isl::pw_aff &value)
    {
        const isl::set domain = isl::manage(isl_pw_aff_domain(value.copy())).params().coalesce();
        if (isl_set_is_empty(domain.get()) == isl_bool_true)
            return "0";
        const isl::ast_build build = isl::ast_build::from_context(domain);
        return print(
            isl_ast_build_expr_from_pw_aff(build.get(), isl_pw_aff_coalesce(value.copy())));
    }

    static isl::pw_aff least(const isl::set &set, unsigned dimension)
    {
        return isl::manage(isl_set_dim_min(set.copy(), static_cast<int>(dimension)));
    }

    static isl::pw_aff greatest(const isl::set &set, unsigned dimension)
    {
        return isl::manage(isl_set_dim_max(set.copy(), static_cast<int>(dimension)));
    }

    static bool areEqual(const isl::set &a, const isl::set &b)
    {
        return isl_set_is_equal(a.get(), b.get()) == isl_bool_true;
    }

    const Monomial &parameter(const isl::space &space, int index)
    {
        static const Monomial unknown;
        const isl::id id = space.get_dim_id(isl::dim::param, index);
        const auto *value = llvm::dyn_cast_or_null<llvm::SCEVUnknown>(
            static_cast<const llvm::SCEV *>(id.get_user()));
        const auto *argument = value ? llvm::dyn_cast<llvm::Argument>(value->getValue()) : nullptr;
        if (argument && argument->getArgNo() < skeleton.parameters.size())
            return skeleton.parameters[argument->getArgNo()];
        giveUp();
        return unknown;
    }

    static isl::set within(isl::set set, isl_dim_type type, unsigned index, int64_t low,
                           int64_t high)
    {
        isl_ctx *context = isl_set_get_ctx(set.get());
        isl_set *above =
            isl_set_lower_bound_val(set.release(), type, index, isl_val_int_from_si(context, low));
        return isl::manage(
            isl_set_upper_bound_val(above, type, index, isl_val_int_from_si(context, high)));
    }

    // ---- Questions ----

    // Narrows `valid` to the parameters with which nothing wraps around.
    void readAssumptions()
    {
        for (const auto &[assumption, strides, probes] : assumptions) {
            const isl::set values = relation(probes).range();
            if (strides.size() == 1) {
                const isl::set fitting =
                    within(values, isl_dim_set, 0, assumption->least, assumption->greatest);
                valid = valid.subtract(values.subtract(fitting).params()).coalesce();
                continue;
            }
            std::vector<std::string> tests;
            std::vector<std::string> sums[2];
            for (size_t i = 0; i < strides.size(); i++) {
                const std::string stride = nest.symbols.print(strides[i]);
                if (!strides[i].empty())
                    tests.push_back(stride + " >= 0");
                const std::string factor = strides[i].empty() ? "(" : stride + " * (";
                sums[0].push_back(factor + print(least(values, i)) + ")");
                sums[1].push_back(factor + print(greatest(values, i)) + ")");
            }
            tests.push_back(join(sums[0], " + ") + " >= " + std::to_string(assumption->least));
            tests.push_back(join(sums[1], " + ") + " <= " + std::to_string(assumption->greatest));
            for (const std::string &test : tests)
                if (!llvm::is_contained(plan.conditions, test))
                    plan.conditions.push_back(test);
        }
    }

    // Whether two iterations of the loop at this depth, in one of the loops around it, conflict.
    bool carries(const Array &array, unsigned depth)
    {
        isl::map touched;
        isl::map written;
        for (const auto &[access, probes] : array.accesses) {
            const isl::map whole = relation(probes);
            const isl::map outer =
                isl::manage(isl_map_project_out(whole.copy(), isl_dim_in, depth + 1,
                                                isl_map_dim(whole.get(), isl_dim_in) - depth - 1));
            touched = touched.is_null() ? outer : touched.unite(outer);
            if (access->writes)
                written = written.is_null() ? outer : written.unite(outer);
        }
        isl_map *conflicts = written.coalesce().apply_range(touched.coalesce().reverse()).release();
        for (int i = 0; i < static_cast<int>(depth); i++)
            conflicts = isl_map_equate(conflicts, isl_dim_in, i, isl_dim_out, i);
        const isl::map all = isl::manage(conflicts);
        const int own = static_cast<int>(depth);
        const isl::map same =
            isl::manage(isl_map_equate(all.copy(), isl_dim_in, own, isl_dim_out, own));
        return isl_map_is_subset(all.get(), same.get()) != isl_bool_true;
    }

    const Access *firstWrite(const Array &array) const
    {
        const auto found = llvm::find_if(nest.accesses, [&](const Access &access) {
            return access.array == array.variable && access.writes;
        });
        return found == nest.accesses.end() ? nullptr : &*found;
    }

    bool isParallel(unsigned depth)
    {
        for (const Array &array : arrays) {
            const Access *write = firstWrite(array);
            if (!write || (!array.irregular && !carries(array, depth)))
                continue;
            const std::string subject =
                "the loop over '" + nest.scopes[nest.perfect[0]].variable->name + "' ";
            if (depth == 0 && array.irregular)
                refusal.because(*array.irregular->node,
                                subject + "may carry a dependence through '" +
                                    array.variable->name +
                                    "', which it writes, and whose subscript here is not affine",
                                true);
            else if (depth == 0)
                refusal.because(
                    *write->node,
                    subject + "carries a dependence through '" + array.variable->name +
                        "': one iteration may write an element that another reads or writes",
                    true);
            return false;
        }
        return true;
    }

    // The work-items are the parallel outer loops, as far as their iterations form a box.
    void readCounts()
    {
        isl::set runs = valid;
        for (unsigned depth = 0; depth < bodies.size() && isParallel(depth); depth++) {
            const isl::set iterations = relation(bodies[depth]).domain();
            const isl::pw_aff last = greatest(iterations, depth);
            if (depth > 0) {
                const isl::set outer = relation(bodies[depth - 1]).domain();
                isl_set *inner = isl_set_project_out(iterations.copy(), isl_dim_set, 0, depth);
                if (!areEqual(iterations, isl::manage(isl_set_flat_product(outer.copy(), inner))))
                    break;
            }
            const isl::pw_aff count = isl::manage(
                isl_pw_aff_add_constant_val(last.copy(), isl_val_one(scop->getIslCtx().get())));
            plan.counts.push_back(print(count));
            runs = iterations.params();
        }
        valid = runs.coalesce();
    }

    Range readRange(const Array &array)
    {
        Range range{array.variable, firstWrite(array) != nullptr};
        if (array.irregular) {
            range.doubt = array.irregular->node;
            return range;
        }
        isl::set all;
        isl::set certain;
        const Node *doubt = nullptr;
        for (const auto &[access, probes] : array.accesses) {
            const isl::set elements = relation(probes).range();
            if (all.is_null())
                all = certain = isl::set::empty(elements.get_space());
            all = all.unite(elements);
            if (access->doubts == 0)
                certain = certain.unite(elements);
            else
                doubt = access->node;
        }
        all = all.coalesce();
        const isl::set first = all.lexmin();
        const isl::set last = all.lexmax();
        if (doubt && !(areEqual(first, certain.lexmin()) && areEqual(last, certain.lexmax())))
            range.doubt = doubt;
        range.isUsed = print(all.params(), valid);
        for (size_t i = 0; i < array.strides.size(); i++)
            range.dimensions.push_back({nest.symbols.print(array.strides[i]), print(least(all, i)),
                                        print(greatest(all, i)), print(least(first, i)),
                                        print(least(last, i))});
        return range;
    }

    void read()
    {
        const isl::space space = scop->getFullParamSpace();
        isl::set given = isl::set::universe(space); // by the parameters' types
        isl::set modest = given;
        for (int i = 0; i < isl_space_dim(space.get(), isl_dim_param); i++) {
            const Monomial &monomial = parameter(space, i);
            const Symbol *symbol = monomial.size() == 1 ? &nest.symbols[monomial[0]] : nullptr;
            if (symbol && symbol->greatest < maxLong - 1)
                given = within(given, isl_dim_param, i, symbol->least, symbol->greatest);
            else
                modest = within(modest, isl_dim_param, i, -maxLong, maxLong);
        }
        // The bounds stay out of `valid` until the end, since they would clutter every answer.
        valid = scop->getDefinedBehaviorContext()
                    .intersect(scop->getAssumedContext())
                    .intersect(scop->getContext())
                    .subtract(scop->getInvalidContext());
        if (valid.is_null()) {
            giveUp();
            return;
        }
        const auto mayRun = [this] {
            return isl_map_is_empty(relation(bodies[0]).get()) != isl_bool_true;
        };
        readAssumptions();
        if (!mayRun() && !areEqual(valid, isl::set::universe(space)))
            refusal.because(loop, "whenever it runs, a loop never ends, or a counter, bound or "
                                  "subscript wraps around");
        readCounts();
        if (refusal)
            return;
        plan.conditions.insert(plan.conditions.begin(), print(valid.intersect(modest), given));
        for (const Array &array : arrays)
            plan.ranges.push_back(readRange(array));
        for (const auto &[scope, probes] : ends) {
            const isl::map values = relation(probes);
            const isl::set end = values.domain().lexmax().apply(values);
            plan.finalValues[nest.scopes[scope].variable] = {print(end.params(), valid),
                                                             print(least(end, 0))};
        }
    }

    const Nest &nest;
    const Node &loop;
    Refusal &refusal;
    Skeleton skeleton;
    std::vector<Array> arrays;
    std::vector<Assumed> assumptions;
    std::vector<Probes> bodies;    // of the perfectly nested loops
    std::map<size_t, Probes> ends; // the counters of live loops, by scope
    const polly::Scop *scop = nullptr;
    isl::set valid; // the parameters for which the kernel is launched
    Plan plan;
};

} // namespace

Plan planNest(const Nest &nest, const Node &loop, const std::vector<size_t> &live, Refusal &refusal)
{
    return Planner(nest, loop, live, refusal).run();
}

} // namespace socl::offload
