#include "limits_report.h"

#include "short_names.h"
#include "text.h"

/* ---- Advice ---- */

/* It fits a limit that has each of the members before `heading`, as far as they are set. */
typedef struct {
    const char *cause;
    const char *detail;
    const char *call;
    const char *ordered_by;
    const char *lazy_mode;
    gboolean has_next_call;
    gboolean is_late; /* mostly, the host took longer than a producer is held back */
    const char *heading;
    const char *advice;
} remedy;

#define REMOVE_FINISH                                                                              \
    "Remove it, unless the host needs to see a result there: an in-order queue keeps the order "   \
    "anyway."
#define REPLACE_FINISH                                                                             \
    "Do not just remove it: put the producer's event in the consumer's wait list instead."
#define USE_LAZY_MODE " To leave the program as it is, use --mode lazy (STREAMOCL_MODE=lazy)."
#define MEND_SUBSCRIPTS                                                                            \
    "That is inherent in a transposition, a gather from scattered places, or what reads a sum. "   \
    "Otherwise, compute subscripts from ids and arguments, or clamp a loaded offset to a small "   \
    "range. `streamocl explain` shows what is known about each access."

/* The first that fits applies. They are printed in this order. tests/tool/test_advice.py follows
 * each piece of advice. */
static const remedy remedies[] = {
    {"normal_mode", "queue", .heading = "The program put a queue into normal mode",
     .advice = "Give clSetCommandQueueModeSTREAMOCL stream mode instead."},
    {"normal_mode", .heading = "Normal mode runs one command after another",
     .advice = "Use --mode stream, or unset STREAMOCL_MODE."},
    {"other_device", .heading = "A producer ran on another device than its consumer",
     .advice = "Chains stream within one device or sub-device, so run both on the same."},
    {"wait", "needs_all",
     .heading = "The program waited, but a consumer may need all of its producer anyway",
     .advice = "So removing the wait is not enough. " MEND_SUBSCRIPTS},
    {"wait", .has_next_call = TRUE,
     .heading = "Waits of several kinds came between a producer and its consumer",
     .advice = "Removing one changes nothing. Enqueue the consumer before all of them, with the "
               "producer's event in its wait list unless they share an in-order queue."},
    {"wait", .is_late = TRUE,
     .heading = "A wait, and then other work of the host, came between a producer and its consumer",
     .advice = "A producer is held back for a millisecond at most. Enqueue the consumer before "
               "both, with the producer's event in its wait list unless they share an in-order "
               "queue. A kernel's first launch also takes the time to compile or load it."},
    {"wait", NULL, "clFinish", "queue", "passes",
     .heading = "clFinish came between a producer and its consumer",
     .advice = REMOVE_FINISH USE_LAZY_MODE},
    {"wait", NULL, "clFinish", "queue",
     .heading = "clFinish came between a producer and its consumer, and no setting passes over it",
     .advice = REMOVE_FINISH},
    {"wait", NULL, "clFinish", NULL, "passes",
     .heading = "clFinish ordered a producer and its consumer, as no in-order queue did",
     .advice = REPLACE_FINISH USE_LAZY_MODE},
    {"wait", NULL, "clFinish",
     .heading = "clFinish ordered a producer and its consumer, and no setting passes over it",
     .advice = REPLACE_FINISH},
    {"wait", NULL, "clWaitForEvents",
     .heading = "clWaitForEvents came between a producer and its consumer",
     .advice = "Put the events in the consumer's wait list instead."},
    {"wait", NULL, "event query",
     .heading = "A query about an event came between a producer and its consumer",
     .advice = "Read statuses and profiling times after the last kernel has been enqueued."},
    {"wait", NULL, "blocking write",
     .heading = "A blocking write came between a producer and its consumer",
     .advice = "Write without blocking, or before the first kernel of the chain."},
    {"wait", .heading = "A blocking read or map came between a producer and its consumer",
     .advice = "Enqueue the consumer first, or read without blocking. If the result decides "
               "whether a loop goes on, read it only every few steps."},
    {"needs_all", .heading = "Any part of a consumer may need all of its producer",
     .advice = MEND_SUBSCRIPTS},
    {"small", .heading = "Launches were too short to repay planning",
     .advice = "Fewer, larger launches cost less, and can stream."},
    {"cached", .heading = "Launches had so little data that it stays in the cache",
     .advice = "Streaming has nothing to save there, however long they take."},
    {"underestimated", .heading = "Launches were expected to be short, and so were not analysed",
     .advice = "The runtime goes by a kernel's earlier launches. If its arguments make it cheap at "
               "one time and dear at another, use a kernel of another name for each."},
    {"small_producer", .heading = "A producer was not analysed",
     .advice = "It was expected to be short, or had little data. That stays in the cache, so "
               "little is lost."},
    {NULL, "distant",
     .heading = "More launches than a batch holds came between a producer and "
                "its consumer",
     .advice = "If the consumer can come sooner, enqueue it right after its producer."},
    {NULL, "first_launch",
     .heading = "A kernel's first launch came between a producer and its consumer",
     .advice = "That compiles or loads the kernel. Later launches do not, so nothing needs to "
               "change."},
    {"producer_finished", .heading = "A producer had finished before its consumer was enqueued",
     .advice = "The host worked or slept between the two, or waited by its own means, such as a "
               "callback. Enqueue the consumer first."},
    {"not_interleaved", .is_late = TRUE,
     .heading = "A producer had started before its consumer was enqueued",
     .advice = "It is held back for a millisecond at most. Move the host's own work out from "
               "between the two."},
    {"not_interleaved", .heading = "A consumer ran after its producer, and not right behind it",
     .advice =
         "If the program waits for both, wait for the consumer first. Otherwise nothing needs "
         "to change: a chain ends with its batch, where its data outgrows the cache, and "
         "before a consumer that reads far ahead."},
};

