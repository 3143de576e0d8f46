/* Two bounds meet where each starts before the other ends, which is linear in their slices:
 *
 *     producer: slope 4000, start 0, width 4000
 *     consumer: slope 4000, start -4000, width 12000     ->     -1 <= p - c <= 1 */
#include "lldg/dependence.h"

enum { MERGE_SLICES = 4 }; /* parallel dependences this many slices apart are worth merging */

static int64_t gcd(int64_t a, int64_t b)
{
    while (b != 0 && a != b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The values of step * (i - domain.begin) over `indices`, which is not empty; end is included. */
static socl_interval scaled(int64_t step, socl_interval domain, socl_interval indices)
{
    int64_t first = step * (indices.begin - domain.begin);
    int64_t last = step * (indices.end - 1 - domain.begin);
    return (socl_interval){MIN(first, last), MAX(first, last)};
}

socl_interval socl_dependence_consumers(const socl_dependence *dependence, socl_interval producers)
{
    producers = socl_intersect(producers, dependence->producers);
    if (socl_is_empty(producers))
        return (socl_interval){0, 0};
    socl_interval p = scaled(dependence->p_step, dependence->producers, producers);
    return socl_solve(dependence->consumers, dependence->c_step, p.begin - dependence->high,
                      p.end - dependence->low);
}

socl_interval socl_dependence_producers(const socl_dependence *dependence, socl_interval consumers)
{
    consumers = socl_intersect(consumers, dependence->consumers);
    if (socl_is_empty(consumers))
        return (socl_interval){0, 0};
    socl_interval c = scaled(dependence->c_step, dependence->consumers, consumers);
    return socl_solve(dependence->producers, dependence->p_step, c.begin + dependence->low,
                      c.end + dependence->high);
}

static int64_t start_at(const socl_affine_bound *bound, int64_t index)
{
    return bound->start + (bound->slope * (index - bound->domain.begin));
}

gboolean socl_dependence_between(const socl_affine_bound *producer,
                                 const socl_affine_bound *consumer, socl_interval window,
                                 socl_dependence *dependence)
{
    *dependence = (socl_dependence){
        .producers = socl_bound_indices(producer, window),
        .consumers = socl_bound_indices(consumer, window),
    };
    if (socl_is_empty(dependence->producers) || socl_is_empty(dependence->consumers))
        return FALSE;

    int64_t distance = start_at(consumer, dependence->consumers.begin) -
                       start_at(producer, dependence->producers.begin);
    int64_t low = distance - producer->width + 1;
    int64_t high = distance + consumer->width - 1;
    socl_interval p = scaled(producer->slope, dependence->producers, dependence->producers);
    socl_interval c = scaled(consumer->slope, dependence->consumers, dependence->consumers);
    if (low <= p.begin - c.end && p.end - c.begin <= high)
        return TRUE;

    int64_t unit = gcd(ABS(producer->slope), ABS(consumer->slope));
    if (unit == 0)
        return FALSE;
    dependence->p_step = producer->slope / unit;
    dependence->c_step = consumer->slope / unit;
    dependence->low = socl_ceil_div(low, unit);
    dependence->high = socl_floor_div(high, unit);
    return dependence->low <= dependence->high;
}

static gboolean touch(socl_interval a, socl_interval b)
{
    return a.begin <= b.end && b.begin <= a.end;
}

static gboolean contains(socl_interval outer, socl_interval inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static gboolean covers(const socl_dependence *outer, const socl_dependence *inner)
{
    return socl_dependence_is_total(outer) && contains(outer->producers, inner->producers) &&
           contains(outer->consumers, inner->consumers);
}

/* The same dependence over wider domains. */
static socl_dependence rebased(const socl_dependence *dependence, socl_interval producers,
                               socl_interval consumers)
{
    int64_t shift = (dependence->p_step * (dependence->producers.begin - producers.begin)) -
                    (dependence->c_step * (dependence->consumers.begin - consumers.begin));
    return (socl_dependence){producers,
                             consumers,
                             dependence->p_step,
                             dependence->c_step,
                             dependence->low + shift,
                             dependence->high + shift};
}

gboolean socl_dependence_absorb(socl_dependence *dependence, const socl_dependence *other)
{
    if (covers(dependence, other))
        return TRUE;
    if (covers(other, dependence)) {
        *dependence = *other;
        return TRUE;
    }
    if (socl_dependence_is_total(dependence) || dependence->p_step != other->p_step ||
        dependence->c_step != other->c_step || !touch(dependence->producers, other->producers) ||
        !touch(dependence->consumers, other->consumers))
        return FALSE;

    socl_interval producers = socl_hull(dependence->producers, other->producers);
    socl_interval consumers = socl_hull(dependence->consumers, other->consumers);
    socl_dependence a = rebased(dependence, producers, consumers);
    socl_dependence b = rebased(other, producers, consumers);
    int64_t gap = MAX(a.low, b.low) - MIN(a.high, b.high);
    if (gap > MERGE_SLICES * MAX(ABS(a.p_step), ABS(a.c_step)))
        return FALSE;
    a.low = MIN(a.low, b.low);
    a.high = MAX(a.high, b.high);
    *dependence = a;
    return TRUE;
}
