#include "statistics.h"

#include "fusion_report.h"
#include "limits_report.h"
#include "roofline.h"
#include "short_names.h"
#include "text.h"

#include <string.h>

enum { MOST_ROWS = 25 };

/* ---- Adding up ---- */

/* Elements of the arrays are told apart by their text, and by a line number. */
static gboolean is_the_same(json_t *first, json_t *second)
{
    static const char *const keys[] = {
        "name",     "device", "cause",  "call",   "argument", "producer",  "producer_argument",
        "file",     "line",   "reason", "access", "detail",   "next_call", "ordered_by",
        "lazy_mode"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *a = json_object_get(first, keys[i]);
        const json_t *b = json_object_get(second, keys[i]);
        if (a != b && !json_equal(a, b))
            return FALSE;
    }
    return TRUE;
}

static void add_element(json_t *array, json_t *element)
{
    FOR_EACH (known, array) {
        if (is_the_same(known, element)) {
            statistics_add(known, element);
            return;
        }
    }
    json_array_append(array, element);
}

void statistics_add(json_t *sum, json_t *part)
{
    const char *key;
    json_t *value;
    json_object_foreach (part, key, value) {
        if (json_is_array(value) && !json_object_get(sum, key))
            json_object_set_new(sum, key, json_array());
        json_t *known = json_object_get(sum, key);
        if (!known) {
            json_object_set(sum, key, value);
        } else if (g_str_equal(key, "host_device")) {
            continue; /* it is the same for all */
        } else if (json_is_integer(value) && !g_str_equal(key, "line")) {
            json_integer_set(known, json_integer_value(known) + json_integer_value(value));
        } else if (json_is_real(value)) {
            json_real_set(known, json_real_value(known) + json_real_value(value));
        } else if (json_is_object(value)) {
            statistics_add(known, value);
        } else {
            FOR_EACH (element, value)
                add_element(known, element);
        }
    }
}

/* ---- Advice ---- */

void statistics_advise(json_t *statistics)
{
    if (!statistics)
        return;
    limits_advise(statistics);
    fusion_advise(statistics);
    roofline_estimate(statistics);
    short_names_add(statistics);
}

/* ---- Printing ---- */

static int busiest_first(const void *first, const void *second)
{
    double a = number_of(*(json_t *const *)first, "busy_ms");
    double b = number_of(*(json_t *const *)second, "busy_ms");
    return (a < b) - (a > b);
}

GPtrArray *statistics_busiest_first(const json_t *array)
{
    GPtrArray *sorted = g_ptr_array_new();
    FOR_EACH (element, array)
        g_ptr_array_add(sorted, element);
    g_ptr_array_sort(sorted, busiest_first);
    return sorted;
}

static void add_time(table *rows, double ms, double total_ms)
{
    table_add(rows, "%.2f", ms);
    table_add(rows, "%.0f%%", total_ms > 0 ? 100 * ms / total_ms : 0);
}

/* A kernel with barriers has a clause for each region between them. */
static void add_code(table *rows, const char *code)
{
    int first_clause = (int)strcspn(code, ";");
    table_add(rows, "%.*s%s", first_clause, code, code[first_clause] ? "; ..." : "");
}

static void add_roofline(table *rows, const json_t *roofline)
{
    table_add(rows, "%s", roofline ? text_of(roofline, "limited_by") : "-");
    static const char *const gains[] = {"gained_at_most", "could_gain_at_most"};
    for (size_t i = 0; i < G_N_ELEMENTS(gains); i++) {
        if (roofline)
            table_add(rows, "%.1fx", number_of(roofline, gains[i]));
        else
            table_add(rows, "-");
    }
}

/* With its device, if it ran on another too. */
static void add_name(table *rows, const json_t *statistics, const json_t *kernel)
{
    const char *name = text_of(kernel, "name");
    int devices = 0;
    FOR_EACH (other, json_object_get(statistics, "kernels"))
        devices += g_strcmp0(text_of(other, "name"), name) == 0;
    if (devices > 1)
        table_add(rows, "%s on %s", shown_name(statistics, name), text_of(kernel, "device"));
    else
        table_add(rows, "%s", shown_name(statistics, name));
}

static void print_kernels(const GPtrArray *kernels, const json_t *statistics, GString *out)
{
    double busy_ms = number_of(statistics, "busy_ms");
    table *rows = TABLE("kernel", ">launches", ">streamed", ">busy ms", ">share", "limited by",
                        ">gained", ">could gain", "code");
    for (guint k = 0; k < MIN(kernels->len, MOST_ROWS); k++) {
        const json_t *kernel = kernels->pdata[k];
        add_name(rows, statistics, kernel);
        table_add(rows, "%.0f", number_of(kernel, "launches"));
        table_add(rows, "%.0f", number_of(kernel, "launches_streamed"));
        add_time(rows, number_of(kernel, "busy_ms"), busy_ms);
        add_roofline(rows, json_object_get(kernel, "roofline"));
        add_code(rows, text_of(kernel, "code") ? text_of(kernel, "code") : "");
    }
    if (number_of(statistics, "transfers") > 0) {
        double rest_ms = busy_ms;
        for (guint k = 0; k < kernels->len; k++)
            rest_ms -= number_of(kernels->pdata[k], "busy_ms");
        table_add(rows, "(transfers)");
        table_add(rows, "%.0f", number_of(statistics, "transfers"));
        table_add(rows, "-");
        add_time(rows, MAX(rest_ms, 0), busy_ms);
        add_roofline(rows, NULL);
        add_code(rows, "");
    }
    table_finish(rows, out);
    if (kernels->len > MOST_ROWS)
        g_string_append_printf(out, "and %u more, which --json lists\n", kernels->len - MOST_ROWS);
    if (json_object_size(json_object_get(statistics, "short_names")) > 0)
        g_string_append(out, "Long names are shortened; --json has them whole.\n");
}

/* Those that a driver keeps itself, such as a simulator's cycles. */
static void print_counters(const json_t *statistics, GString *out)
{
    const char *driver;
    json_t *figures;
    json_object_foreach (json_object_get(statistics, "devices"), driver, figures) {
        g_autoptr(GString) line = g_string_new(NULL);
        const char *key;
        json_t *value;
        json_object_foreach (figures, key, value)
            if (!json_object_get(statistics, key))
                g_string_append_printf(line, "%s%s %s=%.0f", line->len ? "" : driver,
                                       line->len ? "," : ":", key, json_number_value(value));
        if (line->len > 0)
            print_wrapped(out, 0, line->str);
    }
}

void statistics_print(const json_t *statistics, GString *out)
{
    print_count(out, number_of(statistics, "launches"), "launch", "launches");
    g_string_append_printf(out, ", %.0f streamed; clusters busy for %.1f ms; planning %.2f ms\n",
                           number_of(statistics, "launches_streamed"),
                           number_of(statistics, "busy_ms"), number_of(statistics, "planning_ms"));

    print_counters(statistics, out);
    g_string_append_c(out, '\n');

    g_autoptr(GPtrArray) kernels = statistics_busiest_first(json_object_get(statistics, "kernels"));
    print_kernels(kernels, statistics, out);

    roofline_print(statistics, out);
    limits_print(statistics, kernels, out);
    fusion_print(statistics, kernels, out);
}
