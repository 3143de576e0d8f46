/* The cache of shapes, the limits on effort, grid-stride loops, and relations as text and in
 * binaries. */
#include "compiler/check/hook.h"
#include "subject.h"

#include <llvm-c/blake3.h>
#include <string.h>

static subject *load(const char *folder, const char *file, const char *kernel)
{
    g_autofree char *source = subject_read(folder, file);
    g_autoptr(socl_module) module = subject_build(source, "-w");
    return subject_new(module, kernel);
}

static void test_wavefront_shares_shapes(void)
{
    g_autoptr(subject) kernel = load("patterns", "stencils.cl", "wavefront");
    for (int diagonal = 0; diagonal < 256; diagonal++) {
        g_autofree char *launch =
            g_strdup_printf("%d 16 pitch=4097 diagonal=%d", 16 * (diagonal + 1), diagonal);
        subject_parse_launch(kernel, launch);
        subject_specialise(kernel);
        const socl_region *corner = &kernel->footprint.regions[0];
        g_assert_cmpint(corner->precision, ==, SOCL_EXACT);
        g_assert_cmpint(corner->base, ==, (int64_t)diagonal * 16 * 4097 * 4);
        g_assert_cmpuint(corner->cells.end[0], ==, diagonal + 1);
    }
    g_assert_cmpuint(socl_relations_shapes(kernel->relations), <=, 3);
}

static void test_time_steps_share_shapes(void)
{
    g_autoptr(subject) kernel = load("kernels", "time_steps.cl", "many_quotients");
    subject_parse_launch(kernel, "552960 64");
    for (int step = 0; step < 8; step++) {
        subject_set_integer(kernel, "step", step);
        subject_specialise(kernel);
    }
    g_assert_cmpuint(socl_relations_shapes(kernel->relations), <=, 4);
}

static void test_endless_shapes_fall_back(void)
{
    enum { LAUNCHES = 20000 };
    g_autoptr(subject) kernel = load("patterns", "stencils.cl", "five_points");
    subject_parse_launch(kernel, "16x16 4x4 h=16");
    for (int width = 16; width < LAUNCHES; width++) {
        subject_set_integer(kernel, "w", width);
        subject_specialise(kernel);
    }
    g_assert_cmpuint(socl_relations_shapes(kernel->relations), <, LAUNCHES / 10);
    g_assert_cmpint(kernel->footprint.regions[0].precision, ==, SOCL_WHOLE);

    /* Launches that are large enough to repay it are analysed again. */
    subject_parse_launch(kernel, "8192x8192 4x4 w=8192 h=8192");
    subject_specialise(kernel);
    g_assert_cmpint(kernel->footprint.regions[0].precision, ==, SOCL_EXACT);
}

static gboolean covers(const subject *kernel, uint64_t item, int64_t offset)
{
    for (uint32_t i = 0; i < kernel->footprint.region_count; i++)
        if (socl_region_covers(&kernel->footprint.regions[i], (uint64_t[3]){item}, offset) > 0)
            return TRUE;
    return FALSE;
}

/* What work-item 7 of each kernel in large.cl writes when n is 1000. */
static uint32_t known_index(const char *name)
{
    uint32_t i = 7;
    for (int k = 0; strcmp(name, "many_forks") == 0 && k < 64; k++)
        i = i > 500 ? 2 * (1000 - i) : (2 * i) + 1;
    for (int k = 0; strcmp(name, "deep_expression") == 0 && k < 1024; k++)
        i = ((i ^ i >> 7) * 31) + 1000;
    return i & 1023;
}

static void test_large_kernels_end_soundly(void)
{
    g_autofree char *source = subject_read("kernels", "large.cl");
    g_autoptr(socl_module) module = subject_build(source, "-w");
    for (uint32_t i = 0; i < socl_module_kernel_count(module); i++) {
        g_autoptr(subject) kernel = subject_new(module, socl_module_kernel(module, i)->name);
        subject_parse_launch(kernel, "1000 8 n=1000");
        subject_specialise(kernel);
        g_assert_cmpuint(kernel->footprint.region_count, <=, 24);
        g_assert_true(covers(kernel, 7, 4 * (int64_t)known_index(kernel->info->name)));
        g_autoptr(GArray) accesses = socl_relations_explain(kernel->relations);
        g_assert_cmpuint(accesses->len, >, 0);
    }
}

