#include "stream_machine/batch.h"

#include "stream_machine/error.h"
#include "stream_machine/fault.h"
#include "stream_machine/firmware/records.h"
#include "stream_machine/mirror.h"
#include "stream_machine/split.h"
#include "stream_machine/window.h"

#include <string.h>

enum {
    STACK_BYTES = MACHINE_STACK_BYTES,
    LOCAL_STACK_BYTES = 1 << 10, /* of local memory, scratch data leaves this much to the stack */
    FIRST_SCRATCH_BYTES = 64 << 10,
    CALL_STRETCHES = 64, /* calls are loaded in such parts of the SRF. Larger ones displace data */
};

/* ---- The workspace ---- */

static uint64_t workspace_bytes(const machine_batch *self, uint64_t scratch_bytes)
{
    const machine_shape *shape = &self->controller->shape;
    return (STACK_BYTES + scratch_bytes) * shape->clusters * shape->cores;
}

/* No job may be waiting. */
static gboolean grow_workspace(machine_batch *self, uint64_t scratch_bytes, GError **error)
{
    uint32_t address = machine_heap_take(self->buffers, workspace_bytes(self, scratch_bytes));
    if (!address)
        return machine_fail(error, STREAMOCL_ERROR_MEMORY,
                            "no room in device memory for a stack and %" G_GUINT64_FORMAT
                            " bytes of local and private data for each core",
                            scratch_bytes);
    uint64_t old_bytes = workspace_bytes(self, self->scratch_bytes);
    if (self->workspace)
        machine_mirror_forget(self->controller->transport.mirror, self->workspace, old_bytes);
    machine_heap_return(self->buffers, self->workspace, old_bytes);
    self->workspace = address;
    self->scratch_bytes = scratch_bytes;
    return TRUE;
}

/* Local memory covers the top of the stack and the beginning of the scratch memory above it. */
static uint32_t local_scratch_bytes(const machine_batch *self, const streamocl_launch *launch)
{
    uint32_t local_bytes = self->controller->shape.local_bytes;
    return MIN(launch->scratch_bytes, local_bytes - MIN(LOCAL_STACK_BYTES, local_bytes / 2));
}

static uint32_t scratch_of(const machine_batch *self, uint32_t core)
{
    return self->workspace + (core * (STACK_BYTES + self->scratch_bytes)) + STACK_BYTES;
}

/* The scratch memory of a cluster that its cores' local memory does not cover. */
static streamocl_window scratch_overflow(const machine_batch *self, const streamocl_launch *launch,
                                         uint32_t cluster)
{
    uint32_t cores = self->controller->shape.cores;
    uint32_t covered = local_scratch_bytes(self, launch);
    return (streamocl_window){
        .address = scratch_of(self, cluster * cores) + covered,
        .width = launch->scratch_bytes - covered,
        .rows = cores,
        .pitch = STACK_BYTES + self->scratch_bytes,
        .flags = STREAMOCL_WINDOW_WRITE,
    };
}

/* ---- What the host and the machine share ---- */

static guint hash_window(const void *key)
{
    const streamocl_window *w = key;
    return (((w->address * 31) + w->width) * 31) + w->rows;
}

static gboolean are_equal_windows(const void *first, const void *second)
{
    const streamocl_window *a = first;
    const streamocl_window *b = second;
    return a->address == b->address && a->width == b->width && a->rows == b->rows &&
           a->pitch == b->pitch && a->flags == b->flags;
}

/* Often each job of a launch names the whole of some buffer, which should be looked at once. */
static void share(machine_batch *self, const streamocl_window *window)
{
    if (self->controller->transport.mirror && window->width != 0 && window->rows != 0)
        g_hash_table_add(self->shared, g_memdup2(window, sizeof *window));
}

static void share_range(machine_batch *self, uint32_t begin, uint32_t end)
{
    share(self, &(streamocl_window){begin, end - begin, .rows = 1});
}

static void append_window(void *window, void *unused G_GNUC_UNUSED, void *windows)
{
    g_array_append_vals(windows, window, 1);
}

/* ---- Running ---- */

static void clear_job(void *job)
{
    g_array_unref(((machine_job *)job)->windows);
}

gboolean machine_batch_init(machine_batch *self, GError **error)
{
    self->number = 1;
    self->jobs = g_array_new(FALSE, FALSE, sizeof(machine_job));
    g_array_set_clear_func(self->jobs, clear_job);
    self->discarded = g_array_new(FALSE, FALSE, sizeof(streamocl_window));
    self->shared = g_hash_table_new_full(hash_window, are_equal_windows, g_free, NULL);
    share_range(self, MACHINE_RESET_PC, self->linker->library_end);
    return grow_workspace(self, FIRST_SCRATCH_BYTES, error);
}

