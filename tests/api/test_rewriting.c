/* Dead stores. Each case follows a fill with other commands in a child process, checks the results,
 * and reads from the statistics whether the fill reached memory. tests/fusion has longer chains. */
#include "api/common.h"

#include <pthread.h>

enum { BYTES = 1 << 18, FILLED = 7, ATTEMPTS = 200 };

typedef struct {
    test_cl *cl;
    cl_kernel increment;
    size_t bytes;
    cl_mem filled; /* NULL once it has been released */
    cl_mem other;  /* starts as zeros */
} scene;

typedef struct {
    const char *name;
    cl_int (*follow)(scene *s); /* returns what `filled` holds, or else `other` */
    gboolean drops;
    const char *setting;
    size_t bytes;
} scenario;

static void fill(const scene *s, cl_mem buffer, cl_int value, size_t offset)
{
    assert_cl(clEnqueueFillBuffer(s->cl->queue, buffer, &value, sizeof value, offset,
                                  s->bytes - offset, 0, NULL, NULL));
}

static cl_int copy_over(scene *s)
{
    assert_cl(
        clEnqueueCopyBuffer(s->cl->queue, s->other, s->filled, 0, 0, s->bytes, 0, NULL, NULL));
    return 0;
}

static cl_int launch_over(scene *s)
{
    increment(s->cl->queue, s->increment, s->other, s->filled, NULL, NULL);
    return 1;
}

static cl_int release(scene *s)
{
    assert_cl(clReleaseMemObject(g_steal_pointer(&s->filled)));
    return 0;
}

static cl_int read_and_keep(scene *s)
{
    increment(s->cl->queue, s->increment, s->filled, s->other, NULL, NULL);
    return FILLED;
}

static cl_int read_and_release(scene *s)
{
    read_and_keep(s);
    release(s);
    return FILLED + 1;
}

static cl_int update_in_place(scene *s)
{
    increment(s->cl->queue, s->increment, s->filled, s->filled, NULL, NULL);
    return FILLED + 1;
}

/* These two store what the fill did, but for one element. */
static cl_int fill_over_a_part(scene *s)
{
    fill(s, s->filled, FILLED, sizeof(cl_int));
    return FILLED;
}

static cl_int launch_over_a_part(scene *s)
{
    fill(s, s->other, FILLED - 1, 0);
    test_cl_set_args(s->increment, ARG(s->other), ARG(s->filled));
    test_cl_launch(s->cl, s->increment, (test_range){.global = {(s->bytes / sizeof(cl_int)) - 1}});
    return FILLED;
}

static cl_int release_the_parent(scene *s)
{
    g_auto(cl_mem) parent = s->filled;
    s->filled = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){0, s->bytes}, NULL);
    return FILLED;
}

/* Returns how many bytes were not stored. */
static uint64_t play(scene s, const scenario *what)
{
    uint64_t before = own_figure("bytes_not_stored");
    s.filled = test_cl_buffer(s.cl, s.bytes, NULL);
    s.other = test_cl_buffer(s.cl, s.bytes, NULL);
    fill(&s, s.filled, FILLED, 0);
    cl_int expected = what->follow(&s);
    assert_cl(clFinish(s.cl->queue));
    assert_filled(s.cl, s.filled != NULL ? s.filled : s.other, expected);
    g_clear_pointer(&s.filled, clReleaseMemObject);
    assert_cl(clReleaseMemObject(s.other));
    return own_figure("bytes_not_stored") - before;
}

/* A host that is held up sees its fill issued before the rest arrives. So a drop may take many
 * attempts, and a single fill that is kept shows nothing. */
static void test_scenario(const void *data)
{
    const scenario *what = data;
    if (!in_child("STREAMOCL_MODE=stream", "STREAMOCL_FUSE_AFTER=0", "STREAMOCL_TILE_SIZE=8K",
                  what->setting))
        return;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    scene s = {.cl = cl, .increment = kernel, .bytes = what->bytes};
    uint64_t dropped = 0;
    for (int attempt = 0; attempt < (what->drops ? ATTEMPTS : 10) && dropped == 0; attempt++)
        dropped = play(s, what);
    g_assert_cmpuint(dropped, ==, what->drops ? s.bytes : 0);
}

static void *finish(void *queue)
{
    assert_cl(clFinish(queue));
    return NULL;
}

/* Finding what a launch overwrites takes more stack than this thread has. */
static void test_a_small_stack_can_wait(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_auto(cl_mem) zeros = test_cl_buffer(cl, 256L * BYTES, NULL);
    g_auto(cl_mem) filled = test_cl_buffer(cl, 256L * BYTES, NULL);
    increment(cl->queue, kernel, zeros, filled, NULL, NULL);
    assert_cl(clFinish(cl->queue));
    assert_cl(clEnqueueFillBuffer(cl->queue, filled, &(cl_int){FILLED}, sizeof(cl_int), 0, BYTES, 0,
                                  NULL, NULL));
    increment(cl->queue, kernel, zeros, filled, NULL, NULL);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MAX(PTHREAD_STACK_MIN, 24 << 10));
    pthread_t waiter;
    g_assert_cmpint(pthread_create(&waiter, &attributes, finish, cl->queue), ==, 0);
    pthread_join(waiter, NULL);
    pthread_attr_destroy(&attributes);
    assert_filled(cl, filled, 1);
}

int main(int argc, char **argv)
{
    static const scenario scenarios[] = {
        {"dropped/before-a-copy", copy_over, TRUE, NULL, BYTES},
        {"dropped/before-a-launch", launch_over, TRUE, NULL, BYTES},
        {"dropped/before-a-release", release, TRUE, NULL, BYTES},
        {"dropped/with-the-usual-tiles-if-large", copy_over, TRUE, "STREAMOCL_TILE_SIZE=0",
         32 << 20},
        {"in-registers/if-read-before-the-release", read_and_release, TRUE, NULL, BYTES},
        {"in-registers/if-updated-in-place", update_in_place, TRUE, NULL, BYTES},
        {"kept/if-read-and-not-released", read_and_keep, FALSE, NULL, BYTES},
        {"kept/if-a-fill-leaves-some", fill_over_a_part, FALSE, NULL, BYTES},
        {"kept/if-a-launch-leaves-some", launch_over_a_part, FALSE, NULL, BYTES},
        {"kept/for-a-sub-buffer", release_the_parent, FALSE, NULL, BYTES},
        {"kept/with-the-usual-tiles-if-small", copy_over, FALSE, "STREAMOCL_TILE_SIZE=0", 4096},
        {"kept/in-normal-mode", copy_over, FALSE, "STREAMOCL_MODE=normal", BYTES},
        {"kept/without-fuse", copy_over, FALSE, "STREAMOCL_FUSE=0", BYTES},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/rewriting/fill/", scenarios[i].name, NULL);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    g_test_add_func("/rewriting/a-small-stack-can-wait", test_a_small_stack_can_wait);
    return g_test_run();
}
