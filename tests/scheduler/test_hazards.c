/* Shows that the random sequences really interleave: they stop matching the model when the runtime
 * ignores any one kind of hazard. This program holds its own copy of the runtime, and the linker
 * sends that copy's calls of socl_hazards() here. */
#include "lldg/lldg.h"
#include "scheduler/sequence.h"

typedef struct {
    const char *name;
    uint32_t earlier;
    uint32_t later;
} hazard;

static const hazard hazards[] = {
    {"read-after-write", SOCL_WRITE, SOCL_READ},
    {"write-after-read", SOCL_READ, SOCL_WRITE},
    {"write-after-write", SOCL_WRITE, SOCL_WRITE},
};
static const hazard nothing = {0};
static const hazard *ignored = &nothing;

uint32_t __real_socl_hazards(uint32_t earlier, uint32_t later);
uint32_t __wrap_socl_hazards(uint32_t earlier, uint32_t later);

uint32_t __wrap_socl_hazards(uint32_t earlier, uint32_t later)
{
    return earlier == ignored->earlier && later == ignored->later
               ? 0
               : __real_socl_hazards(earlier, later);
}

enum { SEEDS = 200 };

static void test_ignoring_fails(const void *data)
{
    ignored = data;
    int seed = first_failing_seed(0, SEEDS);
    ignored = &nothing;
    g_assert_cmpint(seed, !=, -1);
    g_test_message("seed %d differs from the model", seed);
    g_assert_cmpint(first_failing_seed(seed, 1), ==, -1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("STREAMOCL_MODE", "stream", TRUE);
    g_setenv("STREAMOCL_CPU_WORKERS", "1", TRUE);
    g_setenv("STREAMOCL_TILE_SIZE", "128", TRUE);
    for (size_t h = 0; h < G_N_ELEMENTS(hazards); h++) {
        g_autofree char *path = g_strdup_printf("/hazards/ignoring-fails/%s", hazards[h].name);
        g_test_add_data_func(path, &hazards[h], test_ignoring_fails);
    }
    return g_test_run();
}
