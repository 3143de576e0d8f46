/* A window holds a range of its temporary's bytes, side by side as in the buffer. So kernels need
 * no change: each job only gets a pointer that lies before the window by as much as it has moved
 * on. When the window is full, the bytes that are still needed slide back to its start. */
#include "scheduler/rolling_windows.h"

#include "scheduler/tuning.h"
#include "util/error.h"

typedef struct window window;

/* How far one access has come. */
typedef struct cursor {
    const socl_folded_access *access;
    window *window;
    int64_t lowest; /* the first byte that it still needs, or INT64_MAX */
    struct cursor *next_of_stage;
} cursor;

struct window {
    streamocl_memory *memory; /* NULL while it holds nothing */
    const cursor *cursors;
    const cursor *end;
    int64_t origin; /* the address that the memory's first byte stands for */
    socl_interval held;
    int64_t room;         /* the part of the memory that is used */
    socl_interval spills; /* the task's, from its first to its last */
};

typedef struct {
    cursor *first;
    char *arguments; /* NULL until its first job */
    const socl_binding *bindings;
    uint32_t binding_count;
    gboolean is_transfer;
    socl_binding room[2];
} stage_state;

struct socl_rolling_windows {
    const socl_scheduler *scheduler;
    socl_window_memory *memory;
    const socl_batch *batch;
    const socl_task *task;
    const socl_spill *spills;
    void (*flush)(void *data);
    void *data;
    const cursor *last_job;
    streamocl_memory *unused[SOCL_MAX_TEMPORARIES]; /* a stack */
    uint32_t unused_count;
    stage_state stages[SOCL_MAX_BATCH];
    window windows[SOCL_MAX_TEMPORARIES];
    cursor cursors[];
};

static int64_t lowest_of(const socl_folded_access *access, socl_interval slices)
{
    socl_interval bytes = socl_folded_bytes(access, slices);
    return socl_is_empty(bytes) ? INT64_MAX : bytes.begin;
}

static socl_submission *command_at(const socl_rolling_windows *self, uint32_t stage)
{
    return socl_scheduled_commands(self->batch)[self->task->chain->stages[stage].command];
}

/* The chain's other commands may have completed. Their tasks fail if they fetch what is missing. */
static void fail(const socl_rolling_windows *self, const char *message)
{
    const socl_task *task = self->task;
    if (self->batch->exchange != NULL)
        self->batch->exchange->has_gaps = TRUE;
    for (uint32_t s = 0; s < task->stage_count; s++) {
        socl_submission *command = command_at(self, task->first_stage + s);
        if (!socl_is_empty(socl_task_slices(self->batch->schedule, task)[s]))
            socl_fail(command, g_error_new(SOCL_ERROR, SOCL_ERROR_DEVICE_MEMORY, "%s: %s",
                                           command->name, message));
    }
}

socl_rolling_windows *socl_open_windows(const socl_scheduler *scheduler, socl_window_memory *memory,
                                        const socl_batch *batch, const socl_task *task,
                                        void (*flush)(void *data), void *data)
{
    const socl_chain *chain = task->chain;
    socl_rolling_windows *self = g_malloc0(sizeof *self + (chain->folded_count * sizeof(cursor)));
    self->scheduler = scheduler;
    self->memory = memory;
    self->batch = batch;
    self->task = task;
    self->flush = flush;
    self->data = data;
    for (uint32_t t = SOCL_MAX_TEMPORARIES; t-- > 0;)
        self->unused[self->unused_count++] = &memory->memory[t];
    for (uint32_t a = 0; a < chain->folded_count; a++) {
        const socl_folded_access *access = &chain->folded[a];
        window *own = &self->windows[access->temporary];
        uint32_t place = access->stage - task->first_stage;
        socl_interval slices = place < task->stage_count
                                   ? socl_task_slices(batch->schedule, task)[place]
                                   : (socl_interval){0, 0};
        cursor *at = &self->cursors[a];
        *at = (cursor){access, own, lowest_of(access, slices), self->stages[access->stage].first};
        self->stages[access->stage].first = at;
        own->cursors = own->cursors != NULL ? own->cursors : at;
        own->end = at + 1;
    }
    if (task->spill_count != 0 && (batch->exchange == NULL || batch->exchange->has_gaps)) {
        fail(self, "out of memory for the borders of a temporary");
    } else if (task->spill_count != 0) {
        self->spills = &g_array_index(batch->schedule->spills, socl_spill, task->first_spill);
        for (int64_t s = 0; s < task->spill_count; s++) {
            window *own = &self->windows[socl_temporary_at(self->spills[s].bytes.begin)];
            own->spills = socl_hull(own->spills, (socl_interval){s, s + 1});
        }
    }
    return self;
}

static char *place_of(const window *own, int64_t address)
{
    return (char *)own->memory->host + (address - own->origin);
}

/* Saves or fetches the parts of `bytes` that other tasks have a share in. */
static void spill(const socl_rolling_windows *self, const window *own, socl_interval bytes,
                  gboolean saves)
{
    for (int64_t s = own->spills.begin; s < own->spills.end; s++) {
        const socl_spill *listed = &self->spills[s];
        socl_interval part = socl_intersect(listed->bytes, bytes);
        if (listed->saves != saves || socl_is_empty(part))
            continue;
        self->flush(self->data);
        char *outer =
            self->batch->exchange->bytes + listed->offset + (part.begin - listed->bytes.begin);
        char *inner = place_of(own, part.begin);
        memcpy(saves ? outer : inner, saves ? inner : outer, (size_t)socl_length(part));
    }
}

