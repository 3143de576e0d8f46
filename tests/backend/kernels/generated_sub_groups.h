/* The functions of sub-groups that generated kernels call, among the work-items where `active`
 * holds. With EMULATED they go through local memory instead, one work-item at a time. */
#include "generated.h"

#define SUB_GROUP __attribute__((intel_reqd_sub_group_size(WIDTH)))
#define LANE (t % WIDTH)
#define OWN_SIZE min(WIDTH, size - t / WIDTH * WIDTH)

#ifdef EMULATED
/* `step` sees each active work-item's `value` as `other`, and its lane as `lane`. */
#define COLLECT(variable, active, value, start, step)                                              \
    {                                                                                              \
        shared[t] = (value);                                                                       \
        const bool is_active = present[t] = (active);                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
        uint result = start;                                                                       \
        for (int lane = 0; lane < OWN_SIZE; lane++) {                                              \
            const uint other = shared[t - LANE + lane];                                            \
            result = present[t - LANE + lane] ? (step) : result;                                   \
        }                                                                                          \
        variable = is_active ? result : variable;                                                  \
        barrier(CLK_LOCAL_MEM_FENCE);                                                              \
    }
#define SUM(v, active, x) COLLECT(v, active, x, 0, result + other)
#define LEAST(v, active, x) COLLECT(v, active, x, UINT_MAX, min(result, other))
#define SUM_BEFORE(v, active, x) COLLECT(v, active, x, 0, result + (lane < LANE ? other : 0))
#define XOR_UP_TO(v, active, x) COLLECT(v, active, x, 0, result ^ (lane <= LANE ? other : 0))
#define SUM_OF_FOUR(v, active, x)                                                                  \
    COLLECT(v, active, x, 0, result + (lane / 4 == LANE / 4 ? other : 0))
#define BALLOT(v, active, x) COLLECT(v, active, x, 0, result | (other & 1) << lane)
#define SHUFFLE(v, x, from) COLLECT(v, true, x, 0, lane == (from) % OWN_SIZE ? other : result)
#else
#define COLLECT(variable, active, call)                                                            \
    if (active)                                                                                    \
        variable = call;
#define SUM(v, active, x) COLLECT(v, active, sub_group_non_uniform_reduce_add((uint)(x)))
#define LEAST(v, active, x) COLLECT(v, active, sub_group_non_uniform_reduce_min((uint)(x)))
#define SUM_BEFORE(v, active, x)                                                                   \
    COLLECT(v, active, sub_group_non_uniform_scan_exclusive_add((uint)(x)))
#define XOR_UP_TO(v, active, x)                                                                    \
    COLLECT(v, active, sub_group_non_uniform_scan_inclusive_xor((uint)(x)))
#define SUM_OF_FOUR(v, active, x) COLLECT(v, active, sub_group_clustered_reduce_add((uint)(x), 4))
#define BALLOT(v, active, x) COLLECT(v, active, sub_group_ballot((x) & 1).s0)
#define SHUFFLE(v, x, from) COLLECT(v, true, sub_group_shuffle((uint)(x), (from) % OWN_SIZE))
#endif
