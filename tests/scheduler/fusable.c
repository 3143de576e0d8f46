/* The fusable sequences: short chains through temporaries, as array libraries issue them.
 *
 * Each distinct fused group costs a compilation, so two random streams compose a sequence. The
 * *skeleton* chooses the kernels, the buffers between them, local sizes, releases and waits. The
 * *details* choose sizes, arguments and contents, and may *twist* one command, so that it misses
 * its neighbours' words by a little. No draw from the skeleton may depend on a detail. */
#include "scheduler/script.h"
#include "scheduler/sequence.h"

enum {
    MIN_COMMANDS = 3,
    MAX_COMMANDS = 12,
    MIN_SIDE = 16,
    MAX_SIDE = 64,
    MAX_LEVEL = 2,  /* how often an image may be halved */
    MAX_GROUPS = 9, /* of a grid-stride loop */
    MAX_LIVE = 2 * MAX_COMMANDS + 2,
    QUAD = 4, /* words in the widest vector */
};

static const char *const element_wise[] = {
    "combine",     "combine", "accumulate",   "overwrite",     "maybe_write", "maybe_write",
    "unguarded",   "pairs",   "combine_rows", "combine_solid", "grid_stride", "grid_stride",
    "two_outputs", "quads",   "rotate_quads", "bytewise",      "read_back",   "combine_rows",
};
static const char *const stencils[] = {
    "guarded_stencil", "clamped_stencil", "clamped_stencil", "halo_stencil",
    "halo_stencil",    "turned_stencil",  "solid_stencil",   "read_next",
};
/* These look element-wise to a check that leaves something out. */
static const char *const lookalikes[] = {
    "read_next", "read_next", "every_third",  "read_reversed", "write_reversed", "wrap",
    "stretch",   "gather",    "scatter",      "tally",         "group_mirror",   "transpose",
    "row_sums",  "flip_rows", "flip_columns", "halve",
};

/* A buffer that commands may still use. It holds an image of w >> level by h >> level words. */
typedef struct {
    view *in;
    int level;
} value;

typedef struct {
    script *script;
    GRand *skeleton;
    GRand *details;
    int w, h;
    int slack; /* words after each image, which leave room to shift, but spoil whole overwrites */
    int programs;
    gboolean gated;
    int commands;
    int twisted;          /* the number of that command, or -1 */
    value live[MAX_LIVE]; /* the last written is at the end */
    int live_count;
} chain;

static int below(GRand *stream, int bound)
{
    return g_rand_int_range(stream, 0, bound);
}

static gboolean one_in(GRand *stream, int chances)
{
    return below(stream, chances) == 0;
}

#define PICK(stream, array) (array)[below(stream, G_N_ELEMENTS(array))]

static place image_of(const chain *run, view *in, int level)
{
    return (place){in, 0, (run->w >> level) * (run->h >> level)};
}

/* All have the same size, so that each can take over the memory of any that has been released. */
static view *new_buffer(chain *run, storage kind)
{
    return script_add_buffer(run->script, (run->w * run->h) + run->slack, kind, run->details);
}

static view *new_temporary(chain *run)
{
    return new_buffer(run, one_in(run->skeleton, 12)  ? STORAGE_HOST
                           : one_in(run->skeleton, 6) ? STORAGE_COPIED
                                                      : STORAGE_EMPTY);
}

/* Returns whether it was live. */
static gboolean forget(chain *run, const view *gone)
{
    int before = run->live_count;
    run->live_count = 0;
    for (int v = 0; v < before; v++) {
        if (run->live[v].in != gone)
            run->live[run->live_count++] = run->live[v];
    }
    return run->live_count < before;
}

static void note_written(chain *run, view *written, int level)
{
    forget(run, written);
    run->live[run->live_count++] = (value){written, level};
}

static value any_value(const chain *run)
{
    return run->live[below(run->skeleton, run->live_count)];
}

static value choose_source(const chain *run)
{
    return one_in(run->skeleton, 5) ? any_value(run) : run->live[run->live_count - 1];
}

/* A new temporary, or a buffer that is reused as scratch and is neither `a` nor `b`. */
static view *choose_target(chain *run, const view *a, const view *b)
{
    view *scratch = any_value(run).in;
    return scratch != a && scratch != b && one_in(run->skeleton, 2) ? scratch : new_temporary(run);
}

static void add_step(chain *run, step_kind kind, view *of)
{
    script_add(run->script, (step){kind, .a = whole(of)});
}

static void finish(chain *run)
{
    if (!run->gated)
        script_add(run->script, (step){.kind = STEP_FINISH});
}

