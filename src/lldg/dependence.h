/* Makes dependences. */
#pragma once

#include "lldg/lldg.h"

/* Relates the slices of two bounds that may touch the same byte of `window`. FALSE if none do. */
gboolean socl_dependence_between(const socl_affine_bound *producer,
                                 const socl_affine_bound *consumer, socl_interval window,
                                 socl_dependence *dependence);

/* Widens `dependence` to hold `other` too, if that loses little. */
gboolean socl_dependence_absorb(socl_dependence *dependence, const socl_dependence *other);
