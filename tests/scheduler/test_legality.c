/* Shows that the sequences reach every condition of rewriting, and of streaming through loaded
 * indices, sums and atomics: they stop matching the model when any one is removed. This program
 * holds its own copy of the runtime, and the linker sends that copy's calls of the conditions here.
 */
#include "lldg/passes/legality.h"
#include "scheduler/builder/builder.h"
#include "scheduler/sequence.h"
#include "scheduler/submission.h"

#include <CL/cl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { FUSABLE, INDIRECT, SUMMING } family;

typedef struct {
    const char *name; /* what follows a slash only tells tests apart */
    int seed;         /* the search starts here, where it last ended */
    family sequences;
    rewriting means;
} condition;

static const condition conditions[] = {
    {"overwrites", .seed = 6},
    {"is_last_use", .seed = 0},
    {"is_hidden", .seed = 28},
    {"stays_within", .seed = 0},
    {"is_covered", .seed = 0},
    {"share_cells", .seed = 1},
    {"is_convex", .seed = 14},
    {"spares_producers", .seed = 31},
    {"spills", .seed = 1},
    {"outdate/by-kernel", 0, INDIRECT, BY_KERNEL},
    {"outdate/by-gather", 0, INDIRECT, BY_GATHER},
    {"outdate/by-write", 0, INDIRECT, BY_WRITE},
    {"outdate/by-copy", 0, INDIRECT, BY_COPY},
    {"outdate/by-map", 0, INDIRECT, BY_MAP},
    {"mem_has_versions", 0, INDIRECT, BY_HOST},
    {"keeps_version", 7, INDIRECT, BY_GATHER},
    {"graph_is_settled", 0, INDIRECT, BY_KERNEL},
    {"commute", 0, .sequences = SUMMING},
    {"stands_in", 15, .sequences = SUMMING},
    {"order_of_strips", 28, .sequences = SUMMING},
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
REMOVABLE(graph_is_settled, (const socl_node *node, socl_interval bytes), node, bytes)
REMOVABLE(mem_has_versions, (cl_mem mem), mem)
REMOVABLE(keeps_version, (const socl_kernel_work *work, const socl_version *version), work, version)
/* clang-format on */

DECLARE_WRAPPER(void, outdate, (socl_version *));

void __wrap_socl_outdate(socl_version *version)
{
    if (!g_str_has_prefix(removed, "outdate/"))
        __real_socl_outdate(version);
}

DECLARE_WRAPPER(gboolean, commute, (const socl_access *, const socl_access *));

gboolean __wrap_socl_commute(const socl_access *a, const socl_access *b)
{
    return g_str_equal(removed, "commute") ? a->commutation != 0 && b->commutation != 0
                                           : __real_socl_commute(a, b);
}

DECLARE_WRAPPER(gboolean, stands_in, (const socl_access *));

gboolean __wrap_socl_stands_in(const socl_access *write)
{
    return g_str_equal(removed, "stands_in") ? write->gapless : __real_socl_stands_in(write);
}

DECLARE_WRAPPER(void, add_task_edge, (socl_builder *, uint32_t, uint32_t));

void __wrap_socl_add_task_edge(socl_builder *builder, uint32_t producer, uint32_t consumer)
{
    if (!g_str_equal(removed, "order_of_strips") ||
        socl_task_at(builder->schedule, consumer)->block == 0)
        __real_socl_add_task_edge(builder, producer, consumer);
}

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

static gboolean matches(const condition *tested, int seed)
{
    return (tested->sequences == FUSABLE    ? first_failing_fusable_seed(seed, 1, G_MAXINT)
            : tested->sequences == INDIRECT ? first_failing_indirect_seed(seed, 1, tested->means)
                                            : first_failing_summing_seed(seed, 1)) == -1;
}

/* Returns the first seed that differs from the model or crashes, or -1. */
static int search_without(const char *name, const condition *tested, int first, int count)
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
        while (*seed < first + count && matches(tested, *seed))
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
    int seed = search_without(tested->name, tested, tested->seed, SEEDS);
    g_assert_cmpint(seed, !=, -1);
    g_test_message("seed %d fails without %s", seed, tested->name);
    g_assert_cmpint(search_without("", tested, seed, 1), ==, -1);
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
