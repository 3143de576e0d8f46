/* The parts of the driver that need no machine. */
#include "stream_machine/description.h"
#include "stream_machine/heap.h"
#include "stream_machine/split.h"
#include "stream_machine/window.h"

#include <string.h>

static void test_description_overrides_the_default(void)
{
    machine_description standard;
    machine_description odd;
    const char *path = g_test_get_filename(G_TEST_DIST, "simdev/machines/odd.yaml", NULL);
    g_assert_true(machine_description_read(NULL, &standard, NULL));
    g_assert_true(machine_description_read(path, &odd, NULL));
    g_assert_cmpstr(standard.name, ==, "default");
    g_assert_cmpuint(standard.srf.kib, ==, 128);
    g_assert_cmpstr(odd.name, ==, "odd");
    g_assert_cmpuint(odd.dram.megabytes_per_second, ==, 777);
    g_assert_cmpuint(odd.dram.latency_cycles, ==, standard.dram.latency_cycles);
}

static char *text_of(const char *file)
{
    g_auto(machine_description) description = {0};
    g_assert_true(
        machine_description_read(g_test_get_filename(G_TEST_DIST, file, NULL), &description, NULL));
    g_strlcpy(description.name, "default", sizeof description.name);
    return machine_description_to_yaml(&description);
}

/* The first file gives every key that release 0.1 had, with its default. */
static void test_description_without_a_version_keeps_its_defaults(void)
{
    g_autofree char *released = text_of("simdev/released/0.1/default.yaml");
    g_autofree char *empty = text_of("simdev/machines/empty.yaml");
    g_assert_cmpstr(empty, ==, released);

    machine_description built_in;
    g_assert_true(machine_description_read(NULL, &built_in, NULL));
    g_assert_true(machine_is_dual_issue(&built_in));
    g_autofree char *latest = machine_description_to_yaml(&built_in);
    g_autofree char *versioned = text_of("simdev/machines/version-2.yaml");
    g_assert_cmpstr(versioned, ==, latest);
}

