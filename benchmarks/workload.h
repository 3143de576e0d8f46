/* A workload is an ordinary OpenCL program together with a serial C version of itself. */
#pragma once

#include "host.h"

typedef enum { BYTES, WORDS, FLOATS, DOUBLES } element_type;

/* A buffer, and its twin in the host's memory. Every run starts from the twin's contents. The C
 * version then works on the twins, and the two must end up equal. */
typedef struct {
    element_type type;
    size_t count;
    cl_mem buffer;
    union {
        void *data;
        cl_uchar *bytes;
        cl_uint *words;
        cl_float *floats;
        cl_double *doubles;
    };
} array;

enum { MAX_ARRAYS = 8 };

typedef struct {
    host *cl;
    int size; /* elements, or the side of a grid */
    int steps;
    int run; /* differs in each run; a timed run has the same number in every process */
    array arrays[MAX_ARRAYS];
    int array_count;
} problem;

/* Appends arrays of random elements: reals in [0, 1), or integers with any value. */
void add_arrays(problem *p, int arrays, element_type type, size_t count);

/* The kernel argument for the array at `index`. */
#define ARRAY(p, index) BUFFER((p)->arrays[index].buffer)

/* Ranges of `n` work-items in groups of `group`, and of w x h in groups of gw x gh. */
#define LINE(n, group) ((host_range){{n}, {group}})
#define GRID(w, h, gw, gh) ((host_range){{w, h}, {gw, gh}})

typedef struct {
    const char *name;
    int size;
    int steps;
    int small_size; /* for a quick check of the results */
    void (*prepare)(problem *p);
    void (*enqueue)(problem *p); /* timed, up to the end of the clFinish that follows */
    void (*compute)(problem *p); /* the C version */
} workload;

/* The workloads of workloads/NAME.c, whose kernels are in workloads/NAME.cl. */
typedef struct {
    const char *name;
    const workload *workloads; /* ends with a NULL name */
} workload_group;

extern const workload awkward_workloads[];
extern const workload chain_workloads[];
extern const workload library_workloads[];
extern const workload neutral_workloads[];
extern const workload overhead_workloads[];
extern const workload kernel_workloads[];
extern const workload transfer_workloads[];
