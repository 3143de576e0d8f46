/* The conditions on which rewriting rests. They stand apart so that a test can remove each. */
#pragma once

#include "lldg/passes/passes.h"

/* Whether `use` is certain to store all of `bytes`, which lie in its hull. */
gboolean socl_overwrites(const socl_rewrite *rewrite, const socl_use *use, socl_interval bytes);

/* Whether no command after the batch uses the binding's memory, and none ever will. */
gboolean socl_is_last_use(const socl_node *node, uint32_t binding);

/* Whether the application can reach the memory only through commands. */
gboolean socl_is_hidden(const socl_use *use);

/* Whether only the `group` can see what `use` writes. */
gboolean socl_stays_within(const socl_use *use, socl_set group);

/* Whether the commands in `writers` are certain to have stored all that `use` reads. */
gboolean socl_is_covered(const socl_use *use, socl_set writers);

/* Whether two uses that meet do so only where their work-items can be paired. */
gboolean socl_share_cells(const socl_use *a, const socl_use *b);

/* Whether no command outside `members`, which are whole groups, must run between two of them. */
gboolean socl_is_convex(const socl_rewrite *rewrite, socl_set members);

/* Whether a consumer leaves alone all that the `producers` touch, so that they can run within it.
 */
gboolean socl_spares_producers(const socl_rewrite *rewrite, uint32_t consumer, socl_set producers);
