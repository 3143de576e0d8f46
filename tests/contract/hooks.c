#include "contract/contract.h"

#include "compiler/backend.h"
#include "core/driver_1.h"
#include "support/opencl.h"
#include "util/clock.h"
#include "util/settings.h"

#include <gmodule.h>
#include <streamocl/driver.h>
#include <string.h>

static const char *driver_name;
static const char *driver_path;

static streamocl_driver driver; /* members that its version lacks are NULL */
static streamocl_device *device;
static streamocl_device_info info;

static void assert_success(streamocl_status status, const streamocl_error *error)
{
    if (status != STREAMOCL_OK)
        g_error("a hook failed with status %d: %.255s", status, error->message);
}

static void assert_explained(const streamocl_error *error)
{
    g_assert_cmpstr(error->message, !=, "");
    g_assert_nonnull(memchr(error->message, '\0', sizeof error->message));
}

static gboolean is_discrete(void)
{
    return (driver.features & STREAMOCL_DRIVER_DISCRETE_MEMORY) != 0;
}

static void load_table(void)
{
    g_autoptr(GError) error = NULL;
    GModule *module = g_module_open_full(driver_path, G_MODULE_BIND_LOCAL, &error);
    g_assert_no_error(error);
    const streamocl_driver *table = NULL;
    g_assert_true(g_module_symbol(module, STREAMOCL_DRIVER_SYMBOL, (void **)&table));
    g_assert_true(table->version >= 1 && table->version <= STREAMOCL_DRIVER_VERSION);
    memcpy(&driver, table, socl_driver_table_bytes(table));

    g_assert_cmpstr(driver.name, ==, driver_name);
    g_assert_true(driver.open && driver.close);
    g_assert_true(driver.allocate && driver.release);
    g_assert_true(driver.load_kernel && driver.unload_kernel);
    g_assert_true(driver.create_launch && driver.destroy_launch);
    g_assert_true(driver.run ? !driver.queue && !driver.drain : driver.queue && driver.drain);
    g_assert_true(driver.fence ? driver.poll && driver.queue : !driver.poll && !is_discrete());
}

static void test_description(void)
{
    g_assert_true(info.description && g_utf8_validate(info.description, -1, NULL));
    g_assert_true(info.vendor && g_utf8_validate(info.vendor, -1, NULL));
    g_assert_true(info.target && info.target->size > offsetof(streamocl_target, core));
    g_assert_true(info.target->triple && info.target->cpu && info.target->features);
    g_assert_true(info.target->pointer_bits == 32 || info.target->pointer_bits == 64);
    g_assert_cmpuint(info.target->vector_bits % 64, ==, 0);
    g_assert_cmpuint(info.clusters, >, 0);
    g_assert_cmpuint(info.max_group_size, >, 0);
    g_assert_cmpuint(info.local_memory_bytes, >=, 1024);
    g_assert_cmpuint(info.cluster_cache_bytes, >, 0);
    g_assert_cmpuint(info.shared_cache_bytes, >, 0);
    g_assert_cmpuint(info.memory_bytes, >=, 1 << 20);
}

/* ---- Memory ---- */

static streamocl_memory allocate_with(size_t size, uint32_t flags)
{
    streamocl_memory memory = {.flags = flags};
    streamocl_error error = {0};
    assert_success(driver.allocate(device, size, &memory, &error), &error);
    g_assert_cmpuint(memory.size, >=, size);
    g_assert_true((memory.host == NULL) ==
                  (is_discrete() && !(flags & STREAMOCL_MEMORY_HOST_VISIBLE)));
    g_assert_cmpuint((uintptr_t)memory.host % STREAMOCL_ALIGNMENT, ==, 0);
    g_assert_cmpuint(memory.address % STREAMOCL_ALIGNMENT, ==, 0);
    g_assert_cmpuint(memory.address, !=, 0); /* a kernel's NULL */
    if (info.target->pointer_bits == 32)
        g_assert_cmpuint(memory.address + size, <=, UINT64_C(1) << 32);
    return memory;
}

static streamocl_memory allocate(size_t size)
{
    return allocate_with(size, 0);
}

