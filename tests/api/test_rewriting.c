/* Passes over the retained graph. Each case follows a fill with other commands, checks the results
 * in a child process, and reads from its statistics whether the fill was dropped. */
#include "api/common.h"

#include <pthread.h>

enum { BYTES = 1 << 18, COUNT = BYTES / sizeof(cl_int), FILLED = 7, ATTEMPTS = 20 };

typedef struct {
    test_cl *cl;
    cl_kernel increment;
    cl_mem filled; /* NULL once it has been released */
    cl_mem zeros;
} scene;

typedef struct {
    const char *name;
    cl_int (*follow)(scene *s); /* returns what `filled` holds, or else `zeros` */
    gboolean drops;
    const char *setting;
} scenario;

static void copy(const scene *s, cl_mem from, cl_mem to, size_t offset)
{
    assert_cl(
        clEnqueueCopyBuffer(s->cl->queue, from, to, offset, offset, BYTES - offset, 0, NULL, NULL));
}

static cl_int copy_over(scene *s)
{
    copy(s, s->zeros, s->filled, 0);
    return 0;
}

static cl_int launch_over(scene *s)
{
    increment(s->cl->queue, s->increment, s->zeros, s->filled, NULL, NULL);
    return 1;
}

static cl_int release(scene *s)
{
    assert_cl(clReleaseMemObject(g_steal_pointer(&s->filled)));
    return 0;
}

static cl_int read_and_release(scene *s)
{
    increment(s->cl->queue, s->increment, s->filled, s->zeros, NULL, NULL);
    release(s);
    return FILLED + 1;
}

static cl_int update_in_place(scene *s)
{
    increment(s->cl->queue, s->increment, s->filled, s->filled, NULL, NULL);
    return FILLED + 1;
}

static cl_int copy_over_a_part(scene *s)
{
    test_cl_set_args(s->increment, ARG(s->zeros), ARG(s->zeros));
    for (int i = 0; i < FILLED; i++)
        test_cl_launch(s->cl, s->increment, (test_range){.global = {COUNT}});
    copy(s, s->zeros, s->filled, sizeof(cl_int));
    return FILLED;
}

/* It stores what the fill did, but for the last element. */
static cl_int launch_over_a_part(scene *s)
{
    test_cl_set_args(s->increment, ARG(s->zeros), ARG(s->zeros));
    for (int i = 1; i < FILLED; i++)
        test_cl_launch(s->cl, s->increment, (test_range){.global = {COUNT}});
    test_cl_set_args(s->increment, ARG(s->zeros), ARG(s->filled));
    test_cl_launch(s->cl, s->increment, (test_range){.global = {COUNT - 1}});
    return FILLED;
}

static cl_int release_the_parent(scene *s)
{
    g_auto(cl_mem) parent = s->filled;
    s->filled = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){0, BYTES}, NULL);
    return FILLED;
}

static void play(const scenario *what)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_kernel) kernel = basic_kernel(cl, "increment");
    g_autofree void *zeros = g_malloc0(BYTES);
    scene s = {cl, kernel, clCreateBuffer(cl->context, CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL),
               clCreateBuffer(cl->context, CL_MEM_COPY_HOST_PTR, BYTES, zeros, NULL)};
    g_auto(cl_mem) spare = clCreateBuffer(cl->context, 0, BYTES, NULL, NULL);
    increment(cl->queue, kernel, s.zeros, spare, NULL, NULL); /* so that it has been compiled */
    assert_cl(clFinish(cl->queue));

    assert_cl(clEnqueueFillBuffer(cl->queue, s.filled, &(cl_int){FILLED}, sizeof(cl_int), 0, BYTES,
                                  0, NULL, NULL));
    cl_int expected = what->follow(&s);
    assert_cl(clFinish(cl->queue));
    assert_filled(cl, s.filled != NULL ? s.filled : s.zeros, expected);
    g_clear_pointer(&s.filled, clReleaseMemObject);
    assert_cl(clReleaseMemObject(s.zeros));
}

/* A host that is held up may see its fill issued before the rest arrives, so a drop may take
 * several attempts. */
static void test_scenario(const void *data)
{
    const scenario *what = data;
    for (int attempt = 0; attempt < (what->drops ? ATTEMPTS : 1); attempt++) {
        if (in_child("STREAMOCL_MODE=stream", what->setting)) {
            play(what);
            return;
        }
        if (child_figure("bytes_not_stored") != 0)
            break;
    }
    g_assert_cmpuint(child_figure("bytes_not_stored"), ==, what->drops ? BYTES : 0);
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
        {"dropped/before-a-copy", copy_over, TRUE, NULL},
        {"dropped/before-a-launch", launch_over, TRUE, NULL},
        {"dropped/before-a-release", release, TRUE, NULL},
        {"kept/if-read-before-the-release", read_and_release, FALSE, NULL},
        {"kept/if-updated-in-place", update_in_place, FALSE, NULL},
        {"kept/if-a-copy-leaves-some", copy_over_a_part, FALSE, NULL},
        {"kept/if-a-launch-leaves-some", launch_over_a_part, FALSE, NULL},
        {"kept/for-a-sub-buffer", release_the_parent, FALSE, NULL},
        {"kept/in-normal-mode", copy_over, FALSE, "STREAMOCL_MODE=normal"},
        {"kept/without-fuse", copy_over, FALSE, "STREAMOCL_FUSE=0"},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/rewriting/fill/", scenarios[i].name, NULL);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    g_test_add_func("/rewriting/a-small-stack-can-wait", test_a_small_stack_can_wait);
    return g_test_run();
}
