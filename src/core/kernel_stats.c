#include "core/kernel_stats.h"

#include "core/fusion_stats.h"
#include "lldg/region.h"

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
    socl_traffic traffic;
    socl_limit_stats *limits;
    GArray *fallbacks; /* of fallback */
    socl_fusion_stats *fusion;
} kernel_figures;

struct socl_launch_record {
    kernel_figures *figures;
    const socl_kernel_work *work;
    const streamocl_device_info *device;
    socl_inputs *inputs;
};

/* What the compiler calls the text that the application passes. */
static const char own_source_name[] = "program.cl";

atomic_bool socl_kernel_stats_started;

static struct {
    GMutex lock;
    GPtrArray *kernels;
} stats;

void socl_kernel_stats_start(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    if (socl_kernel_stats_started)
        return;
    stats.kernels = g_ptr_array_new();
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
    opened->limits = socl_limit_stats_new(opened->kernel);
    opened->fallbacks = list_fallbacks(device_kernel, source);
    opened->fusion = socl_fusion_stats_new();
    g_ptr_array_add(stats.kernels, opened);
    return opened;
}

/* ---- Launches ---- */

socl_launch_record *socl_kernel_stats_begin(const socl_queue *queue, const socl_kernel *kernel,
                                            socl_device_kernel *device_kernel,
                                            const socl_kernel_work *work, socl_mem *const *mems)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    if (!device_kernel->figures)
        device_kernel->figures = add_figures(device_kernel, kernel->program->source);

    socl_launch_record *record = g_new(socl_launch_record, 1);
    *record = (socl_launch_record){
        device_kernel->figures, work, &queue->device->info,
        socl_limit_stats_begin(device_kernel->figures->limits, queue, work, mems)};
    return record;
}

void socl_launch_record_free(socl_launch_record *record)
{
    g_free(record->inputs);
    g_free(record);
}

static void count_fusion(const socl_launch_record *record, const socl_outcome *outcome)
{
    const socl_kernel_work *work = record->work;
    const socl_binding *stored = socl_find_binding(work, outcome->stores.arg);
    socl_fusion_stats_add(record->figures->fusion, work->number, outcome,
                          stored ? g_intern_string(stored->name) : NULL);
    if (outcome->limit == SOCL_LIMIT_NO_PRODUCER) /* its limit says what came between them */
        return;
    for (uint32_t b = 0; b < work->binding_count; b++) {
        uint64_t launch;
        const char *argument = socl_find_producer(record->inputs, b, &launch);
        if (argument)
            socl_fusion_stats_note_read(launch, argument, outcome);
    }
}

void socl_kernel_stats_end(const socl_launch_record *record, const socl_outcome *outcome)
{
    gboolean has_traffic =
        socl_settings_get()->stats_traffic && !outcome->error && !outcome->was_dropped;
    g_autofree socl_extent *extents =
        has_traffic ? socl_find_extents(record->work, record->device) : NULL;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    kernel_figures *figures = record->figures;
    figures->launches++;
    figures->streamed += socl_counts_as_streamed(outcome);
    figures->failed += outcome->error != NULL;
    figures->busy_ns += outcome->busy_ns;
    if (extents)
        socl_traffic_add(&figures->traffic, extents, record->work->binding_count, outcome,
                         record->device);
    socl_limit_stats_end(figures->limits, record->inputs, outcome, extents);
    count_fusion(record, outcome);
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

void socl_kernel_stats_after_wait(socl_ended_wait wait)
{
    if (!socl_kernel_stats_are_on() || !wait.queue)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stats.lock);
    socl_limit_stats_after_wait(&wait);
}

/* ---- Printing ---- */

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
    if (socl_settings_get()->stats_traffic)
        socl_traffic_print(json, &kernel->traffic);
    socl_limit_stats_print(json, kernel->limits);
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
