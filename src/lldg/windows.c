/* A window has one pitch, and a region may have several strides. From the smallest up, each stride
 * lengthens the rows, or adds rows, or repeats the window. If that gives too many, the window
 * grows into its hull instead. */
#include "lldg/windows.h"

#include "lldg/region.h"

enum {
    MAX_COPIES = 64, /* of one region's window */
    SPARSE = 8,      /* a hull of which less than 1 / this is touched is not worth moving */
};

/* Offsets from the argument's first byte. */
typedef struct {
    int64_t start;
    int64_t width;
    int64_t rows;
    int64_t pitch;
} rectangle;

static int64_t extent_of(rectangle s)
{
    return ((s.rows - 1) * s.pitch) + s.width;
}

/* Repeats a rectangle along a span, if the result is one too. Strides come in rising order. */
static gboolean extend(rectangle *s, socl_span span)
{
    int64_t added = span.stride * (span.count - 1);
    if (s->rows == 1 && span.stride <= s->width)
        s->width += added;
    else if (s->rows == 1)
        *s = (rectangle){s->start, s->width, span.count, span.stride};
    else if (span.stride % s->pitch == 0 && span.stride <= s->pitch * s->rows)
        s->rows += added / s->pitch;
    else
        return FALSE;
    return TRUE;
}

/* Some cells' part of a region: a rectangle, and the spans along which it repeats. */
typedef struct {
    rectangle first;
    socl_span spans[SOCL_MAX_REGION_SPANS];
    uint32_t span_count;
    gboolean sparse;
} layout;

static double copies_of(const socl_span *spans, uint32_t count)
{
    double copies = 1;
    for (uint32_t i = 0; i < count; i++)
        copies *= (double)spans[i].count;
    return copies;
}

static layout lay_out(const socl_region *region, const streamocl_box *cells)
{
    layout out = {.first = {.width = region->width, .rows = 1}};
    uint32_t count =
        socl_region_spans(region, cells, SOCL_ALL_DIMENSIONS, &out.first.start, out.spans);

    double touched = (double)region->width * copies_of(out.spans, count);
    for (uint32_t i = 0; i < count; i++) {
        if (extend(&out.first, out.spans[i]))
            continue;
        if (copies_of(out.spans, out.span_count) * (double)out.spans[i].count <= MAX_COPIES) {
            out.spans[out.span_count++] = out.spans[i];
            continue;
        }
        out.first = (rectangle){out.first.start, extent_of(out.first), 1, 0};
        extend(&out.first, out.spans[i]);
    }
    out.sparse = touched * SPARSE < (double)out.first.width * (double)out.first.rows *
                                        copies_of(out.spans, out.span_count);
    return out;
}

/* Keeps the rows that meet `clip`. If a part of one still lies outside the buffer, takes the hull.
 */
static gboolean clip_rectangle(rectangle *s, socl_interval clip, int64_t size)
{
    socl_affine_bound rows = {{0, s->rows}, s->start, s->width, s->pitch};
    socl_interval kept = socl_bound_indices(&rows, clip);
    socl_interval hull = socl_bound_bytes(&rows, kept);
    if (socl_is_empty(kept))
        return FALSE;
    *s = (rectangle){hull.begin, s->width, socl_length(kept), s->pitch};
    if (s->rows == 1 || hull.begin < 0 || hull.end > size) {
        hull = socl_intersect(hull, clip);
        *s = (rectangle){hull.begin, socl_length(hull), 1, 0};
    }
    return s->width > 0;
}

static void add_windows(const socl_region *region, const socl_binding *binding,
                        const streamocl_box *cells, socl_windows *windows)
{
    layout out = lay_out(region, cells);
    gboolean unpredictable =
        region->precision >= SOCL_INTERVAL || out.sparse || (region->mode & SOCL_ATOMIC) != 0;
    uint32_t flags = (region->mode & SOCL_READ ? STREAMOCL_WINDOW_READ : 0) |
                     (region->mode & SOCL_WRITE ? STREAMOCL_WINDOW_WRITE : 0) |
                     (unpredictable ? STREAMOCL_WINDOW_UNPREDICTABLE : 0);
    int64_t size = (int64_t)binding->size;
    socl_interval clip = {MAX(region->low, 0), MIN(region->high, size)};
    for (int64_t copy = 0; copy < (int64_t)copies_of(out.spans, out.span_count); copy++) {
        rectangle s = out.first;
        for (int64_t rest = copy, i = 0; i < out.span_count; rest /= out.spans[i++].count)
            s.start += rest % out.spans[i].count * out.spans[i].stride;
        if (!clip_rectangle(&s, clip, size))
            continue;
        streamocl_window window = {binding->device_address + (uint64_t)s.start, (uint64_t)s.width,
                                   (uint64_t)s.rows, (uint64_t)s.pitch, flags};
        socl_array_append(windows, window);
    }
}

void socl_list_windows(const socl_kernel_work *work, const socl_footprint *footprint,
                       const streamocl_box *tile, socl_windows *windows)
{
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_region *region = &footprint->regions[r];
        const socl_binding *binding = socl_find_binding(work, region->arg);
        streamocl_box cells;
        gboolean any = binding != NULL && region->mode != 0;
        for (int d = 0; d < 3; d++) {
            uint64_t cell = footprint->cell_size[d];
            cells.begin[d] = MAX(tile->begin[d] / cell, region->cells.begin[d]);
            cells.end[d] = MIN(((tile->end[d] - 1) / cell) + 1, region->cells.end[d]);
            any &= cells.begin[d] < cells.end[d];
        }
        if (any)
            add_windows(region, binding, &cells, windows);
    }
    streamocl_window printed = {work->printf_address, work->printf_bytes, .rows = 1,
                                .flags = STREAMOCL_WINDOW_READ | STREAMOCL_WINDOW_WRITE |
                                         STREAMOCL_WINDOW_UNPREDICTABLE};
    if (printed.width != 0)
        socl_array_append(windows, printed);
}
