#include "rig.h"

#include <gmodule.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *const rig_isas[] = {"avx512", "avx2", "sse4", "sse2", "neon", NULL};

struct rig_program {
    streamocl_device *device;
    streamocl_device_info info;
    socl_target target;
    socl_module *module;
    GHashTable *kernels; /* name -> socl_kernel_ir */
    char *remark;
};

static const char *wanted_isa;

static const char *host_setting(const char *driver_name G_GNUC_UNUSED, const char *key)
{
    return g_str_equal(key, "isa") ? wanted_isa : NULL;
}

static void host_log(streamocl_log_level level G_GNUC_UNUSED, const char *message)
{
    g_debug("%s", message);
}

static const streamocl_driver *driver(void)
{
    static void *table;
    if (!table) {
        GModule *module = g_module_open(DRIVER_PATH, G_MODULE_BIND_LOCAL);
        g_assert_nonnull(module);
        g_assert_true(g_module_symbol(module, STREAMOCL_DRIVER_SYMBOL, &table));
    }
    return table;
}

static void check_driver(streamocl_status status, const streamocl_error *error)
{
    if (status != STREAMOCL_OK)
        g_error("%s", error->message);
}

/* `target` is NULL for the device's own. */
static rig_program *build(const char *isa, const socl_target *target, const char *source,
                          const char *options)
{
    static const streamocl_host host = {sizeof host, host_log, host_setting, 0,
                                        sizeof(streamocl_memory)};
    g_autofree rig_program *program = g_new0(rig_program, 1);
    streamocl_error refusal;
    wanted_isa = isa;
    if (driver()->open(&host, &program->device, &program->info, &refusal) != STREAMOCL_OK)
        return NULL;

    g_autoptr(GString) log = g_string_new(NULL);
    g_autofree char *folder = g_test_build_filename(G_TEST_DIST, "backend", "kernels", NULL);
    g_autofree char *all = g_strdup_printf("-w -I \"%s\" %s", folder, options ? options : "");
    program->target = target ? *target : socl_target_of(&program->info);
    program->module = socl_build(&program->target, source, all, log, NULL);
    if (!program->module)
        g_error("%s", log->str);
    program->kernels =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)socl_kernel_ir_free);
    return g_steal_pointer(&program);
}

static char *read_kernels(const char *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "backend", "kernels", name, NULL);
    char *source = NULL;
    g_assert_true(g_file_get_contents(path, &source, NULL, NULL));
    return source;
}

rig_program *rig_build(const char *isa, const char *source, const char *options)
{
    return build(isa, NULL, source, options);
}

rig_program *rig_build_file(const char *isa, const char *name, const char *options)
{
    g_autofree char *source = read_kernels(name);
    return build(isa, NULL, source, options);
}

rig_program *rig_build_for(const socl_target *target, const char *source, const char *options)
{
    return build("native", target, source, options);
}

rig_program *rig_build_file_for(const socl_target *target, const char *name, const char *options)
{
    g_autofree char *source = read_kernels(name);
    return build("native", target, source, options);
}

void rig_program_free(rig_program *program)
{
    g_hash_table_unref(program->kernels);
    socl_module_unref(program->module);
    driver()->close(program->device);
    g_free(program->remark);
    g_free(program);
}

const socl_module *rig_module(const rig_program *program)
{
    return program->module;
}

const streamocl_device_info *rig_device(const rig_program *program)
{
    return &program->info;
}

streamocl_core *rig_core(rig_program *program)
{
    return &program->target.core;
}

const char *rig_remark(const rig_program *program)
{
    return program->remark;
}

const socl_kernel_ir *rig_kernel(rig_program *program, const char *name)
{
    socl_kernel_ir *ir = g_hash_table_lookup(program->kernels, name);
    for (uint32_t i = 0; !ir && i < socl_module_kernel_count(program->module); i++) {
        const char *candidate = socl_module_kernel(program->module, i)->name;
        if (!g_str_equal(candidate, name))
            continue;
        g_autoptr(GError) error = NULL;
        ir = socl_kernel_ir_new(program->module, i, &error);
        g_assert_no_error(error);
        g_hash_table_insert(program->kernels, (char *)candidate, ir);
    }
    g_assert_nonnull(ir);
    return ir;
}

streamocl_range rig_range(rig_shape shape)
{
    streamocl_range range = {.dimensions = 3};
    for (int d = 0; d < 3; d++) {
        range.global_offset[d] = shape.offset[d];
        range.global_size[d] = MAX(shape.global[d], 1);
        range.local_size[d] = MAX(shape.local[d], 1);
        range.group_count[d] = range.global_size[d] / range.local_size[d];
    }
    return range;
}

socl_variant rig_variant(rig_shape shape, uint32_t flags)
{
    socl_variant variant = {.flags = flags};
    for (int d = 0; d < 3; d++)
        variant.local_size[d] = MAX(shape.local[d], 1);
    return variant;
}

/* ---- Memory between two inaccessible pages ---- */

typedef struct {
    char *mapping;
    size_t mapped;
    void *data; /* ends where the second page begins */
} fenced;

