/* Sequences that stream only by what is known beyond footprints: what an index buffer holds, that a
 * sum can be taken up again, and that atomics commute. */
#include "scheduler/script.h"
#include "scheduler/sequence.h"

enum { VECTORS = 3, ROUNDS = 4 };

typedef struct {
    script *script;
    GRand *random;
    int w, h, n;
    view *vectors[VECTORS];
    int newest; /* of those */
    view *indices;
    view *spare; /* from which new indices are copied */
} sequence;

static int below(const sequence *run, int bound)
{
    return g_rand_int_range(run->random, 0, bound);
}

static void start(sequence *run, script *to, GRand *random)
{
    *run = (sequence){.script = to, .random = random};
    run->w = 8 + below(run, 24);
    run->h = 96 + below(run, 96);
    run->n = run->w * run->h;
    for (int v = 0; v < VECTORS; v++)
        run->vectors[v] = script_add_buffer(to, run->n, STORAGE_COPIED, random);
}

static void read_vectors(const sequence *run)
{
    for (int v = 0; v < VECTORS; v++)
        script_add(run->script, (step){STEP_READ, .a = whole(run->vectors[v])});
}

static void launch(const sequence *run, const char *name, view *out, view *a, view *b, int k)
{
    static const size_t local[3] = {16, 2, 1};
    step made = {STEP_LAUNCH, whole(out), whole(a), whole(b), .w = run->w, .h = run->h, .k = k};
    made.kernel = pattern_named(name);
    made.range = pattern_range(made.kernel, (size_t)run->w, (size_t)run->h);
    if (made.kernel->shape == SHAPE_GRID) {
        made.range.global[0] = local[0] * (size_t)(1 + below(run, 9));
        range_set_local_size(&made.range, local);
    }
    script_add(run->script, made);
}

/* From the newest vector to another. */
static void advance(sequence *run, const char *name, view *b)
{
    view *in = run->vectors[run->newest];
    run->newest = (run->newest + 1 + below(run, VECTORS - 1)) % VECTORS;
    launch(run, name, run->vectors[run->newest], in, b ? b : in, 0);
}

/* ---- Loaded indices ---- */

/* Each new set lies a few rows off the last, so that an outdated inspection misses some. */
static int choose_shift(const sequence *run)
{
    int rows = below(run, 21) - 10;
    return ((rows * run->w) + run->n) % run->n;
}

static const cl_uint *make_indices(const sequence *run, place to)
{
    cl_uint *words = script_copy_words(run->script, NULL, to.words);
    int shift = choose_shift(run);
    int first = to.in->origin + to.offset;
    for (int x = 0; x < to.words; x++)
        words[x] = (cl_uint)((first + x + shift + below(run, run->w)) % run->n);
    return words;
}

static void write_indices(const sequence *run, step_kind kind, place to)
{
    script_add(run->script,
               (step){kind, to, .data = make_indices(run, to), .blocking = below(run, 2)});
}

static place part_of_indices(const sequence *run)
{
    int origin = below(run, run->n / 2 / SUB_BUFFER_WORDS) * SUB_BUFFER_WORDS;
    switch (below(run, 3)) {
    case 0:
        return (place){run->indices, origin, run->n / 2};
    case 1:
        return whole(script_add_sub_buffer(run->script, run->indices, origin, run->n / 2));
    default:
        return whole(run->indices);
    }
}

static void rewrite(const sequence *run, rewriting means)
{
    place part = part_of_indices(run);
    switch (means) {
    case BY_KERNEL:
        launch(run, "make_indices", run->indices, run->vectors[0], run->spare, choose_shift(run));
        break;
    case BY_GATHER:
        write_indices(run, STEP_WRITE, whole(run->spare));
        launch(run, "gather_near", run->indices, run->spare, run->indices, 0);
        break;
    case BY_COPY:
        write_indices(run, STEP_WRITE, whole(run->spare));
        script_add(
            run->script,
            (step){STEP_COPY, part, .a = {run->spare, part.in->origin + part.offset, part.words}});
        break;
    default:
        write_indices(run,
                      means == BY_WRITE ? STEP_WRITE
                      : means == BY_MAP ? STEP_WRITE_MAPPED
                                        : STEP_WRITE_HOST,
                      part);
    }
}

static void compose_indirect(script *to, int seed, const void *data)
{
    static const char *const kernels[] = {"gather_near", "gather_rows", "sparse_row", "skip_some",
                                          "scatter_add"};
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    sequence run;
    start(&run, to, random);
    rewriting means = *(const rewriting *)data;
    if (means == BY_ANY_MEANS && below(&run, 8) == 0)
        means = BY_HOST;
    run.indices =
        script_add_buffer(to, run.n, means == BY_HOST ? STORAGE_HOST : STORAGE_COPIED, random);
    run.spare = script_add_buffer(to, run.n, STORAGE_COPIED, random);
    write_indices(&run, STEP_WRITE, whole(run.indices));

    const char *kernel = kernels[below(&run, G_N_ELEMENTS(kernels))];
    for (int round = 0; round < ROUNDS; round++) {
        if (below(&run, 3) != 0)
            script_add(to, (step){STEP_READ, .a = {run.indices, 0, 1}, .blocking = TRUE});
        for (int left = 6 + below(&run, 10); left > 0; left--)
            advance(&run, kernel, run.indices);
        if (below(&run, 2) == 0)
            script_add(to,
                       (step){STEP_READ, .a = whole(run.vectors[run.newest]), .blocking = TRUE});
        rewrite(&run, means == BY_ANY_MEANS ? (rewriting)below(&run, BY_HOST) : means);
    }
    read_vectors(&run);
}

int first_failing_indirect_seed(int first, int count, rewriting means)
{
    return first_failing_script(compose_indirect, &means, first, count);
}

/* ---- Sums and atomics ---- */

static void compose_summing(script *to, int seed, G_GNUC_UNUSED const void *data)
{
    static const char *const producers[] = {"maybe_write", "guarded_stencil", "clamped_stencil",
                                            "storing_sum", "read_reversed"};
    static const char *const sums[] = {"stride_sum", "running_sums", "storing_sum"};
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    sequence run;
    start(&run, to, random);
    view *totals = script_add_buffer(to, run.n, STORAGE_COPIED, random);
    view *counts = script_add_buffer(to, run.n, STORAGE_COPIED, random);
    script_add(to, (step){.kind = STEP_GATE});
    for (int left = 4 + below(&run, 20); left > 0; left--) {
        view *in = run.vectors[below(&run, 2) == 0 ? run.newest : below(&run, VECTORS)];
        int choice = below(&run, 10);
        if (choice < 4) {
            advance(&run, producers[below(&run, G_N_ELEMENTS(producers))], NULL);
        } else if (choice < 6) {
            launch(&run, sums[below(&run, G_N_ELEMENTS(sums))], totals, in, in, left);
            script_add(to, (step){STEP_READ, .a = whole(totals)});
        } else if (choice < 9) {
            launch(&run, below(&run, 4) == 0 ? "tally_bits" : "tally", counts, in, in, 0);
        } else {
            script_add(to, (step){STEP_READ, .a = {counts, 0, run.w}});
        }
    }
    script_add(to, (step){STEP_READ, .a = whole(counts)});
    read_vectors(&run);
}

int first_failing_summing_seed(int first, int count)
{
    return first_failing_script(compose_summing, NULL, first, count);
}
