/* Which sums can be cut into strips, and which atomics commute. */
#include "subject.h"

static subject *subject_named(const char *name)
{
    g_autofree char *source = subject_read("kernels", "sums.cl");
    g_autoptr(socl_module) module = subject_build(source, NULL);
    return subject_new(module, name);
}

static uint64_t count_trips(const char *name, const char *launch)
{
    g_autoptr(subject) self = subject_named(name);
    subject_parse_launch(self, launch);
    return socl_relations_count_trips(self->relations, &self->range, self->arguments);
}

static void test_trips_are_counted(void)
{
    g_assert_cmpuint(count_trips("plain", "64 16 n=640"), ==, 10);
    g_assert_cmpuint(count_trips("plain", "64 16 n=641"), ==, 11);
    g_assert_cmpuint(count_trips("by_groups", "64 16 n=639"), ==, 10);
    g_assert_cmpuint(count_trips("plain", "64 16 n=0"), ==, 0);
    g_assert_cmpuint(count_trips("plain", "64x2 16x1 n=640"), ==, 0);
    g_assert_cmpuint(count_trips("plain", "64 16 n=2147483640"), ==, 0); /* i overflows */
}

static void test_is_not_cut(const void *name)
{
    g_assert_cmpuint(count_trips(name, "64 16 n=640"), ==, 0);
}

static void test_atomics_of_one_kind_commute(void)
{
    enum { ADD, SUBTRACT, LEAST, USED, MIXED, ALSO_READ, SWAPPED, UNSIGNED_LEAST, OUT, COUNT };
    g_autoptr(subject) self = subject_named("atomics");
    uint32_t kinds[COUNT];
    for (uint32_t arg = 0; arg < COUNT; arg++) {
        kinds[arg] = socl_relations_commutation(self->relations, arg);
        g_assert_cmpint(kinds[arg] != 0, ==, arg <= LEAST || arg == UNSIGNED_LEAST);
    }
    g_assert_cmpuint(kinds[ADD], ==, kinds[SUBTRACT]);
    g_assert_cmpuint(kinds[ADD], !=, kinds[LEAST]);
    g_assert_cmpuint(kinds[LEAST], !=, kinds[UNSIGNED_LEAST]);
}

int main(int argc, char **argv)
{
    static const char *const whole[] = {
        "stores_first",    "loads_what_it_stores", "may_skip_the_loop",    "breaks",
        "ends_by_its_sum", "sums_in_local_memory", "has_a_barrier_inside", "asks_for_its_row",
        "is_uneven",       "takes_short_steps",
    };
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sums/trips-are-counted", test_trips_are_counted);
    for (size_t k = 0; k < G_N_ELEMENTS(whole); k++) {
        g_autofree char *path = g_strconcat("/sums/is-not-cut/", whole[k], NULL);
        g_test_add_data_func(path, whole[k], test_is_not_cut);
    }
    g_test_add_func("/sums/atomics-of-one-kind-commute", test_atomics_of_one_kind_commute);
    return g_test_run();
}
