/* The PTX that the compiler makes, and whether NVIDIA's assembler takes it, if that is installed.
 * The arguments, if any, are files of kernels to assemble in the place of the usual ones. */
#include "backend/generator.h"
#include "backend/rig.h"

#include <glib/gstdio.h>
#include <string.h>

static socl_target target_for(const char *architecture)
{
    return (socl_target){
        .triple = "nvptx64-nvidia-cuda",
        .cpu = architecture,
        .features = "+ptx81",
        .pointer_bits = 64,
        .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_FP16 | STREAMOCL_TARGET_IMAGES |
                        STREAMOCL_TARGET_ATOMICS64,
        .format = STREAMOCL_CODE_PTX,
    };
}

static rig_program *build_file(const char *architecture, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, g_test_get_dir(G_TEST_DIST));
    g_autofree char *folder = g_path_get_dirname(whole);
    g_autofree char *options = g_strdup_printf("-w -cl-std=CL3.0 -I \"%s\"", folder);
    g_autofree char *source = NULL;
    g_assert_true(g_file_get_contents(whole, &source, NULL, NULL));
    const socl_target target = target_for(architecture);
    return rig_build_for(&target, source, options);
}

static char *generate_text(rig_program *program, const char *name, const socl_variant *variant)
{
    g_autoptr(socl_code) code = socl_generate_exactly(rig_kernel(program, name), variant, NULL);
    if (!code)
        g_error("%s cannot be compiled", name);
    return g_strndup(g_bytes_get_data(code->object, NULL), g_bytes_get_size(code->object));
}

/* ---- What it holds ---- */

static char *own_kernel(const char *architecture, const char *name)
{
    g_autoptr(rig_program) program = build_file(architecture, "cuda/kernels.cl");
    return generate_text(program, name, &(socl_variant){.flags = RIG_USUAL_FLAGS});
}

static gboolean has(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOTALL, 0);
}

/* The assembler may contract operations that do not say how they round. */
static void test_roundings_are_stated(void)
{
    g_autofree char *text = own_kernel("sm_90", "rounds_twice");
    g_assert_true(has(text, "mul\\.rn\\.f32.*add\\.rn\\.f32"));
}

/* It would fold the first, to other bits than the GPU computes. */
static void test_approximations_get_no_constants(void)
{
    g_autofree char *constant = own_kernel("sm_90", "approximates_a_constant");
    g_autofree char *loaded = own_kernel("sm_90", "approximates_what_it_loads");
    const char *hidden = "or\\.b32[^;]*;(\\s*mov[^;]*;)?\\s*sin\\.approx";
    g_assert_true(has(constant, hidden));
    g_assert_true(has(loaded, "sin\\.approx") && !has(loaded, hidden));
}

static void test_only_orderings_have_fences(void)
{
    g_autofree char *old = own_kernel("sm_90", "counts_in_old_style");
    g_autofree char *ordered = own_kernel("sm_90", "counts_in_order");
    g_assert_true(has(old, "atom\\.") && !has(old, "membar"));
    g_assert_true(has(ordered, "membar\\.gl.*atom\\..*membar\\.gl"));
}

static void test_polls_pass_the_first_cache(void)
{
    g_autofree char *text = own_kernel("sm_90", "polls_plainly");
    g_assert_true(has(text, "ld\\.volatile\\.global") && !has(text, "ld\\.global"));
}

static void test_accesses_know_their_spaces(void)
{
    g_autofree char *local = own_kernel("sm_90", "pads_local_memory");
    g_autofree char *constant = own_kernel("sm_90", "looping");
    g_assert_true(has(local, "st\\.shared.*bar\\.sync.*ld\\.shared.*st\\.global"));
    g_assert_true(has(constant, "ld\\.global") && !has(constant, "ld\\.const|\\.local"));
}

static void test_unaligned_bytes_are_loaded_singly(void)
{
    g_autofree char *text = own_kernel("sm_90", "copies_unaligned");
    g_assert_true(has(text, "(ld\\.global\\.u8.*?){16}") && !has(text, "ld\\.global\\.v"));
}

static void test_halves_are_never_flushed(void)
{
    const socl_target target = target_for("sm_90");
    const socl_variant variant = {.flags = RIG_USUAL_FLAGS};
    g_autofree char *source = NULL;
    g_assert_true(g_file_get_contents(g_test_get_filename(G_TEST_DIST, "cuda/kernels.cl", NULL),
                                      &source, NULL, NULL));
    g_autoptr(rig_program) program =
        rig_build_for(&target, source, "-w -cl-std=CL3.0 -cl-denorms-are-zero");
    g_autofree char *floats = generate_text(program, "rounds_twice", &variant);
    g_autofree char *halves = generate_text(program, "adds_halves", &variant);
    g_assert_true(has(floats, "add\\.rn\\.ftz\\.f32"));
    g_assert_true(has(halves, "add\\.rn\\.f16"));
}

static void test_lanes_load_before_they_store(void)
{
    g_autofree char *text = own_kernel("sm_90", "stencil");
    g_assert_true(has(text, "(ld\\.global((?!st\\.global).)*?){20}"));
}

static void test_loops_load_ahead(void)
{
    g_autofree char *text = own_kernel("sm_90", "sums");
    g_assert_true(has(text, "(ld\\.global((?!bra).)*?){16}"));
}