/* Holds blocks of many sizes at once, marked from `first_mark` on, and sees that none overlap. */
static gpointer churn(gpointer first_mark)
{
    enum { BLOCKS = 10 };
    for (int round = 0; round < 50; round++) {
        streamocl_memory blocks[BLOCKS];
        for (int i = 0; i < BLOCKS; i++) {
            blocks[i] = allocate_with(((size_t)i * i * i * 37) + round + 1,
                                      i % 4 == 0 ? STREAMOCL_MEMORY_HOST_VISIBLE : 0);
            if (blocks[i].host)
                memset(blocks[i].host, GPOINTER_TO_INT(first_mark) + i, blocks[i].size);
            for (const streamocl_memory *other = blocks; other < &blocks[i]; other++)
                g_assert_true(other->address + other->size <= blocks[i].address ||
                              blocks[i].address + blocks[i].size <= other->address);
        }
        for (int i = 0; i < BLOCKS; i++) {
            const guint8 *bytes = blocks[i].host;
            if (bytes) {
                g_assert_cmpint(bytes[0], ==, GPOINTER_TO_INT(first_mark) + i);
                g_assert_cmpint(bytes[blocks[i].size - 1], ==, bytes[0]);
            }
            driver.release(device, &blocks[i]);
        }
    }
    return NULL;
}

static void test_allocations_are_apart(void)
{
    GThread *threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("churn", churn, GSIZE_TO_POINTER(i * 32));
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
}

static void test_released_memory_returns(void)
{
    for (int i = 0; i < 20; i++) {
        streamocl_memory memory = allocate(info.memory_bytes / 8);
        driver.release(device, &memory);
    }
}

static void test_memory_runs_out(void)
{
    const size_t sizes[] = {SIZE_MAX / 4, SIZE_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        streamocl_error error = {0};
        g_assert_cmpint(driver.allocate(device, sizes[i], &(streamocl_memory){0}, &error), ==,
                        STREAMOCL_ERROR_MEMORY);
        assert_explained(&error);
    }
    streamocl_memory memory = allocate(1);
    driver.release(device, &memory);
}

static void test_import(void)
{
    static _Alignas(4096) char pages[8192] = "the application's";
    streamocl_memory memory = {0};
    streamocl_error error = {0};
    if (!driver.import)
        return; /* the hook is optional, and may refuse */
    if (driver.import(device, pages, sizeof pages, &memory, &error) != STREAMOCL_OK) {
        assert_explained(&error);
        return;
    }
    g_assert_true(memory.host == pages);
    driver.release(device, &memory);
    g_assert_cmpstr(pages, ==, "the application's");
}

/* ---- A job's own arguments ---- */

static void *new_arguments(const socl_kernel_info *kernel, uint64_t pointer)
{
    char *block = g_aligned_alloc0(1, kernel->argument_bytes, STREAMOCL_ALIGNMENT);
    memcpy(block + kernel->args[0].offset, &pointer, sizeof pointer);
    return block;
}

static socl_kernel_ir *build_kernel(const char *name)
{
    socl_target target = socl_target_of(&info);
    g_autofree char *source = test_read_source("contract/kernels.cl");
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(socl_module) module = socl_build(&target, source, "", log, NULL);
    g_assert_nonnull(module);
    uint32_t index = 0;
    while (!g_str_equal(socl_module_kernel(module, index)->name, name))
        index++;
    return socl_kernel_ir_new(module, index, NULL);
}

/* Three tiles add their ids to words[id]. The second is given a window instead, through a pointer
 * that lies before it, and the third must be back at the launch's arguments. */
