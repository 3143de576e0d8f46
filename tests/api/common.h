/* What the tests of the API share. */
#pragma once

#include "support/opencl.h"

#include <stdint.h>
#include <streamocl/cl_ext.h>

#define assert_status(call, expected) g_assert_cmpint((call), ==, (expected))

/* For calls that return an object: assert_fails(CL_INVALID_VALUE, clCreateBuffer, context, ...) */
#define assert_fails(expected, function, ...)                                                      \
    do {                                                                                           \
        cl_int failure = CL_SUCCESS;                                                               \
        g_assert_null(function(__VA_ARGS__, &failure));                                            \
        g_assert_cmpint(failure, ==, (expected));                                                  \
    } while (0)

/* The answer to a query: ASK(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT) */
#define ASK(type, function, ...)                                                                   \
    __extension__({                                                                                \
        type answer;                                                                               \
        assert_cl(function(__VA_ARGS__, sizeof(type), (void *)&answer, NULL));                     \
        answer;                                                                                    \
    })

static inline cl_int status_of(cl_event event)
{
    return ASK(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

/* Whether the default device is the cpu, or a GPU. A simulated one gets smaller problems. */
gboolean on_cpu(void);
gboolean on_gpu(void);

static inline size_t sized(size_t for_real, size_t for_simulated)
{
    return on_cpu() || on_gpu() ? for_real : for_simulated;
}

/* Before the first OpenCL call: small buffers count as large, and fused code is compiled at once.
 */
void rewrite_eagerly(void);

cl_event new_user_event(const test_cl *cl);
cl_command_queue new_queue(const test_cl *cl, cl_command_queue_properties properties);

void set_queue_mode(const test_cl *cl, cl_queue_mode_streamocl mode);

/* A kernel of api/kernels/basic.cl. */
cl_kernel basic_kernel(const test_cl *cl, const char *name);

/* Enqueues out[i] = in[i] + 1 over all of `out`, with the kernel "increment". `wait` and `event`
 * may be NULL. */
void increment(cl_command_queue queue, cl_kernel kernel, cl_mem in, cl_mem out, cl_event wait,
               cl_event *event);

/* Waits for a buffer of ints and checks that each has the value. */
void assert_filled(const test_cl *cl, cl_mem buffer, cl_int value);

/* The same pages at two addresses, as a ring buffer has them. */
typedef struct {
    void *views[2];
    size_t bytes;
} test_ring;

test_ring *test_ring_new(size_t bytes);
void test_ring_free(test_ring *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_ring, test_ring_free)

/* Waits for another thread to bring `*counter` to `value`. */
void await_count(const int *counter, int value);

/* Settings are read once, so a test that needs its own runs again in a child process. There this
 * returns TRUE. In the parent it returns FALSE, once the child has passed. */
#define in_child(...) in_child_with((const char *[]){__VA_ARGS__ __VA_OPT__(, ) NULL})
gboolean in_child_with(const char *const *assignments);

/* A top-level figure from the last child's STREAMOCL_STATS. */
uint64_t child_figure(const char *key);
/* The same for this process, so far. */
uint64_t own_figure(const char *key);