static gboolean widen(subject *kernel, int64_t a, int64_t b)
{
    subject_parse_launch(kernel, "64 16 n=1000");
    subject_set_integer(kernel, "a", a);
    subject_set_integer(kernel, "b", b);
    const gboolean widened = socl_relations_widen(kernel->relations, &kernel->range,
                                                  kernel->arguments, ABS(a - b) < 4000);
    g_assert_cmpuint(kernel->range.global_size[0], ==, kernel->range.group_count[0] * 16);
    return widened;
}

static void test_only_independent_loops_widen(void)
{
    g_autofree char *source = subject_read("kernels", "strides.cl");
    g_autoptr(socl_module) module = subject_build(source, "-w");
    for (uint32_t i = 0; i < socl_module_kernel_count(module); i++) {
        const char *name = socl_module_kernel(module, i)->name;
        g_autoptr(subject) kernel = subject_new(module, name);
        g_test_message("%s", name);
        g_assert_cmpint(widen(kernel, 0x10000, 0x20000), ==, !g_str_has_prefix(name, "keeps_"));
        if (strcmp(name, "shifts") != 0)
            g_assert_cmpuint(kernel->range.global_size[0], ==,
                             g_str_has_prefix(name, "keeps_") ? 64 : 1008);
    }
}

static void test_widening_minds_aliases(void)
{
    g_autoptr(subject) kernel = load("kernels", "strides.cl", "shifts");
    g_assert_false(widen(kernel, 0x10000, 0x10000));
    g_assert_true(widen(kernel, 0x10000, 0x10000 + (64 * 4)));
}

static void test_explain(void)
{
    g_autoptr(subject) kernel = load("kernels", "strides.cl", "widens_gather");
    g_autoptr(GArray) accesses = socl_relations_explain(kernel->relations);
    g_assert_cmpuint(accesses->len, ==, 3);
    const socl_source_access *gather = &g_array_index(accesses, socl_source_access, 1);
    g_assert_cmpstr(gather->fallback, ==, "the index depends on data");
    const socl_source_access *store = &g_array_index(accesses, socl_source_access, 2);
    g_assert_null(store->fallback);
    g_assert_cmpuint(store->line, ==, 13);
    g_assert_cmpuint(store->mode, ==, SOCL_WRITE);
    g_assert_cmpstr(store->relation, ==,
                    "[global_x, n] -> { [x] -> a[o] : exists (k0 : 4*x + 4*global_x*k0 <= o < "
                    "4*x + 4*global_x*k0 + 4 and x + global_x*k0 < n and k0 >= 0) }");
}

static void test_origins(void)
{
    static const struct {
        const char *file, *kernel;
        socl_origin origin;
    } cases[] = {
        {"stencils.cl", "five_points", SOCL_FROM_POLLY},
        {"stencils.cl", "wavefront", SOCL_FROM_POLLY},
        {"loops.cl", "product", SOCL_FROM_POLLY},
        {"loops.cl", "exits_on_branches", SOCL_FROM_POLLY},
        {"loops.cl", "search", SOCL_FROM_BOTH},
        {"subscripts.cl", "indirect", SOCL_FROM_BOTH},
        {"subscripts.cl", "through_an_integer", SOCL_FROM_FALLBACK},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(subject) kernel = load("patterns", cases[i].file, cases[i].kernel);
        g_assert_cmpint(socl_relations_origin(kernel->relations), ==, cases[i].origin);
    }
}

static void test_context_is_checked_for_each_shape(void)
{
    g_autoptr(subject) kernel = load("kernels", "overwrites.cl", "overflows");
    subject_parse_launch(kernel, "100 4 start=1");
    subject_specialise(kernel);
    g_assert_cmpuint(socl_relations_rejections(kernel->relations), ==, 0);
    subject_parse_launch(kernel, "100 4 start=2147483600");
    subject_specialise(kernel);
    g_assert_cmpuint(socl_relations_rejections(kernel->relations), ==, 1);
    g_assert_true(covers(kernel, 47, 47));
    g_assert_false(covers(kernel, 48, 48));
}

/* Gives a changed binary of format 2 a digest that fits. */
static void reseal(GByteArray *binary)
{
    enum { VERSION = 8, DIGEST = 12, FIELDS = DIGEST + LLVM_BLAKE3_OUT_LEN };
    llvm_blake3_hasher hasher;
    llvm_blake3_hasher_init(&hasher);
    llvm_blake3_hasher_update(&hasher, binary->data + VERSION, DIGEST - VERSION);
    llvm_blake3_hasher_update(&hasher, binary->data + FIELDS, binary->len - FIELDS);
    llvm_blake3_hasher_finalize(&hasher, binary->data + DIGEST, LLVM_BLAKE3_OUT_LEN);
}

