#include "fusion_report.h"

#include "short_names.h"
#include "statistics.h"
#include "text.h"
#include "util/settings.h"

enum { MOST_GROUPS = 10 };

/* ---- Advice ---- */

/* They are printed in this order. tests/tool/test_fusion.py follows each piece of advice. */
static const struct {
    const char *reason;
    const char *heading;
    const char *advice;
} remedies[] = {
    {"exposed", "Stored, because the host can reach the buffer without a command",
     "If only kernels use it, create it without CL_MEM_USE_HOST_PTR, and do not map it."},
    {"uncovered", "Stored, because a consumer may read bytes that its producer does not write",
     "Let the producer write all that the consumer reads, borders included, and under no "
     "condition on data. Or fill the buffer right before the producer."},
    {"irregular", "Stored, because a kernel may access the buffer anywhere, or outside it",
     "That is inherent in a gather, a scatter or an atomic. Otherwise, compute subscripts from ids "
     "and arguments, and keep them in bounds; `streamocl explain` shows what is known of each."},
    {"unfolded", "Stored, because producer and consumer neither fuse nor run close together",
     "That is inherent if the consumer reads each value often and from far apart, or is a stencil "
     "on a device without rolling windows. Other chains stop storing it once their fused code has "
     "been compiled."},
    {"later_batch", "Stored, because the consumer was issued in a later batch",
     "A long chain is cut into batches, which costs little. If this is most of a kernel's "
     "launches, enqueue the consumer right after its producer."},
    {"small", "Stored, because the temporary stays in the cache",
     "It costs little there, so nothing needs to change."},
    {"live", "Stored, because the program still held the buffer",
     "That is as it should be for a result. If it is only a temporary, release it as soon as its "
     "last consumer has been enqueued, before any wait."},
};

static void advise_on_store(json_t *store)
{
    for (size_t r = 0; r < G_N_ELEMENTS(remedies); r++)
        if (g_strcmp0(remedies[r].reason, text_of(store, "reason")) == 0)
            json_object_set_new(store, "advice", json_string(remedies[r].advice));
}

static json_t *explain_no_fusion(void)
{
    const socl_settings *settings = socl_settings_get();
    if (!settings->fuse)
        return json_string("Fusion is off (STREAMOCL_FUSE).");
    if (settings->check)
        return json_string("Fusion is off while accesses are checked.");
    if (settings->fuse_after == 0)
        return json_string("A producer is fused only if it is element-wise, and a consumer in the "
                           "same batch reads each value about once.");
    g_autofree char *bytes = format_bytes((double)settings->fuse_after);
    return json_sprintf("Fused code is compiled in the background, once a chain has come twice and "
                        "has touched %s, so a short run may end without it. STREAMOCL_FUSE_AFTER=0 "
                        "compiles it at once, and shows what can be fused.",
                        bytes);
}

/* Each kernel knows only its own part of a fused kernel. */
static json_t *list_fused_kernels(const json_t *kernels)
{
    g_autoptr(json_t) sum = json_object();
    FOR_EACH (kernel, kernels) {
        g_autoptr(json_t) part =
            json_pack("{so*}", "fused_in", json_deep_copy(json_object_get(kernel, "fused_in")));
        statistics_add(sum, part);
    }
    g_autoptr(GPtrArray) sorted = statistics_busiest_first(json_object_get(sum, "fused_in"));
    json_t *list = json_array();
    for (guint g = 0; g < sorted->len; g++)
        json_array_append(list, sorted->pdata[g]);
    return list;
}

void fusion_advise(json_t *statistics)
{
    if (!json_object_get(statistics, "launches_fused"))
        return;
    const json_t *kernels = json_object_get(statistics, "kernels");
    FOR_EACH (kernel, kernels)
        FOR_EACH (store, json_object_get(kernel, "stored"))
            advise_on_store(store);
    json_object_set_new(statistics, "fused_kernels", list_fused_kernels(kernels));
    if (number_of(statistics, "launches_fused") == 0 &&
        number_of(statistics, "launches_streamed") > 0)
        json_object_set_new(statistics, "fusion_advice", explain_no_fusion());
}

/* ---- Printing ---- */

static void print_groups(const json_t *statistics, const json_t *groups, GString *out)
{
    size_t count = json_array_size(groups);
    table *rows = TABLE("fused kernel", ">launches", ">busy ms", ">not stored");
    for (size_t g = 0; g < MIN(count, MOST_GROUPS); g++) {
        const json_t *group = json_array_get(groups, g);
        g_autofree char *bytes = format_bytes(number_of(group, "bytes_not_stored"));
        table_add(rows, "%s", shown_name(statistics, text_of(group, "name")));
        table_add(rows, "%.0f", number_of(group, "launches"));
        table_add(rows, "%.2f", number_of(group, "busy_ms"));
        table_add(rows, "%s", bytes);
    }
    g_string_append_c(out, '\n');
    table_finish(rows, out);
    if (count > MOST_GROUPS)
        g_string_append_printf(out, "and %zu more, which --json lists\n", count - MOST_GROUPS);
}

static void print_summary(const json_t *statistics, GString *out)
{
    double fused = number_of(statistics, "launches_fused");
    double spared = number_of(statistics, "bytes_not_stored");
    const char *advice = text_of(statistics, "fusion_advice");
    if (fused == 0 && spared == 0 && !advice)
        return;
    g_string_append_c(out, '\n');
    if (fused > 0)
        print_count(out, fused, "launch was fused", "launches were fused");
    else
        g_string_append(out, "Nothing was fused");
    g_autofree char *bytes = format_bytes(spared);
    if (spared > 0)
        g_string_append_printf(out, "; %s of temporaries were not stored", bytes);
    g_string_append(out, ".\n");
    if (advice)
        print_wrapped(out, 2, advice);
}

static void add_store(finding *found, const char *kernel, const json_t *store)
{
    const char *argument = text_of(store, "argument");
    g_autofree char *subject = g_strconcat(kernel, argument ? ", through " : NULL, argument, NULL);
    finding_add(found, subject, number_of(store, "launches"), 0);
}

void fusion_print(const json_t *statistics, const GPtrArray *kernels, GString *out)
{
    const json_t *groups = json_object_get(statistics, "fused_kernels");
    if (!groups)
        return;
    print_summary(statistics, out);
    if (json_array_size(groups) > 0)
        print_groups(statistics, groups, out);
    for (size_t r = 0; r < G_N_ELEMENTS(remedies); r++) {
        finding *found = finding_new();
        for (guint k = 0; k < kernels->len; k++) {
            const char *name = shown_name(statistics, text_of(kernels->pdata[k], "name"));
            FOR_EACH (store, json_object_get(kernels->pdata[k], "stored"))
                if (g_strcmp0(remedies[r].reason, text_of(store, "reason")) == 0)
                    add_store(found, name, store);
        }
        finding_finish(found, remedies[r].heading, remedies[r].advice, out);
    }
}
