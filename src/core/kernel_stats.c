#include "core/kernel_stats.h"

#include "core/fusion_stats.h"

#include <string.h>

/* All strings in this file are static or interned, so they can be compared by address. */

typedef struct {
    const char *argument;
    uint32_t mode;
    const char *file; /* NULL for the program's own source */
    uint32_t line;
    const char *text; /* of that line, if known */
    const char *reason;
} fallback;

/* Why launches did not run right behind a producer. All but `cause` may be NULL. */
typedef struct {
    const char *cause;
    const char *call;
    const char *argument;
    const char *producer;
    const char *producer_argument;
} limit;

typedef struct {
    limit why;
    uint64_t launches;
} limit_count;

/* Of one device kernel, which it outlives. */
typedef struct socl_kernel_figures {
    const char *kernel;
    const char *device;
    const char *code;
    socl_origin relations;
    const char *source_digest; /* NULL if the program has no source */
    uint64_t launches;
    uint64_t streamed;
    uint64_t faulty;
    uint64_t failed;
    uint64_t busy_ns;
    GArray *limits;    /* of limit_count */
    GArray *fallbacks; /* of fallback */
    socl_fusion_stats *fusion;
} kernel_figures;

/* The launch that last wrote a memory object, until a launch reads it. */
typedef struct {
    uint64_t serial; /* of the object */
    uint64_t launch;
    const char *kernel; /* NULL if there is none */
    const char *argument;
    const char *call; /* the first wait that ended after the launch */
} producer;

typedef struct {
    uint32_t arg;
    const char *argument;
    const socl_mem *written; /* a key only; NULL if the launch just reads */
    producer before;
} use;

struct socl_launch_record {
    kernel_figures *figures;
    uint64_t launch;
    uint32_t use_count;
    use uses[];
};

/* What the compiler calls the text that the application passes. */
static const char own_source_name[] = "program.cl";

atomic_bool socl_kernel_stats_started;

static struct {
    GMutex lock;
    GPtrArray *kernels;
    GHashTable *producers; /* root socl_mem -> producer. Objects' addresses are reused */
    GHashTable *finished;  /* the producers that have finished since the last wait */
} stats;

void socl_kernel_stats_start(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    if (socl_kernel_stats_started)
        return;
    stats.kernels = g_ptr_array_new();
    stats.producers = g_hash_table_new(NULL, NULL);
    stats.finished = g_hash_table_new(NULL, NULL);
    socl_kernel_stats_started = TRUE;
}

/* ---- Kernels ---- */

static const char *source_line(const char *source, uint32_t line)
{
    if (source && strstr(source, "#line"))
        return NULL;
    for (; source && line > 1; line--) {
        source = strchr(source, '\n');
        source = source ? source + 1 : NULL;
    }
    if (!source || line == 0)
        return NULL;
    enum { MOST_SHOWN = 200 };
    g_autofree char *text = g_strndup(source, MIN(strcspn(source, "\n"), MOST_SHOWN));
    return g_intern_string(g_strstrip(text));
}

static GArray *list_fallbacks(const socl_device_kernel *device_kernel, const char *source)
{
    GArray *fallbacks = g_array_new(FALSE, FALSE, sizeof(fallback));
    g_autoptr(GArray) accesses = socl_relations_explain(device_kernel->relations);
    for (guint i = 0; i < accesses->len; i++) {
        const socl_source_access *access = &g_array_index(accesses, socl_source_access, i);
        if (!access->fallback)
            continue;
        gboolean is_included = *access->file && !g_str_equal(access->file, own_source_name);
        fallback added = {
            .argument = g_intern_string(device_kernel->info->args[access->arg].name),
            .mode = access->mode,
            .file = is_included ? g_intern_string(access->file) : NULL,
            .line = access->line,
            .text = is_included ? NULL : source_line(source, access->line),
            .reason = g_intern_string(access->fallback),
        };
        g_array_append_val(fallbacks, added);
    }
    return fallbacks;
}