static gboolean has(const json_t *limit, const char *key, const char *wanted)
{
    return !wanted || g_strcmp0(text_of(limit, key), wanted) == 0;
}

static gboolean fits(const remedy *cure, const json_t *limit)
{
    return has(limit, "cause", cure->cause) && has(limit, "detail", cure->detail) &&
           has(limit, "call", cure->call) && has(limit, "ordered_by", cure->ordered_by) &&
           has(limit, "lazy_mode", cure->lazy_mode) &&
           (!cure->has_next_call || text_of(limit, "next_call")) &&
           (!cure->is_late || 2 * number_of(limit, "launches_late") > number_of(limit, "launches"));
}

/* NULL for the first kernel of a chain, which is no fault. */
static const remedy *remedy_for(const json_t *limit)
{
    for (const remedy *cure = remedies; cure < remedies + G_N_ELEMENTS(remedies); cure++)
        if (fits(cure, limit))
            return cure;
    return NULL;
}

/* `access` is NULL for both reads and writes. */
static void blame(json_t *blamed, const json_t *kernel, const char *argument, const char *access)
{
    FOR_EACH (fallback, json_object_get(kernel, "fallbacks")) {
        if (g_strcmp0(text_of(fallback, "argument"), argument) != 0 ||
            !has(fallback, "access", access))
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
        if (g_strcmp0(text_of(producer, "name"), text_of(limit, "producer")) == 0 &&
            (producer != kernel || !has(limit, "argument", text_of(limit, "producer_argument"))))
            blame(blamed, producer, text_of(limit, "producer_argument"), "write");
    return blamed;
}

void limits_advise(json_t *statistics)
{
    const json_t *kernels = json_object_get(statistics, "kernels");
    FOR_EACH (kernel, kernels) {
        FOR_EACH (limit, json_object_get(kernel, "limits")) {
            const remedy *cure = remedy_for(limit);
            if (cure)
                json_object_set_new(limit, "advice", json_string(cure->advice));
            if (has(limit, "cause", "needs_all") || has(limit, "detail", "needs_all"))
                json_object_set_new(limit, "accesses", accesses_to_blame(kernels, kernel, limit));
        }
    }
}

/* ---- Printing ---- */

static void quote_access(finding *found, const json_t *statistics, const json_t *access)
{
    const char *file = text_of(access, "file");
    g_autoptr(GString) place = g_string_new(shown_name(statistics, text_of(access, "kernel")));
    if (number_of(access, "line") > 0)
        g_string_append_printf(place, ", %s%s%.0f", file ? file : "line ", file ? ":" : "",
                               number_of(access, "line"));
    finding_note(found, "%s, %s of %s: %s", place->str, text_of(access, "access"),
                 text_of(access, "argument"), text_of(access, "reason"));
    if (text_of(access, "source"))
        finding_note(found, "  | %s", text_of(access, "source"));
}

static void add_limit(finding *found, const remedy *cure, const json_t *statistics,
                      const json_t *kernel, const json_t *limit)
{
    g_autoptr(GString) subject = g_string_new(NULL);
    if (text_of(limit, "producer"))
        g_string_printf(subject, "%s -> ", shown_name(statistics, text_of(limit, "producer")));
    g_string_append(subject, shown_name(statistics, text_of(kernel, "name")));
    if (text_of(limit, "argument"))
        g_string_append_printf(subject, ", %s %s",
                               has(limit, "detail", "overwrites") ? "overwriting" : "through",
                               text_of(limit, "argument"));
    if (cure->has_next_call)
        g_string_append_printf(subject, " (%s, %s)", text_of(limit, "call"),
                               text_of(limit, "next_call"));
    double launches = number_of(limit, "launches");
    gboolean blames_host = cure->is_late || g_strcmp0(cure->cause, "producer_finished") == 0;
    finding_add(found, subject->str, launches, blames_host ? number_of(limit, "host_ms") : 0);
    FOR_EACH (access, json_object_get(limit, "accesses"))
        quote_access(found, statistics, access);
}

void limits_print(const json_t *statistics, const GPtrArray *kernels, GString *out)
{
    gsize length = out->len;
    for (const remedy *cure = remedies; cure < remedies + G_N_ELEMENTS(remedies); cure++) {
        finding *found = finding_new();
        for (guint k = 0; k < kernels->len; k++)
            FOR_EACH (limit, json_object_get(kernels->pdata[k], "limits"))
                if (remedy_for(limit) == cure)
                    add_limit(found, cure, statistics, kernels->pdata[k], limit);
        finding_finish(found, cure->heading, cure->advice, out);
    }
    if (out->len == length)
        g_string_append(out,
                        number_of(statistics, "launches_streamed") > 0
                            ? "\nThe first reader of each result ran right behind its producer.\n"
                            : "\nNo kernel read what another wrote, so there was no chain.\n");
}
