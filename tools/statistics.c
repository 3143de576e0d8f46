#include "statistics.h"

#include "fusion_report.h"
#include "text.h"

#include <string.h>

enum { MOST_ROWS = 25 };

/* ---- Adding up ---- */

/* Elements of the arrays are told apart by their text, and by a line number. */
static gboolean is_the_same(json_t *first, json_t *second)
{
    static const char *const keys[] = {
        "name", "device", "cause", "call", "argument", "producer", "producer_argument",
        "file", "line",   "reason"};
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

typedef struct {
    const char *cause;
    const char *call; /* NULL: any */
    const char *heading;
    const char *advice;
} remedy;

/* The first that fits applies. They are printed in this order. */
static const remedy remedies[] = {
    {"normal_mode", NULL, "Normal mode runs one command after another",
     "Use --mode stream, or unset STREAMOCL_MODE."},
    {"wait", "clFinish", "clFinish came between a producer and its consumer",
     "Remove it: an in-order queue keeps the order anyway. To leave the program as it is, use "
     "--mode lazy (STREAMOCL_MODE=lazy)."},
    {"wait", "clWaitForEvents", "clWaitForEvents came between a producer and its consumer",
     "Put the events in the consumer's wait list instead. Read profiling times after the last "
     "kernel has been enqueued."},
    {"wait", "blocking write", "A blocking write came between a producer and its consumer",
     "Write without blocking, or before the first kernel of the chain."},
    {"wait", NULL, "A blocking read or map came between a producer and its consumer",
     "Enqueue the consumer first, or read without blocking. If the result decides whether a loop "
     "goes on, read it only every few steps."},
    {"needs_all", NULL, "Any part of a consumer may need all of its producer",
     "That is inherent in a reduction, a transposition or a gather. Otherwise, compute subscripts "
     "from ids and arguments, or clamp a loaded offset to a small range. `streamocl explain` "
     "shows what is known about each access."},
    {"small", NULL, "Launches were too small to repay planning",
     "Their data stays in the cache anyway. Fewer, larger launches cost less."},
    {"small_producer", NULL, "A producer was too small to repay planning",
     "Its data stays in the cache anyway, so little is lost."},
    {"producer_finished", NULL, "A producer had finished before its consumer was enqueued",
     "The host was slower than the device. A kernel's first launch compiles it, which the cache "
     "saves in later runs. Otherwise, move the host's own work out of the chain."},
    {"not_interleaved", NULL, "A consumer could have streamed, but ran after its producer",
     "The producer was nearly done when the consumer arrived, or the chain was already as deep "
     "as the caches allow. Nothing needs to change."},
};

/* NULL for the first kernel of a chain, which is no fault. */
static const remedy *remedy_for(const json_t *limit)
{
    for (const remedy *r = remedies; r < remedies + G_N_ELEMENTS(remedies); r++)
        if (g_strcmp0(r->cause, text_of(limit, "cause")) == 0 &&
            (!r->call || g_strcmp0(r->call, text_of(limit, "call")) == 0))
            return r;
    return NULL;
}

/* `access` is NULL for both reads and writes. */
static void blame(json_t *blamed, const json_t *kernel, const char *argument, const char *access)
{
    FOR_EACH (fallback, json_object_get(kernel, "fallbacks")) {
        if (g_strcmp0(text_of(fallback, "argument"), argument) != 0 ||
            (access && g_strcmp0(text_of(fallback, "access"), access) != 0))
            continue;
        json_t *copy = json_copy(fallback);
        json_object_set(copy, "kernel", json_object_get(kernel, "name"));
        json_array_append_new(blamed, copy);
    }
}

static json_t *accesses_to_blame(const json_t *kernels, const json_t *kernel, const json_t *limit)
{
    json_t *blamed = json_array();
    blame(blamed, kernel, text_of(limit, "argument"), NULL);
    FOR_EACH (producer, kernels)
        if (producer != kernel &&
            g_strcmp0(text_of(producer, "name"), text_of(limit, "producer")) == 0)
            blame(blamed, producer, text_of(limit, "producer_argument"), "write");
    return blamed;
}

void statistics_advise(json_t *statistics)
{
    const json_t *kernels = json_object_get(statistics, "kernels");
    FOR_EACH (kernel, kernels) {
        FOR_EACH (limit, json_object_get(kernel, "limits")) {
            const remedy *cure = remedy_for(limit);
            if (cure)
                json_object_set_new(limit, "advice", json_string(cure->advice));
            if (g_strcmp0(text_of(limit, "cause"), "needs_all") == 0)
                json_object_set_new(limit, "accesses", accesses_to_blame(kernels, kernel, limit));
        }
    }
    fusion_advise(statistics);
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

static void print_kernels(const GPtrArray *kernels, const json_t *statistics, GString *out)
{
    double busy_ms = number_of(statistics, "busy_ms");
    table *rows = TABLE("kernel", ">launches", ">streamed", ">busy ms", ">share", "code");
    for (guint k = 0; k < MIN(kernels->len, MOST_ROWS); k++) {
        const json_t *kernel = kernels->pdata[k];
        table_add(rows, "%s", text_of(kernel, "name"));
        table_add(rows, "%.0f", number_of(kernel, "launches"));
        table_add(rows, "%.0f", number_of(kernel, "launches_streamed"));
        add_time(rows, number_of(kernel, "busy_ms"), busy_ms);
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
        add_code(rows, "");
    }
    table_finish(rows, out);
    if (kernels->len > MOST_ROWS)
        g_string_append_printf(out, "and %u more, which --json lists\n", kernels->len - MOST_ROWS);
}

static void print_access(const json_t *access, GString *out)
{
    const char *file = text_of(access, "file");
    g_string_append_printf(out, "    %s, ", text_of(access, "kernel"));
    if (number_of(access, "line") > 0)
        g_string_append_printf(out, "%s%s%.0f, ", file ? file : "line ", file ? ":" : "",
                               number_of(access, "line"));
    g_string_append_printf(out, "%s of %s: %s\n", text_of(access, "access"),
                           text_of(access, "argument"), text_of(access, "reason"));
    if (text_of(access, "source"))
        g_string_append_printf(out, "      | %s\n", text_of(access, "source"));
}

static char *describe_limit(const json_t *kernel, const json_t *limit)
{
    GString *out = g_string_new("  ");
    if (text_of(limit, "producer"))
        g_string_append_printf(out, "%s -> ", text_of(limit, "producer"));
    g_string_append(out, text_of(kernel, "name"));
    if (text_of(limit, "argument"))
        g_string_append_printf(out, ", through %s", text_of(limit, "argument"));
    g_string_append(out, ": ");
    print_count(out, number_of(limit, "launches"), "launch\n", "launches\n");
    FOR_EACH (access, json_object_get(limit, "accesses"))
        print_access(access, out);
    return g_string_free(out, FALSE);
}

static void print_remedy(const remedy *cure, const GPtrArray *kernels, GString *out)
{
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(g_free);
    for (guint k = 0; k < kernels->len; k++)
        FOR_EACH (limit, json_object_get(kernels->pdata[k], "limits"))
            if (remedy_for(limit) == cure)
                g_ptr_array_add(cases, describe_limit(kernels->pdata[k], limit));
    print_finding(out, cure->heading, cases, cure->advice);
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

    gsize length = out->len;
    for (size_t r = 0; r < G_N_ELEMENTS(remedies); r++)
        print_remedy(&remedies[r], kernels, out);
    if (out->len == length)
        g_string_append(out, number_of(statistics, "launches_streamed") > 0
                                 ? "\nNothing cut a chain short.\n"
                                 : "\nNo kernel read what another wrote, so there was no chain.\n");
    fusion_print(statistics, kernels, out);
}
