#include "stream_machine/slots.h"

#include "stream_machine/window.h"

enum {
    LINE = MACHINE_LINE_BYTES,
    NO_WAY = MACHINE_MAX_WAYS,
    TABLES_IN_SRF = 4, /* a look-up table may take this part of it */
};

/* What a slot will hold once the mover has run the steps so far. */
typedef struct {
    uint32_t line;   /* 0 if none: that line is no part of any window */
    uint32_t user;   /* the last job with a window on it */
    gboolean dirty;  /* one of them may write it */
    uint32_t loaded; /* the mover's count when it is in place */
    gboolean dead;   /* of a copy: the line is to be discarded */
} slot;

struct machine_slots {
    machine_steps *steps;
    const machine_counts *ends;
    const machine_lifetimes *lifetimes;
    uint32_t ways;
    uint32_t set_bits;
    uint32_t count;
    uint32_t job;    /* the one being mapped */
    uint32_t loaded; /* the mover's count that it needs */
    slot slots[];    /* set by set */
};

/* A place in a window, which the mover walks row by row. */
typedef struct {
    uint64_t row;
    uint64_t address;
} position;

/* A stretch of a window whose unmapped lines all go to one way. */
typedef struct {
    position begin, end;
    uint32_t way;
    uint32_t last_victim; /* the latest job that uses a line which it displaces */
    GPtrArray *taken;     /* its slots */
    GArray *dead;         /* what they held, where that need not be written back */
} stretch;

machine_slots *machine_slots_new(const machine_shape *shape, machine_steps *steps,
                                 const machine_counts *ends, const machine_lifetimes *lifetimes)
{
    uint32_t count = shape->srf_bytes / LINE;
    machine_slots *self = g_malloc0(sizeof *self + (count * sizeof(slot)));
    self->steps = steps;
    self->ends = ends;
    self->lifetimes = lifetimes;
    self->ways = shape->srf_ways;
    self->set_bits = g_bit_nth_msf(count / shape->srf_ways, -1);
    self->count = count;
    return self;
}

void machine_slots_free(machine_slots *self)
{
    g_free(self);
}

static slot *set_of(machine_slots *self, uint32_t line)
{
    return &self->slots[(size_t)machine_set_of(line, self->set_bits) * self->ways];
}

static slot *find(machine_slots *self, uint32_t line)
{
    slot *set = set_of(self, line);
    for (uint32_t way = 0; way < self->ways; way++) {
        if (set[way].line == line)
            return &set[way];
    }
    return NULL;
}

static uint64_t row_begin(const streamocl_window *window, uint64_t row)
{
    return window->address + (row * window->pitch);
}

static uint64_t row_end(const streamocl_window *window, uint64_t row)
{
    return row_begin(window, row) + window->width;
}

/* Where the part of a row that lies in the line at `at` ends. */
static position end_of_line(const streamocl_window *window, position at)
{
    return (position){at.row, MIN((at.address | (LINE - 1)) + 1, row_end(window, at.row))};
}

static position next_line(const streamocl_window *window, position at)
{
    position end = end_of_line(window, at);
    return end.address < row_end(window, at.row)
               ? end
               : (position){at.row + 1, row_begin(window, at.row + 1)};
}

/* No fewer than the lines that it touches. */
static uint64_t count_lines(const streamocl_window *window)
{
    uint64_t span = ((machine_window_end(window) - 1) / LINE) - (window->address / LINE) + 1;
    uint64_t skew = window->pitch % LINE == 0 ? window->address % LINE : LINE - 1;
    return MIN(span, window->rows * ((skew + window->width + LINE - 1) / LINE));
}

