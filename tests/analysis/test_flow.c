/* Which bytes a launch overwrites, and the flow between commands against brute force. */
#include "subject.h"

#include <string.h>

static gboolean overwrites(subject *kernel, int64_t begin, int64_t end)
{
    uint32_t arg = 0;
    while (strcmp(kernel->info->args[arg].name, "out") != 0)
        arg++;
    return socl_relations_overwrites(kernel->relations, &kernel->range, kernel->arguments, arg,
                                     begin, end);
}

static void test_overwrites(void)
{
    g_autofree char *source = subject_read("kernels", "overwrites.cl");
    g_autoptr(socl_module) module = subject_build(source, NULL);
    g_autoptr(GRegex) pattern =
        g_regex_new("^// (stores|spares) (\\w+) (.*) : (\\d+) (\\d+)$", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_assert_true(g_regex_match(pattern, source, 0, &match));
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        const int64_t begin = g_ascii_strtoll(parts[4], NULL, 10);
        const int64_t end = g_ascii_strtoll(parts[5], NULL, 10);
        g_autoptr(subject) kernel = subject_new(module, parts[2]);
        subject_parse_launch(kernel, parts[3]);
        socl_relations_widen(kernel->relations, &kernel->range, kernel->arguments, FALSE);
        const gboolean stores = g_str_equal(parts[1], "stores");
        /* The second time, the answers come from the caches. */
        for (int i = 0; i < 2; i++)
            if (overwrites(kernel, begin, end) != stores || overwrites(kernel, begin - 1, end) ||
                overwrites(kernel, begin, end + 1)) {
                g_test_message("wrong: %s", parts[0]);
                g_test_fail();
            }
    }
}

enum { COMMANDS = 5, REGIONS = 3, BYTES = 96, TRIALS = 300 };

static socl_bound_region pick_region(GRand *random, uint32_t mode)
{
    socl_bound_region bound = {
        .region = {.mode = mode, .cells.end = {(uint64_t)g_rand_int_range(random, 1, 7), 1, 1}},
        .address = g_rand_boolean(random) ? 8 : 0,
        .size = g_rand_int_range(random, 40, BYTES - 8),
        .must = mode == SOCL_WRITE && g_rand_int_range(random, 0, 3) > 0,
    };
    socl_region *region = &bound.region;
    region->base = g_rand_int_range(random, -4, 30);
    region->width = g_rand_int_range(random, 1, g_rand_boolean(random) ? 5 : 40);
    region->low = g_rand_int_range(random, -8, 8);
    region->high = g_rand_int_range(random, 30, 2 * BYTES);
    region->term_count = (uint32_t)(g_rand_int_range(random, 10, 42) / 20);
    for (uint32_t t = 0; t < region->term_count; t++)
        region->terms[t] = (socl_term){0, (g_rand_int_range(random, -1, 4) * 4) + 2, t, t + 1};
    region->span_count = g_rand_int_range(random, 0, 4) == 0;
    region->spans[0] = (socl_span){24, 2};
    return bound;
}

static gboolean touches(const socl_flow_command *command, uint32_t mode, gboolean must,
                        int64_t address)
{
    for (uint32_t r = 0; r < command->count; r++) {
        const socl_bound_region *bound = &command->regions[r];
        const int64_t offset = address - bound->address;
        if (!(bound->region.mode & mode) || (must && !bound->must) || offset < 0 ||
            offset >= bound->size)
            continue;
        for (uint64_t x = 0; x < bound->region.cells.end[0]; x++)
            if (socl_region_covers(&bound->region, (uint64_t[3]){x}, offset) > 0)
                return TRUE;
    }
    return FALSE;
}

typedef enum { KILLED, CERTAIN, POSSIBLE } verdict;

/* Walks back from the last command, for each byte that it reads. */
static void find_by_force(const socl_flow_command *commands, verdict *verdicts)
{
    for (int64_t address = 0; address < BYTES; address++) {
        gboolean is_live = touches(&commands[COMMANDS - 1], SOCL_READ, FALSE, address);
        gboolean is_newest = TRUE;
        for (int c = COMMANDS - 2; c >= 0 && is_live; c--) {
            if (!touches(&commands[c], SOCL_WRITE, FALSE, address))
                continue;
            is_live = !touches(&commands[c], SOCL_WRITE, TRUE, address);
            verdicts[c] = MAX(verdicts[c], is_newest && !is_live ? CERTAIN : POSSIBLE);
            is_newest = FALSE;
        }
    }
}

static void test_flow_is_exact(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(socl_flow_source));
    int seen[POSSIBLE + 1] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        socl_bound_region regions[COMMANDS][REGIONS];
        socl_flow_command commands[COMMANDS];
        for (int c = 0; c < COMMANDS; c++) {
            commands[c] = (socl_flow_command){regions[c], (uint32_t)g_rand_int_range(random, 2, 4)};
            for (int r = 0; r < REGIONS; r++)
                regions[c][r] = pick_region(random, r == 0 ? SOCL_READ : SOCL_WRITE);
        }
        verdict expected[COMMANDS] = {KILLED};
        verdict found[COMMANDS] = {KILLED};
        find_by_force(commands, expected);
        const gboolean is_exact = socl_find_flow(commands, COMMANDS - 1, sources);
        for (guint i = 0; i < sources->len; i++) {
            const socl_flow_source *source = &g_array_index(sources, socl_flow_source, i);
            found[source->command] = source->certain ? CERTAIN : POSSIBLE;
        }
        for (int c = 0; c < COMMANDS - 1; c++) {
            g_assert_true(found[c] == expected[c] || (!is_exact && found[c] == POSSIBLE));
            seen[found[c]] += is_exact;
        }
    }
    g_test_message("%d killed, %d certain, %d possible", seen[0], seen[1], seen[2]);
    for (verdict kind = KILLED; kind <= POSSIBLE; kind++)
        g_assert_cmpint(seen[kind], >, TRIALS / 4);
}

static void test_flow_is_bounded(void)
{
    enum { WRITERS = 1000 };
    const socl_region all = {.cells.end = {1, 1, 1}, .width = 8, .high = 8};
    socl_bound_region write = {all, .size = 8, .must = TRUE};
    socl_bound_region read = {all, .size = 8};
    write.region.mode = SOCL_WRITE;
    read.region.mode = SOCL_READ;
    socl_flow_command commands[WRITERS + 1];
    for (int c = 0; c <= WRITERS; c++)
        commands[c] = (socl_flow_command){c < WRITERS ? &write : &read, 1};
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(socl_flow_source));
    g_assert_false(socl_find_flow(commands, WRITERS, sources));
    g_assert_cmpuint(sources->len, ==, WRITERS);
    g_assert_true(socl_find_flow(commands + WRITERS - 10, 10, sources));
    g_assert_cmpuint(sources->len, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/flow/overwrites", test_overwrites);
    g_test_add_func("/flow/is-exact", test_flow_is_exact);
    g_test_add_func("/flow/is-bounded", test_flow_is_bounded);
    return g_test_run();
}
