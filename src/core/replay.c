#include "core/replay.h"

#include "core/launch.h"
#include "core/migration.h"

/* The host may run this many replays ahead of the device without binding any part anew. */
enum { MAX_IDLE_SETS = 16 };

typedef struct part_set part_set;

typedef struct {
    socl_command *command; /* NULL if it has no work, or must be bound again */
    uint64_t updates;      /* of the recorded command, when it was bound */
    part_set *set;
    /* From its outcome. Each part has its own, so that workers share only a counter. */
    GError *error;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t busy_ns;
    gboolean streamed;
} part;

/* A memory object that parts are bound to, and what they have assumed of it. An idle set has no
 * reference to it, since one would make it seem to be in use by a pending command. */
typedef struct {
    socl_mem *mem;
    uint64_t serial;
    const socl_allocation *allocation;
    gboolean is_exposed;
} assumption;

/* One part for each recorded command. It serves one replay at a time. */
struct part_set {
    GArray *assumptions;
    socl_order order;
    uint64_t updates;
    gboolean is_whole; /* each command that has work has its part */
    socl_visibility visibility;
    guint working; /* parts that have a command */
    socl_command *replay;
    atomic_uint unfinished;
    guint count;
    part parts[];
};

struct socl_part_cache {
    GMutex lock;
    guint idle_count;
    part_set *idle[MAX_IDLE_SETS];
};

typedef struct {
    socl_command command;
    socl_part_cache *cache;
    part_set *set;
    socl_mem *mems[];
} replay;

/* ---- Sets of parts ---- */

static part_set *set_new(guint count)
{
    part_set *set = g_malloc0(sizeof *set + (count * sizeof(part)));
    set->assumptions = g_array_new(FALSE, FALSE, sizeof(assumption));
    set->count = count;
    return set;
}

/* Returns what it printed, or NULL. */
static GString *unbind(part *self)
{
    g_autofree socl_command *command = g_steal_pointer(&self->command);
    self->set->is_whole = FALSE;
    return command->finish(command);
}

static void set_free(part_set *set)
{
    for (part *each = set->parts; each < set->parts + set->count; each++)
        if (each->command)
            unbind(each);
    g_array_unref(set->assumptions);
    g_free(set);
}

socl_part_cache *socl_part_cache_new(void)
{
    return g_atomic_rc_box_new0(socl_part_cache);
}

static void clear_cache(void *data)
{
    socl_part_cache *cache = data;
    while (cache->idle_count > 0)
        set_free(cache->idle[--cache->idle_count]);
}

void socl_part_cache_unref(socl_part_cache *cache)
{
    g_atomic_rc_box_release_full(cache, clear_cache);
}

static part_set *take_idle(socl_part_cache *cache)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    return cache->idle_count > 0 ? cache->idle[--cache->idle_count] : NULL;
}

static gboolean keep_idle(socl_part_cache *cache, part_set *set)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    gboolean has_room = cache->idle_count < MAX_IDLE_SETS;
    if (has_room)
        cache->idle[cache->idle_count++] = set;
    return has_room;
}

/* ---- Their memory ---- */

static void let_go(const GArray *assumptions, guint count)
{
    for (guint i = 0; i < count; i++)
        socl_unref(g_array_index(assumptions, assumption, i).mem);
}

static assumption assume(socl_mem *mem)
{
    return (assumption){mem, mem->object.serial, socl_mem_allocation(mem),
                        socl_mem_is_exposed(mem)};
}

static gboolean still_holds(const assumption *old)
{
    if (old->mem->object.serial != old->serial || socl_mem_is_released(old->mem))
        return FALSE;
    assumption now = assume(old->mem);
    return now.allocation == old->allocation && now.is_exposed == old->is_exposed;
}

/* Takes a reference to each of the memory objects, unless one has changed or gone. */
static gboolean take_hold(const GArray *assumptions)
{
    for (guint i = 0; i < assumptions->len; i++) {
        const assumption *old = &g_array_index(assumptions, assumption, i);
        gboolean is_alive = socl_try_ref(old->mem);
        if (!is_alive || !still_holds(old)) {
            let_go(assumptions, i + is_alive);
            return FALSE;
        }
    }
    return TRUE;
}

/* ---- Binding ---- */

static socl_done_fn part_done;

/* Moves the part's references to `held`. */
static gboolean bind(part *self, const socl_recorded *recorded, socl_queue *queue, GPtrArray *held,
                     GError **error)
{
    self->command = socl_recorded_bind(recorded, queue, error);
    if (!self->command)
        return FALSE;
    self->updates = recorded->updates;
    self->command->part_done = part_done;
    self->command->part = self;
    for (uint32_t m = 0; m < self->command->mem_count; m++)
        g_ptr_array_add(held, self->command->mems[m]);
    return TRUE;
}

/* Works out what a replay needs to know of all parts together. */
static void survey(part_set *set)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    set->visibility = SOCL_HIDDEN;
    set->working = 0;
    for (const part *each = set->parts; each < set->parts + set->count; each++) {
        const socl_command *command = each->command;
        if (!command)
            continue;
        set->working++;
        set->visibility = MAX(set->visibility, command->visibility);
        for (uint32_t m = 0; m < command->mem_count; m++) {
            if (!g_hash_table_add(seen, command->mems[m]))
                continue;
            assumption made = assume(socl_ref(command->mems[m]));
            g_array_append_val(set->assumptions, made);
            if (socl_mem_is_exposed(made.mem)) /* whatever the queue and its mode are by then */
                set->visibility = MAX(set->visibility, SOCL_VISIBLE_UNTIL_DONE);
        }
    }
}