static fenced fenced_new(size_t size)
{
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t inner = (size + page - 1) / page * page;
    fenced memory = {.mapped = inner + (2 * page)};
    memory.mapping = mmap(NULL, memory.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(memory.mapping != MAP_FAILED);
    g_assert_no_errno(mprotect(memory.mapping + page, inner, PROT_READ | PROT_WRITE));
    memory.data = memory.mapping + page + inner - size;
    return memory;
}

static void fenced_clear(fenced *memory)
{
    munmap(memory->mapping, memory->mapped);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fenced, fenced_clear)

static size_t aligned(size_t size)
{
    return (size + STREAMOCL_ALIGNMENT - 1) / STREAMOCL_ALIGNMENT * STREAMOCL_ALIGNMENT;
}

/* ---- Launches ---- */

typedef struct {
    streamocl_device *device;
    streamocl_launch *launch;
    const streamocl_range *range;
    gboolean whole_groups;
    GRand *cuts; /* NULL for none */
} tiler;

static void run_tiles(const tiler *t, streamocl_box tile, int dimension)
{
    if (dimension < 0) {
        const streamocl_job job = {.size = sizeof job, .launch = t->launch, .tile = tile};
        streamocl_error error;
        check_driver(driver()->run(t->device, 0, &job, &error), &error);
        return;
    }
    const uint64_t extent = t->range->global_size[dimension];
    const uint64_t unit = t->whole_groups ? t->range->local_size[dimension] : 1;
    /* From the end backwards, since no result may depend on the order either. */
    for (uint64_t end = extent; end > 0; end = tile.begin[dimension]) {
        const uint64_t length =
            t->cuts ? unit * g_rand_int_range(t->cuts, 1, (gint32)(extent / unit) + 1) : extent;
        tile.begin[dimension] = end - MIN(length, end);
        tile.end[dimension] = end;
        run_tiles(t, tile, dimension - 1);
    }
}

socl_code *rig_generate(rig_program *program, const char *name, const socl_variant *variant)
{
    g_autoptr(GError) failure = NULL;
    socl_code *code = socl_generate(rig_kernel(program, name), variant, &failure);
    g_assert_no_error(failure);
    if (g_str_has_prefix(code->remark, "not optimised"))
        g_test_fail_printf("%s: %s", name, code->remark);
    g_free(program->remark);
    program->remark = g_strdup(code->remark);
    return code;
}

static GBytes *run(rig_program *program, const char *name, const socl_variant *variant,
                   rig_shape shape, guint32 tiling, gboolean in_place)
{
    const socl_kernel_info *info = socl_kernel_ir_info(rig_kernel(program, name));
    g_autoptr(socl_code) code = rig_generate(program, name, variant);

    const streamocl_range range = rig_range(shape);
    const int32_t items =
        (int32_t)(range.global_size[0] * range.global_size[1] * range.global_size[2]);
    const size_t words = (size_t)items * RIG_WORDS;
    g_auto(fenced) in = fenced_new(words * sizeof(uint32_t));
    g_auto(fenced) out = fenced_new(words * sizeof(uint32_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < words; i++)
        ((uint32_t *)in.data)[i] = g_rand_int(random);

    g_auto(fenced) block = fenced_new(aligned(info->argument_bytes));
    char *arguments = block.data;
    memcpy(arguments + info->args[0].offset, (const void *)(in_place ? &out.data : &in.data),
           sizeof in.data);
    memcpy(arguments + info->args[1].offset, (const void *)&out.data, sizeof out.data);
    memcpy(arguments + info->args[2].offset, &items, sizeof items);
    const uint64_t group = range.local_size[0] * range.local_size[1] * range.local_size[2];
    uint64_t scratch = aligned(code->scratch_bytes + (code->scratch_bytes_per_item * group));
    for (uint32_t i = 3; i < info->arg_count; i++, scratch += RIG_LOCAL_BYTES)
        memcpy(arguments + info->args[i].offset, &scratch, sizeof scratch);

    streamocl_error error;
    streamocl_launch_info launch = {.size = sizeof launch,
                                    .range = &range,
                                    .arguments = arguments,
                                    .argument_bytes = info->argument_bytes,
                                    .scratch_bytes = scratch,
                                    .whole_groups = code->whole_groups};
    size_t size = 0;
    const void *object = g_bytes_get_data(code->object, &size);
    check_driver(driver()->load_kernel(program->device, object, size, &launch.kernel, &error),
                 &error);
    g_autoptr(GRand) cuts = tiling ? g_rand_new_with_seed(tiling) : NULL;
    tiler t = {.device = program->device,
               .range = &range,
               .whole_groups = code->whole_groups,
               .cuts = cuts};
    check_driver(driver()->create_launch(program->device, &launch, &t.launch, &error), &error);
    run_tiles(&t, (streamocl_box){0}, 2);
    driver()->destroy_launch(program->device, t.launch);
    driver()->unload_kernel(program->device, launch.kernel);
    return g_bytes_new(out.data, words * sizeof(uint32_t));
}

GBytes *rig_run(rig_program *program, const char *name, const socl_variant *variant,
                rig_shape shape, guint32 tiling)
{
    return run(program, name, variant, shape, tiling, FALSE);
}

GBytes *rig_run_in_place(rig_program *program, const char *name, const socl_variant *variant,
                         rig_shape shape)
{
    return run(program, name, variant, shape, 0, TRUE);
}

void rig_assert_equal(GBytes *actual, GBytes *expected, const char *what)
{
    size_t size = 0;
    const uint32_t *got = g_bytes_get_data(actual, &size);
    const uint32_t *want = g_bytes_get_data(expected, NULL);
    g_assert_cmpuint(size, ==, g_bytes_get_size(expected));
    for (size_t i = 0; i < size / sizeof *got; i++) {
        if (got[i] != want[i]) {
            g_test_fail_printf("%s: word %zu is %#x, not %#x", what, i, got[i], want[i]);
            return;
        }
    }
}
