/* Rewrites a batch that has left the retained graph. The passes, each a file in passes/, drop dead
 * commands, fuse others, and give dead temporaries addresses of their own. None changes anything
 * that a program can observe, or touches a command of normal mode. */
#pragma once

#include "compiler/fusion.h"
#include "lldg/graph.h"
#include "lldg/plan_cache.h"

/* A bit for each command of a batch, or for each of its temporaries. */
typedef uint64_t socl_set;

#define SOCL_ONLY(index) (UINT64_C(1) << (index))
#define SOCL_FOR_EACH(index, set)                                                                  \
    for (socl_set index##_left = (set), (index) = 0;                                               \
         index##_left != 0 && ((index) = (socl_set)__builtin_ctzll(index##_left), TRUE);           \
         index##_left &= index##_left - 1)

static inline uint32_t socl_last_of(socl_set set)
{
    return 63 - (uint32_t)__builtin_clzll(set);
}

/* ---- Temporaries ---- */

/* A *temporary* is memory that the batch writes before it reads it, and that nothing sees
 * afterwards. Commands name it by addresses where no memory is, so it needs only whatever storage
 * the schedule gives it. */
enum { SOCL_MAX_TEMPORARIES = 64 };

#define SOCL_FIRST_TEMPORARY (INT64_C(1) << 58)

/* The index of the temporary at an address, or -1. */
static inline int socl_temporary_at(int64_t address)
{
    return address < SOCL_FIRST_TEMPORARY ? -1
                                          : (int)((address - SOCL_FIRST_TEMPORARY) / SOCL_ANY_SIZE);
}

/* Those that a node binds. */
socl_set socl_node_temporaries(const socl_node *node);

/* Why what a launch wrote for a later one had to reach memory. */
typedef enum {
    SOCL_STORED_NEVER,
    SOCL_STORED_EXPOSED,   /* the application can reach the memory without a command */
    SOCL_STORED_LIVE,      /* it had been neither released nor overwritten when it was issued */
    SOCL_STORED_UNCOVERED, /* a consumer may read bytes that no command is certain to store */
    SOCL_STORED_IRREGULAR, /* a command may access it anywhere, or outside it */
    SOCL_STORED_SMALL,     /* it stays in the cache as it is */
    SOCL_STORED_UNFOLDED,  /* its commands neither fuse nor run close enough for a window */
} socl_stored_reason;

/* ---- Fused launches ---- */

typedef struct {
    socl_recipe recipe; /* but for what follows from the kernels */
    streamocl_range range;
    struct {
        uint32_t command; /* its index in the batch */
        const socl_node *node;
        const streamocl_range *range;
    } members[SOCL_MAX_MEMBERS];
    socl_binding bindings[SOCL_MAX_FUSED_BUFFERS]; /* only their memory */
    socl_buffer_layout layouts[SOCL_MAX_FUSED_BUFFERS];
    uint64_t bytes; /* that the members touch by themselves */
} socl_fusion;

typedef enum { SOCL_CODE_READY, SOCL_CODE_MISSING, SOCL_CODE_IMPOSSIBLE } socl_code_state;

/* What rewriting needs of a device. */
typedef struct {
    /* If there is code for it, makes a launch that is ready to run. Otherwise, if it is `wanted`,
     * this counts towards having it compiled. With a NULL `work` it makes none. */
    socl_code_state (*fuse)(void *data, const socl_fusion *fusion, gboolean wanted,
                            socl_kernel_work **work, socl_cost **cost);
    void (*free_launch)(socl_kernel_work *work);
    /* NULL unless stencils are fused. Gives memory that no buffer has, which launches of other
     * batches may use too, and a handle for the second; or NULL. */
    void *(*take_scratch)(void *data, size_t size, socl_binding *memory);
    void (*free_scratch)(void *handle);
    int64_t local_bytes; /* of a work-group */
    void *data;
    int64_t least_folded_bytes; /* a smaller temporary is not worth a window */
    gboolean memoises;          /* needs a `least_folded_bytes` that no temporary has */
    socl_plan_cache *proofs;    /* of what ISL has found */
} socl_rewriter;

/* ---- Rewriting ---- */

/* What runs in the place of one or more of the batch's commands. */
typedef struct {
    const socl_node *node;
    socl_set members;
    socl_cost *cost; /* NULL unless it is fused */
} socl_rewritten;

/* What became of one command's stores. */
typedef struct {
    uint64_t bytes_not_stored;
    socl_stored_reason reason;
    uint32_t arg; /* to which that applies */
} socl_store_report;

typedef struct socl_rewrite socl_rewrite;

/* Analyses the nodes, which have their code unless they have `failed`, and marks the dead ones.
 * They and `rewriter` must outlive the result. */
socl_rewrite *socl_rewrite_new(const socl_rewriter *rewriter, socl_node *const *nodes,
                               uint32_t count, socl_set failed);
void socl_rewrite_free(socl_rewrite *rewrite);

/* Lists what to run, in a valid order, and returns how many there are. The temporaries in `pinned`
 * stay in their buffers, now and in later calls. Each call invalidates the last one's nodes. */
uint32_t socl_rewrite_run(socl_rewrite *rewrite, socl_set pinned,
                          socl_rewritten result[SOCL_MAX_BATCH]);

socl_store_report socl_rewrite_report(const socl_rewrite *rewrite, uint32_t command);

/* Calls `visit` for each binding that the batch writes, of a buffer that nothing can see after it.
 */
void socl_rewrite_visit_released(const socl_rewrite *rewrite,
                                 void (*visit)(const socl_binding *binding, void *data),
                                 void *data);

/* ---- Memoising ---- */

/* What the passes have decided for a batch. It holds nothing of the device, and never changes. */
typedef struct socl_rewrite_memo socl_rewrite_memo;

/* Of the last socl_rewrite_run() and its result, if the rewriter memoises. Adds its size to
 * `bytes`. */
socl_rewrite_memo *socl_rewrite_memoise(socl_rewrite *rewrite, const socl_rewritten *result,
                                        uint32_t count, size_t *bytes);
void socl_rewrite_memo_free(socl_rewrite_memo *memo);

/* Stands for socl_rewrite_new() and socl_rewrite_run(), for nodes in which the passes would see no
 * difference. NULL if the device now has other code. Only its reports can be asked of the result.
 */
socl_rewrite *socl_rewrite_recall(const socl_rewriter *rewriter, const socl_rewrite_memo *memo,
                                  socl_node *const *nodes, socl_rewritten result[SOCL_MAX_BATCH]);

/* ---- Large results ---- */

/* A bit for each argument through which chain[stage] stores at least `least_bytes` that nothing
 * else in the chain touches. Caching those would only cost a read of each line. */
uint32_t socl_find_non_temporal(const socl_node *const *chain, uint32_t count, uint32_t stage,
                                int64_t least_bytes);
