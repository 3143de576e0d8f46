#include "core/limit_stats.h"

#include "scheduler/tuning.h"
#include "util/clock.h"

#include <string.h>

enum {
    /* A launch that takes longer would have repaid analysing any batch. */
    SHORT_NS = SOCL_MAX_BATCH * SOCL_WORTH_ANALYSING_NS,
    /* A result that no launch reads is compared with so many waits, and then left alone. */
    MOST_WAITS = 64,
};

/* docs/tool.md explains each. All but `cause` may be NULL, and all compare by address. */
typedef struct {
    const char *cause;
    const char *detail;
    const char *call;
    const char *next_call;
    const char *ordered_by;
    const char *lazy_mode;
    const char *argument;
    const char *producer;
    const char *producer_argument;
} limit;

typedef struct {
    limit why;
    uint64_t launches;
    uint64_t late;
    uint64_t host_ns;
} limit_count;

struct socl_limit_stats {
    const char *kernel;
    gboolean has_begun;
    GArray *limits; /* of limit_count */
};

/* Where and when a launch was enqueued. */
typedef struct {
    uint64_t launch;
    const socl_device *device;
    uint64_t queue; /* its serial */
    uint64_t sequence;
    uint64_t ns;
} origin;

/* The launch that last wrote a memory object, until a launch reads it. */
typedef struct {
    uint64_t serial;    /* of the object */
    const char *kernel; /* NULL if there is none */
    const char *argument;
    origin from; /* its time moves on to the end of each wait */
    gboolean has_ended;
    socl_extent extent; /* zeros if it is not known */
    /* The waits that ended after it. */
    const char *call;
    const char *next_call; /* the first of another kind */
    gboolean lazy_passes;  /* all of them */
    unsigned waits_seen;
} producer;

typedef struct {
    uint32_t arg;
    uint32_t mode;
    const char *argument;
    const socl_mem *written; /* a key only; NULL if the launch just reads */
    producer before;
} use;

struct socl_inputs {
    origin from;
    gboolean is_in_order;
    gboolean has_own_mode;  /* its queue does not follow the setting */
    uint64_t last_compiled; /* the newest launch so far that was its kernel's first */
    uint32_t use_count;
    use uses[];
};

static GHashTable *producers; /* root socl_mem -> producer. Objects' addresses are reused */
static GHashTable *ended;     /* the producers that a wait may be blamed for */
static uint64_t last_compiled;

socl_limit_stats *socl_limit_stats_new(const char *kernel)
{
    if (!producers) {
        producers = g_hash_table_new(NULL, NULL);
        ended = g_hash_table_new(NULL, NULL);
    }
    socl_limit_stats *stats = g_new0(socl_limit_stats, 1);
    stats->kernel = kernel;
    stats->limits = g_array_new(FALSE, FALSE, sizeof(limit_count));
    return stats;
}

/* ---- Producers ---- */

/* Returns what was known of the object's producer, and puts `next` in its place. */
static producer replace_producer(const socl_mem *root, producer next)
{
    producer *found = g_hash_table_lookup(producers, root);
    if (!found) {
        found = g_new0(producer, 1);
        g_hash_table_insert(producers, (void *)root, found);
    }
    producer last = found->serial == root->object.serial ? *found : (producer){0};
    *found = next;
    found->serial = root->object.serial;
    g_hash_table_remove(ended, found);
    return last;
}

socl_inputs *socl_limit_stats_begin(socl_limit_stats *stats, const socl_queue *queue,
                                    const socl_kernel_work *work, socl_mem *const *mems)
{
    if (!stats->has_begun)
        last_compiled = work->number;
    stats->has_begun = TRUE;

    socl_inputs *inputs = g_malloc0(sizeof *inputs + (work->binding_count * sizeof(use)));
    *inputs = (socl_inputs){
        .from = {work->number, queue->device, queue->object.serial, queue->enqueued + 1,
                 socl_now_ns()},
        .is_in_order = socl_queue_in_order(queue),
        .has_own_mode = queue->has_own_mode,
        .last_compiled = last_compiled,
        .use_count = work->binding_count,
    };
    for (uint32_t b = 0; b < work->binding_count; b++) {
        use *used = &inputs->uses[b];
        used->arg = work->bindings[b].arg;
        used->mode = work->bindings[b].mode;
        used->argument = g_intern_string(work->bindings[b].name);
        if (used->mode & SOCL_READ)
            used->before = replace_producer(mems[b]->root, (producer){0});
    }
    for (uint32_t b = 0; b < work->binding_count; b++) {
        use *used = &inputs->uses[b];
        if (!(used->mode & SOCL_WRITE))
            continue;
        used->written = mems[b]->root;
        replace_producer(used->written, (producer){.kernel = stats->kernel,
                                                   .argument = used->argument,
                                                   .from = inputs->from,
                                                   .lazy_passes = TRUE});
    }
    return inputs;
}