static void run_with_a_window(streamocl_launch_info launch_info, const socl_kernel_info *kernel,
                              gboolean together)
{
    enum { TILE = 256, TILES = 3, BYTES = TILE * sizeof(uint32_t) };
    streamocl_memory whole = allocate((size_t)TILES * BYTES);
    streamocl_memory window = allocate(BYTES);
    uint32_t *words = memset(whole.host, 0, whole.size);
    uint32_t *window_words = memset(window.host, 0, window.size);
    void *usual = new_arguments(kernel, whole.address);
    void *own = new_arguments(kernel, window.address - BYTES);
    launch_info.arguments = usual;
    launch_info.range = &(streamocl_range){.global_size = {(uint64_t)TILES * TILE, 1, 1},
                                           .local_size = {TILE, 1, 1},
                                           .group_count = {TILES, 1, 1},
                                           .dimensions = 1};
    streamocl_error error = {0};
    streamocl_launch *launch = NULL;
    assert_success(driver.create_launch(device, &launch_info, &launch, &error), &error);

    streamocl_job jobs[TILES];
    for (uint64_t t = 0; t < TILES; t++)
        jobs[t] = (streamocl_job){sizeof *jobs,
                                  launch,
                                  {{t * TILE}, {(t + 1) * TILE, 1, 1}},
                                  .arguments = t == 1 ? own : NULL};
    const streamocl_job *const list[TILES] = {&jobs[0], &jobs[1], &jobs[2]};
    if (!together || driver.run_several(device, 0, list, TILES, &error) != STREAMOCL_OK) {
        for (int t = 0; t < TILES; t++)
            assert_success(driver.run(device, 0, &jobs[t], &error), &error);
    }
    for (int i = 0; i < TILES * TILE; i++)
        g_assert_cmpuint(words[i], ==, i / TILE == 1 ? 0 : i);
    for (int i = 0; i < TILE; i++)
        g_assert_cmpuint(window_words[i], ==, TILE + i);

    driver.destroy_launch(device, launch);
    g_aligned_free(usual);
    g_aligned_free(own);
    driver.release(device, &whole);
    driver.release(device, &window);
}

static void test_job_arguments(void)
{
    if (!driver.run || !(driver.features & STREAMOCL_DRIVER_JOB_ARGUMENTS))
        return; /* the feature is optional */
    g_autoptr(socl_kernel_ir) ir = build_kernel("visit");
    g_autoptr(socl_code) code = socl_generate(ir, &(socl_variant){0}, NULL);
    const socl_kernel_info *kernel = socl_kernel_ir_info(ir);
    streamocl_launch_info launch = {.size = sizeof launch,
                                    .argument_bytes = kernel->argument_bytes,
                                    .scratch_bytes = code->scratch_bytes};
    streamocl_error error = {0};
    assert_success(driver.load_kernel(device, g_bytes_get_data(code->object, NULL),
                                      g_bytes_get_size(code->object), &launch.kernel, &error),
                   &error);
    run_with_a_window(launch, kernel, FALSE);
    if (driver.run_several)
        run_with_a_window(launch, kernel, TRUE);
    driver.unload_kernel(device, launch.kernel);
}

/* ---- Fences and transfers ---- */

static streamocl_fence *queue_fence(gboolean timed)
{
    streamocl_fence *fence = NULL;
    streamocl_error error = {0};
    assert_success(driver.fence(device, timed, &fence, &error), &error);
    return fence;
}

static uint64_t await_fence(streamocl_fence *fence)
{
    uint64_t time_ns = 0;
    streamocl_error error = {0};
    streamocl_status status;
    while ((status = driver.poll(device, fence, &time_ns, &error)) == STREAMOCL_PENDING)
        g_thread_yield();
    assert_success(status, &error);
    return time_ns;
}

static void test_fences(void)
{
    if (!driver.fence)
        return; /* they are optional */
    streamocl_fence *fences[9];
    uint64_t earliest[G_N_ELEMENTS(fences)];
    for (size_t f = 0; f < G_N_ELEMENTS(fences); f++) {
        earliest[f] = socl_now_ns();
        fences[f] = queue_fence(f % 3 != 1);
    }
    for (uint64_t f = 0, last = 0; f < G_N_ELEMENTS(fences); f++) {
        uint64_t reached = await_fence(fences[f]);
        if (f % 3 == 1)
            continue;
        g_assert_cmpuint(reached, >=, MAX(last, earliest[f]));
        g_assert_cmpuint(reached, <=, socl_now_ns());
        last = reached;
    }
}

enum { ARENA_BYTES = 16 << 20, HALF_ARENA = ARENA_BYTES / 2 };

