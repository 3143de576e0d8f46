/* Decides by measurement which of two variants of a kernel is faster, where the cost model is in
 * doubt. Once the kernel has worked long enough, real launches take turns with the two, and the
 * winner runs until the next trial. Thread-safe. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct socl_trial socl_trial;

/* What one launch is to run. */
typedef struct {
    unsigned side;   /* 0 for the model's first choice, or 1 for its second */
    gboolean counts; /* towards the trial in hand */
} socl_turn;

/* `winner` runs until the first trial, which is due once the launches have taken `due_ns`. */
socl_trial *socl_trial_new(unsigned winner, uint64_t due_ns);
void socl_trial_free(socl_trial *trial);

/* Whether the other side's code is wanted. */
gboolean socl_trial_is_due(socl_trial *trial);

/* Each turn must be ended. Unless `may_count`, it is the winner's. */
socl_turn socl_trial_begin_turn(socl_trial *trial, gboolean may_count);

/* `cost` is the launch's time for a unit of work, and `ns` is 0 if it did not run that code.
 * Returns the winner if this ends a trial, and otherwise -1. */
int socl_trial_end_turn(socl_trial *trial, socl_turn turn, uint64_t ns, double cost);