static kernel_figures *add_figures(const socl_device_kernel *device_kernel, const char *source)
{
    kernel_figures *opened = g_new0(kernel_figures, 1);
    opened->kernel = g_intern_string(device_kernel->info->name);
    opened->code = "";
    opened->device = device_kernel->device->driver->name;
    g_autofree char *digest =
        source ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, source, -1) : NULL;
    opened->source_digest = g_intern_string(digest);
    opened->relations = socl_relations_origin(device_kernel->relations);
    opened->limits = g_array_new(FALSE, FALSE, sizeof(limit_count));
    opened->fallbacks = list_fallbacks(device_kernel, source);
    opened->fusion = socl_fusion_stats_new();
    g_ptr_array_add(stats.kernels, opened);
    return opened;
}

/* ---- Launches ---- */

static producer *producer_of(const socl_mem *root)
{
    producer *found = g_hash_table_lookup(stats.producers, root);
    if (!found) {
        found = g_new0(producer, 1);
        g_hash_table_insert(stats.producers, (void *)root, found);
    }
    if (found->serial != root->object.serial)
        *found = (producer){.serial = root->object.serial};
    return found;
}

socl_launch_record *socl_kernel_stats_begin(const socl_kernel *kernel,
                                            socl_device_kernel *device_kernel,
                                            const socl_kernel_work *work, socl_mem *const *mems)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    if (!device_kernel->figures)
        device_kernel->figures = add_figures(device_kernel, kernel->program->source);

    socl_launch_record *record = g_malloc0(sizeof *record + (work->binding_count * sizeof(use)));
    *record = (socl_launch_record){device_kernel->figures, work->number, work->binding_count};
    for (uint32_t b = 0; b < work->binding_count; b++) {
        use *used = &record->uses[b];
        used->arg = work->bindings[b].arg;
        used->argument = g_intern_string(work->bindings[b].name);
        if (work->bindings[b].mode & SOCL_READ) {
            producer *last = producer_of(mems[b]->root);
            used->before = *last;
            last->kernel = NULL;
        }
    }
    for (uint32_t b = 0; b < work->binding_count; b++) {
        if (!(work->bindings[b].mode & SOCL_WRITE))
            continue;
        const socl_mem *root = record->uses[b].written = mems[b]->root;
        producer *last = producer_of(root);
        *last = (producer){root->object.serial, work->number, device_kernel->figures->kernel,
                           record->uses[b].argument, NULL};
        g_hash_table_remove(stats.finished, last);
    }
    return record;
}

static const use *find_use(const socl_launch_record *record, uint32_t arg)
{
    for (const use *used = record->uses; used < record->uses + record->use_count; used++)
        if (used->arg == arg)
            return used;
    return NULL;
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

/* For a launch that found no producer pending. */
static limit explain_absence(const socl_launch_record *record)
{
    const use *newest = NULL;
    for (const use *used = record->uses; used < record->uses + record->use_count; used++)
        if (used->before.kernel && (!newest || used->before.launch > newest->before.launch))
            newest = used;
    if (!newest)
        return (limit){.cause = "no_producer"};
    limit why = through(newest->before.call ? "wait" : "producer_finished", newest);
    why.call = newest->before.call;
    return why;
}

/* The cause is NULL for a launch that did stream behind a producer. */
static limit explain(const socl_launch_record *record, const socl_outcome *outcome)
{
    switch (outcome->limit) {
    case SOCL_LIMIT_NONE:
        return (limit){.cause = outcome->streamed ? NULL : "not_interleaved"};
    case SOCL_LIMIT_NO_PRODUCER:
        return explain_absence(record);
    case SOCL_LIMIT_SMALL:
        return (limit){.cause = "small"};
    case SOCL_LIMIT_SMALL_PRODUCER:
        return (limit){.cause = "small_producer"};
    case SOCL_LIMIT_SERIAL:
        return (limit){.cause = "normal_mode"};
    case SOCL_LIMIT_WHOLE_PRODUCER:
        break;
    }
    const use *used = find_use(record, outcome->limit_arg);
    return used ? through("needs_all", used) : (limit){.cause = "needs_all"};
}

static void count_limit(GArray *limits, limit why)
{
    guint i = 0;
    while (i < limits->len &&
           memcmp(&g_array_index(limits, limit_count, i).why, &why, sizeof why) != 0)
        i++;
    if (i == limits->len)
        g_array_append_val(limits, ((limit_count){why, 0}));
    g_array_index(limits, limit_count, i).launches++;
}

static void count_fusion(const socl_launch_record *record, const socl_outcome *outcome)
{
    const use *stored = find_use(record, outcome->stores.arg);
    socl_fusion_stats_add(record->figures->fusion, record->launch, outcome,
                          stored ? stored->argument : NULL);
    if (outcome->limit == SOCL_LIMIT_NO_PRODUCER) /* its limit says what came between them */
        return;
    for (const use *used = record->uses; used < record->uses + record->use_count; used++)
        if (used->before.kernel)
            socl_fusion_stats_note_read(used->before.launch, used->before.argument, outcome);
}

void socl_kernel_stats_end(const socl_launch_record *record, const socl_outcome *outcome)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    record->figures->launches++;
    record->figures->streamed += outcome->streamed;
    record->figures->failed += outcome->error != NULL;
    record->figures->busy_ns += outcome->busy_ns;
    limit why = explain(record, outcome);
    if (why.cause)
        count_limit(record->figures->limits, why);
    count_fusion(record, outcome);

    for (const use *used = record->uses; used < record->uses + record->use_count; used++) {
        producer *last = g_hash_table_lookup(stats.producers, used->written);
        if (last && last->launch == record->launch)
            g_hash_table_add(stats.finished, last);
    }
}

