/* Options, diagnostics, linking and the module cache. */
#include "compiler/backend.h"
#include "compiler/frontend.h"
#include "util/error.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <string.h>

static void assert_kernel_named(const char *options, const char *name)
{
    g_autoptr(socl_module) module = test_build("named.cl", options);
    g_assert_cmpstr(socl_module_kernel(module, 0)->name, ==, name);
}

static void test_definitions_reach_the_preprocessor(void)
{
    assert_kernel_named(NULL, "unnamed");
    assert_kernel_named("-DNAME=attached", "attached");
    assert_kernel_named(" \t-D\nNAME=apart ", "apart");
    assert_kernel_named("-DNAME=gone -UNAME", "unnamed");
    assert_kernel_named("-DCONDITION='a'==97", "unnamed");
    assert_kernel_named("-D CONDITION=\"1 + 1 == 2\"", "unnamed");
    test_build_fails("named.cl", "-DCONDITION=0", SOCL_ERROR_COMPILE, "the condition is false");
}

static void test_predefined_macros(void)
{
    static const char *const cases[] = {
        "-DCONDITION=__OPENCL_C_VERSION__==120&&__OPENCL_VERSION__>=300",
        "-DCONDITION=__OPENCL_C_VERSION__==110 -cl-std=CL1.1",
        "-DCONDITION=__OPENCL_C_VERSION__==300&&__opencl_c_fp64 -cl-std=CL3.0",
        "-DCONDITION=__opencl_c_generic_address_space&&!__opencl_c_pipes -cl-std=CL3.0",
        "-DCONDITION=__OPENCL_C_VERSION__==200&&!__opencl_c_pipes -cl-std=CL2.0",
        "-DCONDITION=__OPENCL_C_VERSION__==CL_VERSION_3_1 -cl-std=CL3.1",
        "-DCONDITION=__IMAGE_SUPPORT__&&__ENDIAN_LITTLE__&&cl_khr_fp16&&!__NVPTX__",
        "-DCONDITION=__FAST_RELAXED_MATH__ -cl-fast-relaxed-math",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_kernel_named(cases[i], "unnamed");
}

static void test_bad_options_are_named(void)
{
    static const char *const cases[][2] = {
        {"-load plugin.so", "'-load' is not a build option"},
        {"-create-library", "'-create-library' is not a build option"},
        {"-cl-std=CL9.9", "names no supported version"},
        {"-w -I", "'-I' needs a value"},
        {"-I \"open", "unclosed quote"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        test_build_fails("named.cl", cases[i][0], SOCL_ERROR_OPTIONS, cases[i][1]);
        g_assert_false(socl_check_build_options(cases[i][0], NULL));
    }
    g_assert_true(socl_check_build_options("-cl-mad-enable -cl-opt-disable -DX", NULL));
}

static void test_debug_levels_are_accepted(void)
{
    assert_kernel_named("-g -g0 -g1 -g2 -g3 -gline-tables-only", "unnamed");
    test_build_fails("named.cl", "-g4", SOCL_ERROR_OPTIONS, "'-g4' is not a build option");
}

/* Writes folder/name.h, which names the kernel, and gives the file's path. */
static char *write_header(const char *folder, const char *name)
{
    char *path = g_build_filename(folder, "name.h", NULL);
    g_autofree char *text = g_strdup_printf("#define NAME %s\n", name);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static void test_quoted_include_paths_with_spaces(void)
{
    g_autofree char *folder =
        g_test_build_filename(G_TEST_BUILT, "compiler", "my kernel headers", NULL);
    g_free(write_header(folder, "included"));
    static const char *const forms[][2] = {
        {"-I \"", "\""}, {"-I\"", "\""}, {"\"-I", "\""}, {"-I '", "'"}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *options =
            g_strconcat(forms[i][0], folder, forms[i][1], " -DHEADER=\\\"name.h\\\"", NULL);
        assert_kernel_named(options, "included");
    }
}

static void test_cache_follows_included_files(void)
{
    g_autofree char *first = g_test_build_filename(G_TEST_BUILT, "compiler", "first", NULL);
    g_autofree char *second = g_test_build_filename(G_TEST_BUILT, "compiler", "second", NULL);
    g_autofree char *options =
        g_strdup_printf("-I\"%s\" -I\"%s\" -DHEADER=<name.h>", first, second);

    g_autofree char *shadow = write_header(first, "shadow");
    assert_kernel_named(options, "shadow");
    g_assert_cmpint(g_remove(shadow), ==, 0);
    g_free(write_header(second, "one"));
    assert_kernel_named(options, "one");
    assert_kernel_named(options, "one");
    g_free(write_header(second, "two"));
    assert_kernel_named(options, "two");
    g_free(write_header(first, "again"));
    assert_kernel_named(options, "again");
}

static void test_cache_follows_the_current_folder(void)
{
    g_autofree char *start = g_get_current_dir();
    static const char *const names[] = {"here", "there"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *folder = g_test_build_filename(G_TEST_BUILT, "compiler", names[i], NULL);
        g_free(write_header(folder, names[i]));
        g_assert_cmpint(g_chdir(folder), ==, 0);
        assert_kernel_named("-DHEADER=<name.h>", names[i]);
    }
    g_assert_cmpint(g_chdir(start), ==, 0);
}

static void test_cache_tells_targets_apart(void)
{
    g_autofree char *text = test_program_text("real_types.cl");
    g_autoptr(GString) log = g_string_new(NULL);
    socl_module_unref(test_build("real_types.cl", NULL));

    socl_target single_only = test_host;
    single_only.capabilities &= ~STREAMOCL_TARGET_FP64;
    g_assert_null(socl_build(&single_only, text, NULL, log, NULL));
    test_assert_contains(log->str, "cl_khr_fp64");
}

static void test_small_target_without_libraries(void)
{
    static const socl_target small = {
        .triple = "riscv32-unknown-elf",
        .cpu = "generic-rv32",
        .features = "+m,+a,+zfinx",
        .pointer_bits = 32,
        .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_IMAGES,
    };
    g_autofree char *text = test_program_text("real_types.cl");
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_module) module = socl_build(&small, text, NULL, log, &error);
    g_assert_no_error(error);
    g_autoptr(socl_kernel_ir) ir = test_kernel_ir(module, "precise");
    g_autoptr(socl_code) code = socl_generate(ir, &(socl_variant){0}, &error);
    g_assert_no_error(error);

    gsize size = 0;
    const Elf32_Ehdr *object = g_bytes_get_data(code->object, &size);
    g_assert_cmpint(object->e_ident[EI_CLASS], ==, ELFCLASS32);
    g_assert_cmpint(object->e_machine, ==, EM_RISCV);
    g_assert_null(memmem(object, size, "Sleef_", strlen("Sleef_")));
}

static void test_kernel_may_have_a_builtins_name(void)
{
    g_autoptr(socl_module) module = test_build("namesake.cl", NULL);
    socl_kernel_ir_free(test_kernel_ir(module, "normalize"));
}

static void test_warnings_survive_the_cache(void)
{
    g_autofree char *text = test_program_text("faulty.cl");
    for (int round = 0; round < 2; round++) {
        g_autoptr(GString) log = g_string_new(NULL);
        g_autoptr(socl_module) module = socl_build(&test_host, text, "-DFAULT=8", log, NULL);
        g_assert_nonnull(module);
        test_assert_contains(log->str, "warning: a mere warning");
    }
    test_build_fails("faulty.cl", "-DFAULT=8 -Werror", SOCL_ERROR_COMPILE, "error: a mere warning");
}

static void test_faults_are_explained(void)
{
    static const char *const cases[][2] = {
        {"-DFAULT=1", "program.cl:28:12: error: use of undeclared identifier 'undeclared'"},
        {"-DFAULT=2", "'elsewhere' is used but never defined"},
        {"-DFAULT=3", "'table' is used but never defined"},
        {"-DFAULT=4", "'ping' is recursive"},
        {"-DFAULT=5", "assembly"},
        {"-DFAULT=6", "another kind of device"},
        {"-DFAULT=7", "'min(pair)' is used but never defined"},
        {"-DFAULT=10", "'maybe_assembly' contains inline assembly"},
        {"-DFAULT=11", "'table' is used but never defined"},
        {"-DFAULT=12", "'faulty' contains inline assembly"},
        {"-DFAULT=13", "kernel functions cannot be declared static"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        test_build_fails("faulty.cl", cases[i][0], SOCL_ERROR_COMPILE, cases[i][1]);
}

static void test_crash_pragmas_do_nothing(void)
{
    g_autoptr(socl_module) module = test_build("faulty.cl", "-DFAULT=9");
    g_assert_cmpuint(socl_module_kernel_count(module), ==, 1);
}

static void *build_deep_kernel(void *unused)
{
    (void)unused;
    g_autoptr(socl_module) module = test_build("huge.cl", NULL);
    return test_kernel_ir(module, "deep");
}

static void test_deep_nesting_on_a_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    g_assert_cmpint(pthread_attr_setstacksize(&attributes, (size_t)64 << 10), ==, 0);
    pthread_t thread;
    g_assert_cmpint(pthread_create(&thread, &attributes, build_deep_kernel, NULL), ==, 0);
    void *ir = NULL;
    pthread_join(thread, &ir);
    pthread_attr_destroy(&attributes);
    g_assert_nonnull(ir);
    socl_kernel_ir_free(ir);
}

static void test_exponential_inlining_is_refused(void)
{
    g_autoptr(socl_module) module = test_build("huge.cl", NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(socl_kernel_ir_new(module, test_kernel_index(module, "exponential"), &error));
    g_assert_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN);
    test_assert_contains(error->message, "too large");
}

static socl_module *compile(const char *name)
{
    g_autofree char *text = test_program_text(name);
    g_autofree char *header_text = test_program_text("twice.h");
    const socl_header header = {"maths/twice.h", header_text};
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    socl_module *module = socl_compile(&test_host, text, NULL, &header, 1, log, &error);
    g_assert_no_error(error);
    g_assert_cmpint(socl_module_get_kind(module), ==, SOCL_MODULE_OBJECT);
    return module;
}

static void test_linking_through_a_library(void)
{
    g_autoptr(socl_module) caller = compile("caller.cl");
    g_autoptr(socl_module) callee = compile("callee.cl");
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(socl_module) library =
        socl_link(&test_host, &callee, 1, "-create-library", log, NULL);
    g_assert_cmpint(socl_module_get_kind(library), ==, SOCL_MODULE_LIBRARY);

    socl_module *const inputs[] = {library, caller};
    g_autoptr(socl_module) linked = socl_link(&test_host, inputs, 2, NULL, log, NULL);
    g_assert_cmpint(socl_module_get_kind(linked), ==, SOCL_MODULE_EXECUTABLE);
    g_assert_cmpstr(log->str, ==, "");
    socl_kernel_ir_free(test_kernel_ir(linked, "caller"));
}

static void assert_link_fails(socl_module *const *inputs, size_t count, const char *message)
{
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(socl_link(&test_host, inputs, count, NULL, log, &error));
    g_assert_error(error, SOCL_ERROR, SOCL_ERROR_LINK);
    test_assert_contains(log->str, message);
}

static void test_link_errors_are_explained(void)
{
    g_autoptr(socl_module) caller = compile("caller.cl");
    g_autoptr(socl_module) callee = compile("callee.cl");
    assert_link_fails(&caller, 1, "'twice' is used but never defined");
    assert_link_fails((socl_module *[]){caller, callee, callee}, 3, "multiply defined");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/options/definitions", test_definitions_reach_the_preprocessor);
    g_test_add_func("/options/predefined-macros", test_predefined_macros);
    g_test_add_func("/options/bad-ones-are-named", test_bad_options_are_named);
    g_test_add_func("/options/debug-levels", test_debug_levels_are_accepted);
    g_test_add_func("/options/quoted-include-paths", test_quoted_include_paths_with_spaces);
    g_test_add_func("/cache/follows-included-files", test_cache_follows_included_files);
    g_test_add_func("/cache/follows-the-current-folder", test_cache_follows_the_current_folder);
    g_test_add_func("/cache/tells-targets-apart", test_cache_tells_targets_apart);
    g_test_add_func("/cache/keeps-warnings", test_warnings_survive_the_cache);
    g_test_add_func("/build/small-target", test_small_target_without_libraries);
    g_test_add_func("/build/kernel-with-a-builtins-name", test_kernel_may_have_a_builtins_name);
    g_test_add_func("/build/faults-are-explained", test_faults_are_explained);
    g_test_add_func("/build/crash-pragmas-do-nothing", test_crash_pragmas_do_nothing);
    g_test_add_func("/build/deep-nesting-on-a-small-stack", test_deep_nesting_on_a_small_stack);
    g_test_add_func("/build/exponential-inlining", test_exponential_inlining_is_refused);
    g_test_add_func("/link/through-a-library", test_linking_through_a_library);
    g_test_add_func("/link/errors-are-explained", test_link_errors_are_explained);
    return g_test_run();
}