/* Binds the parts that are missing or out of date. The set has hold of its memory before, and
 * afterwards unless this fails. */
static gboolean complete(part_set *set, const GPtrArray *commands, socl_queue *queue,
                         GError **error)
{
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func(socl_unref);
    for (guint i = 0; i < set->assumptions->len; i++)
        g_ptr_array_add(held, g_array_index(set->assumptions, assumption, i).mem);
    g_array_set_size(set->assumptions, 0);

    for (guint i = 0; i < set->count; i++) {
        part *each = &set->parts[i];
        const socl_recorded *recorded = commands->pdata[i];
        each->set = set;
        if (each->command && each->updates != recorded->updates)
            unbind(each);
        if (!each->command && socl_recorded_has_work(recorded) &&
            !bind(each, recorded, queue, held, error))
            return FALSE;
    }
    survey(set);
    set->is_whole = TRUE;
    return TRUE;
}

/* A whole set that has hold of its memory. */
static part_set *find_set(socl_part_cache *cache, const GPtrArray *commands, uint64_t updates,
                          socl_queue *queue, GError **error)
{
    socl_order order = socl_queue_order(queue);
    part_set *set = take_idle(cache);
    if (set &&
        (set->order != order || socl_launches_are_observed() || !take_hold(set->assumptions)))
        g_clear_pointer(&set, set_free);
    if (!set)
        set = set_new(commands->len);
    if ((!set->is_whole || set->updates != updates) && !complete(set, commands, queue, error)) {
        set_free(set);
        return NULL;
    }
    set->order = order;
    set->updates = updates;
    return set;
}

/* ---- Running ---- */

static socl_ticket submit_replay(socl_command *command, socl_scheduler *scheduler)
{
    part_set *set = ((replay *)command)->set;
    socl_event *event = command->event;
    socl_ticket ticket = 0;
    set->replay = command;
    set->unfinished = set->working;
    /* The set may serve another replay as soon as its last part has been submitted. */
    const part *each = set->parts;
    for (guint left = set->working; left > 0; each++) {
        if (!each->command)
            continue;
        left--;
        each->command->event = event;
        ticket = each->command->submit(each->command, scheduler);
    }
    return ticket;
}

/* A replay lasts from its first tile to its last, and fails as its first part that does. */
static void end_replay(const part_set *set)
{
    g_autoptr(GError) error = NULL;
    socl_outcome whole = {.start_ns = UINT64_MAX};
    for (const part *each = set->parts; each < set->parts + set->count; each++) {
        if (!each->command)
            continue;
        if (each->error && !error)
            whole.error = error = g_error_copy(each->error);
        whole.start_ns = MIN(whole.start_ns, each->start_ns);
        whole.end_ns = MAX(whole.end_ns, each->end_ns);
        whole.busy_ns += each->busy_ns;
        whole.streamed |= each->streamed;
    }
    socl_command_done(set->replay, &whole);
}

static void part_done(void *data, const socl_outcome *outcome)
{
    part *self = data;
    part_set *set = self->set;
    if (outcome->error)
        self->error = g_error_copy(outcome->error);
    self->start_ns = outcome->start_ns;
    self->end_ns = outcome->end_ns;
    self->busy_ns = outcome->busy_ns;
    self->streamed = outcome->streamed;
    if (--set->unfinished == 0)
        end_replay(set);
}

static GString *join(GString *first, GString *second)
{
    if (!first || !second)
        return first ? first : second;
    g_string_append_len(first, second->str, (gssize)second->len);
    g_string_free(second, TRUE);
    return first;
}

static GString *finish_replay(socl_command *command)
{
    const replay *self = (replay *)command;
    part_set *set = self->set;
    GString *output = NULL;
    for (part *each = set->parts; each < set->parts + set->count; each++) {
        if (!each->command)
            continue;
        if (each->command->rewind && !each->error) {
            each->command->rewind(each->command);
            each->command->event = NULL;
        } else {
            output = join(output, unbind(each));
            g_clear_error(&each->error);
        }
    }
    if (!keep_idle(self->cache, set))
        set_free(set);
    socl_part_cache_unref(self->cache);
    return output;
}

socl_command *socl_replay_new(socl_part_cache *cache, const GPtrArray *commands, uint64_t updates,
                              socl_queue *queue, GError **error)
{
    part_set *set = find_set(cache, commands, updates, queue, error);
    if (!set)
        return NULL;
    if (set->working == 0) {
        set_free(set);
        return socl_command_new_empty(0);
    }

    guint mem_count = set->assumptions->len;
    replay *self = g_malloc(sizeof *self + (mem_count * sizeof(socl_mem *)));
    *self = (replay){
        .command = {.gather = socl_gather,
                    .submit = submit_replay,
                    .finish = finish_replay,
                    .mems = self->mems,
                    .mem_count = mem_count,
                    .visibility = set->visibility},
        .cache = g_atomic_rc_box_acquire(cache),
        .set = set,
    };
    for (guint i = 0; i < mem_count; i++)
        self->mems[i] = g_array_index(set->assumptions, assumption, i).mem;
    return &self->command;
}