static void queue_transfer(const streamocl_transfer *transfer)
{
    streamocl_error error = {0};
    streamocl_job job = {.size = sizeof job, .transfer = transfer};
    assert_success(driver.queue(device, 0, &job, &error), &error);
}

/* Returns the offset of a place for the extent, in the half of an arena that starts at `half`. */
static uint64_t choose_place(GRand *random, const uint64_t extent[3], uint64_t half,
                             uint64_t pitch[2])
{
    pitch[0] = extent[0] + (g_rand_boolean(random) ? 0 : g_rand_int_range(random, 1, 9));
    pitch[1] = pitch[0] * (extent[1] + g_rand_boolean(random));
    return half + (uint64_t)g_rand_int_range(random, 0, 9);
}

/* In turn a write, a fill, a copy and a read, of a few bytes or of megabytes. `expected` has what
 * the host's and the device's arenas must hold afterwards. */
static void queue_random_transfer(GRand *random, int turn, char *host, uint64_t address,
                                  char *const expected[2])
{
    static const uint64_t extents[][3] = {
        {1, 1, 1}, {7, 5, 3}, {64, 1, 9}, {1000, 1500, 2}, {(1 << 20) + 77, 2, 1}};
    streamocl_transfer transfer = {.size = sizeof transfer};
    uint64_t *extent = memcpy(transfer.extent, extents[turn % 5], sizeof *extents);
    gboolean to_host = turn % 4 == 3, from_host = turn % 4 < 2;
    uint32_t pattern = transfer.pattern_bytes = turn % 4 == 1 ? 1U << (turn / 4 % 8) : 0;
    if (pattern != 0)
        extent[0] = (extent[0] + pattern - 1) / pattern * pattern;
    uint64_t half = g_rand_boolean(random) ? HALF_ARENA : 0;
    uint64_t to = choose_place(random, extent, half, transfer.target_pitch);
    uint64_t from = choose_place(random, extent, HALF_ARENA - half, transfer.source_pitch);
    transfer.target_host = to_host ? host + to : NULL;
    transfer.target_address = to_host ? 0 : address + to;
    transfer.source_host = from_host ? host + from : NULL;
    transfer.source_address = from_host ? 0 : address + from;
    queue_transfer(&transfer);

    for (uint64_t row = 0; row < extent[1] * extent[2]; row++) {
        uint64_t y = row % extent[1], z = row / extent[1];
        char *target = expected[!to_host] + to + (y * transfer.target_pitch[0]) +
                       (z * transfer.target_pitch[1]);
        const char *source = expected[!from_host] + from;
        if (pattern == 0)
            memcpy(target, source + (y * transfer.source_pitch[0]) + (z * transfer.source_pitch[1]),
                   extent[0]);
        for (uint64_t x = 0; pattern != 0 && x < extent[0]; x += pattern)
            memcpy(target + x, source, pattern);
    }
}

static void test_transfers(void)
{
    if (!is_discrete())
        return; /* the host moves the bytes */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree guint32 *host = g_malloc(ARENA_BYTES);
    for (size_t i = 0; i < ARENA_BYTES / sizeof *host; i++)
        host[i] = g_rand_int(random);
    g_autofree char *on_host = g_memdup2(host, ARENA_BYTES),
                    *on_device = g_memdup2(host, ARENA_BYTES);
    g_autofree char *found = g_malloc(ARENA_BYTES);
    streamocl_memory memory = allocate(ARENA_BYTES);

    streamocl_transfer all = {sizeof all, .extent = {ARENA_BYTES, 1, 1}};
    streamocl_transfer write = all, read = all;
    write.source_host = host;
    read.target_host = found;
    write.target_address = read.source_address = memory.address;
    queue_transfer(&write);
    for (int turn = 0; turn < 160; turn++)
        queue_random_transfer(random, turn, (char *)host, memory.address,
                              (char *[]){on_host, on_device});
    queue_transfer(&read);
    await_fence(queue_fence(FALSE));
    g_assert_cmpmem(host, ARENA_BYTES, on_host, ARENA_BYTES);
    g_assert_cmpmem(found, ARENA_BYTES, on_device, ARENA_BYTES);
    driver.release(device, &memory);
}

