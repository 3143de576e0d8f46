/* An inspection misses no access of the usual sparse formats, and keeps most work-items to a small
 * part of their buffer. */
#include "subject.h"

enum { ROWS = 8192, WIDTH = 6, GROUP = 16, REACH = 40 };

static const socl_footprint *found;
static int global_id;

static void mark(int at)
{
    const uint64_t cell[3] = {(uint64_t)global_id};
    int64_t covered = 0;
    for (uint32_t r = 0; r < found->region_count; r++)
        covered = MAX(covered, socl_region_covers(&found->regions[r], cell, 4L * at));
    g_assert_cmpint(covered, >=, 4);
}

#define kernel static
#define global
#define MARK(at) mark((int)(at))
#define min MIN
#define get_global_id(d) global_id
#define get_group_id(d) (global_id / GROUP)
#define get_local_id(d) (global_id % GROUP)
#define get_local_size(d) GROUP
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include "kernels/indexed.cl"
#pragma GCC diagnostic pop
#undef kernel

typedef struct {
    const char *name;
    void (*work_item)(int *, const int *, const int *, int, int);
    gboolean is_padded;
} format;

static int near(int row)
{
    return g_test_rand_int_range(MAX(row - REACH, 0), MIN(row + REACH, ROWS));
}

static subject *inspect(const char *name, const int *index, const int *start)
{
    g_autofree char *source = subject_read("kernels", "indexed.cl");
    g_autoptr(socl_module) module = subject_build(source, NULL);
    subject *self = subject_new(module, name);
    subject_set_range(self, (uint64_t[]){ROWS, 1, 1}, (uint64_t[]){GROUP, 1, 1});
    subject_set_integer(self, "n", ROWS);
    subject_set_integer(self, "width", WIDTH);
    const socl_inspected_buffer buffers[] = {
        {0, TRUE, sizeof(int) * ROWS, NULL},
        {1, FALSE, sizeof(int) * ROWS * WIDTH, index},
        {2, FALSE, sizeof(int) * (ROWS + 1), start},
    };
    g_assert_cmpuint(socl_relations_indexing(self->relations, 0), ==, SOCL_INDEXED);
    g_assert_true(socl_relations_indexing(self->relations, 1) & SOCL_HOLDS_INDICES);
    socl_relations_inspect(self->relations, &self->range, self->arguments, buffers,
                           G_N_ELEMENTS(buffers), &self->footprint);
    return self;
}

static void test_format(const void *data)
{
    const format *tested = data;
    static int index[ROWS * WIDTH];
    static int start[ROWS + 1];
    for (int i = 0; i < ROWS * WIDTH; i++)
        index[i] = !tested->is_padded ? near(i / WIDTH) : g_test_rand_bit() ? -1 : near(i % ROWS);
    for (int row = 0; row < ROWS; row++)
        start[row + 1] = ((row + 1) * WIDTH) - g_test_rand_int_range(0, WIDTH + 1);

    g_autoptr(subject) self = inspect(tested->name, index, start);
    found = &self->footprint;
    for (global_id = 0; global_id < ROWS; global_id++)
        tested->work_item(NULL, index, start, ROWS, WIDTH);
    uint64_t narrow = 0;
    for (const socl_region *own = found->regions; own < found->regions + found->region_count; own++)
        narrow += own->width <= 4 * ROWS / 8 ? own->cells.end[0] - own->cells.begin[0] : 0;
    g_assert_cmpuint(narrow, >, ROWS * 9 / 10);
}

static void test_random_indices_give_nothing(void)
{
    static int index[ROWS * WIDTH];
    for (int i = 0; i < ROWS * WIDTH; i++)
        index[i] = g_test_rand_int_range(0, ROWS);
    g_autoptr(subject) self = inspect("one_field", index, NULL);
    g_assert_cmpuint(self->footprint.region_count, ==, 0);
}

static void test_indices_that_may_change_are_not_read(void)
{
    static int start[ROWS + 1];
    for (int row = 0; row <= ROWS; row++)
        start[row] = row * WIDTH;
    g_autoptr(subject) self = inspect("compressed_rows", NULL, start);
    g_assert_cmpuint(self->footprint.region_count, ==, 0);
}

int main(int argc, char **argv)
{
#define FORMAT(name, is_padded) {#name, name, is_padded}
    static const format formats[] = {
        FORMAT(compressed_rows, FALSE), FORMAT(rows_by_length, FALSE),
        FORMAT(rows_backwards, FALSE),  FORMAT(rows_by_group, FALSE),
        FORMAT(padded_columns, TRUE),   FORMAT(bounded_columns, TRUE),
        FORMAT(one_field, FALSE),       FORMAT(twice_loaded, FALSE),
        FORMAT(arithmetic, FALSE),      FORMAT(periodic, FALSE),
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
        g_autofree char *path = g_strconcat("/inspection/bounds/", formats[f].name, NULL);
        g_test_add_data_func(path, &formats[f], test_format);
    }
    g_test_add_func("/inspection/random-indices-give-nothing", test_random_indices_give_nothing);
    g_test_add_func("/inspection/indices-that-may-change-are-not-read",
                    test_indices_that_may_change_are_not_read);
    return g_test_run();
}
