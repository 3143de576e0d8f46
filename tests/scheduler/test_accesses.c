/* The closed forms against brute force, on seeded random regions: nothing may be missed. */
#include "lldg/dependence.h"
#include "lldg/drawing/drawing.h"
#include "lldg/windows.h"

enum { SEEDS = 3000, ADDRESS = 1 << 20, BYTES = 4096, REGIONS = 3 };

static const socl_binding binding = {
    .address = ADDRESS, .size = BYTES, .device_address = 2L * ADDRESS};

static int between(GRand *random, int least, int most)
{
    return g_rand_int_range(random, least, most + 1);
}

static int64_t random_stride(GRand *random, uint32_t dimension)
{
    static const int usual[] = {4, 256, 1024};
    int stride = between(random, 0, 3) != 0 ? usual[dimension] : between(random, 1, 300);
    return between(random, 0, 5) != 0 ? stride : -stride;
}

static socl_region random_region(GRand *random, const uint64_t cells[3])
{
    socl_region region = {
        .mode = (uint32_t)between(random, SOCL_READ, SOCL_READ | SOCL_WRITE),
        .base = between(random, -100, 1200),
        .width = between(random, 1, 8),
        .low = between(random, 0, 3) != 0 ? -SOCL_ANY_SIZE : between(random, 0, 500),
        .high = between(random, 0, 3) != 0 ? SOCL_ANY_SIZE : between(random, 500, BYTES),
        .term_count = (uint32_t)between(random, 0, 4),
        .span_count = (uint32_t)between(random, 0, 2),
    };
    for (int d = 0; d < 3; d++) {
        int first = between(random, 0, 1) * between(random, 0, (int)cells[d] - 1);
        region.cells.begin[d] = (uint64_t)first;
        region.cells.end[d] =
            cells[d] - (uint64_t)between(random, 0, MIN(2, (int)cells[d] - first - 1));
    }
    for (uint32_t t = 0; t < region.term_count; t++) {
        uint32_t d = t < 3 ? t : (uint32_t)between(random, 0, 2);
        region.terms[t] = (socl_term){d, random_stride(random, d), between(random, -3, 3),
                                      between(random, 0, 2) != 0 ? 1 : between(random, 2, 5)};
    }
    for (uint32_t s = 0; s < region.span_count; s++) {
        int64_t stride = random_stride(random, (uint32_t)between(random, 0, 2));
        region.spans[s] =
            (socl_span){ABS(stride), between(random, 0, 2) != 0 ? between(random, 2, 3) : 9};
    }
    return region;
}

static socl_sweep random_sweep(GRand *random, uint64_t size[3])
{
    uint64_t granule[3];
    int dimensions = between(random, 1, 4);
    for (int d = 0; d < 3; d++) {
        size[d] = d < dimensions ? (uint64_t)between(random, 1, 12 - (4 * d)) : 1;
        granule[d] = (uint64_t)between(random, 1, 3 - (d > 0));
    }
    socl_sweep sweep;
    socl_sweep_init(&sweep, size, granule, between(random, 1, 12));
    return sweep;
}

/* Sets a flag for each byte of the binding that the cell touches, straight from the definition. */
static void touch_cell(const socl_region *region, const uint64_t cell[3], gboolean touched[BYTES])
{
    int64_t base = region->base;
    for (int d = 0; d < 3; d++)
        if (cell[d] < region->cells.begin[d] || cell[d] >= region->cells.end[d])
            return;
    for (uint32_t t = 0; t < region->term_count; t++) {
        const socl_term *term = &region->terms[t];
        int64_t raised = (int64_t)cell[term->dimension] + term->shift + (60 * term->divisor);
        base += term->stride * ((raised / term->divisor) - 60);
    }
    socl_span outer = region->span_count > 1 ? region->spans[1] : (socl_span){0, 1};
    socl_span inner = region->span_count > 0 ? region->spans[0] : (socl_span){0, 1};
    for (int64_t i = 0; i < outer.count * inner.count * region->width; i++) {
        int64_t step = i / region->width;
        int64_t byte = base + (i % region->width) + (step % inner.count * inner.stride) +
                       (step / inner.count * outer.stride);
        if (byte >= MAX(region->low, 0) && byte < MIN(region->high, BYTES))
            touched[byte] = TRUE;
    }
}

static void touch_box(const socl_region *region, const streamocl_box *box, gboolean touched[BYTES])
{
    memset(touched, 0, BYTES * sizeof touched[0]);
    uint64_t cell[3];
    for (cell[2] = box->begin[2]; cell[2] < box->end[2]; cell[2]++)
        for (cell[1] = box->begin[1]; cell[1] < box->end[1]; cell[1]++)
            for (cell[0] = box->begin[0]; cell[0] < box->end[0]; cell[0]++)
                touch_cell(region, cell, touched);
}