static void test_wrong_description_is_explained(void)
{
    static const char *const cases[][2] = {
        {"key", ":3: srf.size: no such key; there are kib, ways, banks"},
        {"section",
         ":1: core: no such key; there are version, *, watchdog_cycles, srf, dram, *, operations"},
        {"size", ":4: srf.kib: '96' is not a power of two from 4 to 16384"},
        {"range", ":2: clusters: '17' is not a whole number from 1 to 16"},
        {"list", ":1: cores: expected one value; lists are for streamocl sweep"},
        {"scalar", ":1: dram: expected a mapping with the keys mib, *"},
        {"twice", ":2: cores: given twice"},
        {"tab", ":2: not valid YAML: *"},
        {"absent", "*No such file*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *file = g_strdup_printf("simdev/machines/wrong-%s.yaml", cases[i][0]);
        g_autofree char *pattern = g_strconcat("*", file, cases[i][1], NULL);
        g_autoptr(GError) error = NULL;
        machine_description description;
        g_assert_false(machine_description_read(g_test_get_filename(G_TEST_DIST, file, NULL),
                                                &description, &error));
        if (!g_pattern_match_simple(pattern, error->message))
            g_error("\"%s\" does not match \"%s\"", error->message, pattern);
    }
}

static void test_heap_joins_what_is_returned(void)
{
    enum { BLOCK = STREAMOCL_ALIGNMENT, BLOCKS = 5 };
    machine_heap heap;
    machine_heap_init(&heap, BLOCK, (1 + BLOCKS) * BLOCK);
    for (uint32_t address = BLOCK; address <= BLOCKS * BLOCK; address += BLOCK)
        g_assert_cmpuint(machine_heap_take(&heap, address % BLOCKS), ==, address);

    static const uint32_t order[BLOCKS] = {2, 4, 5, 1, 3};
    for (int i = 0; i < BLOCKS; i++) {
        g_assert_cmpuint(machine_heap_take(&heap, (2 * BLOCK) + 1), ==, 0);
        machine_heap_return(&heap, order[i] * BLOCK, 1);
    }
    g_assert_cmpuint(machine_heap_take(&heap, UINT64_MAX), ==, 0);
    g_assert_cmpuint(machine_heap_take(&heap, (uint64_t)BLOCKS * BLOCK), ==, BLOCK);
    machine_heap_clear(&heap);
}

static void test_overlap_is_exact(void)
{
    for (int round = 0; round < 100000; round++) {
        streamocl_window windows[2];
        uint8_t cover[256] = {0};
        for (int i = 0; i < 2; i++) {
            streamocl_window *w = &windows[i];
            *w = (streamocl_window){.address = g_test_rand_int_range(0, 60),
                                    .width = g_test_rand_int_range(1, 5),
                                    .rows = g_test_rand_int_range(1, 8)};
            w->pitch = w->rows > 1 ? w->width + g_test_rand_int_range(1, 20) : 0;
            for (uint64_t byte = 0; byte < w->rows * w->width; byte++)
                cover[w->address + (byte / w->width * w->pitch) + (byte % w->width)]++;
        }
        g_assert_cmpint(machine_windows_overlap(&windows[0], &windows[1]), ==,
                        memchr(cover, 2, sizeof cover) != NULL);
    }
}

static uint64_t volume(const streamocl_box *box)
{
    return (box->end[0] - box->begin[0]) * (box->end[1] - box->begin[1]) *
           (box->end[2] - box->begin[2]);
}

static gboolean are_apart(const streamocl_box *a, const streamocl_box *b)
{
    for (int i = 0; i < 3; i++) {
        if (a->end[i] <= b->begin[i] || b->end[i] <= a->begin[i])
            return TRUE;
    }
    return FALSE;
}

static void test_split_covers_a_tile_with_whole_groups(void)
{
    for (int round = 0; round < 5000; round++) {
        streamocl_box tile;
        streamocl_box boxes[16];
        uint64_t granule[3];
        for (int i = 0; i < 3; i++) {
            granule[i] = g_test_rand_int_range(1, 4);
            tile.begin[i] = granule[i] * g_test_rand_int_range(0, 5);
            tile.end[i] = tile.begin[i] + (granule[i] * g_test_rand_int_range(1, 7));
        }
        uint32_t cores = g_test_rand_int_range(1, 17);
        uint32_t count = machine_split(&tile, granule, cores, boxes);
        g_assert_cmpuint(count, <=, cores);

        uint64_t total = 0;
        for (const streamocl_box *box = boxes; box < boxes + count; box++) {
            total += volume(box);
            for (int i = 0; i < 3; i++) {
                g_assert_true(tile.begin[i] <= box->begin[i] && box->begin[i] < box->end[i] &&
                              box->end[i] <= tile.end[i]);
                g_assert_cmpuint(box->begin[i] % granule[i], ==, 0);
            }
            for (const streamocl_box *other = boxes; other < box; other++)
                g_assert_true(are_apart(box, other));
        }
        g_assert_cmpuint(total, ==, volume(&tile));
    }
}

static void test_split_is_even(void)
{
    const streamocl_box five_rows = {.end = {1024, 5, 1}};
    streamocl_box boxes[4];
    g_assert_cmpuint(machine_split(&five_rows, (uint64_t[]){1, 1, 1}, 4, boxes), ==, 4);
    for (int i = 0; i < 4; i++)
        g_assert_cmpuint(volume(&boxes[i]), ==, 1280);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/description/without-a-version-keeps-its-defaults",
                    test_description_without_a_version_keeps_its_defaults);
    g_test_add_func("/description/overrides-the-default", test_description_overrides_the_default);
    g_test_add_func("/description/wrong-one-is-explained", test_wrong_description_is_explained);
    g_test_add_func("/heap/joins-what-is-returned", test_heap_joins_what_is_returned);
    g_test_add_func("/window/overlap-is-exact", test_overlap_is_exact);
    g_test_add_func("/split/covers-a-tile-with-whole-groups",
                    test_split_covers_a_tile_with_whole_groups);
    g_test_add_func("/split/is-even", test_split_is_even);
    return g_test_run();
}
