/* Footprints and must-writes of random kernels against the accesses that they really make. The
 * seeds are fixed; `-m thorough` runs many more, from GLib's --seed. */
#include "program.h"
#include "subject.h"

#include <inttypes.h>

enum { KERNELS_PER_SEED = 50, LAUNCHES_PER_KERNEL = 12 };

typedef struct {
    int64_t cell, offset;
} touch;

typedef struct {
    const subject *kernel;
    const char *source;
    int32_t parameters[PROGRAM_PARAMETERS];
    GArray *accesses; /* of touch */
    int64_t size;
    gboolean any_cell; /* the accesses no longer say which cell made them */
} trial;

typedef struct {
    int launches, reused, exact, whole, by_polly, must, overwritten;
} tally;

static void fail(const trial *t, const char *problem, const uint64_t cell[3], int64_t offset)
{
    const streamocl_range *range = &t->kernel->range;
    g_autoptr(GString) launch = g_string_new(NULL);
    for (int d = 0; d < 3; d++)
        g_string_append_printf(launch, " %" PRIu64 "+%" PRIu64 "/%" PRIu64, range->global_offset[d],
                               range->global_size[d], range->local_size[d]);
    for (int i = 0; i < PROGRAM_PARAMETERS; i++)
        g_string_append_printf(launch, " p%d=%d", i, t->parameters[i]);
    g_error("%s: cell (%" PRIu64 ", %" PRIu64 ", %" PRIu64 "), byte %" PRId64 ", in%s of\n%s%s",
            problem, cell[0], cell[1], cell[2], offset, launch->str, t->source,
            subject_describe(t->kernel, ""));
}

static int64_t pack(const uint64_t cell[3])
{
    return (int64_t)(cell[0] | cell[1] << 16 | cell[2] << 32);
}

static void unpack(int64_t packed, uint64_t cell[3])
{
    for (int d = 0; d < 3; d++)
        cell[d] = (uint64_t)packed >> (16 * d) & UINT16_MAX;
}

static void note_access(const uint64_t item[3], int64_t offset, int64_t size, void *data)
{
    trial *t = data;
    uint64_t cell[3];
    for (int d = 0; d < 3; d++)
        cell[d] = item[d] / t->kernel->footprint.cell_size[d];
    t->size = size;
    g_array_append_val(t->accesses, ((touch){pack(cell), offset}));
}

