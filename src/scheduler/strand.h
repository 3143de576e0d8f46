/* A strand is what one cluster takes from the graph at a time: a piece of one task, and the pieces
 * of its consumers that this makes ready, and so on down the chain.
 *
 *     slice    0         8        16
 *     task 1   . . . . . a a a a a b b b b b        strands a and b of a stencil: each piece lags
 *     task 2   . . . . a a a a a b b b b b          behind its producer by the stencil's reach
 *     task 3   . . . a a a a a b b b b b
 *
 * Claiming and finishing need the graph's lock. Running, which cuts the pieces into tiles and
 * interleaves them, does not. */
#pragma once

#include "scheduler/graph.h"

enum {
    SOCL_MAX_PIECES = 64,
    SOCL_MAX_TIES = 8 * SOCL_MAX_PIECES,
    SOCL_DEEP_ENOUGH = 24, /* pieces that make a trip to memory negligible */
};

/* An edge between two pieces of a strand. */
typedef struct {
    const socl_band *band;
    int producer;
    gboolean overlapped; /* the consumer's piece started before the producer's had ended */
} socl_tie;

typedef struct {
    socl_task *task;
    socl_interval slices;
    int first_tie;
    int tie_count;

    /* While it runs. */
    socl_interval left;    /* the slices that have not run */
    socl_interval columns; /* the block of columns that is running, if there are blocks */
    int64_t step;          /* slices in a tile */
    int64_t pace;          /* by which it moved upwards in the last round */
    uint64_t tiles;
    uint64_t timed_tile; /* the number of the next one to be timed */
    double timed_ns;     /* of a sample of the tiles */
    double timed_slices;
    uint64_t start_ns;
    uint64_t end_ns;
    GError *error;
} socl_piece;

typedef struct {
    uint32_t cluster;
    gboolean has_cluster;
    int count;
    int tie_count;
    double expected_ns;
    double front_bytes; /* what lies between the first piece's tile and the last one's */
    int64_t rounds;     /* tiles of each piece that has no producer here; 1: do not interleave */
    int64_t blocks;     /* of columns; 1: whole slices */
    gboolean coarse;    /* see rounds.c */
    uint64_t start_ns;
    uint64_t end_ns;
    socl_piece pieces[SOCL_MAX_PIECES]; /* producers come before their consumers */
    socl_tie ties[SOCL_MAX_TIES];
} socl_strand;

/* What the claiming thread may take. */
typedef struct {
    uint32_t cluster;
    gboolean kernels; /* FALSE: it holds no cluster, and can only run transfers */
    gboolean waiting; /* it is the application's, and takes only wanted slices if there are any */
    gboolean early;   /* the application is submitting, so chains may still grow */
    socl_ticket last;
} socl_claimant;

/* Chooses a strand's first piece. Returns NULL if nothing can run. */
socl_task *socl_seed(socl_graph *graph, const socl_claimant *claimant, socl_interval *slices);

/* How many slices of a task may make a piece: `scale` times those of a first piece. */
int64_t socl_piece_limit(const socl_machine *machine, const socl_task *task, int scale);

/* How many slices make the next piece of an ordered task, and what the last one's time says. */
int64_t socl_ordered_size(const socl_machine *machine, const socl_task *task);
void socl_judge_ordered(socl_task *task, double slices, double ns);

/* FALSE if nothing can run. */
gboolean socl_strand_claim(socl_strand *strand, socl_graph *graph, const socl_claimant *claimant);

/* Decides how finely a claimed strand's pieces interleave, and learns from how long it then took.
 */
void socl_plan_rounds(socl_strand *strand, socl_graph *graph);
void socl_judge_rounds(const socl_strand *strand, socl_graph *graph);

/* Unless its task is ordered, it may stop early, and leave slices, if a cluster starves or the work
 * takes much longer than expected. */
void socl_strand_run(socl_strand *strand, const socl_graph *graph);

/* Runs up to `rounds` rounds in which each unfinished piece advances by its `pace`, or none if too
 * few of those are safe. Ends after a round if `stop`, which may be NULL, is set. */
void socl_cruise(socl_strand *strand, const socl_machine *machine, int64_t rounds,
                 const atomic_bool *stop);

/* Records progress and times. Returns how many tasks completed; `completions` needs room for
 * SOCL_MAX_PIECES, and goes to socl_complete() once the lock is released. */
int socl_strand_finish(socl_strand *strand, socl_graph *graph, socl_completion *completions);
void socl_complete(socl_completion *completions, int count);

/* How many blocks of columns would keep the strand in a cache of `room` bytes; 1 if it cannot or
 * need not be cut. */
int64_t socl_count_blocks(const socl_strand *strand, const socl_machine *machine, int64_t room);

/* Moves each piece's `columns` on to block `block`, which follows the one that it holds. */
void socl_next_block(socl_strand *strand, int64_t block);

/* FALSE if the piece has no part in the running block. */
static inline gboolean socl_has_columns(const socl_strand *strand, const socl_piece *piece)
{
    return strand->blocks == 1 || !socl_is_empty(piece->columns);
}

/* As socl_sweep_box(), but within the running block. */
int64_t socl_piece_box(const socl_strand *strand, const socl_piece *piece, socl_interval slices,
                       streamocl_box *box);

/* `box` is in the sweep's order of dimensions. */
streamocl_job socl_make_job(const socl_task_spec *spec, const streamocl_box *box);

/* Each runs or queues a part of a piece, and notes any error there. */
void socl_run_job(const socl_strand *strand, const socl_machine *machine, socl_piece *piece,
                  streamocl_job *job);
void socl_run_box(const socl_strand *strand, const socl_machine *machine, socl_piece *piece,
                  const streamocl_box *tile);

/* Waits for the strand's queued jobs. */
void socl_drain(socl_strand *strand, const socl_machine *machine);

void socl_run_transfer(const socl_transfer_work *work, const streamocl_box *tile);
