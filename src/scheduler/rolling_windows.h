/* The storage of a chain's temporaries, while one task runs. See builder/folding.c. */
#pragma once

#include "scheduler/submission.h"

/* A cluster's memory for windows, which it keeps from task to task. Start from a zeroed one. */
typedef struct {
    streamocl_memory memory[SOCL_MAX_TEMPORARIES];
} socl_window_memory;

typedef struct socl_rolling_windows socl_rolling_windows;

/* `flush` is called before any bytes move, and must run the jobs that have been put off. */
socl_rolling_windows *socl_open_windows(const socl_scheduler *scheduler, socl_window_memory *memory,
                                        const socl_batch *batch, const socl_task *task,
                                        void (*flush)(void *data), void *data);

/* Makes room for stage `index`'s next `slices`, after which it has `left` to run. Returns the job's
 * `arguments`, which are valid until the stage's next call; NULL if its own will do. For a transfer
 * they are a socl_transfer_work. If memory is lacking, the task's commands fail. */
const void *socl_roll_windows(socl_rolling_windows *self, uint32_t index, socl_interval slices,
                              socl_interval left);

/* All jobs have run. */
void socl_close_windows(socl_rolling_windows *self);