const char *socl_find_producer(const socl_inputs *inputs, uint32_t binding, uint64_t *launch)
{
    const producer *before = &inputs->uses[binding].before;
    *launch = before->from.launch;
    return before->kernel ? before->argument : NULL;
}

static void note_end(const socl_inputs *inputs, const socl_extent *extents)
{
    for (uint32_t b = 0; b < inputs->use_count; b++) {
        producer *last = g_hash_table_lookup(producers, inputs->uses[b].written);
        if (!last || !last->kernel || last->from.launch != inputs->from.launch)
            continue;
        last->has_ended = TRUE;
        last->extent = extents ? extents[b] : (socl_extent){0};
        g_hash_table_add(ended, last);
    }
}

/* ---- Waits ---- */

/* A wait on another queue may have needed the producer, or have flushed it. */
static gboolean may_have_awaited(const socl_ended_wait *wait, const producer *last)
{
    return wait->queue->object.serial == last->from.queue ? wait->sequence >= last->from.sequence
                                                          : !wait->is_query;
}

void socl_limit_stats_after_wait(const socl_ended_wait *wait)
{
    if (!ended)
        return;
    uint64_t now = socl_now_ns();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ended);
    for (producer *last; g_hash_table_iter_next(&iterator, (void **)&last, NULL);) {
        if (++last->waits_seen == MOST_WAITS)
            g_hash_table_iter_remove(&iterator);
        if (!may_have_awaited(wait, last))
            continue;
        if (!last->call)
            last->call = g_intern_static_string(wait->call);
        else if (!last->next_call && !g_str_equal(last->call, wait->call))
            last->next_call = g_intern_static_string(wait->call);
        last->lazy_passes &= wait->lazy_passes;
        last->from.ns = now;
    }
}

/* ---- Explaining ---- */

/* What is known about a launch that has ended. */
typedef struct {
    const socl_inputs *inputs;
    const socl_outcome *outcome;
    const socl_extent *extents; /* may be NULL */
    const use *newest;          /* the use with the latest producer, or NULL */
} evidence;

static const use *find_newest(const socl_inputs *inputs)
{
    const use *newest = NULL;
    for (const use *used = inputs->uses; used < inputs->uses + inputs->use_count; used++)
        if (used->before.kernel &&
            (!newest || used->before.from.launch > newest->before.from.launch))
            newest = used;
    return newest;
}

static limit through(const char *cause, const use *used)
{
    limit why = {.cause = cause, .argument = used->argument};
    if (used->before.kernel) {
        why.producer = used->before.kernel;
        why.producer_argument = used->before.argument;
    }
    return why;
}

static limit explain_wait(const evidence *known)
{
    const socl_inputs *inputs = known->inputs;
    const producer *last = &known->newest->before;
    limit why = through("wait", known->newest);
    why.call = last->call;
    why.next_call = last->next_call;
    why.ordered_by =
        inputs->is_in_order && inputs->from.queue == last->from.queue ? "queue" : "wait";
    const socl_extent *read = known->extents ? &known->extents[known->newest - inputs->uses] : NULL;
    if (read &&
        (read->is_scattered || last->extent.is_scattered || read->period != last->extent.period))
        why.detail = "needs_all";
    if (last->lazy_passes && !inputs->has_own_mode)
        why.lazy_mode = "passes";
    return why;
}

/* For a launch that nothing in its own batch kept from following a producer. */
static limit explain_separation(const evidence *known)
{
    if (!known->newest)
        return (limit){.cause = "no_producer"};
    const socl_inputs *inputs = known->inputs;
    const producer *last = &known->newest->before;
    if (last->from.device != inputs->from.device)
        return through("other_device", known->newest);
    if (last->call)
        return explain_wait(known);

    limit why = through(last->has_ended ? "producer_finished" : "not_interleaved", known->newest);
    if (inputs->from.launch - last->from.launch >= SOCL_MAX_BATCH)
        why.detail = "distant";
    else if (inputs->last_compiled > last->from.launch)
        why.detail = "first_launch";
    return why;
}

