/* Decides how finely a strand's pieces interleave.
 *
 * A fine strand keeps its data in the cluster's own cache, with small tiles and blocks of columns.
 * A coarse one relies on the common cache, and gives the prefetchers long runs. Which is faster
 * depends on the processor and on the kernels, by a tenth either way. So a cluster now and then
 * runs one strand the other way, and compares it with its neighbours in the same sweep. */
#include "scheduler/strand.h"

#define SLOW_NS 300.0 /* of a fine tile, from where on the code sets the pace and not the cache */
/* One comparison says no more than this, since a strand may have been interrupted. */
#define MAX_GAIN 0.25
#define CLEAR_GAIN 0.05 /* either way; a trial then costs more, and tells less */

enum {
    MAX_TILE_SCALE = 4, /* for slow code */
    FIRST_TRIALS = 6,   /* follow each other closely */
    TRIAL_EVERY = 12,   /* strands, after those */
    CLEAR_TRIAL_EVERY = 40,
};

/* The bytes of the largest piece that has to be tiled. */
static double bytes_to_tile(const socl_strand *strand, const socl_machine *machine)
{
    double bytes = 0;
    for (int p = 0; p < strand->count; p++) {
        const socl_piece *piece = &strand->pieces[p];
        gboolean streams = FALSE;
        for (int t = piece->first_tie; t < piece->first_tie + piece->tie_count; t++)
            streams |= !socl_band_is_total(strand->ties[t].band);
        if (streams || machine->queues)
            bytes = MAX(bytes, piece->task->spec.slice_bytes * (double)socl_length(piece->slices));
    }
    return bytes;
}

static gboolean is_comparable(const socl_sample *last, const socl_strand *strand)
{
    return last->seed == strand->pieces[0].task->node.ticket && last->pieces == strand->count;
}

static gboolean goes_coarse(const socl_strand *strand, const socl_graph *graph)
{
    const socl_cost *cost = strand->pieces[0].task->spec.cost;
    const socl_sample *last = &graph->samples[strand->cluster];
    gboolean better = cost->coarse_gain > 0;
    unsigned pause = ABS(cost->coarse_gain) < CLEAR_GAIN ? TRIAL_EVERY : CLEAR_TRIAL_EVERY;
    gboolean trial = is_comparable(last, strand) && last->coarse == better &&
                     last->streak >= (cost->trials < FIRST_TRIALS ? 1 : pause);
    return better != trial;
}

void socl_plan_rounds(socl_strand *strand, socl_graph *graph)
{
    const socl_machine *machine = graph->machine;
    strand->rounds = strand->blocks = 1;
    strand->coarse = FALSE;
    double bytes = bytes_to_tile(strand, machine);
    if (bytes == 0)
        return;
    strand->coarse = !machine->fixed_tiles && goes_coarse(strand, graph);
    /* Blocks cannot stop early, so they are not for the end of a task, where clusters run dry. */
    if (machine->clusters == 1 || strand->pieces[0].task->unclaimed_count != 0)
        strand->blocks = socl_count_blocks(
            strand, machine, strand->coarse ? machine->shared_bytes : machine->cluster_bytes);
    double rounds = bytes / (double)machine->tile_bytes;
    if (!machine->fixed_tiles) {
        double piece_ns = strand->expected_ns / strand->count;
        /* The slower the code, the less it gains from the nearest cache, and jobs are not free. */
        double slowness = piece_ns / rounds / SLOW_NS;
        if (strand->blocks == 1)
            rounds /= CLAMP(slowness, 1, MAX_TILE_SCALE);
        if (strand->coarse)
            rounds *= (double)machine->tile_bytes / (double)machine->coarse_bytes;
        rounds = MIN(rounds, piece_ns / machine->tile_ns);
    }
    strand->rounds =
        (int64_t)CLAMP((rounds / (double)strand->blocks) + (machine->queues ? 0.99 : 0), 1, 0x1p30);
}

/* 0 unless the strand streamed to its end. */
static double bytes_run(const socl_strand *strand)
{
    double bytes = 0;
    for (int p = 0; p < strand->count && strand->tie_count != 0; p++) {
        const socl_piece *piece = &strand->pieces[p];
        if (!socl_is_empty(piece->left))
            return 0;
        bytes += piece->task->spec.slice_bytes * (double)socl_length(piece->slices);
    }
    return bytes;
}

void socl_judge_rounds(const socl_strand *strand, socl_graph *graph)
{
    double bytes = bytes_run(strand);
    if (bytes == 0 || graph->machine->fixed_tiles)
        return;
    const socl_task *seed = strand->pieces[0].task;
    socl_sample *last = &graph->samples[strand->cluster];
    socl_sample sample = {
        .seed = seed->node.ticket,
        .pieces = strand->count,
        .coarse = strand->coarse,
        .ns_per_byte = (double)(strand->end_ns - strand->start_ns + 1) / bytes,
        .streak = last->coarse == strand->coarse ? last->streak + 1 : 1,
    };
    if (is_comparable(last, strand) && last->coarse != sample.coarse) {
        socl_cost *cost = seed->spec.cost;
        double change =
            2 * (last->ns_per_byte - sample.ns_per_byte) / (last->ns_per_byte + sample.ns_per_byte);
        double gain = CLAMP(sample.coarse ? change : -change, -MAX_GAIN, MAX_GAIN);
        cost->trials += cost->trials < FIRST_TRIALS;
        cost->coarse_gain += (gain - cost->coarse_gain) / cost->trials;
    }
    *last = sample;
}
