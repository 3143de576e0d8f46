#include "scheduler/sharing.h"

#include <string.h>

static const char *const passings[] = {"", "_by_structure", "", "_by_structure", "_by_variable"};

/* As in commands.cl. */
typedef struct {
    cl_uint *out;
    const cl_uint *a;
    cl_uint *b;
    cl_int values[5];
} operands;

static cl_uint *address(place where)
{
    return where.in->root->shared + where.in->origin + where.offset;
}

/* Memory that the script wants the host to see is fine-grained, or else the system's. A device that
 * has neither maps it. */
static gboolean is_fine(const view *root)
{
    return root->storage == STORAGE_HOST && on_cpu();
}

static gboolean is_the_systems(const view *root)
{
    return is_fine(root) && root->number % 2 == 0;
}

static void copy(const test_cl *cl, void *to, const void *from, int words, gboolean blocking)
{
    assert_cl(clEnqueueSVMMemcpy(cl->queue, blocking, to, from, bytes(words), 0, NULL, NULL));
}

static void create(const test_cl *cl, script *played, view *made)
{
    made->root->holders++;
    if (made->root != made)
        return;
    cl_svm_mem_flags flags = is_fine(made) ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    made->shared = is_the_systems(made) ? script_copy_words(played, NULL, made->words)
                                        : clSVMAlloc(cl->context, flags, bytes(made->words), 0);
    g_assert_nonnull(made->shared);
    if (is_fine(made))
        memcpy(made->shared, made->initial, bytes(made->words));
    else if (made->storage == STORAGE_COPIED || made->storage == STORAGE_HOST)
        copy(cl, made->shared, made->initial, made->words, FALSE);
}

static void release(const test_cl *cl, view *root)
{
    if (--root->holders > 0 || is_the_systems(root))
        return;
    assert_cl(clEnqueueSVMFree(cl->queue, 1, (void *[]){root->shared}, NULL, NULL, 0, NULL, NULL));
    root->shared = NULL;
}

void free_shared(const test_cl *cl, view *root)
{
    if (!is_the_systems(root))
        clSVMFree(cl->context, g_steal_pointer(&root->shared));
}

static const cl_uint *read_place(const test_cl *cl, script *played, const step *next)
{
    cl_uint *words = script_copy_words(played, NULL, next->a.words);
    copy(cl, words, address(next->a), next->a.words, next->blocking);
    return next->blocking ? script_copy_words(played, words, next->a.words) : words;
}

gboolean play_shared_step(const test_cl *cl, script *played, step *next, const test_ring *ring)
{
    place to = next->out;
    place from = next->a;
    switch (next->kind) {
    case STEP_WRITE:
        copy(cl, address(to), next->data, to.words, next->blocking);
        break;
    case STEP_FILL:
        assert_cl(clEnqueueSVMMemFill(cl->queue, address(to), &next->k, WORD, bytes(to.words), 0,
                                      NULL, NULL));
        break;
    case STEP_COPY:
        copy(cl, address(to), address(from), to.words, FALSE);
        break;
    case STEP_RELAY:
        copy(cl, ring->views[0], address(from), to.words, FALSE);
        copy(cl, address(to), ring->views[1], to.words, FALSE);
        break;
    case STEP_COPY_RECTANGLE:
        for (ptrdiff_t row = 0; row < next->h; row++)
            copy(cl, address(to) + (row * next->k), address(from) + (row * next->k), next->w,
                 FALSE);
        break;
    case STEP_READ:
        next->actual = read_place(cl, played, next);
        break;
    case STEP_MAP:
    case STEP_INSPECT:
        if (next->kind == STEP_MAP || !is_fine(from.in->root))
            assert_cl(clEnqueueSVMMap(cl->queue, next->blocking, CL_MAP_READ, address(from),
                                      bytes(from.words), 0, NULL, NULL));
        from.in->root->holders++;
        next->actual = address(from);
        break;
    case STEP_CREATE:
        create(cl, played, from.in);
        break;
    case STEP_RELEASE:
        release(cl, from.in->root);
        break;
    default:
        return FALSE;
    }
    return TRUE;
}

const char *passing_of(const step *launch)
{
    return passings[(launch->out.in->number + launch->a.in->number) % G_N_ELEMENTS(passings)];
}

void launch_shared(const test_cl *cl, cl_kernel kernel, cl_kernel choose, const step *launch)
{
    operands given = {address(whole(launch->out.in)),
                      address(whole(launch->a.in)),
                      address(whole(launch->b.in)),
                      {launch->out.offset, launch->a.offset, launch->w, launch->h, launch->k}};
    if (g_str_equal(passing_of(launch), "_by_variable")) {
        test_cl_set_args(choose, ARG(given));
        test_cl_launch(cl, choose, (test_range){.global = {1}});
    } else if (g_str_equal(passing_of(launch), "_by_structure")) {
        test_cl_set_args(kernel, ARG(given));
    } else {
        assert_cl(clSetKernelArgSVMPointer(kernel, 0, given.out));
        assert_cl(clSetKernelArgSVMPointer(kernel, 1, given.a));
        assert_cl(clSetKernelArgSVMPointer(kernel, 2, given.b));
        for (cl_uint v = 0; v < G_N_ELEMENTS(given.values); v++)
            assert_cl(clSetKernelArg(kernel, 3 + v, sizeof(cl_int), &given.values[v]));
    }
    test_cl_launch(cl, kernel, launch->range);
}
