/* Sizes the pieces of an ordered task, whose groups may wait for those before them.
 *
 * Such a task is claimed from its front. Each piece is a strand of its own, which runs upwards and
 * gives nothing back. So the first group that has not ended is always running.
 *
 * A piece that waits gets no further than its first group until the piece before it ends, so
 * clusters work side by side only on pieces of one slice. But if threads outnumber the processors,
 * each piece may have to wait for the system to switch threads, and then pieces must be few. */
#include "scheduler/strand.h"

/* A piece has stalled if it takes so much longer than it would at the task's best pace. */
#define STALL_FACTOR 3
#define STALL_NS 500e3

enum { MAX_STALLS = 40 };

int64_t socl_ordered_size(const socl_machine *machine, const socl_task *task)
{
    if (machine->clusters == 1)
        return socl_piece_limit(machine, task, 1);
    double ns = task->best_slice_ns;
    double size = ns > 0 && ns < machine->ample_ns ? machine->quantum_ns / ns : 1;
    size = MIN(size, (double)socl_ceil_div(task->unclaimed_count, 2L * machine->clusters));
    size = MAX(size, 1) * (double)(INT64_C(1) << task->stalls);
    return (int64_t)MIN(size, (double)socl_ceil_div(task->spec.sweep.count, machine->clusters));
}

void socl_judge_ordered(socl_task *task, double slices, double ns)
{
    double best = task->best_slice_ns > 0 ? MIN(task->best_slice_ns, ns / slices) : ns / slices;
    int change = ns > (STALL_FACTOR * best * slices) + STALL_NS ? 1 : -1;
    task->best_slice_ns = best;
    task->stalls = CLAMP(task->stalls + change, 0, MAX_STALLS);
}
