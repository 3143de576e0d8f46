/* Runs a strand. In each round, every piece runs one tile: a piece with no producer here takes a
 * step, and each of the others follows as far as its producers allow. */
#include "scheduler/strand.h"
#include "util/clock.h"

/* A strand that overruns this far gives back what is left, for other clusters to share. */
#define OVERRUN_FACTOR 3
#define OVERRUN_NS 50e3
#define CRUISE_NS 100e3

enum {
    TIMED_EVERY = 16, /* tiles; the clock costs as much as a tenth of a small one */
    PROBE_SHARE = 4,  /* a large piece first runs this fraction of a cluster's share */
};

typedef struct {
    socl_strand *strand;
    const socl_machine *machine;
    uint64_t now; /* when the clock was last read */
    const atomic_bool *starved;
    /* It stops for a starved cluster once it has had a quantum, unless it is nearly done. */
    uint64_t yields_from;
    uint64_t yields_until;
    uint64_t deadline;
    int64_t cruise_rounds; /* at most, between two looks at the clock */
} weaver;

static gboolean may_yield(const weaver *weave)
{
    return weave->now >= weave->yields_from && weave->now < weave->yields_until;
}

static gboolean should_stop(const weaver *weave)
{
    return weave->now >= weave->deadline || (may_yield(weave) && *weave->starved);
}

/* `tile` is at one end of what is left of the piece. */
static void run_tile(const weaver *weave, socl_piece *piece, socl_interval tile)
{
    if (tile.begin == piece->left.begin)
        piece->left.begin = tile.end;
    else
        piece->left.end = tile.begin;
    piece->tiles++;
    if (!socl_has_columns(weave->strand, piece))
        return;

    while (!socl_is_empty(tile) && piece->error == NULL) {
        streamocl_box box;
        tile.begin += socl_piece_box(weave->strand, piece, tile, &box);
        socl_run_box(weave->strand, weave->machine, piece, &box);
    }
}

static void note_overlaps(socl_strand *strand, const socl_piece *piece)
{
    for (int t = piece->first_tie; t < piece->first_tie + piece->tie_count; t++) {
        socl_tie *tie = &strand->ties[t];
        tie->overlapped = strand->blocks > 1 || !socl_is_empty(strand->pieces[tie->producer].left);
    }
}

/* weave->now must be fresh. A piece's first tile is always timed. */
static void run_timed_tile(weaver *weave, socl_piece *piece, socl_interval tile)
{
    if (piece->tiles == 0)
        note_overlaps(weave->strand, piece);
    uint64_t start = weave->now;
    run_tile(weave, piece, tile);
    weave->now = socl_now_ns();
    double slices = (double)socl_length(tile);
    if (weave->strand->blocks > 1) {
        const socl_sweep *sweep = &piece->task->spec.sweep;
        slices *= (double)socl_length(piece->columns) / (double)sweep->grid[sweep->axis - 1];
    }
    piece->timed_ns += (double)(weave->now - start);
    piece->timed_slices += slices;
    piece->start_ns = MIN(piece->start_ns, start);
    piece->end_ns = weave->now;
}

static void run_in_order(weaver *weave)
{
    int64_t clusters = weave->machine->clusters;
    for (int p = 0; p < weave->strand->count && !should_stop(weave); p++) {
        socl_piece *piece = &weave->strand->pieces[p];
        /* Arguments can turn a cheap kernel into a dear one, so look before running it all. */
        int64_t probe = socl_ceil_div(piece->task->spec.sweep.count, PROBE_SHARE * clusters);
        if (clusters > 1 && socl_length(piece->left) > 2 * probe) {
            int64_t begin = piece->left.begin;
            run_timed_tile(weave, piece, (socl_interval){begin, begin + probe});
            if (should_stop(weave))
                return;
        }
        run_timed_tile(weave, piece, piece->left);
    }
}

/* The usual case: the piece follows its producers upwards. */
static socl_interval following_tile(const socl_strand *strand, const socl_piece *piece)
{
    socl_interval tile = {piece->left.begin, MIN(piece->left.end, piece->left.begin + piece->step)};
    for (int t = piece->first_tie; t < piece->first_tie + piece->tie_count; t++) {
        const socl_tie *tie = &strand->ties[t];
        socl_interval waiting = strand->pieces[tie->producer].left;
        if (!socl_is_empty(waiting))
            tile.end = MIN(tile.end, socl_band_frontier(tie->band, waiting.begin));
    }
    return tile;
}

static socl_interval next_tile(const socl_strand *strand, const socl_piece *piece)
{
    socl_interval following = following_tile(strand, piece);
    if (!socl_is_empty(following))
        return following;

    socl_interval left = piece->left;
    socl_interval blocked = {0, 0};
    for (int t = piece->first_tie; t < piece->first_tie + piece->tie_count; t++) {
        const socl_tie *tie = &strand->ties[t];
        socl_interval waiting = socl_band_consumers(tie->band, strand->pieces[tie->producer].left);
        blocked = socl_hull(blocked, socl_intersect(waiting, left));
    }
    if (socl_is_empty(blocked))
        return (socl_interval){left.begin, MIN(left.end, left.begin + piece->step)};
    if (blocked.begin > left.begin)
        return (socl_interval){left.begin, MIN(blocked.begin, left.begin + piece->step)};
    /* It runs against its producer's direction, or not yet. */
    return (socl_interval){MAX(blocked.end, left.end - piece->step), left.end};
}

