/* Finds a new command's edges without comparing it with every pending command.
 *
 * Once a write has been ordered behind the earlier accesses to its window, whatever touches those
 * bytes later is ordered behind the write, and so behind them too. They are then dropped. This
 * needs the write's access to be ordered, not the write to happen, so it also holds for writes
 * under a condition. */
#include "lldg/affine_bound.h"
#include "lldg/dependence.h"

enum {
    MIN_TIDY = 16,
    MANY_EDGES = 16, /* of one read */
};

/* The part of a command's access that is still exposed. */
typedef struct {
    socl_interval window;
    socl_command_ref command;
    const socl_access *access; /* valid while the command is unfinished */
} entry;

/* The first `settled` lie outside `clear`. They are the remnants at the borders that a chain of
 * stencils or a wavefront leaves behind, and that its later commands need not look at again. */
typedef struct {
    SOCL_SMALL_ARRAY(entry, 4) all;
    guint settled;
    socl_interval clear;
} entry_list;

/* The accesses through one binding. Areas may overlap. */
typedef struct {
    socl_interval binding;
    uint64_t newest; /* ticket */
    guint tidy_at;   /* accesses */
    entry_list reads;
    entry_list writes;
} area;

struct socl_access_table {
    GPtrArray *areas; /* the first `used` are in use; the rest are kept for later */
    guint used;
};

static void area_free(void *data)
{
    area *freed = data;
    socl_array_clear(&freed->reads.all);
    socl_array_clear(&freed->writes.all);
    g_free(freed);
}

socl_access_table *socl_access_table_new(void)
{
    socl_access_table *table = g_new0(socl_access_table, 1);
    table->areas = g_ptr_array_new_with_free_func(area_free);
    return table;
}

void socl_access_table_free(socl_access_table *table)
{
    g_ptr_array_unref(table->areas);
    g_free(table);
}

static area *area_at(const socl_access_table *table, guint index)
{
    return g_ptr_array_index(table->areas, index);
}

static void retire_areas(socl_access_table *table, uint64_t oldest)
{
    for (guint a = table->used; a-- > 0;) {
        if (area_at(table, a)->newest >= oldest)
            continue;
        area *retired = area_at(table, a);
        table->areas->pdata[a] = area_at(table, --table->used);
        table->areas->pdata[table->used] = retired;
    }
}

static area *area_for(socl_access_table *table, socl_interval binding)
{
    for (guint a = 0; a < table->used; a++) {
        area *found = area_at(table, a);
        if (found->binding.begin == binding.begin && found->binding.end == binding.end)
            return found;
    }
    if (table->used == table->areas->len) {
        area *fresh = g_new0(area, 1);
        socl_array_init(&fresh->reads.all);
        socl_array_init(&fresh->writes.all);
        g_ptr_array_add(table->areas, fresh);
    }
    area *added = area_at(table, table->used++);
    added->binding = binding;
    added->tidy_at = MIN_TIDY;
    added->reads.all.len = added->reads.settled = 0;
    added->writes.all.len = added->writes.settled = 0;
    return added;
}

/* What the slices touch of `window`, which is a part of the access's own. */
static socl_affine_bound unfolded(const socl_access *access, socl_interval window)
{
    socl_affine_bound bound = access->slices;
    if (access->period == 0)
        return bound;
    int64_t plane = (window.begin - access->binding.begin) / access->period;
    if (plane != (window.end - 1 - access->binding.begin) / access->period)
        return (socl_affine_bound){bound.domain, window.begin, socl_length(window), 0};
    bound.start += plane * access->period;
    return bound;
}

static gboolean relate(const entry *known, const socl_access *later, socl_dependence *dependence)
{
    const socl_access *earlier = known->access;
    int64_t origin = later->binding.begin;
    if (later->period != 0 && earlier->period == later->period && earlier->binding.begin == origin)
        return socl_dependence_between(&earlier->slices, &later->slices,
                                       (socl_interval){origin, origin + later->period}, dependence);
    socl_interval common = socl_intersect(known->window, later->window);
    socl_affine_bound producer = unfolded(earlier, common);
    socl_affine_bound consumer = unfolded(later, common);
    return socl_dependence_between(&producer, &consumer, common, dependence);
}

static void add_edge(const entry *earlier, const socl_access *later, socl_edges *edges)
{
    socl_edge edge = {.producer = earlier->command,
                      .hazards = socl_hazards(earlier->access->mode, later->mode),
                      .arg = later->arg};
    if (edge.hazards == 0 || socl_commute(earlier->access, later) ||
        !relate(earlier, later, &edge.dependence))
        return;
    /* Only the latest few: a write behind a thousand reads must not cost a million steps. */
    enum { RECENT_EDGES = 16 };
    for (guint e = edges->len - MIN(edges->len, RECENT_EDGES); e < edges->len; e++) {
        socl_edge *known = &edges->at[e];
        if (known->producer.ticket == edge.producer.ticket &&
            socl_dependence_absorb(&known->dependence, &edge.dependence)) {
            known->hazards |= edge.hazards;
            return;
        }
    }
    socl_array_append(edges, edge);
}

