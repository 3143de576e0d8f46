#include "lldg/interval_set.h"

guint socl_set_find(const socl_interval_set *set, int64_t slice)
{
    guint low = 0;
    guint high = set->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (set->at[middle].end > slice)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Puts `count` intervals, which the caller then sets, in the place of those in [first, last). */
static void splice(socl_interval_set *set, guint first, guint last, guint count)
{
    guint tail = set->len - last;
    socl_array_resize(set, first + count + tail);
    if (tail != 0 && first + count != last)
        memmove(&set->at[first + count], &set->at[last], tail * sizeof set->at[0]);
}

void socl_set_reset(socl_interval_set *set, socl_interval slices)
{
    set->len = 1;
    set->at[0] = slices;
}

void socl_set_select(socl_interval_set *set, const socl_interval_set *source, socl_interval within)
{
    set->len = 0;
    for (guint i = socl_set_find(source, within.begin);
         i < source->len && socl_overlap(source->at[i], within); i++)
        socl_array_append(set, socl_intersect(source->at[i], within));
}

void socl_set_add(socl_interval_set *set, socl_interval added)
{
    if (socl_is_empty(added))
        return;
    guint first = socl_set_find(set, added.begin - 1);
    guint last = first;
    for (; last < set->len && set->at[last].begin <= added.end; last++)
        added = socl_hull(added, set->at[last]);
    splice(set, first, last, 1);
    set->at[first] = added;
}

void socl_set_remove(socl_interval_set *set, socl_interval slices)
{
    if (socl_is_empty(slices))
        return;
    guint first = socl_set_find(set, slices.begin);
    guint last = first;
    while (last < set->len && set->at[last].begin < slices.end)
        last++;
    if (first == last)
        return;
    socl_interval below = {set->at[first].begin, slices.begin};
    socl_interval above = {slices.end, set->at[last - 1].end};
    splice(set, first, last, !socl_is_empty(below) + !socl_is_empty(above));
    if (!socl_is_empty(below))
        set->at[first++] = below;
    if (!socl_is_empty(above))
        set->at[first] = above;
}
