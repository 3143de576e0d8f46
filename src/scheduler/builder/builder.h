/* What the parts of the builder share. chains.c forms the chains and gives the slices their times,
 * steps.c and columns.c size the tiles, tasks.c cuts each chain into tasks, strips.c does so for a
 * sum, folding.c finds storage for temporaries, and build.c leads. */
#pragma once

#include "lldg/interval_set.h"
#include "scheduler/schedule.h"

typedef struct {
    socl_interval slices;
    uint32_t task;
} socl_owner;

/* The builder's notes on one command. */
typedef struct {
    const socl_sliced_command *command;
    double slice_bytes; /* about what one slice touches */
    gboolean feeds;     /* a consumer could start before it has finished */
    gboolean open;      /* it is in the chain that is being formed */
    /* Slice i works on about the same data as the other stages do at origin + i * duration. */
    int64_t origin;
    socl_stage stage;
    uint32_t position;      /* in its chain */
    gboolean *in_order;     /* for each edge from its chain: whether the order of times keeps it */
    socl_interval_set left; /* the slices that no task has yet */
    GArray *owners;         /* of socl_owner; sorted once its chain has been cut */
    guint last_found;       /* among the owners */
    uint32_t zones;         /* of its chain, once that has been cut */
    uint32_t join;          /* one more than the task that waits for all of it, or 0 */
} socl_notes;

/* A chain that is being formed. */
typedef struct {
    uint32_t count;
    socl_notes *stages[SOCL_MAX_BATCH];
    int64_t skew;       /* by how much its last stage's times lag behind its origin */
    double front_bytes; /* what lies between its first stage's tile and its last one's */
    gboolean feeds_sum;
} socl_draft;

typedef struct {
    const socl_policy *policy;
    socl_schedule *schedule;
    socl_notes *notes; /* for each command */
    GArray *edges;     /* of pairs of uint32_t: a task, and one that waits for it */
} socl_builder;

static inline socl_notes *socl_producer_notes(const socl_builder *builder, const socl_edge *edge)
{
    return &builder->notes[edge->producer.ticket - 1];
}

static inline gboolean socl_may_chain(const socl_policy *policy, const socl_sliced_command *command)
{
    return command->streams && !command->ordered && !command->in_strips &&
           (policy->chains_transfers || !command->is_transfer);
}

/* Adds a command to the draft, unless it cannot run right behind it. An empty draft takes any. */
gboolean socl_draft_add(const socl_builder *builder, socl_draft *draft, socl_notes *notes);

/* Set the chain's blocks, and then its step and what its stages prefetch. */
void socl_choose_blocks(const socl_policy *policy, const socl_draft *draft, socl_chain *chain);
void socl_choose_step(const socl_policy *policy, const socl_draft *draft, socl_chain *chain);

/* Appends the chain's tasks to the schedule, and the edges that lead to them to the builder. */
void socl_cut_chain(socl_builder *builder, const socl_draft *draft, const socl_chain *chain);

/* Makes a task wait for another, or for all that some slices of a command need. */
void socl_add_task_edge(socl_builder *builder, uint32_t producer, uint32_t consumer);
void socl_link_stage(socl_builder *builder, uint32_t task, const socl_notes *notes,
                     socl_interval slices);

/* Whether a command is a sum in strips that can follow the draft. */
gboolean socl_is_fed(const socl_builder *builder, const socl_notes *notes);

/* Sets all of a sum's chain, and appends its tasks and edges. */
void socl_cut_strips(socl_builder *builder, socl_notes *notes, socl_chain *chain);

/* For a schedule that has all of its tasks: sets all that concerns temporaries. */
void socl_fold_storage(const socl_policy *policy, const socl_sliced_command *commands,
                       socl_schedule *schedule);