void machine_batch_clear(machine_batch *self)
{
    g_array_unref(self->jobs);
    g_array_unref(self->discarded);
    g_hash_table_unref(self->shared);
    g_queue_clear(&self->failed);
    g_clear_error(&self->broken);
}

static void note_fault(void *data, const machine_job *job, const machine_fault *fault)
{
    machine_batch *self = data;
    streamocl_launch *launch = job->launch;
    if (launch->failure)
        return;

    g_autofree char *cause = machine_explain_fault(fault->cause, fault->value, self->core);
    g_set_error(&launch->failure, MACHINE_ERROR, STREAMOCL_ERROR_DEVICE,
                "%s (core %u of cluster %u, pc 0x%08x)", cause, fault->core, job->cluster,
                fault->pc);
    g_queue_push_tail(&self->failed, launch);

    /* It may have strayed from its windows before it was caught. */
    const machine_transport *transport = &self->controller->transport;
    machine_mirror_forget(transport->mirror, self->writable,
                          transport->memory_bytes - self->writable);
}

/* The calls of neighbouring jobs lie side by side, so that one LOAD can bring those of several.
 * They are each job's first window. */
static void group_calls(machine_batch *self)
{
    uint32_t stretch = self->controller->shape.srf_bytes / CALL_STRETCHES;
    for (guint i = 0; i < self->jobs->len; i++) {
        GArray *windows = g_array_index(self->jobs, machine_job, i).windows;
        streamocl_window *calls = &g_array_index(windows, streamocl_window, 0);
        uint32_t end = machine_align(calls->address + calls->width - self->records, stretch);
        calls->width = self->records + MIN(end, self->used) - calls->address;
    }
}

static gboolean execute(machine_batch *self, GError **error)
{
    g_autoptr(GArray) shared = g_array_new(FALSE, FALSE, sizeof(streamocl_window));
    share_range(self, self->records, self->records + self->used);
    g_hash_table_foreach(self->shared, append_window, shared);
    g_hash_table_remove_all(self->shared);

    group_calls(self);
    machine_controller *controller = self->controller;
    machine_mirror *mirror = controller->transport.mirror;
    const streamocl_window *windows = (const streamocl_window *)shared->data;
    g_autoptr(GArray) steps =
        machine_plan(&controller->shape, (const machine_job *)self->jobs->data, self->jobs->len,
                     self->discarded);
    return machine_mirror_send(mirror, windows, shared->len, error) &&
           machine_controller_run(controller, steps, self->new_code, note_fault, self, error) &&
           machine_mirror_fetch(mirror, windows, shared->len, error);
}

static void run_jobs(machine_batch *self)
{
    if (self->broken)
        g_hash_table_remove_all(self->shared);
    else if (self->jobs->len > 0)
        execute(self, &self->broken);
    g_array_set_size(self->jobs, 0);
    g_array_set_size(self->discarded, 0);
    self->number++;
    self->used = 0;
    self->new_code = FALSE;
}

void machine_batch_discard(machine_batch *self, uint64_t address, uint64_t bytes)
{
    streamocl_window window = {address, bytes, .rows = 1};
    for (guint i = 0; i < self->discarded->len; i++)
        if (are_equal_windows(&window, &g_array_index(self->discarded, streamocl_window, i)))
            return;
    if (bytes != 0 && self->controller->shape.can_discard)
        g_array_append_val(self->discarded, window);
}

gboolean machine_batch_drain(machine_batch *self, streamocl_launch **culprit, GError **error)
{
    run_jobs(self);
    *culprit = g_queue_pop_head(&self->failed);
    if (*culprit)
        g_propagate_error(error, g_steal_pointer(&(*culprit)->failure));
    else if (self->broken)
        g_propagate_error(error, g_error_copy(self->broken));
    return !*culprit && !self->broken;
}

/* ---- Records ---- */

static uint32_t calls_bytes(const machine_batch *self)
{
    return machine_align(self->controller->shape.cores * sizeof(machine_call), STREAMOCL_ALIGNMENT);
}

static void *new_record(machine_batch *self, uint32_t bytes, uint32_t *address)
{
    *address = self->records + self->used;
    self->used += machine_align(bytes, STREAMOCL_ALIGNMENT);
    return memset(self->controller->transport.memory + *address, 0, bytes);
}

