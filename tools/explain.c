/* streamocl explain */
#include "compiler/backend.h"
#include "launch.h"
#include "util/settings.h"

static build_options build;
static launch_options shape;
static char *chosen_kernel;

static const GOptionEntry options[] = {
    {"kernel", 'k', 0, G_OPTION_ARG_STRING, &chosen_kernel, "Only this kernel", "NAME"},
    {"global", 'g', 0, G_OPTION_ARG_STRING, &shape.global,
     "Show a work-group's footprint in a launch of this size", "X[,Y[,Z]]"},
    {"local", 'l', 0, G_OPTION_ARG_STRING, &shape.local, "Its local size (the runtime's choice)",
     "X[,Y[,Z]]"},
    {"offset", 0, 0, G_OPTION_ARG_STRING, &shape.offset, "Its global offset (none)", "X[,Y[,Z]]"},
    {"group", 0, 0, G_OPTION_ARG_STRING, &shape.group, "The work-group (one in the middle)",
     "X[,Y[,Z]]"},
    {"arg", 'a', 0, G_OPTION_ARG_STRING_ARRAY, &shape.values, "An argument that is not a pointer",
     "NAME=VALUE"},
    BUILD_OPTION_ENTRIES(build),
    G_OPTION_ENTRY_NULL,
};

static const char *const modes[] = {
    [SOCL_READ] = "read",
    [SOCL_WRITE] = "write",
    [SOCL_READ | SOCL_WRITE] = "update",
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_relations, socl_relations_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_specialiser, socl_specialiser_free)

static json_t *describe_buffers(const socl_kernel_info *kernel, const socl_relations *relations,
                                const char *path)
{
    g_autoptr(GArray) accesses = socl_relations_explain(relations);
    json_t *buffers = json_array();
    for (uint32_t a = 0; a < kernel->arg_count; a++) {
        const socl_arg_info *arg = &kernel->args[a];
        if (arg->kind != SOCL_ARG_GLOBAL && arg->kind != SOCL_ARG_CONSTANT &&
            arg->kind != SOCL_ARG_IMAGE)
            continue;
        json_t *list = json_array();
        for (guint i = 0; i < accesses->len; i++) {
            const socl_source_access *access = &g_array_index(accesses, socl_source_access, i);
            if (access->arg != a)
                continue;
            const char *file = *access->file ? access->file : path;
            json_array_append_new(
                list,
                json_pack("{ss so si so so ss sb}", "access",
                          modes[access->mode & (SOCL_READ | SOCL_WRITE)], "file", text_value(file),
                          "line", (int)access->line, "relation", text_value(access->relation),
                          "fallback", text_value(access->fallback), "origin",
                          socl_origin_name(access->origin), "must_write", access->must_write));
        }
        json_array_append_new(buffers,
                              json_pack("{so so so}", "argument", text_value(arg->name), "type",
                                        text_value(arg->type_name), "accesses", list));
    }
    return buffers;
}

/* Buffers are taken to be distinct, and smaller than 2 GiB. `chosen` may be NULL. */
static socl_code *generate(const socl_kernel_ir *ir, const launch *chosen, GError **error)
{
    socl_variant variant = {0};
    if (chosen) {
        g_autoptr(socl_specialiser) specialiser = socl_specialiser_new(ir);
        socl_specialiser_choose(specialiser, &chosen->range, chosen->arguments,
                                &(socl_launch_traits){0}, &variant);
    }
    /* A small launch starts with hasty code, which says nothing about the kernel. */
    if (!chosen || variant.flags & SOCL_VARIANT_QUICK) {
        variant.flags = SOCL_VARIANT_NARROW_IDS | SOCL_VARIANT_NARROW_BUFFERS |
                        SOCL_VARIANT_DISJOINT |
                        (socl_settings_get()->vectorize ? 0 : SOCL_VARIANT_SCALAR);
    }
    return socl_generate(ir, &variant, error);
}

