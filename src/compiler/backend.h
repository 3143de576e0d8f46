/* The compiler's back half: one kernel's IR -> object code that runs a tile of work-items. */
#pragma once

#include "compiler/compiler.h"

G_BEGIN_DECLS

enum {
    /* Global ids are below SOCL_NARROW_LIMIT. */
    SOCL_VARIANT_NARROW_IDS = 1 << 0,
    /* No buffer has SOCL_NARROW_LIMIT bytes, so 32-bit subscripts cannot wrap. */
    SOCL_VARIANT_NARROW_BUFFERS = 1 << 1,
    /* No two pointer arguments reach the same byte. */
    SOCL_VARIANT_DISJOINT = 1 << 2,
    /* One work-item at a time. */
    SOCL_VARIANT_SCALAR = 1 << 3,
    /* Compiled in haste, for launches too small to repay anything better. */
    SOCL_VARIANT_QUICK = 1 << 4,
    /* Vectorised even where scalar code is expected to be faster. */
    SOCL_VARIANT_ALWAYS_VECTORISE = 1 << 5,
    /* Neighbouring rows, or else planes, seem to lie in different pages. At most one is set. */
    SOCL_VARIANT_LONG_ROWS = 1 << 6,
    SOCL_VARIANT_LARGE_PLANES = 1 << 7,
    /* Some accesses run across the rows, as in a transposition. Excludes those two. */
    SOCL_VARIANT_CROSSWISE = 1 << 8,
    /* The kernel only runs grid-stride loops, and no work-item has a second iteration. */
    SOCL_VARIANT_SINGLE_TRIP = 1 << 9,
    /* Where the cost model is in doubt between scalar and vector code, the one that it rates lower.
     */
    SOCL_VARIANT_SECOND_CHOICE = 1 << 10,
    /* Wide vectors would leave clusters without work-items. */
    SOCL_VARIANT_FEW_ITEMS = 1 << 11,
    /* No other argument reaches the buffer that the kernel only counts in, so a job may count by
       itself. */
    SOCL_VARIANT_PRIVATE_COUNTERS = 1 << 12,
};

enum { SOCL_NARROW_LIMIT = 0x7ff00000, SOCL_VARIANT_CONSTANTS = 16 };

/* What one piece of object code assumes about its launches. Compared with memcmp. All zeros
 * assume nothing. */
typedef struct {
    uint32_t local_size[3]; /* zeros: any */
    uint32_t checked;       /* reports each global access to socl_hidden_args::checker */
    uint32_t flags;         /* SOCL_VARIANT_* */
    uint32_t axis;          /* the dimension along which work-items share a vector */
    uint32_t non_temporal;  /* a bit for each argument whose stores should bypass the caches */
    uint32_t constant_count;
    struct {
        uint32_t offset; /* in the argument block: of an integer, a sampler or an image's field */
        uint32_t value;
    } constants[SOCL_VARIANT_CONSTANTS];
} socl_variant;

/* What matters to a launch's code, besides its range and the values of its arguments. */
typedef struct {
    uint64_t largest_buffer; /* bytes */
    gboolean overlapping;    /* two arguments may reach the same byte */
    gboolean single_trip;    /* as in the variant's flag */
    gboolean hot;            /* it has been seen to repay a compilation */
    uint32_t clusters;       /* of the device; 0 if that should not matter */
} socl_launch_traits;

/* Chooses the variants of one kernel, and remembers enough to keep their number small. */
typedef struct socl_specialiser socl_specialiser;

/* `ir` must outlive the result. */
SOCL_EXPORT socl_specialiser *socl_specialiser_new(const socl_kernel_ir *ir);
SOCL_EXPORT void socl_specialiser_free(socl_specialiser *specialiser);

/* Fills in all of the variant for a launch. Cheap. Calls on one specialiser must not
 * overlap. Of `arguments`, only the values are read. */
SOCL_EXPORT void socl_specialiser_choose(socl_specialiser *specialiser,
                                         const streamocl_range *range, const void *arguments,
                                         const socl_launch_traits *launch, socl_variant *variant);

/* Has the variant's stores through `args` bypass the caches. FALSE if its code would be the same.
 */
SOCL_EXPORT gboolean socl_specialiser_bypass_caches(const socl_specialiser *specialiser,
                                                    uint32_t args, socl_variant *variant);

/* What a copy of the kernel adds to a fused one. */
typedef struct {
    uint32_t instructions; /* 0 if it cannot be fused */
    double operations;     /* that one work-item runs, outside a grid-stride loop's repetitions */
} socl_fusion_cost;

SOCL_EXPORT socl_fusion_cost socl_specialiser_fusion_cost(socl_specialiser *specialiser,
                                                          gboolean single_trip);

/* Fills in the local size and group count of a launch that left the choice to the runtime. */
SOCL_EXPORT void socl_choose_local_size(const socl_kernel_ir *ir,
                                        const streamocl_device_info *device,
                                        streamocl_range *range);

/* How much faster the code of SOCL_VARIANT_SECOND_CHOICE may be. Only loops leave grave doubts. */
typedef enum { SOCL_DOUBT_NONE, SOCL_DOUBT_SLIGHT, SOCL_DOUBT_GRAVE } socl_doubt;

typedef struct {
    GBytes *object; /* for streamocl_driver::load_kernel */
    char *remark;   /* how the kernel was vectorised, or why it was not */
    /* The code uses the first scratch_bytes + scratch_bytes_per_item * (work-items in a group)
     * bytes of the scratch memory. Local arguments go after those. */
    uint64_t scratch_bytes;
    uint64_t scratch_bytes_per_item;
    gboolean whole_groups; /* tiles must consist of whole work-groups */
    uint32_t lanes;        /* tiles run best when their width is a multiple of this */
    socl_doubt doubt;
} socl_code;

/* Generates code, or finds it in the disk cache. Thread-safe. A work-item's results do not depend
 * on how a launch is cut into tiles. */
SOCL_EXPORT socl_code *socl_generate(const socl_kernel_ir *ir, const socl_variant *variant,
                                     GError **error);
/* The same, but where that would fall back on quick code, this fails. */
SOCL_EXPORT socl_code *socl_generate_exactly(const socl_kernel_ir *ir, const socl_variant *variant,
                                             GError **error);
SOCL_EXPORT void socl_code_free(socl_code *code);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_code, socl_code_free)

G_END_DECLS
