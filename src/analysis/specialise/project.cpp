#include "analysis/specialise/project.hpp"

#include <isl/ctx.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>
#include <llvm/ADT/SetVector.h>

namespace socl::analysis {
namespace {

// Limits for one shape, for one piece, and on the size of the problems that ISL is shown.
constexpr unsigned maxRuns = 48;
constexpr unsigned long maxOperations = 20'000;
constexpr size_t maxVariables = 12;
constexpr size_t maxConstraints = 24;

// What a run costs, in evaluated nodes.
constexpr int64_t runCost = 300;

// Whether the set stays small if the dimension is eliminated, which pairs each lower bound on it
// with each upper bound. ISL counts a pivot as one operation, however large its tableau.
bool isCheapToEliminate(isl_basic_set *set, isl_dim_type type, unsigned position)
{
    constexpr int maxRows = 64;
    constexpr long maxEntry = 1L << 62;
    isl_mat *rows = isl_basic_set_inequalities_matrix(set, isl_dim_cst, isl_dim_param, isl_dim_set,
                                                      isl_dim_div);
    const int column = 1 + isl_basic_set_dim(set, isl_dim_param) + static_cast<int>(position) +
                       (type == isl_dim_div ? isl_basic_set_dim(set, isl_dim_set) : 0);
    int bySign[3] = {};
    bool isModest = rows != nullptr;
    for (int row = 0; isModest && row < isl_mat_rows(rows); row++) {
        isl_val *entry = isl_mat_get_element_val(rows, row, column);
        bySign[isl_val_sgn(entry) + 1]++;
        entry = isl_val_abs(entry);
        isModest = entry && isl_val_cmp_si(entry, maxEntry) <= 0;
        isl_val_free(entry);
    }
    isl_mat_free(rows);
    return isModest && (bySign[0] * bySign[2]) + bySign[1] <= maxRows;
}

// Fourier-Motzkin elimination. The result is null if that would be costly.
isl_basic_set *eliminate(isl_basic_set *set, isl_dim_type type, unsigned first, unsigned count)
{
    for (; set && count > 0; count--)
        set = isCheapToEliminate(set, type, first) ? isl_basic_set_remove_dims(set, type, first, 1)
                                                   : isl_basic_set_free(set);
    return set;
}

// A piece as a set in ISL. The columns are the constant, the parameters and the variables.
class System {
public:
    System(Piece &source, llvm::ArrayRef<Linear> interlocking, const Terms &kept)
        : piece(source), trace(*source.trace)
    {
        for (const Linear &constraint : interlocking)
            addRow(inequalities, constraint);
        // A division matters only if something has been said about its results.
        for (const Division &division : llvm::reverse(piece.divisions))
            if (isConstrained(division.quotient) || isConstrained(division.remainder))
                addRow(equalities, division.dividend - Linear::variable(division.remainder) -
                                       (Linear::variable(division.quotient) * division.divisor));

        auto order = variables.takeVector();
        const auto *end = std::partition(order.begin(), order.end(), [&](uint32_t variable) {
            return variable < cellVariables || kept.factorOf(variable) != 0;
        });
        keptCount = end - order.begin();
        variables.insert(order.begin(), order.end());
    }

    bool isBox() const { return variables.empty(); }

    bool isTooLarge() const
    {
        return variables.size() > maxVariables ||
               inequalities.size() + equalities.size() > maxConstraints;
    }

    void project(isl_ctx *context)
    {
        for (const uint32_t variable : variables) {
            const Interval &bounds = piece.variables[variable].bounds;
            addRow(inequalities, Linear::variable(variable) - bounds.low);
            addRow(inequalities, Linear(bounds.high) - Linear::variable(variable));
        }
        isl_basic_set *set = isl_basic_set_from_constraint_matrices(
            isl_space_set_alloc(context, parameters.size(), variables.size()),
            matrix(context, equalities), matrix(context, inequalities), isl_dim_cst, isl_dim_param,
            isl_dim_set, isl_dim_div);
        set = isl_basic_set_project_out(set, isl_dim_set, keptCount, variables.size() - keptCount);
        piece.exact &= isl_basic_set_dim(set, isl_dim_div) == 0;
        // Removing one of them can take others with it.
        while (set && isl_basic_set_dim(set, isl_dim_div) > 0)
            set = eliminate(set, isl_dim_div, isl_basic_set_dim(set, isl_dim_div) - 1, 1);
        adopt(isl_basic_set_copy(set), 0);

        // A single constraint has already narrowed its variables as far as they go.
        for (unsigned kept = 0; kept < keptCount && piece.constraints.size() > 1 && !piece.empty;
             kept++) {
            isl_basic_set *shadow = isl_basic_set_copy(set);
            shadow = eliminate(shadow, isl_dim_set, kept + 1, keptCount - kept - 1);
            adopt(eliminate(shadow, isl_dim_set, 0, kept), kept);
        }
        isl_basic_set_free(set);
    }

private:
    bool isConstrained(uint32_t variable) const
    {
        return piece.variables[variable].narrowed || variables.contains(variable);
    }

    void addRow(std::vector<Linear> &rows, Linear row)
    {
        row.constant = trace.simplify(std::move(row.constant));
        for (const Term &term : row.terms)
            variables.insert(term.symbol);
        for (const Term &term : row.constant.terms)
            parameters.insert(term.symbol);
        rows.push_back(std::move(row));
    }