/* Shows the host all of a view, or a part. */
static void show(chain *run, step_kind kind, view *shown)
{
    step made = {kind, .a = whole(shown), .blocking = one_in(run->skeleton, 4) && !run->gated};
    if (one_in(run->details, 3)) {
        made.a.offset = below(run->details, shown->words);
        made.a.words = 1 + below(run->details, shown->words - made.a.offset);
    }
    script_add(run->script, made);
}

static view *new_sub_buffer(chain *run, view *root)
{
    int origin = run->slack && one_in(run->details, 3) ? SUB_BUFFER_WORDS : 0;
    return script_add_sub_buffer(run->script, root, origin, root->words - origin);
}

/* Releases a buffer. Mostly that makes it dead, but sometimes its words can still be seen. */
static void retire(chain *run, view *gone)
{
    if (!forget(run, gone))
        return;
    int fate = below(run->skeleton, 24);
    if (gone->storage == STORAGE_HOST)
        add_step(run, STEP_INSPECT, gone);
    else if (fate == 0)
        finish(run);
    else if (fate <= 2)
        show(run, STEP_READ, gone);
    else if (fate == 3)
        show(run, STEP_MAP, gone);

    view *heir = (fate == 4 || fate == 5) && gone->root == gone ? new_sub_buffer(run, gone) : NULL;
    if (heir && fate == 4)
        show(run, STEP_MAP, heir);
    add_step(run, STEP_RELEASE, gone);
    if (heir && fate == 5)
        show(run, STEP_READ, heir);
}

static void maybe_retire(chain *run, view *used)
{
    if (used != run->live[run->live_count - 1].in && !one_in(run->skeleton, 4))
        retire(run, used);
}

static gboolean is_twisted(chain *run)
{
    return run->commands++ == run->twisted;
}

static void size_places(step *launch)
{
    int words = launch->w * launch->h;
    launch->out.words = launch->b.words = words;
    launch->a.words = launch->kernel->traits & ENLARGES ? (launch->w / 2) * (launch->h / 2) : words;
}

/* Shifts the input, the output or both by one element or by a row. */
static void shift(const chain *run, step *launch)
{
    pattern_shape shape = launch->kernel->shape;
    int element = shape == SHAPE_PAIRS || shape == SHAPE_QUADS ? QUAD : 1;
    int distance = one_in(run->details, 4) ? launch->w / element * element : element;
    int sides = 1 + below(run->details, 3);
    step moved = *launch;
    moved.a.offset = sides & 1 ? distance : 0;
    moved.out.offset = sides & 2 ? distance : 0;
    if (moved.a.words + distance > moved.a.in->words ||
        moved.out.words + distance > moved.out.in->words)
        moved.h--;
    size_places(&moved);
    if (!races(moved.kernel, moved.out, moved.a) && !races(moved.kernel, moved.out, moved.b) &&
        !((moved.kernel->traits & WRITES_B) && races(moved.kernel, moved.b, moved.a)))
        *launch = moved;
}

static void twist_arguments(const chain *run, step *launch)
{
    int w = launch->w;
    switch (below(run->details, 6)) {
    case 0:
        launch->h--;
        break;
    case 1:
        launch->w--;
        break;
    case 2: /* the same words, in other rows */
        launch->w = launch->h;
        launch->h = w;
        break;
    default:
        shift(run, launch);
    }
    size_places(launch);
}

/* Leaves out some work-items at one end of a dimension. */
static void twist_range(const chain *run, step *launch)
{
    test_range *range = &launch->range;
    int d = below(run->details, range->global[2] ? 3 : range->global[1] ? 2 : 1);
    /* The model knows only of whole words whether they are defined. */
    size_t cut = launch->kernel->shape == SHAPE_BYTES ? WORD : 1;
    gboolean at_front = launch->kernel->shape != SHAPE_GROUPS && one_in(run->details, 2);
    if (!at_front && range->local[d])
        cut *= range->local[d];
    if (range->global[d] <= cut)
        return;
    range->global[d] -= cut;
    range->offset[d] = at_front ? cut : 0;
}