static gboolean holds(socl_interval interval, int64_t value)
{
    return interval.begin <= value && value < interval.end;
}

static socl_interval just(int64_t index)
{
    return (socl_interval){index, index + 1};
}

static gboolean is_covered(const socl_accesses *accesses, uint32_t mode, int64_t slice,
                           int64_t column, int64_t byte)
{
    for (guint e = 0; e < accesses->len; e++) {
        const socl_access *access = &accesses->at[e];
        if ((access->mode & mode) == mode && holds(access->window, ADDRESS + byte) &&
            holds(socl_bound_bytes(&access->slices, just(slice)),
                  ADDRESS + (access->period != 0 ? byte % access->period : byte)) &&
            (access->pitch == 0 ||
             holds(socl_bound_bytes(&access->columns, just(column)), byte % access->pitch)))
            return TRUE;
    }
    return FALSE;
}

static void check_slice(const socl_sweep *sweep, const socl_region *region,
                        const socl_accesses *accesses, int64_t slice)
{
    streamocl_box box;
    g_assert_cmpint(socl_sweep_box(sweep, just(slice), &box), ==, 1);
    uint32_t d = sweep->axis - 1;
    for (int64_t column = 0; column < (sweep->axis > 0 ? sweep->grid[d] : 1); column++) {
        if (sweep->axis > 0) {
            box.begin[d] = (uint64_t)column * sweep->granule[d];
            box.end[d] = MIN(box.begin[d] + sweep->granule[d], sweep->size[d]);
        }
        gboolean touched[BYTES];
        touch_box(region, &box, touched);
        for (int64_t byte = 0; byte < BYTES; byte++)
            g_assert_true(!touched[byte] ||
                          is_covered(accesses, region->mode, slice, column, byte));
    }
}

/* Each row reads the one above it, which for the first lies in the plane before. */
static void test_few_planes_follow_the_sweep(void)
{
    enum { PLANES = 3, ROWS = 16, ROW_BYTES = 64 };
    socl_sweep sweep;
    socl_sweep_init(&sweep, (uint64_t[3]){16, ROWS, 1}, (uint64_t[3]){1, 1, 1}, ROWS);
    socl_region region = {.mode = SOCL_READ,
                          .cells.end = {16, ROWS, 1},
                          .base = -ROW_BYTES,
                          .width = 4,
                          .high = BYTES,
                          .term_count = 2,
                          .span_count = 2,
                          .terms = {{0, 4, 0, 1}, {1, ROW_BYTES, 0, 1}},
                          .spans = {{ROW_BYTES, 2}, {(int64_t)ROWS * ROW_BYTES, PLANES}}};
    socl_kernel_work work = {.bindings = &binding, .binding_count = 1};
    socl_accesses accesses;
    socl_array_init(&accesses);
    socl_add_footprint_accesses(&sweep, &work, &(socl_footprint){{1, 1, 1}, &region, 1, 1},
                                &accesses);
    g_assert_cmpuint(accesses.len, ==, PLANES);
    for (guint p = 0; p < PLANES; p++)
        g_assert_cmpint(accesses.at[p].slices.width, ==, 2L * ROW_BYTES);
    socl_array_clear(&accesses);
}

static void test_accesses_hold_every_byte(void)
{
    guint with_columns = 0;
    guint folded = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint64_t size[3];
        socl_sweep sweep = random_sweep(random, size);
        socl_region regions[REGIONS];
        for (int r = 0; r < REGIONS; r++)
            regions[r] = random_region(random, size);
        socl_footprint footprint = {{1, 1, 1}, regions, REGIONS, REGIONS};
        socl_kernel_work work = {.bindings = &binding, .binding_count = 1};
        socl_accesses list;
        socl_accesses *accesses = &list;
        socl_array_init(accesses);
        socl_add_footprint_accesses(&sweep, &work, &footprint, accesses);

        for (int r = 0; r < REGIONS; r++)
            for (int64_t slice = 0; slice < sweep.count; slice++)
                check_slice(&sweep, &regions[r], accesses, slice);
        for (guint e = 0; e < accesses->len; e++) {
            const socl_access *access = &accesses->at[e];
            with_columns += access->pitch != 0;
            folded += access->period != 0;
            if (access->mode & SOCL_WRITE)
                g_assert_cmpint(access->slices.width, >=, ABS(access->slices.slope));
        }
        socl_array_clear(accesses);
    }
    g_assert_cmpuint(with_columns, >, SEEDS / 20);
    g_assert_cmpuint(folded, >, SEEDS / 20);
}

