/* Kernels that suit vectors of work-items badly. Their C versions are the kernels themselves. */
#include "workload.h"

#include <math.h>

enum { MEAN_SEGMENT = 32 };

/* ---- As much of OpenCL C as the kernels need ---- */

typedef cl_uchar uchar;
static size_t item, items, group_size;

#define kernel static
#define global
#define get_global_id(d) item
#define get_global_size(d) items
#define get_local_id(d) (item % group_size)
#define get_local_size(d) group_size
#define get_group_id(d) (item / group_size)
#define atomic_inc(p) (++*(p))

#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "awkward.cl"

/* ---- The host's part ---- */

typedef struct {
    const char *name;
    void (*work_item)(const uint *in, const uint *starts, uint *out, uint n);
    size_t items;          /* or 0, and then: */
    size_t words_per_item; /* of the input */
    size_t group_size;     /* 0: the runtime's choice */
} launch;

static void prepare(problem *p)
{
    size_t segments = p->size / MEAN_SEGMENT;
    add_arrays(p, 1, WORDS, p->size);
    add_arrays(p, 1, WORDS, segments + 1);
    add_arrays(p, 1, WORDS, p->size);
    cl_uint start = 0;
    for (size_t i = 0; i <= segments; i++) {
        double length = 4 * pow((p->arrays[1].words[i] + 1.0) * 0x1p-32, -1 / 1.1);
        p->arrays[1].words[i] = start;
        start = (cl_uint)fmin(start + fmin(length, 50000), p->size);
    }
}

static size_t item_count(const problem *p, const launch *l)
{
    return l->items ? l->items : p->size / l->words_per_item;
}

static void enqueue(problem *p, const launch *l)
{
    host_launch(p->cl, l->name, LINE(item_count(p, l), l->group_size), ARRAY(p, 0), ARRAY(p, 1),
                ARRAY(p, 2), INT(p->size));
}

static void compute(problem *p, const launch *l)
{
    items = item_count(p, l);
    group_size = l->group_size;
    for (item = 0; item < items; item++)
        l->work_item(p->arrays[0].words, p->arrays[1].words, p->arrays[2].words, p->size);
}

/* The kernel, the input's size in units of 2^20 words, and the rest of its launch. */
#define LAUNCHES(X)                                                                                \
    X(chunk_sums, 16, .items = 64, .group_size = 1)                                                \
    X(chunk_maps, 8, .items = 16)                                                                  \
    X(chunk_scans, 8, .items = 256, .group_size = 32)                                              \
    X(chunk_histograms, 8, .items = 8, .group_size = 1)                                            \
    X(byte_rows, 8, .words_per_item = 256, .group_size = 64)                                       \
    X(segments, 8, .words_per_item = MEAN_SEGMENT, .group_size = 64)                               \
    X(rare_loops, 4, .words_per_item = 1, .group_size = 64)                                        \
    X(terminators, 2, .words_per_item = 16, .group_size = 64)                                      \
    X(collatz, 1, .words_per_item = 8)                                                             \
    X(bisections, 4, .words_per_item = 8)                                                          \
    X(leader, 8, .items = 1024, .group_size = 64)                                                  \
    X(group_leaders, 8, .words_per_item = 1, .group_size = 256)                                    \
    X(narrow_groups, 2, .words_per_item = 1, .group_size = 1)                                      \
    X(switches, 2, .words_per_item = 16, .group_size = 64)                                         \
    X(stack_machines, 1, .words_per_item = 4, .group_size = 64)                                    \
    X(private_sorts, 1, .words_per_item = 32, .group_size = 64)                                    \
    X(private_tables, 1, .words_per_item = 32, .group_size = 64)                                   \
    X(global_histogram, 2, .words_per_item = 1, .group_size = 256)                                 \
    X(linked_lists, 1, .words_per_item = 2, .group_size = 64)                                      \
    X(modular_powers, 1, .words_per_item = 4, .group_size = 64)                                    \
    X(common_divisors, 1, .words_per_item = 2, .group_size = 64)

#define FUNCTIONS(name, size, ...)                                                                 \
    static const launch name##_launch = {#name, name, __VA_ARGS__};                                \
    static void name##_enqueue(problem *p)                                                         \
    {                                                                                              \
        enqueue(p, &name##_launch);                                                                \
    }                                                                                              \
    static void name##_compute(problem *p)                                                         \
    {                                                                                              \
        compute(p, &name##_launch);                                                                \
    }
LAUNCHES(FUNCTIONS)

#define ROW(name, size, ...)                                                                       \
    {#name, (size) << 20, 1, 1 << 16, prepare, name##_enqueue, name##_compute},
const workload awkward_workloads[] = {LAUNCHES(ROW){0}};