static void add_move(machine_slots *self, machine_descriptor descriptor, uint32_t after_job)
{
    machine_step step = {.descriptor = descriptor, .ring = MACHINE_MOVER_RING};
    machine_steps_add(self->steps, step, &self->ends[after_job]);
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* ---- Stores ---- */

/* A copy of a dirty slot, which is dead if no job after `last_job` reads it. */
static slot as_leaving(const machine_slots *self, const slot *dirty, uint32_t last_job)
{
    slot leaving = *dirty;
    uint32_t reader = machine_last_reader(self->lifetimes, dirty->line);
    leaving.dead = reader <= last_job;
    if (leaving.dead)
        leaving.user = MAX(leaving.user, reader);
    return leaving;
}

static gboolean leave_together(const slot *a, const slot *b)
{
    return a->user == b->user && a->dead == b->dead;
}

static int by_user_and_line(const void *first, const void *second)
{
    const slot *a = first;
    const slot *b = second;
    return a->user != b->user ? compare(a->user, b->user) : compare(a->line, b->line);
}

/* How many slots from `first` on leave with it, and have consecutive lines. */
static uint32_t run_length(const slot *first, const slot *end)
{
    uint32_t length = 1;
    while (first + length < end && leave_together(first, &first[length]) &&
           first[length].line == first->line + length)
        length++;
    return length;
}

/* Writes back or discards the lines of these slots, each after its user, and empties the list. */
static void store_lines(machine_slots *self, GArray *leaving)
{
    if (leaving->len == 0)
        return;
    g_array_sort(leaving, by_user_and_line);
    const slot *end = &g_array_index(leaving, slot, leaving->len);
    for (const slot *first = &g_array_index(leaving, slot, 0), *next; first < end; first = next) {
        uint32_t length = run_length(first, end);
        machine_descriptor store = {.operation = MACHINE_STORE,
                                    .discard = first->dead,
                                    .address = first->line * LINE,
                                    .width = length * LINE,
                                    .rows = 1};
        for (next = first + length; next < end; next += length, store.rows++) {
            uint32_t distance = (next->line - first->line) * LINE;
            if (store.rows == 1)
                store.pitch = distance;
            if (!leave_together(first, next) || distance != store.rows * store.pitch ||
                run_length(next, end) != length)
                break;
        }
        add_move(self, store, first->user);
    }
    g_array_set_size(leaving, 0);
}

/* ---- Loads ---- */

/* A stretch takes up to three descriptors: the end of a row, whole rows, and a row's beginning. */
static void load_stretch(machine_slots *self, const streamocl_window *window, stretch *part)
{
    if (part->taken->len == 0)
        return;
    store_lines(self, part->dead);
    gboolean ends_row = part->end.address == row_end(window, part->end.row);
    for (position at = part->begin; at.row <= part->end.row;) {
        uint64_t end = at.row < part->end.row ? row_end(window, at.row) : part->end.address;
        gboolean whole = end - at.address == window->width;
        machine_descriptor load = {
            .operation = MACHINE_LOAD,
            .way = part->way,
            .fetch = (window->flags & STREAMOCL_WINDOW_READ) != 0,
            .address = at.address,
            .width = end - at.address,
            .rows = whole ? part->end.row - at.row + ends_row : 1,
            .pitch = window->pitch,
        };
        add_move(self, load, part->last_victim);
        at = (position){at.row + load.rows, row_begin(window, at.row + load.rows)};
    }

    self->loaded = self->steps->length.of[MACHINE_MOVER_RING];
    for (guint i = 0; i < part->taken->len; i++)
        ((slot *)part->taken->pdata[i])->loaded = self->loaded;
    g_ptr_array_set_size(part->taken, 0);
    part->last_victim = 0;
}

/* The way least recently used, unless `preferred` has rested at least half as long: staying in one
 * way saves descriptors. Never one that the job itself needs. */
static uint32_t choose_way(const machine_slots *self, const slot *set, uint32_t preferred)
{
    uint32_t oldest = 0;
    for (uint32_t way = 1; way < self->ways; way++) {
        if (set[way].user < set[oldest].user)
            oldest = way;
    }
    uint32_t rest = self->job - set[oldest].user;
    if (rest == 0)
        return NO_WAY;
    if (preferred == NO_WAY || (set[oldest].line == 0 && set[preferred].line != 0))
        return oldest;
    return 2 * (self->job - set[preferred].user) >= rest ? preferred : oldest;
}

static void load_window(machine_slots *self, const streamocl_window *window)
{
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    g_autoptr(GArray) dead = g_array_new(FALSE, FALSE, sizeof(slot));
    stretch part = {.way = NO_WAY, .taken = taken, .dead = dead};
    for (position at = {0, window->address}; at.row < window->rows; at = next_line(window, at)) {
        uint32_t line = at.address / LINE;
        if (find(self, line))
            continue; /* the mover skips it too */

        slot *set = set_of(self, line);
        uint32_t way = choose_way(self, set, part.way);
        if (way != part.way) {
            load_stretch(self, window, &part);
            part.way = way;
            part.begin = at;
        }
        if (way != NO_WAY) {
            part.end = end_of_line(window, at);
            part.last_victim = MAX(part.last_victim, set[way].user);
            slot victim = set[way].dirty ? as_leaving(self, &set[way], self->job - 1) : set[way];
            if (victim.dead)
                g_array_append_val(dead, victim);
            set[way] = (slot){.line = line, .user = self->job};
            g_ptr_array_add(taken, &set[way]);
        }
    }
    load_stretch(self, window, &part);
}

/* ---- Jobs ---- */

static gboolean contains_line(const streamocl_window *window, uint32_t line)
{
    streamocl_window bytes = {.address = (uint64_t)line * LINE, .width = LINE, .rows = 1};
    return machine_windows_overlap(window, &bytes);
}

static void use_slot(machine_slots *self, slot *used, uint32_t flags)
{
    used->user = self->job;
    used->dirty |= (flags & STREAMOCL_WINDOW_WRITE) != 0;
    self->loaded = MAX(self->loaded, used->loaded);
}

/* Notes that the job uses those lines of the window which are mapped. */
static void use_window(machine_slots *self, const streamocl_window *window)
{
    if (count_lines(window) > self->count) {
        for (slot *s = self->slots; s < self->slots + self->count; s++) {
            if (s->line != 0 && contains_line(window, s->line))
                use_slot(self, s, window->flags);
        }
        return;
    }
    for (position at = {0, window->address}; at.row < window->rows; at = next_line(window, at)) {
        slot *found = find(self, at.address / LINE);
        if (found)
            use_slot(self, found, window->flags);
    }
}

static int by_size(const void *a, const void *b)
{
    return compare(count_lines(a), count_lines(b));
}

/* Whether an unpredictable window is a look-up table that is worth mapping. A look-up that misses
 * costs about as much as fetching a line, and each work-item is taken to make one. */
static gboolean is_small_table(const machine_slots *self, const streamocl_box *tile,
                               const streamocl_window *window)
{
    double items = 1;
    for (int i = 0; i < 3; i++)
        items *= (double)(tile->end[i] - tile->begin[i]);
    uint64_t lines = count_lines(window);
    return !(window->flags & STREAMOCL_WINDOW_WRITE) && lines <= self->count / TABLES_IN_SRF &&
           (double)lines <= items;
}

/* The windows to map: the smallest first, and the beginning of one more, up to three quarters of
 * the SRF. The rest of it lets the mover work ahead. */
static GArray *choose_windows(const machine_slots *self, const machine_job *job)
{
    const GArray *windows = job->windows;
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(streamocl_window));
    for (guint i = 0; i < windows->len; i++) {
        const streamocl_window *window = &g_array_index(windows, streamocl_window, i);
        if (!(window->flags & STREAMOCL_WINDOW_UNPREDICTABLE) ||
            is_small_table(self, &job->tile, window))
            g_array_append_vals(chosen, window, 1);
    }
    g_array_sort(chosen, by_size);

    uint64_t room = (uint64_t)self->count / 4 * 3;
    guint kept = 0;
    for (; kept < chosen->len && room > 0; kept++) {
        streamocl_window *window = &g_array_index(chosen, streamocl_window, kept);
        uint64_t lines = count_lines(window);
        if (lines > room) {
            window->rows = MAX(window->rows * room / lines, 1);
            window->width = MIN(window->width, room * LINE);
        }
        room -= MIN(room, lines);
    }
    return g_array_set_size(chosen, kept);
}