static void choose_range(const chain *run, step *launch, gboolean twisted)
{
    static const size_t lines[][3] = {{16}, {64}, {20}};
    static const size_t boxes[][3] = {{16, 2, 2}, {8, 8, 1}, {5, 3, 1}};
    const pattern *which = launch->kernel;
    test_range *range = &launch->range;
    *range = pattern_range(which, (size_t)launch->w, (size_t)launch->h);
    const size_t *local =
        range->global[1] ? PICK(run->skeleton, boxes) : PICK(run->skeleton, lines);
    if (which->shape == SHAPE_GRID) {
        range->global[0] = local[0] * (size_t)(1 + below(run->details, MAX_GROUPS));
        range->local[0] = local[0];
        return;
    }
    gboolean grouped = which->shape == SHAPE_GROUPS || which->shape == SHAPE_TILES ||
                       (!(which->traits & UNGUARDED) && !one_in(run->skeleton, 3));
    if (grouped) {
        range->global[0] += one_in(run->details, 6) ? local[0] : 0;
        range_set_local_size(range, local);
    }
    if (twisted)
        twist_range(run, launch);
    if (grouped)
        range_set_local_size(range, local);
}

/* A launch over images of one level, which is not yet in the script. */
static step new_launch(chain *run, const pattern *which, view *out, view *a, view *b, int level)
{
    step launch = {STEP_LAUNCH,          whole(out),          whole(a), whole(b), .kernel = which,
                   .w = run->w >> level, .h = run->h >> level};
    launch.program = below(run->skeleton, run->programs);
    launch.k = below(run->details, 1000);
    size_places(&launch);
    gboolean twisted = is_twisted(run);
    gboolean in_range = twisted && which->shape != SHAPE_GRID && one_in(run->details, 3);
    if (twisted && !in_range)
        twist_arguments(run, &launch);
    choose_range(run, &launch, in_range);
    return launch;
}

static void add_launch(chain *run, const char *name, value source, int level, int result_level)
{
    const pattern *which = pattern_named(name);
    view *a = source.in;
    view *b = which->traits & READS_B    ? any_value(run).in
              : which->traits & WRITES_B ? choose_target(run, a, NULL)
                                         : a;
    int in_place_chances = which->traits & READS_OUT ? 2 : 6;
    view *out = (which->traits & IN_PLACE) && one_in(run->skeleton, in_place_chances)
                    ? any_value(run).in
                    : choose_target(run, a, b);
    script_add(run->script, new_launch(run, which, out, a, b, level));
    if (which->traits & WRITES_B)
        note_written(run, b, result_level);
    note_written(run, out, result_level);
    maybe_retire(run, a);
    if (b != a && one_in(run->skeleton, 2))
        maybe_retire(run, b);
}

static void add_kernel(chain *run, const char *name)
{
    value source = choose_source(run);
    add_launch(run, name, source, source.level, source.level);
}

static void add_element_wise(chain *run)
{
    add_kernel(run, PICK(run->skeleton, element_wise));
}

static void add_stencil(chain *run)
{
    add_kernel(run, PICK(run->skeleton, stencils));
}

static void add_lookalike(chain *run)
{
    add_kernel(run, PICK(run->skeleton, lookalikes));
}

static void add_resampling(chain *run)
{
    value source = choose_source(run);
    int level = source.level;
    if (level == MAX_LEVEL || (level > 0 && !one_in(run->skeleton, 3)))
        add_launch(run, "upsample", source, level - 1, level - 1);
    else
        add_launch(run, one_in(run->skeleton, 4) ? "halve" : "downsample", source, level,
                   level + 1);
}

/* Each group sums a part, and then one group sums their results. */
static void add_sum(chain *run)
{
    value source = choose_source(run);
    const pattern *which = pattern_named(one_in(run->skeleton, 3) ? "blocked_sum" : "stride_sum");
    view *parts = new_buffer(run, STORAGE_EMPTY);
    step sum = new_launch(run, which, parts, source.in, source.in, source.level);
    script_add(run->script, sum);
    if (run->live_count > 1 && !one_in(run->skeleton, 4))
        retire(run, source.in);

    view *total = script_add_buffer(run->script, 1, STORAGE_EMPTY, run->details);
    sum.kernel = pattern_named("stride_sum");
    sum.w = (int)(sum.range.global[0] / sum.range.local[0]);
    sum.h = 1;
    sum.a = (place){parts, sum.out.offset, sum.w};
    sum.b = whole(parts);
    sum.out = whole(total);
    sum.range.global[0] = sum.range.local[0];
    script_add(run->script, sum);
    run->commands++;
    add_step(run, STEP_RELEASE, parts);
    show(run, STEP_READ, total);
}