/* The scheduler goes by the size of the bindings, and by the time that it expects. */
static limit explain_small(const evidence *known)
{
    if (known->outcome->busy_ns < SHORT_NS)
        return (limit){.cause = "small"};
    if (!known->outcome->binds_little)
        return (limit){.cause = "underestimated"};
    return known->newest ? through("cached", known->newest) : (limit){.cause = "no_producer"};
}

static limit explain_whole_producer(const evidence *known)
{
    const socl_inputs *inputs = known->inputs;
    for (const use *used = inputs->uses; used < inputs->uses + inputs->use_count; used++) {
        if (used->arg != known->outcome->limit_arg)
            continue;
        limit why = through("needs_all", used);
        why.detail = used->mode & SOCL_READ ? NULL : "overwrites";
        return why;
    }
    return (limit){.cause = "needs_all"};
}

/* The cause is NULL for a launch that ran right behind a producer, or did not have to run. */
static limit explain(const evidence *known)
{
    const socl_outcome *outcome = known->outcome;
    if (outcome->was_dropped)
        return (limit){0};
    switch (outcome->limit) {
    case SOCL_LIMIT_NONE:
        return outcome->streamed && outcome->follows ? (limit){0} : explain_separation(known);
    case SOCL_LIMIT_NO_PRODUCER:
        return explain_separation(known);
    case SOCL_LIMIT_SMALL:
        return explain_small(known);
    case SOCL_LIMIT_SMALL_PRODUCER:
        return (limit){.cause = "small_producer"};
    case SOCL_LIMIT_SERIAL:
        return (limit){.cause = "normal_mode",
                       .detail = known->inputs->has_own_mode ? "queue" : NULL};
    case SOCL_LIMIT_WHOLE_PRODUCER:
        break;
    }
    return explain_whole_producer(known);
}

static limit_count *find_count(GArray *limits, limit why)
{
    guint i = 0;
    while (i < limits->len &&
           memcmp(&g_array_index(limits, limit_count, i).why, &why, sizeof why) != 0)
        i++;
    if (i == limits->len)
        g_array_append_val(limits, ((limit_count){.why = why}));
    return &g_array_index(limits, limit_count, i);
}

void socl_limit_stats_end(socl_limit_stats *stats, const socl_inputs *inputs,
                          const socl_outcome *outcome, const socl_extent *extents)
{
    const evidence known = {inputs, outcome, extents, find_newest(inputs)};
    note_end(inputs, extents);
    limit why = explain(&known);
    if (!why.cause)
        return;
    limit_count *count = find_count(stats->limits, why);
    count->launches++;
    if (known.newest) {
        uint64_t ns = inputs->from.ns - known.newest->before.from.ns;
        count->host_ns += ns;
        count->late += ns > SOCL_MAX_HOLD_NS;
    }
}

/* ---- Printing ---- */

static void print_limit(socl_json *json, const limit_count *count)
{
    socl_json_begin(json, NULL, '{');
    socl_json_text(json, "cause", count->why.cause);
    socl_json_text(json, "detail", count->why.detail);
    socl_json_text(json, "call", count->why.call);
    socl_json_text(json, "next_call", count->why.next_call);
    socl_json_text(json, "ordered_by", count->why.ordered_by);
    socl_json_text(json, "lazy_mode", count->why.lazy_mode);
    socl_json_text(json, "argument", count->why.argument);
    socl_json_text(json, "producer", count->why.producer);
    socl_json_text(json, "producer_argument", count->why.producer_argument);
    socl_json_count(json, "launches", count->launches);
    if (count->why.producer) {
        socl_json_count(json, "launches_late", count->late);
        socl_json_ms(json, "host_ms", count->host_ns);
    }
    socl_json_end(json, '}');
}

void socl_limit_stats_print(socl_json *json, const socl_limit_stats *stats)
{
    socl_json_begin(json, "limits", '[');
    for (guint i = 0; i < stats->limits->len; i++)
        print_limit(json, &g_array_index(stats->limits, limit_count, i));
    socl_json_end(json, ']');
}