static void test_runs_are_exact(void)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(socl_interval));
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const uint64_t size[3] = {9, 5, 3};
        socl_region region = random_region(random, size);
        streamocl_box box = random_region(random, size).cells;
        gboolean expected[BYTES];
        gboolean listed[BYTES] = {FALSE};
        touch_box(&region, &box, expected);
        socl_list_runs(&region, &binding, &box, runs);
        for (guint r = 0; r < runs->len; r++) {
            socl_interval run = g_array_index(runs, socl_interval, r);
            for (int64_t address = run.begin; address < run.end; address++)
                listed[address - ADDRESS] = TRUE;
        }
        g_assert_cmpmem(listed, sizeof listed, expected, sizeof expected);
    }
}

static void test_windows_hold_every_byte(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const uint64_t size[3] = {14, 7, 3};
        socl_region region = random_region(random, size);
        streamocl_box tile = random_region(random, size).cells;
        socl_kernel_work work = {.bindings = &binding, .binding_count = 1};
        socl_windows windows;
        socl_array_init(&windows);
        socl_list_windows(&work, &(socl_footprint){{1, 1, 1}, &region, 1, 1}, &tile, &windows);

        gboolean missed[BYTES];
        touch_box(&region, &tile, missed);
        for (guint w = 0; w < windows.len; w++) {
            const streamocl_window *window = &windows.at[w];
            g_assert_true(window->rows == 1 || window->pitch > window->width);
            for (uint64_t i = 0; i < window->rows * window->width; i++) {
                uint64_t byte = window->address - binding.device_address +
                                (i / window->width * window->pitch) + (i % window->width);
                g_assert_cmpuint(byte, <, BYTES);
                missed[byte] = FALSE;
            }
        }
        socl_array_clear(&windows);
        for (int byte = 0; byte < BYTES; byte++)
            g_assert_false(missed[byte]);
    }
}

static void test_boxes_cover_slices_once(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint64_t size[3];
        socl_sweep sweep = random_sweep(random, size);
        socl_region items = {
            .cells.end = {size[0], size[1], size[2]},
            .width = 1,
            .high = BYTES,
            .term_count = 3,
            .terms = {{0, 1, 0, 1}, {1, 16, 0, 1}, {2, 256, 0, 1}},
        };
        uint64_t total = 0;
        gboolean seen[BYTES] = {FALSE};
        for (int64_t slice = 0; slice < sweep.count;) {
            streamocl_box box;
            int64_t end = between(random, (int)slice + 1, (int)sweep.count);
            slice += socl_sweep_box(&sweep, (socl_interval){slice, end}, &box);
            g_assert_cmpint(slice, <=, end);
            gboolean touched[BYTES];
            touch_box(&items, &box, touched);
            for (int i = 0; i < BYTES; i++) {
                g_assert_false(touched[i] && seen[i]);
                seen[i] |= touched[i];
                total += touched[i];
            }
        }
        g_assert_cmpuint(total, ==, size[0] * size[1] * size[2]);
    }
}

static socl_affine_bound random_bound(GRand *random)
{
    int first = between(random, 0, 5);
    return (socl_affine_bound){{first, first + between(random, 1, 12)},
                               between(random, 0, 100),
                               between(random, 1, 30),
                               (int64_t)between(random, -2, 4) * 4};
}

static void check_dependence(const socl_dependence *dependence, const socl_affine_bound *producer,
                             const socl_affine_bound *consumer, socl_interval window,
                             gboolean exact)
{
    for (int64_t p = producer->domain.begin; p < producer->domain.end; p++) {
        for (int64_t c = consumer->domain.begin; c < consumer->domain.end; c++) {
            socl_interval written = socl_intersect(socl_bound_bytes(producer, just(p)), window);
            gboolean conflict = socl_overlap(written, socl_bound_bytes(consumer, just(c)));
            gboolean waits =
                dependence != NULL && holds(socl_dependence_consumers(dependence, just(p)), c);
            g_assert_cmpint(waits, ==,
                            dependence != NULL &&
                                holds(socl_dependence_producers(dependence, just(c)), p));
            g_assert_true(exact ? waits == conflict : waits || !conflict);
        }
    }
}

static void test_dependences_are_exact(void)
{
    guint absorbed = 0;
    for (guint32 seed = 0; seed < 10 * SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        socl_affine_bound producer = random_bound(random);
        socl_affine_bound consumers[2] = {random_bound(random), random_bound(random)};
        socl_interval window = {between(random, -50, 60), between(random, 61, 250)};
        socl_dependence dependences[2];
        int related = 0;
        for (int i = 0; i < 2; i++) {
            gboolean found =
                socl_dependence_between(&producer, &consumers[i], window, &dependences[i]);
            check_dependence(found ? &dependences[i] : NULL, &producer, &consumers[i], window,
                             TRUE);
            related += found;
        }
        if (related == 2 && socl_dependence_absorb(&dependences[0], &dependences[1])) {
            absorbed++;
            for (int i = 0; i < 2; i++)
                check_dependence(&dependences[0], &producer, &consumers[i], window, FALSE);
        }
    }
    g_assert_cmpuint(absorbed, >, SEEDS / 10);
}

