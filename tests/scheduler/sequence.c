/* The general sequences: long ones, over a few buffers whose sub-buffers overlap. */
#include "scheduler/sequence.h"

#include "scheduler/script.h"

enum {
    ROOTS = 4,
    VIEWS = 3 * ROOTS,
    MAX_SIDE = 96,
    MAX_COMMANDS = 40,
    FAVOURITES = 3,
};

typedef struct {
    script *script;
    GRand *random;
    int w, h;
    gboolean lined_up; /* whole buffers and few kernels, so that deep chains stream */
    size_t favourites[FAVOURITES];
    gboolean gated; /* nothing runs yet, so nothing may block */
    view *views[VIEWS];
    view *last_written;
} sequence;

static int below(const sequence *run, int bound)
{
    return g_rand_int_range(run->random, 0, bound);
}

static gboolean one_in(const sequence *run, int chances)
{
    return below(run, chances) == 0;
}

static void create_views(sequence *run)
{
    int n = run->w * run->h;
    for (int r = 0; r < ROOTS; r++) {
        run->views[r] = script_add_buffer(run->script, (2 * n) + (4 * SUB_BUFFER_WORDS),
                                          STORAGE_COPIED, run->random);
    }
    for (int v = ROOTS; v < VIEWS; v++) {
        view *root = run->views[v % ROOTS];
        int origin = below(run, (root->words - n) / SUB_BUFFER_WORDS) * SUB_BUFFER_WORDS;
        int words = n + below(run, root->words - origin - n + 1);
        run->views[v] = script_add_sub_buffer(run->script, root, origin, words);
    }
    run->last_written = run->views[0];
}

static place place_in(const sequence *run, view *in, int words)
{
    gboolean shifted = !run->lined_up && one_in(run, 2);
    return (place){in, shifted ? below(run, in->words - words + 1) : 0, words};
}

static place any_place(const sequence *run, int words)
{
    return place_in(run, run->views[below(run, run->lined_up ? ROOTS : VIEWS)], words);
}

static place source_place(const sequence *run, int words)
{
    return one_in(run, 3) ? any_place(run, words) : place_in(run, run->last_written, words);
}

static test_range choose_range(const sequence *run, const pattern *which)
{
    static const size_t local_sizes[][3] = {{16, 2, 1}, {64, 1, 2}, {5, 3, 1}};
    pattern_shape shape = which->shape;
    test_range range = pattern_range(which, (size_t)run->w, (size_t)run->h);
    const size_t *local = local_sizes[below(run, G_N_ELEMENTS(local_sizes))];
    gboolean grouped = shape == SHAPE_GROUPS || !one_in(run, 3);
    for (int d = 0; d < 3 && range.global[d] != 0; d++) {
        if (shape != SHAPE_GROUPS && one_in(run, 8)) {
            range.offset[d] = (size_t)below(run, (int)range.global[d]);
            range.global[d] -= range.offset[d];
        }
    }
    if (grouped)
        range_set_local_size(&range, local);
    return range;
}

static void launch(sequence *run)
{
    size_t index = run->lined_up && !one_in(run, 10) ? run->favourites[below(run, FAVOURITES)]
                                                     : (size_t)below(run, GENERAL_PATTERNS);
    const pattern *which = &patterns[index];

    int n = run->w * run->h;
    place out;
    place a;
    place b;
    do {
        a = source_place(run, n);
        b = any_place(run, n);
        b.offset = 0;
        out = one_in(run, 6) ? a : any_place(run, n);
    } while (races(which, out, a) || races(which, out, b));

    step made = {STEP_LAUNCH, out, a, b, .kernel = which, .w = run->w, .h = run->h};
    made.k = below(run, 1000);
    made.range = choose_range(run, which);
    script_add(run->script, made);
    run->last_written = out.in;
}

static int transfer_words(const sequence *run)
{
    return one_in(run, 2) ? run->w * run->h : 1 + below(run, run->w * run->h);
}

static void write_words(sequence *run)
{
    place to = any_place(run, transfer_words(run));
    step made = {STEP_WRITE, to, .data = script_random_words(run->script, to.words, run->random)};
    made.blocking = !run->gated && one_in(run, 4);
    script_add(run->script, made);
    run->last_written = to.in;
}

static void read_words(sequence *run)
{
    gboolean blocking = !run->gated && one_in(run, 3);
    place from = source_place(run, transfer_words(run));
    script_add(run->script, (step){STEP_READ, .a = from, .blocking = blocking});
}

static void fill_words(sequence *run)
{
    place to = any_place(run, transfer_words(run));
    script_add(run->script, (step){STEP_FILL, to, .k = (int)g_rand_int(run->random)});
    run->last_written = to.in;
}

static void choose_copy(sequence *run, int words, place *from, place *to)
{
    do {
        *from = source_place(run, words);
        *to = any_place(run, words);
    } while (overlap(*from, *to));
    run->last_written = to->in;
}

static void copy_words(sequence *run)
{
    place from;
    place to;
    choose_copy(run, transfer_words(run), &from, &to);
    script_add(run->script, (step){STEP_COPY, to, .a = from});
}

static void copy_rectangle(sequence *run)
{
    place from;
    place to;
    choose_copy(run, run->w * run->h, &from, &to);
    int width = 1 + below(run, run->w);
    int height = 1 + below(run, run->h);
    from.offset += below(run, run->w - width + 1);
    to.offset += run->w * below(run, run->h - height + 1);
    script_add(run->script,
               (step){STEP_COPY_RECTANGLE, to, from, .w = width, .h = height, .k = run->w});
}

static void add_commands(sequence *run)
{
    static void (*const transfers[])(sequence *) = {write_words, read_words, fill_words, copy_words,
                                                    copy_rectangle};
    for (int left = 2 + below(run, MAX_COMMANDS); left > 0; left--) {
        if (one_in(run, run->lined_up ? 12 : 4))
            transfers[below(run, G_N_ELEMENTS(transfers))](run);
        else
            launch(run);
    }
    for (int r = 0; r < ROOTS; r++)
        script_add(run->script, (step){STEP_READ, .a = whole(run->views[r])});
}

static void compose(script *to, int seed, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)seed);
    sequence run = {.script = to, .random = random};
    run.lined_up = one_in(&run, 2);
    run.gated = !one_in(&run, 3);
    /* Neighbours in the table have ranges of the same shape. */
    for (size_t f = 0, first = (size_t)below(&run, GENERAL_PATTERNS); f < FAVOURITES; f++)
        run.favourites[f] = (first + f) % GENERAL_PATTERNS;
    run.w = run.lined_up ? 64 + below(&run, MAX_SIDE) : 4 + below(&run, MAX_SIDE);
    run.h = 4 + below(&run, MAX_SIDE);
    create_views(&run);

    if (run.gated)
        script_add(to, (step){.kind = STEP_GATE});
    add_commands(&run);
}

int first_failing_seed(int first, int count)
{
    return first_failing_script(compose, NULL, first, count);
}