static json_t *describe_kernel(const built_file *built, uint32_t index, const char *path,
                               GError **error)
{
    g_autoptr(socl_kernel_ir) ir = socl_kernel_ir_new(built->module, index, error);
    g_auto(launch) chosen = {0};
    if (!ir || (shape.global && !launch_parse(&shape, ir, built->device, &chosen, error)))
        return NULL;
    g_autoptr(socl_code) code = generate(ir, shape.global ? &chosen : NULL, error);
    if (!code)
        return NULL;

    const socl_kernel_info *kernel = socl_kernel_ir_info(ir);
    g_autoptr(socl_relations) relations = socl_relations_new(ir);
    return json_pack("{so so si ss so so*}", "name", text_value(kernel->name), "code",
                     text_value(code->remark), "lanes", (int)code->lanes, "relations",
                     socl_origin_name(socl_relations_origin(relations)), "buffers",
                     describe_buffers(kernel, relations, path), "footprint",
                     shape.global ? footprint_describe(&chosen, kernel, relations) : NULL);
}

static gboolean check_choice(const socl_module *module, const char *path, GError **error)
{
    uint32_t count = socl_module_kernel_count(module);
    g_autoptr(GString) names = g_string_new(NULL);
    for (uint32_t k = 0; k < count; k++) {
        const char *name = socl_module_kernel(module, k)->name;
        if (g_strcmp0(name, chosen_kernel) == 0)
            return TRUE;
        g_string_append_printf(names, "%s%s", k ? ", " : "", name);
    }
    if (count == 0)
        return fail(error, EXIT_FAILED, "%s has no kernel", path);
    if (chosen_kernel || (shape.global && count > 1))
        return fail(error, EXIT_USAGE, "--kernel must name one of the kernels in %s: %s", path,
                    names->str);
    return TRUE;
}

static gboolean execute(char **operands, json_t **result, GError **error)
{
    const char *path = operands[0];
    if (!shape.global && (shape.local || shape.offset || shape.group || shape.values))
        return fail(error, EXIT_USAGE, "--local, --offset, --group and --arg need --global");
    g_auto(built_file) built = {0};
    if (!build_file(path, &build, &built, error) || !check_choice(built.module, path, error))
        return FALSE;

    g_autoptr(json_t) kernels = json_array();
    for (uint32_t k = 0; k < socl_module_kernel_count(built.module); k++) {
        if (chosen_kernel && !g_str_equal(socl_module_kernel(built.module, k)->name, chosen_kernel))
            continue;
        json_t *kernel = describe_kernel(&built, k, path, error);
        if (!kernel)
            return FALSE;
        json_array_append_new(kernels, kernel);
    }
    *result = json_pack("{ss sO}", "device", built.device->driver->name, "kernels", kernels);
    return TRUE;
}

static void print_access(const json_t *access, GString *out)
{
    g_string_append_printf(out, "    %s at %s", text_of(access, "access"), text_of(access, "file"));
    if (number_of(access, "line") > 0)
        g_string_append_printf(out, ":%.0f", number_of(access, "line"));
    if (text_of(access, "fallback"))
        g_string_append_printf(out, " falls back: %s", text_of(access, "fallback"));
    else if (g_str_equal(text_of(access, "origin"), socl_origin_name(SOCL_FROM_POLLY)))
        g_string_append(out, ", from Polly");
    else
        g_string_append(out, ", from the fallback analysis");
    if (json_is_true(json_object_get(access, "must_write")))
        g_string_append(out, ", a must-write");
    g_string_append_c(out, '\n');
    if (text_of(access, "relation"))
        g_string_append_printf(out, "      %s\n", text_of(access, "relation"));
}

static void print(const json_t *result, GString *out)
{
    FOR_EACH (kernel, json_object_get(result, "kernels")) {
        g_string_append_printf(out, "%skernel %s: %s\n", kernel_index ? "\n" : "",
                               text_of(kernel, "name"), text_of(kernel, "code"));
        FOR_EACH (buffer, json_object_get(kernel, "buffers")) {
            const json_t *accesses = json_object_get(buffer, "accesses");
            g_string_append_printf(out, "  %s %s%s\n", text_of(buffer, "type"),
                                   text_of(buffer, "argument"),
                                   json_array_size(accesses) ? "" : " is not used");
            FOR_EACH (access, accesses)
                print_access(access, out);
        }
        if (json_object_get(kernel, "footprint"))
            footprint_print(json_object_get(kernel, "footprint"), out);
    }
}

const command explain_command = {
    .name = "explain",
    .operands = "FILE.cl",
    .summary = "Show each kernel's access relations, and whether it is vectorised",
    .examples = "  streamocl explain blur.cl\n"
                "  streamocl explain blur.cl -k blur -g 1024,768 -l 16,16 -a width=1024\n",
    .options = options,
    .least_operands = 1,
    .most_operands = 1,
    .execute = execute,
    .print = print,
};