static int compare_touches(const void *first, const void *second)
{
    const touch *a = first;
    const touch *b = second;
    return a->cell != b->cell ? (a->cell > b->cell) - (a->cell < b->cell)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static void assert_sound(const trial *t)
{
    const socl_footprint *footprint = &t->kernel->footprint;
    for (guint i = 0; i < t->accesses->len; i++) {
        const touch *access = &g_array_index(t->accesses, touch, i);
        uint64_t cell[3];
        unpack(access->cell, cell);
        /* What lies before the buffer is no part of "the whole buffer". */
        for (int64_t byte = access->offset; byte >= 0 && byte < access->offset + t->size; byte++) {
            uint32_t r = 0;
            while (r < footprint->region_count &&
                   (footprint->regions[r].arg != 0 ||
                    socl_region_covers(&footprint->regions[r], cell, byte) == 0))
                r++;
            if (r == footprint->region_count)
                fail(t, "an access is missing", cell, byte);
        }
    }
}

static void assert_spans_touched(const trial *t, const socl_region *region, const uint64_t cell[3],
                                 uint32_t spans, int64_t start)
{
    if (spans > 0) {
        const socl_span *span = &region->spans[spans - 1];
        for (int64_t i = 0; i < span->count; i++)
            assert_spans_touched(t, region, cell, spans - 1, start + (i * span->stride));
        return;
    }
    for (int64_t byte = MAX(start, region->low); byte < MIN(start + region->width, region->high);
         byte++) {
        const touch element = {t->any_cell ? 0 : pack(cell), byte & -MAX(t->size, 1)};
        if (!g_array_binary_search(t->accesses, &element, compare_touches, NULL))
            fail(t, "an exact region or a must-write has a byte too many", cell, byte);
    }
}

static void assert_exact(const trial *t, const socl_region *region)
{
    const streamocl_box *box = &region->cells;
    uint64_t cell[3];
    for (cell[2] = box->begin[2]; cell[2] < box->end[2]; cell[2]++)
        for (cell[1] = box->begin[1]; cell[1] < box->end[1]; cell[1]++)
            for (cell[0] = box->begin[0]; cell[0] < box->end[0]; cell[0]++)
                assert_spans_touched(t, region, cell, region->span_count,
                                     socl_region_origin(region, cell));
}

static void assert_well_formed(const subject *kernel, const socl_region *region)
{
    for (int d = 0; d < 3; d++) {
        g_assert_cmpuint(region->cells.begin[d], <, region->cells.end[d]);
        g_assert_cmpuint(region->cells.end[d] * kernel->footprint.cell_size[d], <=,
                         kernel->range.global_size[d]);
    }
    g_assert_cmpint(region->width, >, 0);
    g_assert_cmpint(region->low, <, region->high);
    for (uint32_t i = 0; i < region->span_count; i++)
        g_assert_cmpint(region->spans[i].count, >, 1);
}

/* Asks about each run of stored bytes, alone and with the byte on either side. */
static void assert_overwrites(const trial *t, tally *counts)
{
    enum { MOST_RUNS = 4 };
    const subject *kernel = t->kernel;
    const touch *all = (const touch *)t->accesses->data;
    for (guint i = 0, runs = 0; i < t->accesses->len && runs < MOST_RUNS; runs++) {
        const int64_t begin = all[i].offset;
        int64_t end = begin;
        while (i < t->accesses->len && all[i].offset <= end)
            end = all[i++].offset + t->size;
        for (int side = -1; side <= 1; side++) {
            const gboolean claimed =
                socl_relations_overwrites(kernel->relations, &kernel->range, kernel->arguments, 0,
                                          begin - (side < 0), end + (side > 0));
            if (claimed && side != 0)
                fail(t, "a byte is not overwritten", (uint64_t[3]){0}, side < 0 ? begin - 1 : end);
            counts->overwritten += claimed && runs == 0;
        }
    }
}

static void assert_must_writes(trial *t, tally *counts)
{
    for (guint i = 0; i < t->accesses->len; i++)
        g_array_index(t->accesses, touch, i).cell = 0;
    g_array_sort(t->accesses, compare_touches);
    t->any_cell = TRUE;
    socl_footprint must = {0};
    socl_relations_must_writes(t->kernel->relations, &t->kernel->range, t->kernel->arguments,
                               &must);
    for (uint32_t i = 0; i < must.region_count; i++)
        if (must.regions[i].arg == 0)
            assert_exact(t, &must.regions[i]);
    counts->must += must.region_count > 0;
    socl_footprint_clear(&must);
    t->any_cell = FALSE;
    assert_overwrites(t, counts);
}

static int32_t pick_parameter(GRand *random)
{
    if (g_rand_int_range(random, 0, 25) == 0)
        return (int32_t)g_rand_int(random) >> g_rand_int_range(random, 0, 24);
    return g_rand_int_range(random, -3, 24);
}

/* Mostly changes one thing, so that launches often have the shape of the one before. */
static void vary_launch(subject *kernel, trial *t, GRand *random, gboolean everything)
{
    static const char *const names[PROGRAM_PARAMETERS] = {"p0", "p1", "p2", "p3"};
    static const int32_t most[3] = {7, 4, 3};
    streamocl_range *range = &kernel->range;
    for (int d = 0; d < 3; d++) {
        if (everything)
            range->local_size[d] = (uint64_t)g_rand_int_range(random, 1, most[d]);
        if (everything || g_rand_int_range(random, 0, 5) == 0)
            range->group_count[d] = (uint64_t)g_rand_int_range(random, 1, most[d]);
        if (g_rand_int_range(random, 0, 12) == 0)
            range->global_offset[d] = (uint32_t)pick_parameter(random);
        range->global_size[d] = range->local_size[d] * range->group_count[d];
    }
    for (int i = 0; i < PROGRAM_PARAMETERS; i++) {
        if (everything || g_rand_int_range(random, 0, 3) == 0)
            t->parameters[i] = pick_parameter(random);
        subject_set_integer(kernel, names[i], t->parameters[i]);
    }
}

static void try_kernel(subject *kernel, const program *code, const char *source, gboolean branches,
                       GRand *random, tally *counts)
{
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(touch));
    trial t = {.kernel = kernel, .source = source, .accesses = accesses};
    for (int launch = 0; launch < LAUNCHES_PER_KERNEL; launch++) {
        vary_launch(kernel, &t, random, launch % 6 == 0);
        const uint64_t shapes = socl_relations_shapes(kernel->relations);
        subject_specialise(kernel);
        g_array_set_size(accesses, 0);
        /* None of the flags, all of them, or some. */
        int32_t flags[PROGRAM_FLAGS];
        for (int i = 0; i < PROGRAM_FLAGS; i++)
            flags[i] = launch % 4 < 2 ? launch % 2 : branches && g_rand_boolean(random);
        /* A loop that never ends is undefined, and LLVM makes use of that. */
        if (!program_run(code, &kernel->range, t.parameters, flags, note_access, &t))
            continue;
        assert_sound(&t);

        g_array_sort(accesses, compare_touches);
        socl_precision worst = SOCL_EXACT;
        for (uint32_t i = 0; i < kernel->footprint.region_count; i++) {
            const socl_region *region = &kernel->footprint.regions[i];
            assert_well_formed(kernel, region);
            if (region->precision == SOCL_EXACT && !branches)
                assert_exact(&t, region);
            worst = MAX(worst, region->precision);
        }
        assert_must_writes(&t, counts);
        if (accesses->len > 0) {
            counts->by_polly += socl_relations_origin(kernel->relations) == SOCL_FROM_POLLY;
            counts->launches++;
            counts->reused += shapes == socl_relations_shapes(kernel->relations);
            counts->exact += worst == SOCL_EXACT;
            counts->whole += worst == SOCL_WHOLE;
        }
    }
}

