/* The types in which fit.h states the area model. */
#pragma once

enum { LUTS, FLIP_FLOPS, BLOCK_RAMS, DSPS, RESOURCE_COUNT };
typedef double resources[RESOURCE_COUNT];

/* In both, `product` is keys of a machine description between asterisks, and 1 if it is empty.
 * scripts/area_model.py explains the two factors that are not keys. */
typedef struct {
    const char *product;
    resources cost; /* for each unit of the product */
} area_term;

typedef struct {
    int dual_issue; /* 0 or 1: the kind of machine that this is about */
    const char *product;
    double least, most; /* among the machines that were synthesised */
} area_range;