/* A fill, write, copy or relay. Twisted, it leaves out a few words at either end. */
static void add_transfer(chain *run)
{
    static const step_kind kinds[] = {STEP_FILL, STEP_FILL,  STEP_COPY,
                                      STEP_COPY, STEP_WRITE, STEP_RELAY};
    step made = {.kind = PICK(run->skeleton, kinds), .k = (int)g_rand_int(run->details)};
    value source = choose_source(run);
    gboolean copies = made.kind == STEP_COPY || made.kind == STEP_RELAY;
    made.out = image_of(run, choose_target(run, copies ? source.in : NULL, NULL), source.level);
    int cut = is_twisted(run) ? 1 + below(run->details, QUAD) : 0;
    made.out.words -= cut;
    made.out.offset = cut * below(run->details, 2);
    if (copies)
        made.a = (place){source.in, cut * below(run->details, 2), made.out.words};
    if (made.kind == STEP_WRITE) {
        made.data = script_random_words(run->script, made.out.words, run->details);
        made.blocking = one_in(run->skeleton, 2) && !run->gated;
    }
    script_add(run->script, made);
    note_written(run, made.out.in, source.level);
    if (copies)
        maybe_retire(run, source.in);
}

/* What may come between a producer and its consumer. */
static void maybe_interrupt(chain *run)
{
    value last = run->live[run->live_count - 1];
    int kind = below(run->skeleton, 32);
    if (kind == 0) {
        finish(run);
    } else if (kind <= 2) {
        show(run, STEP_READ, any_value(run).in);
    } else if (kind == 3 && last.in->root == last.in) {
        note_written(run, new_sub_buffer(run, last.in), last.level);
        forget(run, last.in);
        add_step(run, STEP_RELEASE, last.in);
    }
}

static void add_commands(chain *run, int count)
{
    static void (*const themes[][4])(chain *) = {
        {add_element_wise, add_element_wise, add_element_wise, add_transfer},
        {add_element_wise, add_element_wise, add_transfer, add_transfer},
        {add_element_wise, add_element_wise, add_element_wise, add_lookalike},
        {add_element_wise, add_element_wise, add_element_wise, add_sum},
        {add_element_wise, add_stencil, add_stencil, add_stencil},
        {add_element_wise, add_stencil, add_resampling, add_resampling},
    };
    int theme = below(run->skeleton, G_N_ELEMENTS(themes));
    while (run->commands < count) {
        int from = one_in(run->skeleton, 5) ? below(run->skeleton, G_N_ELEMENTS(themes)) : theme;
        PICK(run->skeleton, themes[from])(run);
        maybe_interrupt(run);
    }
}

/* Releases some of what is left, now and then even the result, and reads the rest. */
static void add_ending(chain *run)
{
    for (int v = run->live_count - 1, chances = 10; v >= 0; v--, chances = 2) {
        if (one_in(run->skeleton, chances))
            retire(run, run->live[v].in);
    }
    if (one_in(run->skeleton, 2))
        finish(run);
    for (int v = 0; v < run->live_count; v++)
        add_step(run, STEP_READ, run->live[v].in);
}

/* Mostly whole vectors and planes. */
static int choose_side(GRand *details)
{
    int side = MIN_SIDE + below(details, MAX_SIDE - MIN_SIDE + 1);
    return one_in(details, 5) ? side : side / QUAD * QUAD;
}

static void compose(script *to, int seed, const void *data)
{
    const int *skeletons = data;
    g_autoptr(GRand) skeleton = g_rand_new_with_seed((guint32)(seed % *skeletons));
    g_autoptr(GRand) details = g_rand_new_with_seed(~(guint32)seed);
    chain run = {.script = to, .skeleton = skeleton, .details = details};
    run.w = choose_side(details);
    run.h = choose_side(details);
    run.slack = one_in(skeleton, 4) ? MAX_SIDE + SUB_BUFFER_WORDS : 0;
    run.programs = one_in(skeleton, 4) ? PROGRAMS : 1;
    run.gated = one_in(skeleton, 12);

    /* A sum may add one more. */
    int count = MIN_COMMANDS + below(skeleton, MAX_COMMANDS - MIN_COMMANDS);
    /* Each command that can be twisted splits the skeleton into other fused groups. */
    int suspects[] = {-1, 0, 0};
    for (size_t s = 1; s < G_N_ELEMENTS(suspects); s++)
        suspects[s] = below(skeleton, count);
    run.twisted = PICK(details, suspects);

    for (int inputs = 0; inputs < 2; inputs++)
        note_written(&run, new_buffer(&run, STORAGE_COPIED), 0);
    if (run.gated)
        script_add(to, (step){.kind = STEP_GATE});
    add_commands(&run, count);
    add_ending(&run);
}

int first_failing_fusable_seed(int first, int count, int skeletons)
{
    return first_failing_script(compose, &skeletons, first, count);
}