static char *file_of_first_access(const GByteArray *binary)
{
    g_autoptr(socl_module) module = subject_load(binary->data, binary->len);
    g_autoptr(subject) kernel = subject_new(module, "affine");
    g_autoptr(GArray) accesses = socl_relations_explain(kernel->relations);
    return g_strdup(g_array_index(accesses, socl_source_access, 0).file);
}

/* A mark in the stored relations shows whether they were used, or derived again. */
static void test_binary_holds_relations(void)
{
    g_autofree char *source = subject_read("kernels", "affine.cl");
    g_autoptr(socl_module) module = subject_build(source, NULL);
    g_autoptr(socl_module) again = subject_build(source, NULL);
    GBytes *bytes = socl_binary_with_relations(module);
    g_assert_true(g_bytes_equal(bytes, socl_binary_with_relations(again)));
    g_autoptr(GByteArray) binary = g_bytes_unref_to_array(g_bytes_ref(bytes));
    for (guint i = 0; i < binary->len; i++) {
        binary->data[i] ^= 1 << (i % 8);
        g_assert_null(subject_load(binary->data, binary->len));
        binary->data[i] ^= 1 << (i % 8);
        g_assert_null(subject_load(binary->data, i));
    }

    const size_t annex = g_bytes_get_size(socl_module_binary(module));
    for (size_t i = annex; i + strlen("program.cl") < binary->len; i++)
        if (memcmp(binary->data + i, "program.cl", strlen("program.cl")) == 0)
            binary->data[i] = 'P';
    reseal(binary);
    g_autofree char *stored = file_of_first_access(binary);
    g_assert_cmpstr(stored, ==, "Program.cl");

    binary->data[annex + sizeof(size_t)]++; /* the ID of the build */
    reseal(binary);
    g_autofree char *derived = file_of_first_access(binary);
    g_assert_cmpstr(derived, ==, "program.cl");

    binary->data[binary->len - 2] = 1; /* the length of the annex */
    reseal(binary);
    g_assert_null(subject_load(binary->data, binary->len));
}

/* A right analysis never lets checked code do this, so the test plays the code's part. */
static void test_checker_sees_access_outside_footprint(void)
{
    g_autoptr(subject) kernel = load("patterns", "stencils.cl", "guarded");
    subject_parse_launch(kernel, "64 16 n=60");
    subject_specialise(kernel);
    socl_checker *checker = socl_checker_new(kernel->ir, &kernel->range, &kernel->footprint);
    socl_checker_bind(checker, 1, 0x1000, 256);
    socl_check_hook *hook = (socl_check_hook *)checker;
    g_assert_true(hook->check(hook, 0x1000 + 20, 4, SOCL_READ, 1, 7, 5, 0, 0));
    g_assert_true(hook->check(hook, 0x1000 + 20, 8, SOCL_READ, 1, 8, 5, 0, 0));
    g_assert_true(hook->check(hook, 0x1000 + 20, 4, SOCL_WRITE, 1, 9, 5, 0, 0));

    g_autoptr(GString) report = g_string_new(NULL);
    socl_checker_finish(checker, report);
    g_assert_cmpstr(report->str, ==,
                    "streamocl: check: kernel guarded, line 8: work-item (5, 0, 0) reads 8 bytes "
                    "at offset 20 of argument 1 (x), outside its predicted footprint\n"
                    "streamocl: check: kernel guarded, line 9: work-item (5, 0, 0) writes 4 bytes "
                    "at offset 20 of argument 1 (x), outside its predicted footprint\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shapes/wavefront-shares-shapes", test_wavefront_shares_shapes);
    g_test_add_func("/shapes/time-steps-share-shapes", test_time_steps_share_shapes);
    g_test_add_func("/shapes/endless-shapes-fall-back", test_endless_shapes_fall_back);
    g_test_add_func("/limits/large-kernels-end-soundly", test_large_kernels_end_soundly);
    g_test_add_func("/strides/only-independent-loops-widen", test_only_independent_loops_widen);
    g_test_add_func("/strides/widening-minds-aliases", test_widening_minds_aliases);
    g_test_add_func("/explain/relations-and-fallbacks", test_explain);
    g_test_add_func("/polly/origins", test_origins);
    g_test_add_func("/polly/context-is-checked-for-each-shape",
                    test_context_is_checked_for_each_shape);
    g_test_add_func("/binary/holds-relations", test_binary_holds_relations);
    g_test_add_func("/checker/sees-access-outside-footprint",
                    test_checker_sees_access_outside_footprint);
    return g_test_run();
}
