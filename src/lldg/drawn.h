/* The drawn graph: one for the process, between single work-groups. Thread-safe. */
#pragma once

#include "lldg/graph.h"

#include <stdatomic.h>

/* Starts an empty graph. The functions that add to it or print it need that. */
void socl_drawing_start(void);

static inline gboolean socl_drawing_is_on(void)
{
    extern atomic_bool socl_drawing_started;
    return socl_drawing_started;
}

void socl_drawing_add_kernel(const socl_kernel_work *work, const socl_footprint *footprint);
void socl_drawing_add_transfer(const socl_transfer_work *work);

/* These commands, which have been added and are still pending, run as the one kernel `name`. */
void socl_drawing_add_fusion(const char *name, const socl_node *const *members, uint32_t count);

/* Later commands do not depend on earlier ones through these bytes. */
void socl_drawing_forget(const void *address, size_t size);

/* The graph so far, in Graphviz's language. */
GString *socl_drawing_print(void);
gboolean socl_drawing_write(const char *path, GError **error);
