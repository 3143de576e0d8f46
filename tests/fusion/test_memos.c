/* On a device with fences, a batch that comes again gets its plan from a memo, even with other
 * coefficients. It gives the bits that normal mode does, and so do batches that are nearly like it.
 */
#include "fusion/chain.h"

enum { W = 64, H = 256, ITEMS = W * H, ATTEMPTS_TO_RECALL = 100 };

/* How a batch differs from the usual one, apart from its coefficient. */
typedef struct {
    const char *name;
    gboolean reverses;        /* its third command is another kernel */
    gboolean keeps_temporary; /* and so must store it */
    gboolean is_in_place;     /* its last command writes what the first has */
    cl_int fewer_rows;        /* pass the guards */
    size_t fewer_items;       /* are launched */
    size_t fewer_bytes;       /* are filled */
} variation;

typedef struct {
    bench *runner;
    cl_program program;
    cl_mem filled;
} rig;

static void launch(const rig *self, const variation *chosen, const char *name, cl_mem out, cl_mem a)
{
    const bench *runner = self->runner;
    g_auto(cl_kernel) kernel = test_cl_kernel(self->program, name);
    test_cl_set_args(kernel, ARG(out), ARG(a), ARG(self->filled), ARG(runner->w),
                     ARG_VALUE(cl_int, runner->h - chosen->fewer_rows), ARG(runner->k));
    test_cl_launch(runner->cl, kernel, (test_range){.global = {ITEMS - chosen->fewer_items}});
}

static void fill(const rig *self, cl_mem buffer, cl_float value, size_t bytes)
{
    assert_cl(clEnqueueFillBuffer(self->runner->cl->queue, buffer, &value, sizeof value, 0, bytes,
                                  0, NULL, NULL));
}

static void append_contents(const rig *self, cl_mem buffer, GByteArray *all)
{
    g_autofree void *contents = test_cl_read(self->runner->cl, buffer);
    g_byte_array_append(all, contents, ITEMS * sizeof(cl_float));
}

/* Returns all that can be seen afterwards. */
static GBytes *run_batch(const rig *self, const variation *chosen, cl_queue_mode_streamocl mode)
{
    const bench *runner = self->runner;
    const test_cl *cl = runner->cl;
    set_queue_mode(cl, mode);
    cl_mem temporary = clCreateBuffer(cl->context, 0, runner->bytes, NULL, NULL);
    const cl_mem buffers[] = {self->filled, runner->result, temporary};
    for (size_t b = 0; b < G_N_ELEMENTS(buffers); b++)
        fill(self, buffers[b], -1, runner->bytes);
    assert_cl(clFinish(cl->queue));

    fill(self, self->filled, runner->k, (ITEMS * sizeof(cl_float)) - chosen->fewer_bytes);
    launch(self, chosen, "multiply_add", temporary, runner->input);
    launch(self, chosen, chosen->reverses ? "reverse" : "shift", runner->result, temporary);
    launch(self, chosen, "add", chosen->is_in_place ? self->filled : runner->result,
           runner->result);
    if (!chosen->keeps_temporary)
        assert_cl(clReleaseMemObject(g_steal_pointer(&temporary)));
    assert_cl(clFinish(cl->queue));

    GByteArray *all = g_byte_array_new();
    for (size_t b = 0; b < G_N_ELEMENTS(buffers) - (temporary == NULL); b++)
        append_contents(self, buffers[b], all);
    g_clear_pointer(&temporary, clReleaseMemObject);
    return g_byte_array_free_to_bytes(all);
}

/* A host that is held up sees a part of its batch issued alone, so this may take a few attempts. */
static void run_until_recalled(const rig *self, const variation *chosen)
{
    gboolean is_recalled = FALSE;
    for (int attempt = 0; !is_recalled; attempt++) {
        g_assert_cmpint(attempt, <, ATTEMPTS_TO_RECALL);
        self->runner->k += 0.25F;
        uint64_t recalled = own_figure("plans_recalled"), fused = own_figure("launches_fused");
        g_autoptr(GBytes) found = run_batch(self, chosen, CL_QUEUE_MODE_STREAM_STREAMOCL);
        is_recalled =
            own_figure("plans_recalled") > recalled && own_figure("launches_fused") > fused;
        g_autoptr(GBytes) expected = run_batch(self, chosen, CL_QUEUE_MODE_NORMAL_STREAMOCL);
        g_assert_true(g_bytes_equal(found, expected));
    }
}

static void test_variation(const void *chosen)
{
    g_autoptr(bench) runner = bench_new(W, H);
    g_auto(cl_program) program = test_cl_build(runner->cl, "fusion/stages.cl", NULL);
    g_auto(cl_mem) filled = test_cl_buffer(runner->cl, runner->bytes, NULL);
    const rig self = {runner, program, filled};
    for (int round = 0; round < 2; round++) {
        run_until_recalled(&self, &(variation){0});
        run_until_recalled(&self, chosen);
    }
}

int main(int argc, char **argv)
{
    static const variation variations[] = {
        {"another-kernel", .reverses = TRUE},
        {"a-temporary-that-lives-on", .keeps_temporary = TRUE},
        {"another-buffer", .is_in_place = TRUE},
        {"another-guard", .fewer_rows = 100},
        {"another-range", .fewer_items = 1000},
        {"a-shorter-fill", .fewer_bytes = 4000},
    };
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    for (size_t v = 0; v < G_N_ELEMENTS(variations); v++) {
        g_autofree char *path = g_strconcat("/memos/", variations[v].name, NULL);
        g_test_add_data_func(path, &variations[v], test_variation);
    }
    return g_test_run();
}
