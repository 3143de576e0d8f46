/* Hands a strand's tiles to the driver, or runs them here if they are transfers. */
#include "scheduler/strand.h"
#include "scheduler/trace.h"
#include "util/clock.h"
#include "util/error.h"

static void fail(socl_piece *piece, const streamocl_error *error)
{
    if (piece->error == NULL)
        g_set_error(&piece->error, SOCL_ERROR, SOCL_ERROR_DEVICE, "%s: %.*s",
                    piece->task->spec.name, (int)sizeof error->message, error->message);
}

static streamocl_status queue_job(const socl_machine *machine, const socl_reach *reach,
                                  uint32_t cluster, streamocl_job *job, streamocl_error *error)
{
    socl_windows windows;
    socl_array_init(&windows);
    socl_reach_windows(reach, &job->tile, &windows);
    job->windows = windows.at;
    job->window_count = windows.len;
    streamocl_status status = machine->driver->queue(machine->device, cluster, job, error);
    job->windows = NULL;
    socl_array_clear(&windows);
    return status;
}

streamocl_job socl_make_job(const socl_task_spec *spec, const streamocl_box *box)
{
    streamocl_job job = {.size = sizeof job, .launch = spec->launch};
    for (int d = 0; d < 3; d++) {
        job.tile.begin[spec->dimensions[d]] = box->begin[d];
        job.tile.end[spec->dimensions[d]] = box->end[d];
    }
    return job;
}

static void run_job(const socl_machine *machine, socl_piece *piece, int lane, streamocl_job *job)
{
    const socl_task_spec *spec = &piece->task->spec;
    uint64_t start = machine->traced ? socl_now_ns() : 0;
    streamocl_error error;
    error.message[0] = '\0';
    streamocl_status status = STREAMOCL_OK;
    if (spec->launch == NULL) {
        socl_run_transfer(&spec->transfer, &job->tile);
    } else if (!machine->queues) {
        status = machine->driver->run(machine->device, (uint32_t)lane, job, &error);
    } else {
        status = queue_job(machine, spec->reach, (uint32_t)lane, job, &error);
    }
    if (status != STREAMOCL_OK)
        fail(piece, &error);
    if (machine->traced)
        socl_trace_add(&(socl_trace_event){machine->driver->name, spec->name,
                                           spec->launch != NULL ? "tile" : "transfer", lane, start,
                                           socl_now_ns(), piece->task->node.ticket, job->tile});
}

/* Gives each of the device's clusters a part of the tile, cut where it has most granules. Among
 * dimensions with enough of them, the outermost keeps the windows simplest. An ordered task is cut
 * only along the outermost that can be cut, so that no job waits for a later one. */
static void share_tile(const socl_machine *machine, socl_piece *piece, const streamocl_box *tile)
{
    const uint64_t *granule = piece->task->spec.sweep.granule;
    uint64_t parts = machine->device_clusters;
    int cut = 2;
    uint64_t granules = 0;
    uint64_t enough = piece->task->spec.ordered ? MIN(parts, 2) : parts;
    for (int d = 2; d >= 0 && granules < enough; d--) {
        uint64_t count = ((tile->end[d] - tile->begin[d] - 1) / granule[d]) + 1;
        if (count > granules) {
            granules = count;
            cut = d;
        }
    }
    /* Tiles too small for all clusters take turns. */
    uint64_t first = granules < parts ? piece->tiles * granules : 0;
    parts = MIN(parts, granules);
    for (uint64_t part = 0; part < parts && piece->error == NULL; part++) {
        streamocl_box box = *tile;
        box.begin[cut] += granules * part / parts * granule[cut];
        if (part + 1 < parts)
            box.end[cut] = tile->begin[cut] + (granules * (part + 1) / parts * granule[cut]);
        streamocl_job job = socl_make_job(&piece->task->spec, &box);
        run_job(machine, piece, (int)((first + part) % machine->device_clusters), &job);
    }
}

void socl_run_job(const socl_strand *strand, const socl_machine *machine, socl_piece *piece,
                  streamocl_job *job)
{
    gboolean on_cluster = strand->has_cluster && !machine->queues;
    run_job(machine, piece, on_cluster ? (int)strand->cluster : SOCL_LANE_HOST, job);
}

void socl_run_box(const socl_strand *strand, const socl_machine *machine, socl_piece *piece,
                  const streamocl_box *tile)
{
    if (machine->queues && piece->task->spec.launch != NULL) {
        share_tile(machine, piece, tile);
        return;
    }
    streamocl_job job = socl_make_job(&piece->task->spec, tile);
    socl_run_job(strand, machine, piece, &job);
}

void socl_drain(socl_strand *strand, const socl_machine *machine)
{
    uint64_t start = socl_now_ns();
    /* Each failure names a launch of the strand, so a driver that says more is not listened to. */
    for (int calls = 0; calls <= strand->count; calls++) {
        streamocl_launch *culprit = NULL;
        streamocl_error error = {""};
        if (machine->driver->drain(machine->device, &culprit, &error) == STREAMOCL_OK)
            break;
        for (int p = 0; p < strand->count; p++)
            if (culprit == NULL || culprit == strand->pieces[p].task->spec.launch)
                fail(&strand->pieces[p], &error);
        if (culprit == NULL)
            break;
    }
    if (machine->traced)
        socl_trace_add(&(socl_trace_event){.device = machine->driver->name,
                                           .name = "drain",
                                           .category = "drain",
                                           .lane = SOCL_LANE_HOST,
                                           .start_ns = start,
                                           .end_ns = socl_now_ns(),
                                           .task = strand->pieces[0].task->node.ticket});
}
