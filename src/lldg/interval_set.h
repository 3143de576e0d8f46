/* A set of integers, as intervals that are sorted, not empty, and do not touch. */
#pragma once

#include "lldg/lldg.h"

typedef SOCL_SMALL_ARRAY(socl_interval, 3) socl_interval_set;

/* The index of the first interval that ends after `slice`, or the length. */
guint socl_set_find(const socl_interval_set *set, int64_t slice);

/* Makes `set` hold just `slices`, which is not empty. */
void socl_set_reset(socl_interval_set *set, socl_interval slices);

/* Makes `set` hold the part of `source` that is in `within`. */
void socl_set_select(socl_interval_set *set, const socl_interval_set *source, socl_interval within);

void socl_set_add(socl_interval_set *set, socl_interval added);
void socl_set_remove(socl_interval_set *set, socl_interval slices);
