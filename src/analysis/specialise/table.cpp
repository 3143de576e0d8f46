#include "analysis/specialise/table.hpp"

#include <cstring>

namespace socl::analysis {

class ShapeTable::Builder {
public:
    Builder(ShapeTable &result, Trace &source) : table(result), trace(source) {}

    void addRegion(const Region &region, socl_region &out)
    {
        out.arg = region.arg;
        out.mode = region.mode;
        out.precision = region.precision;
        for (uint32_t d = 0; d < cellVariables; d++) {
            set(out.cells.begin[d], region.cells[d].low);
            set(out.cells.end[d], region.cells[d].high + 1);
        }
        set(out.base, region.base);
        set(out.width, region.width);
        set(out.low, region.bytes.low);
        set(out.high, region.bytes.high + 1);
        for (const CellTerm &term : region.terms) {
            socl_term &target = out.terms[out.term_count++];
            target = {term.dimension, static_cast<int64_t>(term.stride), 0,
                      static_cast<int64_t>(term.divisor)};
            set(target.shift, term.shift);
        }
        for (const Span &span : region.spans) {
            socl_span &target = out.spans[out.span_count++];
            target.stride = static_cast<int64_t>(span.stride);
            set(target.count, span.count);
        }
    }

    void addFigure(const Number &number)
    {
        table.figures.push_back(formOf(trace.constantOf(number), number.terms));
    }

    // Call this last: a guard may be added for as long as numbers are simplified.
    void addGuards()
    {
        // Parameters that were pinned late still stand in the earlier guards.
        for (const auto &[terms, bounds] : std::map(trace.guards)) {
            Number sum;
            for (const Term &term : terms)
                sum.add(trace.parameter(term.symbol), term.factor);
            if (sum.terms.size() == terms.size() || terms.size() == 1)
                continue;
            if (bounds.low != Bounds().low)
                trace.atMost(bounds.low, sum);
            if (bounds.high != Bounds().high)
                trace.atMost(sum, bounds.high);
            trace.guards.erase(terms);
        }
        for (const auto &[terms, bounds] : trace.guards)
            if (terms.size() == 1) {
                Slot &slot = table.slots[slotOf(terms.front().symbol)];
                slot.low = static_cast<int64_t>(std::max<Wide>(bounds.low, INT64_MIN));
                slot.high = static_cast<int64_t>(std::min<Wide>(bounds.high, INT64_MAX));
            } else {
                table.guards.push_back({formOf(0, terms), bounds});
            }
    }

private:
    template <class Field> void set(Field &field, const Number &value)
    {
        static_assert(sizeof(Field) == sizeof(int64_t));
        const Number number = trace.simplify(value);
        field = static_cast<Field>(number.value);
        const ptrdiff_t place =
            reinterpret_cast<char *>(&field) - reinterpret_cast<char *>(table.regions.data());
        if (!number.terms.empty())
            table.patches.push_back(
                {formOf(trace.constantOf(number), number.terms), static_cast<size_t>(place)});
    }

    Form formOf(Wide constant, const Terms &terms)
    {
        llvm::SmallVector<Factor, 4> own;
        for (const Term &term : terms)
            own.push_back({static_cast<int64_t>(term.factor), slotOf(term.symbol)});
        const Form form{constant, static_cast<uint32_t>(table.factors.size()),
                        static_cast<uint32_t>(own.size())};
        llvm::append_range(table.factors, own);
        return form;
    }

    // Only the parameters that something uses get a slot.
    uint32_t slotOf(uint32_t index)
    {
        if (const auto found = slotIndices.find(index); found != slotIndices.end())
            return found->second;
        const Parameter &parameter = trace.parameters[index];
        Slot slot{parameter.kind, parameter.bytes, parameter.offset, INT64_MIN, INT64_MAX};
        if (parameter.bytes == 0) {
            const Form a = formOf(trace.constantOf(parameter.a), parameter.a.terms);
            const Form b = formOf(trace.constantOf(parameter.b), parameter.b.terms);
            slot.place = table.operands.size();
            table.operands.insert(table.operands.end(), {a, b});
        }
        table.slots.push_back(slot);
        return slotIndices[index] = table.slots.size() - 1;
    }

    ShapeTable &table;
    Trace &trace;
    std::map<uint32_t, uint32_t> slotIndices;
};

ShapeTable::ShapeTable(Trace &trace, llvm::ArrayRef<Region> described,
                       llvm::ArrayRef<Number> results)
    : regions(described.size())
{
    Builder builder(*this, trace);
    for (size_t i = 0; i < described.size(); i++)
        builder.addRegion(described[i], regions[i]);
    for (const Number &result : results)
        builder.addFigure(trace.simplify(result));
    builder.addGuards();
}

inline Wide ShapeTable::evaluate(const Form &form, const int64_t *values) const
{
    Wide sum = form.constant;
    for (const Factor &factor : llvm::ArrayRef(factors.data() + form.first, form.count))
        sum += Wide{factor.value} * values[factor.slot];
    return sum;
}

bool ShapeTable::match(const streamocl_range &range, const void *arguments, Values &values) const
{
    values.resize_for_overwrite(slots.size());
    int64_t *next = values.data();
    for (const Slot &slot : slots) {
        Wide value = 0;
        if (slot.bytes != 0) {
            const void *source = slot.kind == Parameter::Kind::Argument ? arguments : &range;
            value = readInput(static_cast<const char *>(source) + slot.place, slot.bytes);
        } else {
            const Wide a = evaluate(operands[slot.place], values.data());
            const Wide b = evaluate(operands[slot.place + 1], values.data());
            if (!fitsInt64(a) || !fitsInt64(b))
                return false;
            value = slot.kind == Parameter::Kind::Product ? a * b : floorDivide(a, b);
        }
        if (value < slot.low || value > slot.high)
            return false;
        *next++ = static_cast<int64_t>(value);
    }
    for (const Guard &guard : guards)
        if (const Wide value = evaluate(guard.form, values.data());
            value < guard.bounds.low || value > guard.bounds.high)
            return false;

    return true;
}

bool ShapeTable::apply(const streamocl_range &range, const void *arguments, Figures &out) const
{
    Values values;
    if (!match(range, arguments, values))
        return false;
    out.clear();
    for (const Form &figure : figures)
        out.push_back(evaluate(figure, values.data()));
    return true;
}

bool ShapeTable::apply(const streamocl_range &range, const void *arguments,
                       socl_footprint &footprint) const
{
    Values values;
    if (!match(range, arguments, values))
        return false;
    footprint.region_count = regions.size();
    if (footprint.capacity < regions.size()) {
        footprint.capacity = regions.size();
        footprint.regions = g_renew(socl_region, footprint.regions, footprint.capacity);
    }
    llvm::copy(regions, footprint.regions);
    for (const Patch &patch : patches) {
        const auto value = static_cast<int64_t>(evaluate(patch.form, values.data()));
        std::memcpy(reinterpret_cast<char *>(footprint.regions) + patch.place, &value,
                    sizeof value);
    }
    return true;
}

} // namespace socl::analysis
