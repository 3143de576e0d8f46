/* Shows that the fusable sequences reach every condition of rewriting: they stop matching the model
 * when any one is removed. This program holds its own copy of the runtime, and the linker sends
 * that copy's calls of the conditions here. */
#include "lldg/passes/legality.h"
#include "scheduler/builder/builder.h"
#include "scheduler/sequence.h"
#include "scheduler/submission.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int seed; /* the search starts here, where it last ended */
} condition;

static const condition conditions[] = {
    {"overwrites", 6},   {"is_last_use", 0},       {"is_hidden", 28},
    {"stays_within", 0}, {"is_covered", 0},        {"share_cells", 1},
    {"is_convex", 14},   {"spares_producers", 31}, {"spills", 1},
};

static const char *removed = "";

#define DECLARE_WRAPPER(type, name, parameters)                                                    \
    type __real_socl_##name parameters;                                                            \
    type __wrap_socl_##name parameters

#define REMOVABLE(name, parameters, ...)                                                           \
    DECLARE_WRAPPER(gboolean, name, parameters);                                                   \
    gboolean __wrap_socl_##name parameters                                                         \
    {                                                                                              \
        return g_str_equal(removed, #name) || __real_socl_##name(__VA_ARGS__);                     \
    }

/* clang-format off */
REMOVABLE(overwrites, (const socl_rewrite *rewrite, const socl_use *use, socl_interval bytes),
          rewrite, use, bytes)
REMOVABLE(is_last_use, (const socl_node *node, uint32_t binding), node, binding)
REMOVABLE(is_hidden, (const socl_use *use), use)
REMOVABLE(stays_within, (const socl_use *use, socl_set group), use, group)
REMOVABLE(is_covered, (const socl_use *use, socl_set writers), use, writers)
REMOVABLE(share_cells, (const socl_use *a, const socl_use *b), a, b)
REMOVABLE(is_convex, (const socl_rewrite *rewrite, socl_set members), rewrite, members)
REMOVABLE(spares_producers, (const socl_rewrite *rewrite, uint32_t consumer, socl_set producers),
          rewrite, consumer, producers)
/* clang-format on */

DECLARE_WRAPPER(void, fold_storage,
                (const socl_policy *, const socl_sliced_command *, socl_schedule *));

void __wrap_socl_fold_storage(const socl_policy *policy, const socl_sliced_command *commands,
                              socl_schedule *schedule)
{
    __real_socl_fold_storage(policy, commands, schedule);
    for (guint t = 0; g_str_equal(removed, "spills") && t < schedule->tasks->len; t++)
        g_array_index(schedule->tasks, socl_task, t).spill_count = 0;
}

DECLARE_WRAPPER(gboolean, issue, (socl_scheduler *, socl_ticket, gboolean));

/* An idle worker issues nothing here until the host asks. So a seed's batches, and whether it
 * notices a removal, do not depend on the host's pauses. */
gboolean __wrap_socl_issue(socl_scheduler *scheduler, socl_ticket last, gboolean only_needed)
{
    if (!scheduler->holding || scheduler->retained >= SOCL_MAX_BATCH)
        return __real_socl_issue(scheduler, last, only_needed);
    g_usleep(100);
    return FALSE;
}

/* Returns the first seed that differs from the model or crashes, or -1. */
static int search_without(const char *name, int first, int count)
{
    int *seed = mmap(NULL, sizeof *seed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert_true(seed != MAP_FAILED);
    *seed = first;
    pid_t child = fork();
    g_assert_no_errno(child);
    if (child == 0) {
        removed = name;
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(STDERR_FILENO, STDOUT_FILENO); /* a failed assertion must not reach the harness */
        while (*seed < first + count && first_failing_fusable_seed(*seed, 1, G_MAXINT) == -1)
            ++*seed;
        _exit(0);
    }
    g_assert_cmpint(waitpid(child, NULL, 0), ==, child);
    int failing = *seed < first + count ? *seed : -1;
    g_assert_no_errno(munmap(seed, sizeof *seed));
    return failing;
}

static void test_removing_fails(const void *data)
{
    enum { SEEDS = 400 };
    const condition *tested = data;
    int seed = search_without(tested->name, tested->seed, SEEDS);
    g_assert_cmpint(seed, !=, -1);
    g_test_message("seed %d fails without %s", seed, tested->name);
    g_assert_cmpint(search_without("", seed, 1), ==, -1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("STREAMOCL_MODE", "stream", TRUE);
    g_setenv("STREAMOCL_CPU_WORKERS", "1", TRUE);
    g_setenv("STREAMOCL_TILE_SIZE", "256", TRUE);
    g_setenv("STREAMOCL_FUSE_AFTER", "0", TRUE);
    for (size_t c = 0; c < G_N_ELEMENTS(conditions); c++) {
        g_autofree char *path = g_strconcat("/legality/removing-fails/", conditions[c].name, NULL);
        g_test_add_data_func(path, &conditions[c], test_removing_fails);
    }
    return g_test_run();
}
