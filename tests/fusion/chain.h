/* Runs chains as array libraries do: each stage writes a new temporary, and the one that it has
 * read is then released. */
#pragma once

#include "api/common.h"

enum { MOST_STAGES = 8 };

typedef enum { LINE, QUADS, GRID, PLANE, HALF_PLANE } stage_shape;

/* A chain is an array of these that ends with a NULL name. */
typedef struct {
    const char *name; /* of a kernel in stages.cl, or "fill" or "copy" */
    stage_shape shape;
    size_t local[2];
    const char *options; /* stages with the same ones share a program */
    gboolean in_place;
} stage;

/* What the statistics say of one run. */
typedef struct {
    uint64_t fused;
    double unstored; /* in images of floats */
} outcome;

typedef struct {
    test_cl *cl;
    GHashTable *programs;
    GHashTable *kernels;
    cl_int w, h; /* may be changed, but not beyond the first size */
    cl_float k;  /* differs in each run, so that what an earlier one left in memory is wrong */
    size_t bytes;
    cl_mem input;
    cl_mem result;
    gboolean keeps_events;
    cl_event events[MOST_STAGES]; /* of the last chain that was enqueued */
    uint64_t fused_before, unstored_before;
} bench;

/* Its queue profiles. */
bench *bench_new(int w, int h);
void bench_free(bench *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bench, bench_free)

/* The parts of a run. The last compares `result`, or else what it has been given, bit for bit with
 * that of normal mode. */
void start_run(bench *self);
void enqueue_chain(bench *self, const stage *chain);
outcome outcome_of_run(const bench *self);
void assert_as_in_normal_mode(bench *self, const stage *chain, const void *found);

/* All of those. */
outcome run_chain(bench *self, const stage *chain);

/* Up to a quarter of what need not be stored may be spilled from windows. */
gboolean reaches(outcome found, outcome expected);

/* Runs until that holds. A host that is held up sees a part of its chain issued alone, and code may
 * still be on its way. */
enum { ATTEMPTS = 3000 };
void run_until(bench *self, const stage *chain, outcome expected);

/* Three launches that fuse, and three that pass rows through windows. */
extern const stage element_wise_chain[], stencil_chain[];
#define ELEMENT_WISE_OUTCOME ((outcome){3, 2})
#define STENCIL_OUTCOME ((outcome){0, 2})

/* Between these two, what the process writes to a file descriptor is collected instead. */
typedef struct {
    int descriptor, saved, file;
} capture;

capture start_capture(int descriptor);
char *captured_so_far(const capture *self);
char *end_capture(const capture *self);
