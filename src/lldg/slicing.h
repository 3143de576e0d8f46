/* Cuts issued commands into slices, and finds the dependences between the slices of a batch. */
#pragma once

#include "lldg/graph.h"

/* What a device asks of slices. */
typedef struct {
    int64_t least_count;   /* if the command has that many granules */
    int64_t most_bytes;    /* 0: any; roughly, as a share of all that the command binds */
    uint64_t least_items;  /* 0: any; for a launch that can be cut between work-items */
    uint64_t least_groups; /* likewise, for one that needs whole work-groups */
} socl_slice_limits;

/* How one command is cut. Start from a zeroed one; it can be reused. */
typedef struct {
    const socl_node *node;
    socl_sweep sweep;
    uint64_t granule[3];      /* of a launch: the sweep's, before its slices were thickened */
    gboolean analysed;        /* if not, each slice counts as touching all of each binding */
    socl_footprint footprint; /* of an analysed launch */
    uint32_t width;           /* into how many tasks it is worth cutting; set by the caller */
} socl_slicing;

/* A launch must have its code. */
void socl_slice(socl_slicing *slicing, const socl_node *node, gboolean analyse,
                const socl_slice_limits *limits);

/* A launch with a few long rows, such as one for each channel, is normally cut row by row. This
 * cuts it across all of them instead, if it shares a buffer with a launch that walks them side by
 * side. */
void socl_align_sweeps(socl_slicing *const *batch, uint32_t count, const socl_slice_limits *limits);

/* All the bytes that a command binds. */
int64_t socl_node_bytes(const socl_node *node);

/* A command of a batch, as the builder of schedules sees it. */
typedef struct {
    socl_ticket ticket; /* its index in the batch, plus 1 */
    socl_sweep sweep;
    gboolean is_transfer;
    gboolean ordered;
    gboolean in_strips; /* its slices are those, and each column runs them in order */
    gboolean streams;   /* it has been analysed, and is not of normal mode */
    uint32_t width;
    socl_accesses accesses;
    socl_edges edges;
} socl_sliced_command;

/* Returns a record for each command. */
socl_sliced_command *socl_relate_slices(socl_slicing *const *batch, uint32_t count);
void socl_sliced_commands_free(socl_sliced_command *commands, uint32_t count);

/* Batches with equal keys give equal records, and so can share a plan. */
GBytes *socl_batch_key(socl_slicing *const *batch, uint32_t count);
