/* The command that runs a command buffer. It has one event, and its *parts* are ordinary launches
 * and transfers, which stay bound and set up for the next replay. */
#pragma once

#include "core/recording.h"

/* Keeps a command buffer's parts between its replays. Those that are pending keep it alive. */
typedef struct socl_part_cache socl_part_cache;

socl_part_cache *socl_part_cache_new(void);
void socl_part_cache_unref(socl_part_cache *cache);

/* A command for socl_enqueue() that does what `commands`, of socl_recorded, say now. `updates`
 * changes whenever one of them does, and their number never changes. NULL on failure. */
socl_command *socl_replay_new(socl_part_cache *cache, const GPtrArray *commands, uint64_t updates,
                              socl_queue *queue, GError **error);