static void try_seed(uint32_t seed, gboolean branches)
{
    g_autoptr(GRand) random =
        g_rand_new_with_seed(seed + (g_test_thorough() ? (uint32_t)g_test_rand_int() : 0));
    program *programs[KERNELS_PER_SEED];
    size_t starts[KERNELS_PER_SEED + 1] = {0};
    g_autoptr(GString) source = g_string_new(NULL);
    for (int i = 0; i < KERNELS_PER_SEED; i++) {
        g_autofree char *name = g_strdup_printf("random%d", i);
        programs[i] = branches ? program_new_branching(random) : program_new(random);
        program_write(programs[i], name, source);
        starts[i + 1] = source->len;
    }

    g_autoptr(socl_module) module = subject_build(source->str, "-w");
    tally counts = {0};
    for (int i = 0; i < KERNELS_PER_SEED; i++) {
        g_autofree char *name = g_strdup_printf("random%d", i);
        g_autofree char *text = g_strndup(source->str + starts[i], starts[i + 1] - starts[i]);
        g_autoptr(subject) kernel = subject_new(module, name);
        try_kernel(kernel, programs[i], text, branches, random, &counts);
        program_free(programs[i]);
    }

    /* Whole buffers would be sound too, and so would a cache that is never hit. */
    g_test_message("%d launches: %d exact, %d whole, %d of a known shape", counts.launches,
                   counts.exact, counts.whole, counts.reused);
    g_test_message("%d all by Polly, %d with must-writes, %d overwrite", counts.by_polly,
                   counts.must, counts.overwritten);
    g_assert_cmpint(counts.by_polly, >, counts.launches / 10);
    g_assert_cmpint(counts.overwritten, >, counts.launches / 10);
    g_assert_cmpint(counts.exact, >, counts.launches / 5);
    g_assert_cmpint(counts.whole, <, counts.launches / 3);
    g_assert_cmpint(counts.reused, >, counts.launches / 10);
}

static void test_nests(const void *seed)
{
    try_seed(GPOINTER_TO_UINT(seed), FALSE);
}

static void test_branches(const void *seed)
{
    try_seed(GPOINTER_TO_UINT(seed), TRUE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (unsigned i = 1; i <= (g_test_thorough() ? 100U : 4U); i++) {
        g_autofree char *path = g_strdup_printf("/generated/footprints-cover-accesses/%u", i);
        g_autofree char *other = g_strdup_printf("/generated/must-writes-are-stored/%u", i);
        g_test_add_data_func(path, GUINT_TO_POINTER(i), test_nests);
        g_test_add_data_func(other, GUINT_TO_POINTER(i), test_branches);
    }
    return g_test_run();
}