void socl_kernel_stats_note_code(const socl_launch_record *record, const socl_code *code)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    record->figures->code = g_intern_string(code->remark);
}

void socl_kernel_stats_note_fault(const socl_launch_record *record)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    record->figures->faulty++;
}

static gboolean blame_call(void *key, G_GNUC_UNUSED void *value, void *call)
{
    ((producer *)key)->call = call;
    return TRUE;
}

void socl_kernel_stats_after_wait(const char *call)
{
    if (!socl_kernel_stats_are_on())
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    g_hash_table_foreach_remove(stats.finished, blame_call, (void *)call);
}

/* ---- Printing ---- */

static void print_limit(socl_json *json, const limit_count *count)
{
    socl_json_begin(json, NULL, '{');
    socl_json_text(json, "cause", count->why.cause);
    socl_json_text(json, "call", count->why.call);
    socl_json_text(json, "argument", count->why.argument);
    socl_json_text(json, "producer", count->why.producer);
    socl_json_text(json, "producer_argument", count->why.producer_argument);
    socl_json_count(json, "launches", count->launches);
    socl_json_end(json, '}');
}

static void print_fallback(socl_json *json, const fallback *access)
{
    socl_json_begin(json, NULL, '{');
    socl_json_text(json, "argument", access->argument);
    socl_json_text(json, "access", access->mode & SOCL_WRITE ? "write" : "read");
    socl_json_text(json, "file", access->file);
    socl_json_count(json, "line", access->line);
    socl_json_text(json, "source", access->text);
    socl_json_text(json, "reason", access->reason);
    socl_json_end(json, '}');
}

static void print_figures(socl_json *json, const kernel_figures *kernel)
{
    socl_json_begin(json, NULL, '{');
    socl_json_text(json, "name", kernel->kernel);
    socl_json_text(json, "device", kernel->device);
    socl_json_text(json, "code", kernel->code);
    socl_json_text(json, "relations", socl_origin_name(kernel->relations));
    socl_json_text(json, "source_digest", kernel->source_digest);
    socl_json_count(json, "launches", kernel->launches);
    socl_json_count(json, "launches_streamed", kernel->streamed);
    socl_json_count(json, "launches_faulty", kernel->faulty);
    socl_json_count(json, "launches_failed", kernel->failed);
    socl_json_ms(json, "busy_ms", kernel->busy_ns);
    socl_json_begin(json, "limits", '[');
    for (guint i = 0; i < kernel->limits->len; i++)
        print_limit(json, &g_array_index(kernel->limits, limit_count, i));
    socl_json_end(json, ']');
    socl_json_begin(json, "fallbacks", '[');
    for (guint i = 0; i < kernel->fallbacks->len; i++)
        print_fallback(json, &g_array_index(kernel->fallbacks, fallback, i));
    socl_json_end(json, ']');
    socl_fusion_stats_print(json, kernel->fusion);
    socl_json_end(json, '}');
}

void socl_kernel_stats_print(socl_json *json)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    socl_json_begin(json, "kernels", '[');
    for (guint i = 0; stats.kernels && i < stats.kernels->len; i++)
        print_figures(json, stats.kernels->pdata[i]);
    socl_json_end(json, ']');
}