static void record_launch(machine_batch *self, streamocl_launch *launch)
{
    machine_launch_record *record = new_record(self, launch->record_bytes, &launch->record);
    record->range = *launch->range;
    record->entry = launch->kernel->image.entry;
    record->local =
        (int32_t)local_scratch_bytes(self, launch) - (int32_t)self->controller->shape.local_bytes;
    if (launch->record_bytes > sizeof *record)
        memcpy(record->arguments, launch->arguments, launch->record_bytes - sizeof *record);
    launch->batch = self->number;
    launch->stamp = ++self->stamp;
    if (!launch->kernel->has_run) {
        self->new_code = TRUE;
        share_range(self, launch->kernel->image.address, launch->kernel->image.end);
    }
    launch->kernel->has_run = TRUE;
}

static uint32_t record_calls(machine_batch *self, uint32_t cluster, const streamocl_job *job)
{
    uint32_t cores = self->controller->shape.cores;
    streamocl_box boxes[MACHINE_MAX_CORES];
    uint32_t count = machine_split(&job->tile, job->launch->granule, cores, boxes);

    uint32_t address = 0;
    machine_call *calls = new_record(self, calls_bytes(self), &address);
    for (uint32_t i = 0; i < count; i++) {
        calls[i].launch = job->launch->record;
        calls[i].scratch = scratch_of(self, (cluster * cores) + i);
        for (int d = 0; d < 3; d++) {
            calls[i].begin[d] = boxes[i].begin[d];
            calls[i].end[d] = boxes[i].end[d];
        }
    }
    return address;
}

/* ---- Jobs ---- */

static void add_window(GArray *windows, streamocl_window window)
{
    if (window.width != 0 && window.rows != 0)
        g_array_append_val(windows, window);
}

static void add_read(GArray *windows, uint32_t begin, uint32_t end)
{
    add_window(windows, (streamocl_window){begin, end - begin, 1, .flags = STREAMOCL_WINDOW_READ});
}

/* The job's own windows, and those of the records, constants and scratch memory behind it. */
static GArray *list_windows(const machine_batch *self, uint32_t cluster, const streamocl_job *job,
                            uint32_t calls)
{
    const streamocl_launch *launch = job->launch;
    const machine_image *image = &launch->kernel->image;
    GArray *windows = g_array_new(FALSE, FALSE, sizeof(streamocl_window));
    add_read(windows, calls, calls + calls_bytes(self));
    add_read(windows, launch->record, launch->record + launch->record_bytes);
    add_read(windows, image->data, image->end);
    if (image->calls_library)
        add_read(windows, self->linker->library_data, self->linker->library_end);
    add_window(windows, scratch_overflow(self, launch, cluster));
    for (uint32_t i = 0; i < job->window_count; i++)
        add_window(windows, *streamocl_job_window(job, i));
    return windows;
}

static gboolean check_job(const machine_batch *self, uint32_t cluster, const streamocl_job *job,
                          GError **error)
{
    if (cluster >= self->controller->shape.clusters)
        return machine_fail(error, STREAMOCL_ERROR_INVALID, "there is no cluster %u", cluster);

    uint64_t end = self->controller->transport.memory_bytes;
    for (uint32_t i = 0; i < job->window_count; i++) {
        const streamocl_window *w = streamocl_job_window(job, i);
        if (w->width == 0 || w->rows == 0)
            continue;
        if (w->address < self->writable || w->address > end || w->width > end || w->rows > end ||
            (w->rows > 1 && (w->pitch < w->width || w->pitch > end)) || machine_window_end(w) > end)
            return machine_fail(error, STREAMOCL_ERROR_INVALID,
                                "the window at 0x%" G_GINT64_MODIFIER "x is not within the buffers",
                                w->address);
    }
    return TRUE;
}

gboolean machine_batch_add(machine_batch *self, uint32_t cluster, const streamocl_job *job,
                           GError **error)
{
    streamocl_launch *launch = job->launch;
    if (!check_job(self, cluster, job, error))
        return FALSE;

    uint64_t needed = calls_bytes(self) + machine_align(launch->record_bytes, STREAMOCL_ALIGNMENT);
    gboolean cramped = launch->scratch_bytes > self->scratch_bytes;
    if (cramped || self->used + needed > MACHINE_RECORD_BYTES)
        run_jobs(self);
    if (cramped && !grow_workspace(self, launch->scratch_bytes, error))
        return FALSE;
    if (launch->failure)
        return TRUE; /* the next drain reports it */

    if (launch->batch != self->number)
        record_launch(self, launch);
    uint32_t calls = record_calls(self, cluster, job);
    machine_job added = {launch, job->tile,     cluster,
                         calls,  launch->stamp, list_windows(self, cluster, job, calls)};
    g_array_append_val(self->jobs, added);
    for (uint32_t i = 0; i < job->window_count; i++)
        share(self, streamocl_job_window(job, i));
    return TRUE;
}