/* Counts as settled the leading accesses that `window` does not reach. */
static void settle(entry_list *list, socl_interval window)
{
    if (list->settled == 0 || window.begin < list->clear.begin || window.end > list->clear.end) {
        list->settled = 0;
        list->clear = (socl_interval){INT64_MIN, INT64_MAX};
    }
    for (; list->settled < list->all.len; list->settled++) {
        socl_interval other = list->all.at[list->settled].window;
        if (other.end <= window.begin)
            list->clear.begin = MAX(list->clear.begin, other.end);
        else if (other.begin >= window.end)
            list->clear.end = MIN(list->clear.end, other.begin);
        else
            return;
    }
}

/* Orders `later` behind the accesses that it overlaps. */
static void order_behind(entry_list *list, const socl_access *later, socl_edges *edges)
{
    settle(list, later->window);
    for (guint a = list->all.len; a-- > list->settled;) {
        const entry *earlier = &list->all.at[a];
        if (!socl_overlap(earlier->window, later->window))
            continue;
        if (socl_command_record(earlier->command) == NULL)
            socl_array_drop(&list->all, a);
        else
            add_edge(earlier, later, edges);
    }
}

static void cut_out(entry_list *list, socl_interval window)
{
    settle(list, window);
    for (guint a = list->all.len; a-- > list->settled;) {
        entry *earlier = &list->all.at[a];
        if (!socl_overlap(earlier->window, window))
            continue;
        entry above = *earlier;
        above.window.begin = window.end;
        earlier->window.end = window.begin;
        if (socl_is_empty(earlier->window))
            socl_array_drop(&list->all, a);
        if (!socl_is_empty(above.window))
            socl_array_append(&list->all, above);
    }
}

static void drop_older(entry_list *list, uint64_t oldest)
{
    list->settled = 0;
    for (guint a = list->all.len; a-- > 0;)
        if (list->all.at[a].command.ticket < oldest)
            socl_array_drop(&list->all, a);
}

/* Some accesses are never overlapped, so finished ones are swept out whenever an area doubles. */
static void tidy(area *own, uint64_t oldest)
{
    if (own->reads.all.len + own->writes.all.len < own->tidy_at)
        return;
    drop_older(&own->reads, oldest);
    drop_older(&own->writes, oldest);
    own->tidy_at = (2 * (own->reads.all.len + own->writes.all.len)) + MIN_TIDY;
}

static void order_access(const socl_access_table *table, const socl_access *access,
                         socl_edges *edges)
{
    for (guint a = 0; a < table->used; a++) {
        area *other = area_at(table, a);
        if (!socl_overlap(other->binding, access->window))
            continue;
        order_behind(&other->writes, access, edges);
        if (access->mode & SOCL_WRITE)
            order_behind(&other->reads, access, edges);
    }
}

/* Drops the accesses that a write stands in for. Nothing orders the slices of one command, so this
 * must wait until all of the command's accesses have been ordered. */
static void supersede(const socl_access_table *table, const socl_access *access)
{
    if (!(access->mode & SOCL_WRITE) || !socl_stands_in(access))
        return;
    for (guint a = 0; a < table->used; a++) {
        area *other = area_at(table, a);
        if (!socl_overlap(other->binding, access->window))
            continue;
        cut_out(&other->writes, access->window);
        cut_out(&other->reads, access->window);
    }
}

void socl_access_table_add(socl_access_table *table, socl_ticket *record, socl_accesses *accesses,
                           uint64_t oldest, socl_edges *edges)
{
    retire_areas(table, oldest);
    for (guint e = 0; e < accesses->len; e++) {
        socl_access *access = &accesses->at[e];
        guint known = edges->len;
        order_access(table, access, edges);
        /* Each later read would meet all these writes again, unless this one stands in for them. */
        if (access->mode == SOCL_READ && edges->len - known > MANY_EDGES) {
            edges->len = known;
            access->mode |= SOCL_WRITE;
            socl_close_gaps(access);
            order_access(table, access, edges);
        }
    }
    for (guint e = 0; e < accesses->len; e++)
        supersede(table, &accesses->at[e]);
    for (guint e = 0; e < accesses->len; e++) {
        const socl_access *access = &accesses->at[e];
        area *own = area_for(table, access->binding);
        entry added = {access->window, {record, *record}, access};
        entry_list *list = access->mode & SOCL_WRITE ? &own->writes : &own->reads;
        socl_array_append(&list->all, added);
        own->newest = *record;
        tidy(own, oldest);
    }
}
