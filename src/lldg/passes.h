/* Passes over the retained graph. Each is a file in passes/. None changes anything that a program
 * can observe, or touches a command of normal mode. */
#pragma once

#include "lldg/graph.h"

/* Marks as dead those of the nodes, which have just been taken, that only store bytes which nothing
 * will read. Returns how many bytes that saves. */
uint64_t socl_drop_dead_transfers(socl_node *const *nodes, uint32_t count);