/* Unless it is the piece's last, a tile is a multiple of the least that is worth running. */
static socl_interval rounded(const socl_piece *piece, socl_interval tile)
{
    int64_t unit = piece->task->spec.least_slices;
    if (unit <= 1 || socl_length(tile) == socl_length(piece->left))
        return tile;
    int64_t spare = socl_length(tile) % unit;
    return tile.begin == piece->left.begin ? (socl_interval){tile.begin, tile.end - spare}
                                           : (socl_interval){tile.begin + spare, tile.end};
}

typedef enum { ROUND_NONE, ROUND_UNEVEN, ROUND_STEADY } round_kind;

/* A round is steady if each piece moves as it did in the one before. */
static round_kind run_round(weaver *weave)
{
    socl_strand *strand = weave->strand;
    gboolean any = FALSE;
    gboolean steady = TRUE;
    for (int p = 0; p < strand->count; p++) {
        socl_piece *piece = &strand->pieces[p];
        if (socl_is_empty(piece->left))
            continue;
        any = TRUE;
        socl_interval tile = rounded(piece, next_tile(strand, piece));
        int64_t pace = tile.begin == piece->left.begin ? socl_length(tile) : 0;
        steady &= pace == piece->pace;
        piece->pace = pace;
        if (socl_is_empty(tile))
            continue;
        if (piece->tiles >= piece->timed_tile) {
            piece->timed_tile = piece->tiles + TIMED_EVERY;
            weave->now = socl_now_ns();
            run_timed_tile(weave, piece, tile);
        } else {
            run_tile(weave, piece, tile);
        }
    }
    return !any ? ROUND_NONE : steady ? ROUND_STEADY : ROUND_UNEVEN;
}

static void run_in_rounds(weaver *weave)
{
    /* Part of a slice cannot be given back. */
    gboolean whole = weave->strand->blocks == 1;
    round_kind kind = ROUND_UNEVEN;
    while (kind != ROUND_NONE && !(whole && should_stop(weave))) {
        if (kind == ROUND_STEADY && weave->cruise_rounds != 0)
            socl_cruise(weave->strand, weave->machine, weave->cruise_rounds,
                        whole && may_yield(weave) ? weave->starved : NULL);
        kind = run_round(weave);
    }
}

static int64_t step_of(const weaver *weave, const socl_piece *piece)
{
    /* A follower gets room to catch up, unless its tiles must fit on a chip. */
    int64_t step = socl_ceil_div(socl_length(piece->slices), weave->strand->rounds);
    int64_t unit = MAX(piece->task->spec.least_slices, 1);
    step = MAX(step / unit, 1) * unit;
    if (piece->task->spec.sweep.axis > 0 && unit == 1 && !weave->machine->fixed_tiles)
        step += step % 2; /* kernels run rows, or planes, in pairs */
    return piece->tie_count != 0 && !weave->machine->queues ? 2 * step : step;
}

static void run_in_blocks(weaver *weave)
{
    socl_strand *strand = weave->strand;
    double round_ns = strand->expected_ns / (double)(strand->rounds * strand->blocks);
    if (strand->has_cluster && !weave->machine->queues && !weave->machine->traced)
        weave->cruise_rounds = (int64_t)CLAMP(CRUISE_NS / round_ns, TIMED_EVERY, 16 * TIMED_EVERY);
    for (int64_t block = 0; block < strand->blocks; block++) {
        if (strand->blocks > 1)
            socl_next_block(strand, block);
        for (int p = 0; p < strand->count; p++) {
            socl_piece *piece = &strand->pieces[p];
            piece->left = piece->slices;
            piece->step = step_of(weave, piece);
        }
        run_in_rounds(weave);
    }
    if (weave->machine->queues && strand->pieces[0].task->spec.launch != NULL)
        socl_drain(strand, weave->machine);
    weave->now = socl_now_ns();
    for (int p = 0; p < strand->count; p++)
        strand->pieces[p].end_ns = weave->now;
}

void socl_strand_run(socl_strand *strand, const socl_graph *graph)
{
    weaver weave = {.strand = strand, .machine = graph->machine, .starved = &graph->starved};
    weave.now = socl_now_ns();
    double quantum = graph->machine->quantum_ns;
    weave.yields_from = weave.now + (uint64_t)quantum;
    weave.yields_until = weave.now + (uint64_t)CLAMP(strand->expected_ns - quantum, 0, 0x1p60);
    double budget = (strand->expected_ns * OVERRUN_FACTOR) + OVERRUN_NS;
    weave.deadline =
        graph->machine->queues ? UINT64_MAX : weave.now + (uint64_t)MIN(budget, 0x1p60);
    if (strand->pieces[0].task->spec.ordered) /* other clusters may be waiting for its slices */
        weave.yields_from = weave.deadline = UINT64_MAX;
    strand->start_ns = weave.now;
    for (int p = 0; p < strand->count; p++) {
        strand->pieces[p].left = strand->pieces[p].slices;
        strand->pieces[p].start_ns = UINT64_MAX;
    }
    if (strand->rounds == 1 && strand->blocks == 1 && !graph->machine->queues)
        run_in_order(&weave);
    else
        run_in_blocks(&weave);
    strand->end_ns = weave.now;
}
