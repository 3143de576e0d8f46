/* Which chains fuse or pass through windows, and that each gives the bits that normal mode does. */
#include "fusion/chain.h"

typedef struct {
    const char *name;
    outcome expected; /* without fused launches, what is not stored is in windows */
    stage chain[MOST_STAGES];
} example;

#define RELAXED "-cl-fast-relaxed-math"
#define MAD "-cl-mad-enable"
#define DOUBLES "-DREAL=double"
#define WITH(flags, kernel) {.name = #kernel, .options = (flags)}
#define PLAIN(kernel) {.name = #kernel}
#define SHAPED(kernel, form, ...)                                                                  \
    {                                                                                              \
        .name = #kernel, .shape = (form), .local = { __VA_ARGS__ }                                 \
    }

/* clang-format off */
static const example examples[] = {
    {"rounding/a-stored-product-is-not-contracted", {2, 1}, {PLAIN(scale), PLAIN(add)}},
    {"rounding/nor-with-mad-enabled", {2, 1}, {WITH(MAD, scale), WITH(MAD, add)}},
    {"rounding/nor-with-relaxed-maths", {2, 1}, {WITH(RELAXED, scale), WITH(RELAXED, add)}},
    {"rounding/contraction-within-a-kernel-stays", {3, 2},
     {PLAIN(multiply_add), PLAIN(multiply_add), PLAIN(subtract)}},
    {"rounding/relaxed-inverses-do-not-cancel", {5, 4},
     {WITH(RELAXED, scale), WITH(RELAXED, multiply), WITH(RELAXED, divide), WITH(RELAXED, add),
      WITH(RELAXED, subtract)}},
    {"rounding/nor-do-relaxed-maths-calls", {4, 3},
     {WITH(RELAXED, logarithm), WITH(RELAXED, exponential), WITH(RELAXED, root),
      WITH(RELAXED, square)}},
    {"rounding/relaxed-options-stay-with-their-kernel", {3, 2},
     {WITH(RELAXED, scale), PLAIN(divide), PLAIN(sine)}},
    {"rounding/maths-calls", {4, 3},
     {PLAIN(logarithm), PLAIN(root), PLAIN(sine), PLAIN(exponential)}},
    {"rounding/doubles", {3, 4},
     {WITH(DOUBLES, scale), WITH(DOUBLES, add), WITH(DOUBLES, sine)}},

    {"members/of-different-programs", {3, 2},
     {PLAIN(scale), WITH("-DSECOND", add), WITH("-DTHIRD", scale)}},
    {"members/of-different-dimensions", {3, 2},
     {PLAIN(scale), SHAPED(add_position, PLANE, 8, 3), PLAIN(multiply)}},
    {"members/keep-their-own-groups", {3, 2},
     {PLAIN(scale), SHAPED(add_group, LINE, 64), SHAPED(add_group, LINE, 20)}},
    {"members/of-different-vector-widths", {3, 2},
     {PLAIN(scale), SHAPED(add_quads, QUADS, 0), PLAIN(multiply)}},
    {"members/with-guards", {3, 2},
     {SHAPED(scale, LINE, 60), {.name = "negate_the_middle", .in_place = TRUE}, PLAIN(add)}},
    {"members/with-grid-stride-loops", {3, 2},
     {PLAIN(scale), SHAPED(stride_multiply, GRID, 64), PLAIN(add)}},
    {"members/fills-and-copies", {2, 4},
     {PLAIN(fill), PLAIN(multiply), PLAIN(copy), PLAIN(add), PLAIN(copy)}},

    {"sums/keep-the-order-of-their-additions", {3, 2},
     {PLAIN(shift), PLAIN(multiply), SHAPED(sum, GRID, 64)}},
    {"sums/do-not-contract-a-relaxed-product", {2, 1},
     {WITH(RELAXED, scale), {.name = "sum", .shape = GRID, .local = {64}, .options = RELAXED}}},

    {"windows/between-stencils", {0, 2},
     {SHAPED(blur, PLANE, 0), SHAPED(blur, PLANE, 16, 2), SHAPED(blur, PLANE, 0)}},
    {"windows/between-resamplings", {0, 2.25},
     {SHAPED(blur, PLANE, 0), SHAPED(shrink, HALF_PLANE, 0), SHAPED(enlarge, PLANE, 0),
      SHAPED(blur, PLANE, 0)}},
    {"windows/between-local-halos", {0, 1},
     {SHAPED(blur_with_halo, PLANE, 16, 4), SHAPED(blur_with_halo, PLANE, 16, 4)}},
};

/* Whatever becomes of these, an oversight in a pass would change their results. */
static const example near_misses[] = {
    {"neighbours-are-swapped", .chain = {PLAIN(scale), PLAIN(swap_pairs), PLAIN(add)}},
    {"the-order-is-reversed", .chain = {PLAIN(scale), PLAIN(reverse), PLAIN(reverse), PLAIN(add)}},
    {"the-data-give-the-index", .chain = {PLAIN(scale), PLAIN(gather), PLAIN(add)}},
    {"a-load-is-half-a-cell-behind", .chain = {PLAIN(scale), PLAIN(lag)}},
    {"a-part-of-a-cell-is-stored",
     .chain = {PLAIN(scale), {.name = "clear_a_half", .in_place = TRUE}, PLAIN(add)}},
    {"one-row-serves-all", .chain = {PLAIN(scale), SHAPED(add_first_row, PLANE, 0)}},
    {"rows-overlap", .chain = {PLAIN(scale), SHAPED(add_overlapping_rows, PLANE, 0)}},
    {"a-sum-reads-parts-of-cells", .chain = {SHAPED(add_quads, QUADS, 0), SHAPED(sum, GRID, 64)}},
};
/* clang-format on */

static void test_near_miss(const void *data)
{
    g_autoptr(bench) runner = bench_new(32, on_cpu() ? 1024 : 128);
    for (int run = 0; run < (on_cpu() ? 10 : 1); run++)
        run_chain(runner, ((const example *)data)->chain);
}

static void test_example(const void *data)
{
    enum { RUNS_UNTIL_VECTORISED = 60 };
    const example *tested = data;
    g_autoptr(bench) runner = on_cpu() ? bench_new(32, 1024) : bench_new(64, 64);
    if (g_strcmp0(tested->chain[0].options, DOUBLES) == 0 &&
        !ASK(cl_device_fp_config, clGetDeviceInfo, runner->cl->device,
             CL_DEVICE_DOUBLE_FP_CONFIG)) {
        g_test_skip("the device has no doubles");
        return;
    }
    /* Only the cpu driver takes a job's arguments, without which there are no windows. */
    outcome expected = tested->expected.fused != 0 || on_cpu() ? tested->expected : (outcome){0};
    run_until(runner, tested->chain, expected);
    if (!on_cpu())
        return;
    for (int run = 0; run < RUNS_UNTIL_VECTORISED; run++)
        run_chain(runner, tested->chain);
    run_until(runner, tested->chain, expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    for (size_t e = 0; e < G_N_ELEMENTS(examples); e++) {
        g_autofree char *path = g_strconcat("/chains/", examples[e].name, NULL);
        g_test_add_data_func(path, &examples[e], test_example);
    }
    for (size_t n = 0; n < G_N_ELEMENTS(near_misses); n++) {
        g_autofree char *path = g_strconcat("/chains/near-misses/", near_misses[n].name, NULL);
        g_test_add_data_func(path, &near_misses[n], test_near_miss);
    }
    return g_test_run();
}