    static isl_mat *store(isl_mat *matrix, int row, int column, Wide value)
    {
        if (value == static_cast<int>(value))
            return isl_mat_set_element_si(matrix, row, column, static_cast<int>(value));
        const Wide size = magnitude(value);
        const uint64_t chunks[] = {static_cast<uint64_t>(size), static_cast<uint64_t>(size >> 64)};
        isl_val *element = isl_val_int_from_chunks(isl_mat_get_ctx(matrix), 2, 8, chunks);
        return isl_mat_set_element_val(matrix, row, column,
                                       value < 0 ? isl_val_neg(element) : element);
    }

    // Gives 2^64 for what is too large to be of use.
    static Wide load(isl_mat *matrix, int row, int column)
    {
        isl_val *element = isl_mat_get_element_val(matrix, row, column);
        Wide value = twoToThe(64);
        if (element && isl_val_cmp_si(element, LONG_MAX) <= 0 &&
            isl_val_cmp_si(element, -LONG_MAX) >= 0)
            value = isl_val_get_num_si(element);
        isl_val_free(element);
        return value;
    }

    isl_mat *matrix(isl_ctx *context, const std::vector<Linear> &rows) const
    {
        isl_mat *result =
            isl_mat_alloc(context, rows.size(), 1 + parameters.size() + variables.size());
        for (int row = 0; result && row < static_cast<int>(rows.size()); row++) {
            int column = 0;
            result = store(result, row, column++, trace.constantOf(rows[row].constant));
            for (const uint32_t parameter : parameters)
                result = store(result, row, column++, rows[row].constant.terms.factorOf(parameter));
            for (const uint32_t variable : variables)
                result = store(result, row, column++, rows[row].terms.factorOf(variable));
        }
        return result;
    }

    // Constrains the piece by `set`, whose variables are ours from `first` on, and frees it.
    void adopt(isl_basic_set *set, unsigned first)
    {
        for (const bool equal : {true, false}) {
            const auto read =
                equal ? isl_basic_set_equalities_matrix : isl_basic_set_inequalities_matrix;
            isl_mat *rows = read(set, isl_dim_cst, isl_dim_param, isl_dim_set, isl_dim_div);
            piece.exact &= rows != nullptr;
            for (int row = 0; rows && row < isl_mat_rows(rows); row++)
                if (const auto sum = readRow(rows, row, first)) {
                    piece.constrain(*sum);
                    if (equal)
                        piece.constrain(-*sum);
                } else {
                    piece.exact = false;
                }
            isl_mat_free(rows);
        }
        isl_basic_set_free(set);
    }

    std::optional<Linear> readRow(isl_mat *rows, int row, unsigned first) const
    {
        Linear sum(load(rows, row, 0));
        bool usable = fitsInt64(sum.constant.value);
        for (int column = 1; usable && column < isl_mat_cols(rows); column++) {
            const Wide factor = load(rows, row, column);
            const size_t index = column - 1;
            usable = magnitude(factor) <= maxStride;
            if (usable && index < parameters.size())
                sum.constant.add(trace.parameter(parameters[index]), factor);
            else if (usable)
                sum.terms.add(variables[first + index - parameters.size()], factor);
        }
        return usable ? std::optional(sum) : std::nullopt;
    }

    Piece &piece;
    Trace &trace;
    std::vector<Linear> equalities, inequalities;
    llvm::SmallSetVector<uint32_t, 16> parameters, variables;
    unsigned keptCount; // the variables that stay come first
};

// A constraint that stands alone, or with its opposite, needs no elimination: each variable that
// goes takes the value that suits it best.
void projectLone(Piece &piece, llvm::ArrayRef<Linear> constraints, const Terms &kept)
{
    for (const Linear &constraint : constraints) {
        Linear dropped;
        for (const Term &term : constraint.terms)
            if (term.symbol >= cellVariables && kept.factorOf(term.symbol) == 0)
                dropped.terms.push_back(term);
        // Two opposites must leave a gap between them, and larger factors could jump over it.
        const Terms opposite = (-constraint).terms;
        for (const Linear &other : constraints)
            if (other.terms == opposite) {
                piece.constrain(constraint + other);
                piece.exact &= dropped.terms.areUnits();
            }
        piece.constrain(constraint - dropped + piece.boxRange(dropped).high);
    }
}

} // namespace

void Projector::Release::operator()(isl_ctx *context) const
{
    isl_ctx_free(context);
}

isl_ctx *Projector::start()
{
    if (!context) {
        context.reset(isl_ctx_alloc());
        isl_options_set_on_error(context.get(), ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(context.get(), maxOperations);
    }
    fuel -= runCost;
    isl_ctx_reset_operations(context.get());
    isl_ctx_reset_error(context.get());
    return context.get();
}

void Projector::project(Piece &piece, const Terms &kept)
{
    piece.dropImpliedConstraints();
    std::vector<Linear> lone;
    std::vector<Linear> interlocking;
    for (const Linear &constraint : piece.constraints)
        (piece.interlocks(constraint) ? interlocking : lone).push_back(constraint);
    System system(piece, interlocking, kept);
    piece.constraints.clear();
    projectLone(piece, lone, kept);
    if (system.isBox())
        return;
    if (system.isTooLarge() || ++runs > maxRuns)
        piece.exact = false;
    else
        system.project(start());
}

} // namespace socl::analysis
