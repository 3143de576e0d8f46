#include "sweep/area.h"

#include "area/fit.h"

#include <math.h>

static const char *const resource_names[RESOURCE_COUNT] = {"luts", "flip_flops", "block_rams",
                                                           "dsps"};

static double factor_of(const machine_description *machine, const char *name)
{
    if (g_str_equal(name, "dual_issue"))
        return machine_is_dual_issue(machine);
    if (g_str_equal(name, "extra_words"))
        return (machine->dram.port_bits / 32.0) - 1;
    g_autofree char *value = machine_description_get(machine, name);
    return g_ascii_strtod(value, NULL);
}

static double product_of(const machine_description *machine, const char *product)
{
    g_auto(GStrv) keys = g_strsplit(product, "*", -1);
    double result = 1;
    for (char **key = keys; *key; key++)
        result *= factor_of(machine, *key);
    return result;
}

static void add(resources sum, const resources cost, double count)
{
    for (int r = 0; r < RESOURCE_COUNT; r++)
        sum[r] += cost[r] * count;
}

/* Without the units and registers that its cores are too narrow to use. */
static machine_description useful_part(const machine_description *machine)
{
    machine_description part = machine_description_in_effect(machine);
    part.units.arithmetic = MIN(machine_arithmetic_units(&part), part.issue_width);
    part.units.multiply = MIN(part.units.multiply, part.issue_width);
    part.units.floating = MIN(part.units.floating, part.issue_width);
    part.units.load_store = MIN(part.units.load_store, part.issue_width);
    return part;
}

/* What the RTL does not implement is priced as copies of what it does. */
static void add_unbuilt(resources sum, const machine_description *machine)
{
    double cores = product_of(machine, "clusters*cores");
    double width = machine->issue_width;
    if (machine->operations)
        add(sum, arithmetic_cost, cores * machine->units.arithmetic * machine->operations->len);
    if (machine_is_dual_issue(machine))
        return;
    add(sum, slot_cost, cores * (width - 1));
    add(sum, arithmetic_cost, cores * (machine->units.arithmetic - 1));
    add(sum, multiply_cost, cores * (machine->units.multiply - 1));
    add(sum, float_cost, cores * (machine->units.floating - 1));
    add(sum, load_store_cost, cores * (machine->units.load_store - 1));
    /* LUT memory has one write port, so each pair of a writer and a reader needs a copy. */
    double depth = 1 + (machine->spill_registers / 32.0);
    add(sum, registers_cost, cores * ((width * width * depth) - 1));
}

static json_t *list_extrapolations(const machine_description *machine)
{
    static const char *const fixed_at_one[] = {"units.multiply", "units.float", "units.load_store",
                                               "cycles.arithmetic"};
    gboolean dual_issue = machine_is_dual_issue(machine);
    json_t *keys = json_array();
    if (!dual_issue && machine->issue_width != 1)
        json_array_append_new(keys, json_string("issue_width"));
    if (!dual_issue && machine->units.arithmetic != 1)
        json_array_append_new(keys, json_string("units.arithmetic"));
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_at_one); i++)
        if (product_of(machine, fixed_at_one[i]) != 1)
            json_array_append_new(keys, json_string(fixed_at_one[i]));
    if (machine->spill_registers > 0)
        json_array_append_new(keys, json_string("spill_registers"));
    if (machine->operations)
        json_array_append_new(keys, json_string("operations"));
    for (const area_range *range = ranges; range < ranges + G_N_ELEMENTS(ranges); range++) {
        double value = product_of(machine, range->product);
        if (range->dual_issue == dual_issue && (value < range->least || value > range->most))
            json_array_append_new(keys, json_string(range->product));
    }
    return keys;
}

json_t *area_estimate(const machine_description *machine)
{
    const machine_description part = useful_part(machine);
    resources sum = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        add(sum, terms[i].cost, product_of(&part, terms[i].product));
    add_unbuilt(sum, &part);

    json_t *estimate = json_object();
    double area = 0;
    for (int r = 0; r < RESOURCE_COUNT; r++) {
        json_object_set_new(estimate, resource_names[r], json_integer(llround(sum[r])));
        area += weights[r] * sum[r];
    }
    json_object_set_new(estimate, "area", json_integer(llround(area)));
    json_object_set_new(estimate, "extrapolated", list_extrapolations(&part));
    return estimate;
}

json_t *area_model_describe(void)
{
    return json_pack("{sf sf}", "mean_error", mean_error, "worst_error", worst_error);
}