uint32_t machine_slots_map(machine_slots *self, const machine_job *job)
{
    const GArray *windows = job->windows;
    self->job++;
    self->loaded = 0;
    g_autoptr(GArray) chosen = choose_windows(self, job);
    const streamocl_window *first = (const streamocl_window *)chosen->data;
    for (guint i = 0; i < chosen->len; i++)
        use_window(self, &first[i]);

    /* Reads go first, so that a line which is both read and written is fetched. */
    for (int reads = 1; reads >= 0; reads--) {
        for (guint i = 0; i < chosen->len; i++) {
            if (((first[i].flags & STREAMOCL_WINDOW_READ) != 0) == reads)
                load_window(self, &first[i]);
        }
    }

    /* A write lands in the SRF if its line is there, whichever window brought it. */
    for (guint i = 0; i < windows->len; i++) {
        const streamocl_window *window = &g_array_index(windows, streamocl_window, i);
        if (window->flags & STREAMOCL_WINDOW_WRITE)
            use_window(self, window);
    }
    return self->loaded;
}

void machine_slots_flush(machine_slots *self)
{
    g_autoptr(GArray) dirty = g_array_new(FALSE, FALSE, sizeof(slot));
    for (uint32_t i = 0; i < self->count; i++) {
        if (self->slots[i].dirty) {
            slot leaving = as_leaving(self, &self->slots[i], self->job);
            g_array_append_val(dirty, leaving);
        }
    }
    store_lines(self, dirty);

    /* A job can also dirty a line that it did not map, which the mover brought for a later one. */
    add_move(self, (machine_descriptor){.operation = MACHINE_STORE}, self->job);
}
