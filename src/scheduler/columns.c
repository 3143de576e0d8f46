/* Blocks a strand in a second dimension, when its slices (rows or planes) are so large that the
 * data between its first and last piece would not stay in the cluster's cache.
 *
 *     column   0         8        16
 *     piece 1  a a a a a a a b b b b b c c c      the strand runs once for each of the blocks a, b
 *     piece 2  a a a a a a b b b b b c c c c      and c; a block ends where it would touch what an
 *     piece 3  a a a a a b b b b b c c c c c      earlier piece has left for later blocks */
#include "scheduler/strand.h"

enum {
    MAX_BUFFERS = 32,
    MIN_BLOCK_TILES = 32, /* a block's part of a row is at least 1 / this of a coarse tile */
};

/* A buffer that the strand writes, and the hulls of the columns still to be touched in it. */
typedef struct {
    socl_interval binding;
    int64_t pitch;
    socl_interval reads;
    socl_interval writes;
} written_buffer;

typedef struct {
    int count;
    written_buffer at[MAX_BUFFERS];
} buffer_list;

static const socl_envelope *envelope_at(const socl_piece *piece, guint index)
{
    return &piece->task->envelopes.at[index];
}

static int64_t column_count(const socl_piece *piece)
{
    const socl_sweep *sweep = &piece->task->spec.sweep;
    return sweep->axis > 0 ? sweep->grid[sweep->axis - 1] : 1;
}

static written_buffer *find_buffer(buffer_list *buffers, const socl_envelope *envelope)
{
    for (int b = 0; b < buffers->count; b++)
        if (socl_overlap(buffers->at[b].binding, envelope->binding))
            return &buffers->at[b];
    return NULL;
}

static gboolean list_written(const socl_strand *strand, buffer_list *buffers)
{
    buffers->count = 0;
    for (int p = 0; p < strand->count; p++) {
        for (guint e = 0; e < strand->pieces[p].task->envelopes.len; e++) {
            const socl_envelope *envelope = envelope_at(&strand->pieces[p], e);
            if (!(envelope->mode & SOCL_WRITE) || find_buffer(buffers, envelope) != NULL)
                continue;
            if (buffers->count == MAX_BUFFERS)
                return FALSE;
            buffers->at[buffers->count++] =
                (written_buffer){.binding = envelope->binding, .pitch = envelope->pitch};
        }
    }
    return TRUE;
}

/* Columns compare only if all accesses to a written buffer count them in the same way. */
static gboolean has_common_columns(const socl_piece *piece, buffer_list *buffers)
{
    for (guint e = 0; e < piece->task->envelopes.len; e++) {
        const socl_envelope *envelope = envelope_at(piece, e);
        const written_buffer *buffer = find_buffer(buffers, envelope);
        if (buffer != NULL && (envelope->pitch == 0 || envelope->pitch != buffer->pitch ||
                               envelope->binding.begin != buffer->binding.begin ||
                               envelope->binding.end != buffer->binding.end))
            return FALSE;
    }
    return piece->task->envelopes.len != 0; /* a fence does not say what it touches */
}

int64_t socl_count_blocks(const socl_strand *strand, const socl_machine *machine, int64_t room)
{
    buffer_list buffers;
    if (strand->front_bytes <= (double)room || !list_written(strand, &buffers))
        return 1;
    /* The skew widens a block, so aim at half of the cache. */
    int64_t blocks = (int64_t)(2 * strand->front_bytes / (double)room);
    for (int b = 0; b < buffers.count; b++)
        blocks = MIN(blocks, buffers.at[b].pitch * MIN_BLOCK_TILES / machine->coarse_bytes);
    for (int p = 0; p < strand->count; p++) {
        const socl_piece *piece = &strand->pieces[p];
        gboolean may_overrun = !machine->fixed_tiles && socl_slice_ns(&piece->task->spec) == 0;
        if (may_overrun || !has_common_columns(piece, &buffers))
            return 1;
        blocks = MIN(blocks, column_count(piece));
    }
    return MAX(blocks, 1);
}

/* The first of `columns` that must wait for an earlier piece's later blocks, or their end. */
static int64_t first_blocked(const socl_piece *piece, buffer_list *buffers, socl_interval columns)
{
    for (guint e = 0; e < piece->task->envelopes.len; e++) {
        const socl_envelope *envelope = envelope_at(piece, e);
        const written_buffer *buffer = find_buffer(buffers, envelope);
        if (buffer == NULL)
            continue;
        socl_interval taken = {0, 0};
        if (socl_is_hazard(SOCL_READ, envelope->mode))
            taken = buffer->reads;
        if (socl_is_hazard(SOCL_WRITE, envelope->mode))
            taken = socl_hull(taken, buffer->writes);
        socl_interval blocked =
            socl_intersect(columns, socl_track_indices(&envelope->columns, taken));
        if (!socl_is_empty(blocked))
            columns.end = blocked.begin;
    }
    return columns.end;
}

static void leave_for_later(const socl_piece *piece, buffer_list *buffers, socl_interval columns)
{
    for (guint e = 0; e < piece->task->envelopes.len; e++) {
        const socl_envelope *envelope = envelope_at(piece, e);
        written_buffer *buffer = find_buffer(buffers, envelope);
        if (buffer == NULL)
            continue;
        socl_interval *hull = envelope->mode & SOCL_WRITE ? &buffer->writes : &buffer->reads;
        *hull = socl_hull(*hull, socl_track_bytes(&envelope->columns, columns));
    }
}

void socl_next_block(socl_strand *strand, int64_t block)
{
    buffer_list buffers;
    list_written(strand, &buffers);
    for (int p = 0; p < strand->count; p++) {
        socl_piece *piece = &strand->pieces[p];
        int64_t count = column_count(piece);
        socl_interval columns = {piece->columns.end, count * (block + 1) / strand->blocks};
        columns.end = first_blocked(piece, &buffers, columns);
        piece->columns = columns;
        leave_for_later(piece, &buffers, (socl_interval){columns.end, count});
    }
}

int64_t socl_piece_box(const socl_strand *strand, const socl_piece *piece, socl_interval slices,
                       streamocl_box *box)
{
    const socl_sweep *sweep = &piece->task->spec.sweep;
    int64_t count = socl_sweep_box(sweep, slices, box);
    if (strand->blocks > 1) {
        uint32_t d = sweep->axis - 1;
        box->begin[d] = (uint64_t)piece->columns.begin * sweep->granule[d];
        if (piece->columns.end < sweep->grid[d])
            box->end[d] = (uint64_t)piece->columns.end * sweep->granule[d];
    }
    return count;
}