/* Moves what it holds to the start of its memory, which grows if it has less than `room`. */
static gboolean slide(const socl_rolling_windows *self, window *own)
{
    const socl_scheduler *scheduler = self->scheduler;
    streamocl_memory old = *own->memory;
    size_t bytes = (size_t)socl_length(own->held);
    const char *from = bytes != 0 ? place_of(own, own->held.begin) : NULL;
    gboolean grows = (int64_t)old.size < own->room;
    if (grows || bytes != 0)
        self->flush(self->data);
    streamocl_error error = {""};
    streamocl_memory larger = {0};
    if (grows && scheduler->driver->allocate(scheduler->device, 2 * (size_t)own->room, &larger,
                                             &error) != STREAMOCL_OK) {
        error.message[sizeof error.message - 1] = '\0';
        fail(self, error.message);
        return FALSE;
    }
    *own->memory = grows ? larger : old;
    own->origin = own->held.begin & -(int64_t)STREAMOCL_ALIGNMENT;
    if (bytes != 0)
        memmove(place_of(own, own->held.begin), from, bytes);
    if (grows && old.size != 0)
        scheduler->driver->release(scheduler->device, &old);
    return TRUE;
}

static int64_t lowest_needed(const window *own)
{
    int64_t lowest = INT64_MAX;
    for (const cursor *at = own->cursors; at < own->end; at++)
        lowest = MIN(lowest, at->lowest);
    return lowest;
}

/* The next window to be filled gets its memory, which is in the nearest cache. */
static void empty(socl_rolling_windows *self, window *own)
{
    own->held.begin = own->held.end;
    self->unused[self->unused_count++] = g_steal_pointer(&own->memory);
}

static void empty_if_consumed(socl_rolling_windows *self, window *own)
{
    if (own->memory == NULL || lowest_needed(own) < own->held.end)
        return;
    spill(self, own, own->held, TRUE);
    empty(self, own);
}

/* Lets go of what no stage needs any more, and takes in the bytes up to `end`. */
static void extend(socl_rolling_windows *self, window *own, int64_t end)
{
    int64_t lowest = lowest_needed(own);
    spill(self, own, (socl_interval){own->held.begin, MIN(lowest, own->held.end)}, TRUE);
    own->held = (socl_interval){lowest, MAX(lowest, own->held.end)};
    if (own->memory == NULL)
        own->memory = self->unused[--self->unused_count];

    /* Starting again keeps it in the nearest cache, and is worth a short copy. */
    int64_t kept = socl_length(own->held);
    int64_t added = end - own->held.end;
    if (kept * SOCL_WINDOW_SLACK * SOCL_WINDOW_SLACK <= added || end - own->origin > own->room) {
        own->room = MAX(own->room, added + (kept * SOCL_WINDOW_SLACK) + STREAMOCL_ALIGNMENT);
        if (!slide(self, own)) {
            empty(self, own);
            return;
        }
    }
    spill(self, own, (socl_interval){own->held.end, end}, FALSE);
    own->held.end = end;
}

static void copy_arguments(stage_state *stage, const socl_node *node)
{
    const socl_kernel_work *kernel = node->kernel;
    size_t size = kernel != NULL ? kernel->argument_bytes : sizeof *node->transfer;
    stage->arguments = memcpy(g_aligned_alloc(1, size, STREAMOCL_ALIGNMENT),
                              kernel != NULL ? kernel->arguments : node->transfer, size);
    stage->binding_count = socl_node_bindings(node, stage->room, &stage->bindings);
    stage->is_transfer = kernel == NULL;
}

static void point_into_windows(const socl_rolling_windows *self, const stage_state *stage)
{
    for (uint32_t b = 0; b < stage->binding_count; b++) {
        const socl_binding *binding = &stage->bindings[b];
        int temporary = socl_temporary_at((int64_t)binding->address);
        const window *own = &self->windows[MAX(temporary, 0)];
        if (temporary < 0 || own->memory == NULL)
            continue;
        uint64_t pointer =
            (stage->is_transfer ? (uintptr_t)own->memory->host : own->memory->address) +
            (binding->address - (uint64_t)own->origin);
        memcpy(stage->arguments + binding->offset, &pointer, sizeof pointer);
    }
}

const void *socl_roll_windows(socl_rolling_windows *self, uint32_t index, socl_interval slices,
                              socl_interval left)
{
    stage_state *stage = &self->stages[index];
    for (const cursor *at = self->last_job; at != NULL; at = at->next_of_stage)
        empty_if_consumed(self, at->window);
    self->last_job = stage->first;
    if (stage->first == NULL)
        return NULL;

    for (const cursor *at = stage->first; at != NULL; at = at->next_of_stage) {
        socl_interval bytes = socl_folded_bytes(at->access, slices);
        if (!socl_is_empty(bytes) && bytes.end > at->window->held.end)
            extend(self, at->window, bytes.end);
    }
    for (cursor *at = stage->first; at != NULL; at = at->next_of_stage)
        at->lowest = lowest_of(at->access, left);
    if (stage->arguments == NULL)
        copy_arguments(stage, command_at(self, index)->slicing.node);
    point_into_windows(self, stage);
    return stage->arguments;
}

void socl_close_windows(socl_rolling_windows *self)
{
    size_t total = 0;
    for (uint32_t t = 0; t < SOCL_MAX_TEMPORARIES; t++)
        spill(self, &self->windows[t], self->windows[t].held, TRUE);
    for (uint32_t t = 0; t < SOCL_MAX_TEMPORARIES; t++) {
        streamocl_memory *memory = &self->memory->memory[t];
        total += memory->size;
        if (total > SOCL_KEPT_WINDOW_BYTES && memory->size != 0) {
            self->scheduler->driver->release(self->scheduler->device, memory);
            *memory = (streamocl_memory){0};
        }
    }
    for (uint32_t s = 0; s < self->task->chain->stage_count; s++)
        g_aligned_free(self->stages[s].arguments);
    g_free(self);
}
