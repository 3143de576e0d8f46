/* Two tracks meet where each starts before the other ends, which is linear in their slices:
 *
 *     producer: slope 4000, start 0, width 4000
 *     consumer: slope 4000, start -4000, width 12000     ->     -1 <= p - c <= 1 */
#include "lldg/band.h"

enum { MERGE_SLICES = 4 }; /* parallel bands this many slices apart are worth merging */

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

socl_interval socl_band_consumers(const socl_band *band, socl_interval producers)
{
    producers = socl_intersect(producers, band->producers);
    if (socl_is_empty(producers))
        return (socl_interval){0, 0};
    socl_interval p = scaled(band->p_step, band->producers, producers);
    return socl_solve(band->consumers, band->c_step, p.begin - band->high, p.end - band->low);
}

socl_interval socl_band_producers(const socl_band *band, socl_interval consumers)
{
    consumers = socl_intersect(consumers, band->consumers);
    if (socl_is_empty(consumers))
        return (socl_interval){0, 0};
    socl_interval c = scaled(band->c_step, band->consumers, consumers);
    return socl_solve(band->producers, band->p_step, c.begin + band->low, c.end + band->high);
}

static int64_t start_at(const socl_track *track, int64_t index)
{
    return track->start + (track->slope * (index - track->domain.begin));
}

gboolean socl_band_between(const socl_track *producer, const socl_track *consumer,
                           socl_interval window, socl_band *band)
{
    *band = (socl_band){
        .producers = socl_track_indices(producer, window),
        .consumers = socl_track_indices(consumer, window),
    };
    if (socl_is_empty(band->producers) || socl_is_empty(band->consumers))
        return FALSE;

    int64_t distance =
        start_at(consumer, band->consumers.begin) - start_at(producer, band->producers.begin);
    int64_t low = distance - producer->width + 1;
    int64_t high = distance + consumer->width - 1;
    socl_interval p = scaled(producer->slope, band->producers, band->producers);
    socl_interval c = scaled(consumer->slope, band->consumers, band->consumers);
    if (low <= p.begin - c.end && p.end - c.begin <= high)
        return TRUE;

    int64_t unit = gcd(ABS(producer->slope), ABS(consumer->slope));
    if (unit == 0)
        return FALSE;
    band->p_step = producer->slope / unit;
    band->c_step = consumer->slope / unit;
    band->low = socl_ceil_div(low, unit);
    band->high = socl_floor_div(high, unit);
    return band->low <= band->high;
}

static gboolean touch(socl_interval a, socl_interval b)
{
    return a.begin <= b.end && b.begin <= a.end;
}

static gboolean contains(socl_interval outer, socl_interval inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static gboolean covers(const socl_band *outer, const socl_band *inner)
{
    return socl_band_is_total(outer) && contains(outer->producers, inner->producers) &&
           contains(outer->consumers, inner->consumers);
}

/* The same band over wider domains. */
static socl_band rebased(const socl_band *band, socl_interval producers, socl_interval consumers)
{
    int64_t shift = (band->p_step * (band->producers.begin - producers.begin)) -
                    (band->c_step * (band->consumers.begin - consumers.begin));
    return (socl_band){producers,    consumers,         band->p_step,
                       band->c_step, band->low + shift, band->high + shift};
}

gboolean socl_band_absorb(socl_band *band, const socl_band *other)
{
    if (covers(band, other))
        return TRUE;
    if (covers(other, band)) {
        *band = *other;
        return TRUE;
    }
    if (socl_band_is_total(band) || band->p_step != other->p_step ||
        band->c_step != other->c_step || !touch(band->producers, other->producers) ||
        !touch(band->consumers, other->consumers))
        return FALSE;

    socl_interval producers = socl_hull(band->producers, other->producers);
    socl_interval consumers = socl_hull(band->consumers, other->consumers);
    socl_band a = rebased(band, producers, consumers);
    socl_band b = rebased(other, producers, consumers);
    int64_t gap = MAX(a.low, b.low) - MIN(a.high, b.high);
    if (gap > MERGE_SLICES * MAX(ABS(a.p_step), ABS(a.c_step)))
        return FALSE;
    a.low = MIN(a.low, b.low);
    a.high = MAX(a.high, b.high);
    *band = a;
    return TRUE;
}

int64_t socl_band_rounds_behind(const socl_band *band, socl_motion producer, socl_motion consumer)
{
    int64_t reached = producer.next + producer.pace;
    if (consumer.next >= band->consumers.end || reached >= band->producers.end)
        return INT64_MAX;
    int64_t frontier = socl_band_frontier(band, reached);
    gboolean keeps_up = band->p_step > 0 && band->c_step > 0 && reached >= band->producers.begin &&
                        band->p_step * producer.pace >= band->c_step * consumer.pace;
    if (keeps_up && consumer.next + consumer.pace <= frontier)
        return INT64_MAX;
    /* What is ready stays so. */
    return (MAX(frontier, band->consumers.begin) - consumer.next) / consumer.pace;
}
