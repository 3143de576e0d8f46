/* In the middle of a strand, each piece moves by the same distance in round after round. A cruise
 * checks the dependences once for many such rounds, and then only moves its jobs on. That makes a
 * job cheap enough for tiles that fit in the nearest cache. */
#include "scheduler/strand.h"

enum {
    FEWEST_ROUNDS = 3, /* that repay the preparation */
    LINE_BYTES = 64,
    /* A processor fetches only so many lines at once, and then holds up the job. */
    MAX_AHEAD_BYTES = 24 * LINE_BYTES,
};

typedef struct {
    socl_piece *piece;
    streamocl_job job;   /* of the coming round */
    uint32_t dimension;  /* along which it moves, */
    uint64_t step;       /* by this many work-items */
    uint64_t ahead_step; /* likewise for job.ahead, in bytes */
} cruise_leg;

typedef struct {
    const socl_strand *strand;
    const socl_machine *machine;
    gboolean failed;
    int count;
    cruise_leg legs[SOCL_MAX_PIECES];
    const streamocl_job *jobs[SOCL_MAX_PIECES];
} cruise_state;

/* The strand moves through a buffer, and `bytes` are new to it in the second round. */
typedef struct {
    socl_interval binding;
    socl_interval bytes;
} stream;

static int64_t safe_rounds(const socl_strand *strand, const socl_piece *piece)
{
    const socl_sweep *sweep = &piece->task->spec.sweep;
    if (piece->pace == 0 || piece->error != NULL || sweep->count != sweep->grid[sweep->axis])
        return 0;
    /* The last slice may be thinner than the others. */
    int64_t rounds = (MIN(piece->left.end, sweep->count - 1) - piece->left.begin) / piece->pace;
    for (int t = piece->first_tie; t < piece->first_tie + piece->tie_count; t++) {
        const socl_piece *producer = &strand->pieces[strand->ties[t].producer];
        if (!socl_is_empty(producer->left))
            rounds = MIN(
                rounds, socl_band_rounds_behind(strand->ties[t].band,
                                                (socl_motion){producer->left.begin, producer->pace},
                                                (socl_motion){piece->left.begin, piece->pace}));
    }
    return rounds;
}

static void add_leg(cruise_state *cruise, socl_piece *piece)
{
    const socl_task_spec *spec = &piece->task->spec;
    streamocl_box box;
    socl_piece_box(cruise->strand, piece,
                   (socl_interval){piece->left.begin, piece->left.begin + piece->pace}, &box);
    cruise_leg *leg = &cruise->legs[cruise->count];
    *leg = (cruise_leg){
        .piece = piece,
        .job = socl_make_job(spec, &box),
        .dimension = spec->dimensions[spec->sweep.axis],
        .step = (uint64_t)piece->pace * spec->sweep.granule[spec->sweep.axis],
    };
    cruise->jobs[cruise->count++] = &leg->job;
}

/* Returns how many there are, or 0 if they outnumber the jobs. */
static int find_streams(const cruise_state *cruise, stream *streams)
{
    int count = 0;
    for (int l = 0; l < cruise->count; l++) {
        const socl_piece *piece = cruise->legs[l].piece;
        for (guint e = 0; e < piece->task->envelopes.len; e++) {
            const socl_envelope *envelope = &piece->task->envelopes.at[e];
            socl_interval tile = {piece->left.begin, piece->left.begin + piece->pace};
            socl_interval touched = socl_track_bytes(&envelope->slices, tile);
            if (envelope->slices.slope <= 0 || envelope->period != 0 || socl_is_empty(touched))
                continue;
            int s = 0;
            while (s < count && !socl_overlap(streams[s].binding, envelope->binding))
                s++;
            if (s < count)
                continue;
            if (count == cruise->count)
                return 0;
            streams[count++] =
                (stream){envelope->binding,
                         {touched.end, touched.end + (envelope->slices.slope * piece->pace)}};
        }
    }
    return count;
}

/* Only the first job to touch a line waits for memory, which is idle during the others. So each job
 * announces a part of what the next round will need. */
static void look_ahead(cruise_state *cruise)
{
    stream streams[SOCL_MAX_PIECES];
    int count = find_streams(cruise, streams);
    for (int s = 0; s < count; s++) {
        int first = cruise->count * s / count;
        int legs = (cruise->count * (s + 1) / count) - first;
        int64_t bytes = socl_length(streams[s].bytes);
        int64_t part = socl_ceil_div(bytes, (int64_t)legs * LINE_BYTES) * LINE_BYTES;
        if (part > MAX_AHEAD_BYTES)
            continue;
        for (int l = 0; l < legs; l++) {
            cruise_leg *leg = &cruise->legs[first + l];
            leg->job.ahead = (uint64_t)(streams[s].bytes.begin + (l * part));
            leg->job.ahead_bytes = (uint64_t)CLAMP(bytes - (l * part), 0, part);
            leg->ahead_step = (uint64_t)bytes;
        }
    }
}

/* Runs legs from `first` up to the next transfer, or that transfer. Returns how many it ran. */
static int run_legs(cruise_state *cruise, int first)
{
    const socl_machine *machine = cruise->machine;
    int count = 0;
    while (first + count < cruise->count && cruise->legs[first + count].job.launch != NULL)
        count++;
    streamocl_error error;
    if (count != 0 && machine->driver->run_several != NULL &&
        machine->driver->run_several(machine->device, cruise->strand->cluster, &cruise->jobs[first],
                                     (uint32_t)count, &error) == STREAMOCL_OK)
        return count;

    /* One at a time, a failure has a culprit. */
    count = MAX(count, 1);
    for (cruise_leg *leg = &cruise->legs[first]; leg < &cruise->legs[first + count]; leg++) {
        socl_run_job(cruise->strand, machine, leg->piece, &leg->job);
        if (leg->piece->error != NULL)
            cruise->failed = TRUE;
    }
    return count;
}

static void run_round(cruise_state *cruise)
{
    for (int l = 0; l < cruise->count;)
        l += run_legs(cruise, l);
    for (cruise_leg *leg = cruise->legs; leg < cruise->legs + cruise->count; leg++) {
        leg->job.tile.begin[leg->dimension] += leg->step;
        leg->job.tile.end[leg->dimension] += leg->step;
        leg->job.ahead += leg->ahead_step;
    }
}

void socl_cruise(socl_strand *strand, const socl_machine *machine, int64_t rounds,
                 const atomic_bool *stop)
{
    socl_piece *end = strand->pieces + strand->count;
    for (const socl_piece *piece = strand->pieces; piece < end && rounds >= FEWEST_ROUNDS; piece++)
        if (!socl_is_empty(piece->left))
            rounds = MIN(rounds, safe_rounds(strand, piece));
    if (rounds < FEWEST_ROUNDS)
        return;

    cruise_state cruise;
    cruise.strand = strand;
    cruise.machine = machine;
    cruise.failed = FALSE;
    cruise.count = 0;
    for (socl_piece *piece = strand->pieces; piece < end; piece++)
        if (!socl_is_empty(piece->left) && socl_has_columns(strand, piece))
            add_leg(&cruise, piece);
    if (strand->blocks == 1)
        look_ahead(&cruise);

    int64_t done = 0;
    for (; done < rounds && !cruise.failed && (stop == NULL || !*stop); done++)
        run_round(&cruise);
    for (socl_piece *piece = strand->pieces; piece < end; piece++) {
        if (socl_is_empty(piece->left))
            continue;
        piece->left.begin += done * piece->pace;
        piece->tiles += (uint64_t)done;
    }
}
