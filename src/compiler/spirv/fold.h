/* The values of a module's scalar constants. */
#pragma once

#include "compiler/spirv/words.h"

typedef struct {
    uint64_t bits;
    uint32_t width; /* 1 for a boolean; 0 if the value is unknown */
} socl_scalar;

/* One for each id, for g_free. It works out OpSpecConstantOp, and takes the defaults of
 * specialisation constants. */
socl_scalar *socl_fold_constants(const socl_words *module);