/* A branch over the first step of the tree leads to the next barrier, or else to the end. */
static gboolean first_step_exits(const char *name)
{
    g_autoptr(rig_program) program = build_file("sm_90", "cuda/kernels.cl");
    const socl_variant variant = {.flags = RIG_USUAL_FLAGS, .local_size = {256, 1, 1}};
    g_autofree char *text = generate_text(program, name, &variant);
    return has(text, "^(?>.*?bar\\.sync.*?bra\\s+(\\S+);).*\\1:\\s+ret;");
}

static void test_idle_threads_exit(void)
{
    g_assert_true(first_step_exits("halves_its_group"));
    g_assert_false(first_step_exits("needs_idle_items_again"));
}

static void test_only_sm_90_waits_for_the_last_kernel(void)
{
    g_autofree char *newer = own_kernel("sm_90", "stencil");
    g_autofree char *older = own_kernel("sm_80", "stencil");
    g_assert_true(has(newer, "griddepcontrol\\.wait") && !has(newer, "\\.global.*griddepcontrol"));
    g_assert_false(has(older, "griddepcontrol"));
}

/* ---- The assembler ---- */

static void assemble(const char *architecture, const char *name, const char *text)
{
    g_autofree char *assembler = g_find_program_in_path("ptxas");
    if (!assembler) {
        g_test_skip("ptxas is not installed");
        return;
    }
    g_autofree char *path = NULL, *complaints = NULL;
    g_assert_true(g_close(g_file_open_tmp("streamocl-XXXXXX.ptx", &path, NULL), NULL));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    const char *command[] = {assembler, "-O0",       "-arch", architecture,
                             "-o",      "/dev/null", path,    NULL};
    int status = 0;
    g_assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL,
                               &complaints, &status, NULL));
    if (status != 0)
        g_error("%s, in %s: %s", name, path, complaints);
    g_unlink(path);
}

/* The kernels take turns at the variants. */
static void assemble_all(const char *architecture, rig_program *program)
{
    static const socl_variant variants[] = {
        {.flags = RIG_USUAL_FLAGS, .local_size = {24, 1, 1}},
        {.flags = RIG_USUAL_FLAGS, .axis = 1},
        {.flags = 0},
        {.flags = SOCL_VARIANT_QUICK},
    };
    static size_t turn;
    const socl_module *module = rig_module(program);
    for (uint32_t k = 0; k < socl_module_kernel_count(module); k++) {
        const char *name = socl_module_kernel(module, k)->name;
        g_autofree char *text =
            generate_text(program, name, &variants[turn++ % G_N_ELEMENTS(variants)]);
        assemble(architecture, name, text);
    }
}

static void test_file(const void *path)
{
    const char *architecture = g_str_hash(path) % 2 ? "sm_90" : "sm_75";
    g_autoptr(rig_program) program = build_file(architecture, path);
    assemble_all(architecture, program);
}

static void test_generated(void)
{
    const socl_target target = target_for("sm_90");
    for (guint32 seed = 1; seed <= 8; seed++) {
        g_autofree char *source = (seed % 2 ? generate_kernel : generate_sub_group_kernel)(seed);
        g_autoptr(rig_program) program = rig_build_for(&target, source, "-cl-std=CL3.0 -DWIDTH=8");
        assemble_all(target.cpu, program);
    }
}

int main(int argc, char **argv)
{
    static const char *const usual_files[] = {
        "cuda/kernels.cl",
        "compiler/checks/generic.cl",
        "compiler/checks/language.cl",
        "compiler/checks/real.cl",
        "compiler/checks/sub_group.cl",
        "compiler/checks/work_group.cl",
        "compiler/programs/printing.cl",
        "contract/kernels.cl",
        NULL,
    };
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ptx/roundings-are-stated", test_roundings_are_stated);
    g_test_add_func("/ptx/approximations-get-no-constants", test_approximations_get_no_constants);
    g_test_add_func("/ptx/only-orderings-have-fences", test_only_orderings_have_fences);
    g_test_add_func("/ptx/polls-pass-the-first-cache", test_polls_pass_the_first_cache);
    g_test_add_func("/ptx/accesses-know-their-spaces", test_accesses_know_their_spaces);
    g_test_add_func("/ptx/unaligned-bytes-are-loaded-singly",
                    test_unaligned_bytes_are_loaded_singly);
    g_test_add_func("/ptx/halves-are-never-flushed", test_halves_are_never_flushed);
    g_test_add_func("/ptx/lanes-load-before-they-store", test_lanes_load_before_they_store);
    g_test_add_func("/ptx/loops-load-ahead", test_loops_load_ahead);
    g_test_add_func("/ptx/idle-threads-exit", test_idle_threads_exit);
    g_test_add_func("/ptx/only-sm-90-waits-for-the-last-kernel",
                    test_only_sm_90_waits_for_the_last_kernel);
    g_test_add_func("/assembles/generated", test_generated);
    for (const char *const *file = argc > 1 ? (const char *const *)argv + 1 : usual_files; *file;
         file++) {
        g_autofree char *path = g_build_filename("/assembles", *file, NULL);
        g_test_add_data_func(path, *file, test_file);
    }
    return g_test_run();
}