static void test_unified_addresses(void)
{
    enum { BYTES = 5000 };
    if (!(info.target->capabilities & STREAMOCL_TARGET_UNIFIED_ADDRESSES))
        return; /* they are optional */
    g_assert_true(is_discrete());
    streamocl_memory visible = allocate_with(BYTES, STREAMOCL_MEMORY_HOST_VISIBLE);
    g_assert_cmpuint(visible.address, ==, (uintptr_t)visible.host);
    for (int round = 1; round <= 3; round++) {
        streamocl_memory memory = allocate_with(BYTES, STREAMOCL_MEMORY_SHADOWED);
        char *shadow = memset((void *)(uintptr_t)memory.address, round, BYTES);
        streamocl_transfer write = {sizeof write, .extent = {BYTES, 1, 1}}, copy = write;
        write.source_host = shadow;
        write.target_address = copy.source_address = memory.address;
        copy.target_address = visible.address;
        queue_transfer(&write);
        queue_transfer(&copy);
        await_fence(queue_fence(FALSE));
        g_assert_cmpmem(visible.host, BYTES, shadow, BYTES);
        driver.release(device, &memory);
    }
    driver.release(device, &visible);
}

/* ---- The rest ---- */

static void test_bad_object_code(void)
{
    static const char truncated[100] = "\177ELF\2\1\1";
    const size_t sizes[] = {4, sizeof truncated};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        streamocl_kernel *kernel = NULL;
        streamocl_error error = {0};
        g_assert_cmpint(driver.load_kernel(device, truncated, sizes[i], &kernel, &error), ==,
                        STREAMOCL_ERROR_INVALID);
        assert_explained(&error);
    }
}

static void note_counter(void *names, const char *name, uint64_t value G_GNUC_UNUSED)
{
    g_assert_true(g_regex_match_simple("^\\w+$", name, 0, 0));
    g_assert_true(g_hash_table_add(names, g_strdup(name)));
}

static void test_idle(void)
{
    streamocl_launch *culprit = NULL;
    streamocl_error error = {0};
    if (driver.drain)
        assert_success(driver.drain(device, &culprit, &error), &error);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (driver.read_counters)
        driver.read_counters(device, note_counter, names);
}

static void log_message(streamocl_log_level level, const char *message)
{
    socl_log((socl_log_level)level, "%s", message);
}

typedef struct {
    const char *path;
    void (*test)(void);
} hook_test;

/* A driver need not support being opened twice in one process. */
static void run_on_fresh_device(const void *data)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        return;
    }
    static const streamocl_host host = {sizeof host, log_message, socl_settings_driver_value, 0,
                                        sizeof(streamocl_memory)};
    streamocl_error error = {0};
    load_table();
    assert_success(socl_driver_call_open(&driver, &host, &device, &info, &error), &error);
    ((const hook_test *)data)->test();
    driver.close(device);
}

void add_hook_tests(const char *name, const char *path)
{
    static const hook_test tests[] = {
        {"/hooks/table-and-description-are-complete", test_description},
        {"/hooks/allocations-are-apart-across-threads", test_allocations_are_apart},
        {"/hooks/released-memory-returns", test_released_memory_returns},
        {"/hooks/memory-runs-out-cleanly", test_memory_runs_out},
        {"/hooks/import-leaves-memory-to-its-owner", test_import},
        {"/hooks/a-jobs-arguments-replace-its-launchs", test_job_arguments},
        {"/hooks/fences-are-reached-in-order-and-tell-the-time", test_fences},
        {"/hooks/transfers-move-rectangles-and-nothing-else", test_transfers},
        {"/hooks/unified-addresses-serve-the-host-too", test_unified_addresses},
        {"/hooks/bad-object-code-is-refused", test_bad_object_code},
        {"/hooks/idle-device-drains-and-names-its-counters", test_idle},
    };
    driver_name = name;
    driver_path = path;
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add_data_func(tests[i].path, &tests[i], run_on_fresh_device);
}