/* A slice of a command. */
typedef struct {
    int command;
    int64_t slice;
} step;

enum { COMMANDS = 4, MOST_SLICES = 144 };

typedef struct {
    socl_ticket ticket;
    socl_accesses accesses;
    socl_interval before[MOST_SLICES][COMMANDS]; /* for each slice, hulls of what it waits for */
} command;

static void follow_edge(command *commands, int consumer, const socl_edge *edge)
{
    int producer = (int)((edge->producer.ticket - 1) % COMMANDS);
    for (int64_t c = edge->dependence.consumers.begin; c < edge->dependence.consumers.end; c++) {
        socl_interval *before = commands[consumer].before[c];
        socl_interval needed = socl_dependence_producers(&edge->dependence, just(c));
        before[producer] = socl_hull(before[producer], needed);
        for (int64_t p = needed.begin; p < needed.end; p++)
            for (int k = 0; k < producer; k++)
                before[k] = socl_hull(before[k], commands[producer].before[p][k]);
    }
}

/* Checks that each access is behind the last write that an earlier command made to its byte. */
static void check_order(const command *later, int number, const socl_sweep *sweep,
                        const socl_region *region, const step *writers, step *next_writers)
{
    for (int64_t slice = 0; slice < sweep->count; slice++) {
        streamocl_box box;
        gboolean touched[BYTES];
        socl_sweep_box(sweep, just(slice), &box);
        touch_box(region, &box, touched);
        for (int byte = 0; byte < BYTES; byte++) {
            step writer = writers[byte];
            if (touched[byte] && writer.command >= 0)
                g_assert_true(holds(later->before[slice][writer.command], writer.slice));
            if (touched[byte] && (region->mode & SOCL_WRITE))
                next_writers[byte] = (step){number, slice};
        }
    }
}

/* The regions of one command overlap here, so its writes must not hide anything from the rest. */
static void test_table_keeps_order(void)
{
    static command commands[COMMANDS];
    static step writers[2][BYTES];
    g_autoptr(socl_access_table) table = socl_access_table_new();
    socl_edges edges;
    socl_array_init(&edges);
    for (guint32 seed = 0; seed < SEEDS / 4; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        uint64_t first_ticket = ((uint64_t)seed * COMMANDS) + 1;
        memset(commands, 0, sizeof commands);
        memset(writers, -1, sizeof writers);
        for (int c = 0; c < COMMANDS; c++) {
            uint64_t size[3];
            socl_sweep sweep = random_sweep(random, size);
            g_assert_cmpint(sweep.count, <=, MOST_SLICES);
            socl_region regions[REGIONS];
            for (int r = 0; r < REGIONS; r++)
                regions[r] = random_region(random, size);
            command *own = &commands[c];
            own->ticket = first_ticket + (uint64_t)c;
            socl_array_init(&own->accesses);
            socl_add_footprint_accesses(
                &sweep, &(socl_kernel_work){.bindings = &binding, .binding_count = 1},
                &(socl_footprint){{1, 1, 1}, regions, REGIONS, REGIONS}, &own->accesses);

            edges.len = 0;
            socl_access_table_add(table, &own->ticket, &own->accesses, first_ticket, &edges);
            for (guint e = 0; e < edges.len; e++)
                follow_edge(commands, c, &edges.at[e]);
            for (int r = 0; r < REGIONS; r++)
                check_order(own, c, &sweep, &regions[r], writers[0], writers[1]);
            memcpy(writers[0], writers[1], sizeof writers[0]);
        }
    }
    socl_array_clear(&edges);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/accesses/hold-every-byte", test_accesses_hold_every_byte);
    g_test_add_func("/accesses/few-planes-follow-the-sweep", test_few_planes_follow_the_sweep);
    g_test_add_func("/accesses/runs-are-exact", test_runs_are_exact);
    g_test_add_func("/accesses/windows-hold-every-byte", test_windows_hold_every_byte);
    g_test_add_func("/accesses/boxes-cover-slices-once", test_boxes_cover_slices_once);
    g_test_add_func("/accesses/dependences-are-exact", test_dependences_are_exact);
    g_test_add_func("/accesses/table-keeps-order", test_table_keeps_order);
    return g_test_run();
}
