/* Programs in SPIR-V, from the files in modules/, which spirv-as assembles. */
#include "api/common.h"

#include <string.h>

/* `bits` may be 32 for a module whose only integer type is %size. */
static GBytes *assemble_for(const char *name, cl_uint bits)
{
    g_autofree char *path =
        g_strdup_printf("%s/spirv/modules/%s.spvasm", g_test_get_dir(G_TEST_DIST), name);
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *command =
        g_strdup_printf("sed 's/Physical64/Physical%u/; /^%%size =/s/64/%u/' %s |"
                        "spirv-as --target-env spv1.4 -o - - | base64",
                        bits, bits, quoted);
    g_autofree char *text = NULL;
    g_assert_true(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", command, NULL}, NULL,
                               G_SPAWN_DEFAULT, NULL, NULL, &text, NULL, NULL, NULL));
    size_t size = 0;
    guchar *bytes = g_base64_decode(text, &size);
    g_assert_cmpuint(size, >, 0);
    return g_bytes_new_take(bytes, size);
}

static cl_uint address_bits(const test_cl *cl)
{
    return ASK(cl_uint, clGetDeviceInfo, cl->device, CL_DEVICE_ADDRESS_BITS);
}

static cl_program create_from(const test_cl *cl, GBytes *module, cl_int *status)
{
    return clCreateProgramWithIL(cl->context, g_bytes_get_data(module, NULL),
                                 g_bytes_get_size(module), status);
}

static cl_program create(const test_cl *cl, const char *name)
{
    g_autoptr(GBytes) module = assemble_for(name, address_bits(cl));
    cl_int status = CL_SUCCESS;
    cl_program program = create_from(cl, module, &status);
    assert_cl(status);
    return program;
}

static cl_program build(const test_cl *cl, const char *name)
{
    cl_program program = create(cl, name);
    assert_cl(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
    return program;
}

/* Runs one group of the kernel "run" on a buffer, and returns what that then holds. */
static void *run(const test_cl *cl, cl_program program, size_t items, size_t bytes,
                 const void *start)
{
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "run");
    g_auto(cl_mem) data = test_cl_buffer(cl, bytes, start);
    test_cl_set_args(kernel, ARG(data));
    test_cl_launch(cl, kernel, (test_range){.global = {items}, .local = {items}});
    return test_cl_read(cl, data);
}

static cl_int run_for_int(const test_cl *cl, cl_program program, size_t items)
{
    g_autofree cl_int *result = run(cl, program, items, sizeof(cl_int), NULL);
    return *result;
}

static void assert_build_fails(const test_cl *cl, cl_program program, const char *reason)
{
    assert_status(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    g_autofree char *log = test_cl_build_log(cl, program);
    g_assert_nonnull(strstr(log, reason));
}

/* ---- What modules compute ---- */

static void assert_results(const char *name, const cl_int *start, const cl_int *expected,
                           size_t count)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, name);
    g_autofree cl_int *results = run(cl, program, 1, count * sizeof *start, start);
    for (size_t i = 0; i < count; i++)
        g_assert_cmpint(results[i], ==, expected[i]);
}

static void test_instructions(void)
{
    const cl_int start[16] = {7, -3, 0x01ff02fe};
    const cl_int expected[16] = {-2, 1, -21, -1, -2, 0x01ff07fe, (cl_int)0xe0000000, 10, -758, -1,
                                 -2, 1, 7,   -3, 8,  9};
    assert_results("instructions", start, expected, G_N_ELEMENTS(expected));
}

static void test_groups(void)
{
    enum { ITEMS = 12 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "groups");
    g_autofree cl_int8 *results = run(cl, program, ITEMS, ITEMS * sizeof(cl_int8), NULL);
    for (int i = 0; i < ITEMS; i++) {
        const int first = (i & ~3) - 2;
        const cl_int8 expected = {{i % 4, first, i < 4 ? -1 : first + 3, (2 * (i & ~1)) - 3,
                                   (i ^ 1) - 2, first + ((i + 1) % 4), i < 4, i}};
        g_assert_cmpmem(&results[i], sizeof expected, &expected, sizeof expected);
    }
}

static void test_products_of_a_group(void)
{
    enum { ITEMS = 10, FACTORIAL = 3628800 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "products");
    g_autofree cl_int2 *results = run(cl, program, ITEMS, ITEMS * sizeof(cl_int2), NULL);
    for (int i = 0, product = 1; i < ITEMS; product *= ++i) {
        g_assert_cmpint(results[i].s[0], ==, product);
        g_assert_cmpint(results[i].s[1], ==, FACTORIAL);
    }
}

static void test_operands_that_llvm_lacks(void)
{
    const cl_int start[8] = {7, -3};
    const cl_int expected[8] = {7, 14, -2, 31, 14, 7, 1, -3};
    assert_results("operands", start, expected, G_N_ELEMENTS(expected));
}

static void test_only_entry_points_name_kernels(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "names");
    g_assert_cmpuint(ASK(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), ==, 2);
    g_assert_cmpint(run_for_int(cl, program, 1), ==, 42);
}

static void test_initialisers(void)
{
    enum { ITEMS = 1024, GROUP = 16 };
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "initialisers");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "run");
    g_auto(cl_mem) data = test_cl_buffer(cl, ITEMS * sizeof(cl_int), NULL);
    test_cl_set_args(kernel, ARG(data));
    test_cl_launch(cl, kernel, (test_range){.global = {ITEMS}, .local = {GROUP}});
    g_autofree cl_int *results = test_cl_read(cl, data);
    for (int i = 0; i < ITEMS; i++)
        g_assert_cmpint(results[i], ==, GROUP + 10);
}

static void test_extremes_of_floats(void)
{
    const cl_float start[] = {-1, -2};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "extremes");
    g_autofree cl_float *sorted = run(cl, program, 1, sizeof start, start);
    g_assert_cmpfloat(sorted[0], ==, -2);
    g_assert_cmpfloat(sorted[1], ==, -1);
}

static void test_images(void)
{
    cl_float pixels[] = {2, 4};
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "image");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "run");
    g_auto(cl_mem) data = test_cl_buffer(cl, sizeof(cl_float4), NULL);
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 2, .image_height = 1};
    g_auto(cl_mem) image = clCreateImage(cl->context, CL_MEM_COPY_HOST_PTR,
                                         &(cl_image_format){CL_R, CL_FLOAT}, &shape, pixels, NULL);
    g_auto(cl_sampler) nearest =
        clCreateSampler(cl->context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    test_cl_set_args(kernel, ARG(data), ARG(image), ARG(nearest));
    test_cl_launch(cl, kernel, (test_range){.global = {1}});
    g_autofree cl_float *colour = test_cl_read(cl, data);
    g_assert_cmpfloat(colour[0], ==, 43);
}

static void test_colours_have_the_sign_of_their_format(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "image");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "copy");
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        cl_uchar pixels[] = {200, 0};
        const cl_image_format format = {CL_R, is_signed ? CL_SIGNED_INT8 : CL_UNSIGNED_INT8};
        const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 2};
        g_auto(cl_mem) image =
            clCreateImage(cl->context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL);
        g_auto(cl_mem) data = test_cl_buffer(cl, sizeof(cl_int4), NULL);
        test_cl_set_args(kernel, ARG(data), ARG(image));
        test_cl_launch(cl, kernel, (test_range){.global = {1}});
        g_autofree cl_int *colour = test_cl_read(cl, data);
        g_assert_cmpint(colour[0], ==, is_signed ? -56 : 200);
        assert_cl(clEnqueueReadImage(cl->queue, image, CL_TRUE, (size_t[]){0, 0, 0},
                                     (size_t[]){2, 1, 1}, 0, 0, pixels, 0, NULL, NULL));
        g_assert_cmpint(pixels[1], ==, 200);
    }
}

/* ---- Programs ---- */

static void test_specialisation(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "constants");
    g_assert_cmpint(run_for_int(cl, program, 1), ==, 0);

    const cl_uint count = 5;
    const cl_uchar enabled = 2;
    assert_status(clSetProgramSpecializationConstant(program, 12, 4, &count), CL_INVALID_SPEC_ID);
    assert_status(clSetProgramSpecializationConstant(program, 11, 4, &count), CL_INVALID_VALUE);
    assert_status(clSetProgramSpecializationConstant(program, 10, 4, NULL), CL_INVALID_VALUE);
    assert_cl(clSetProgramSpecializationConstant(program, 10, 4, &count));
    assert_cl(clSetProgramSpecializationConstant(program, 11, 1, &enabled));
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    g_assert_cmpint(run_for_int(cl, program, count), ==, 40);

    g_autoptr(GBytes) given = assemble_for("constants", 64);
    char kept[4096];
    size_t size = 0;
    assert_cl(clGetProgramInfo(program, CL_PROGRAM_IL, sizeof kept, kept, &size));
    g_assert_cmpmem(kept, size, g_bytes_get_data(given, NULL), g_bytes_get_size(given));
}

static void test_links_with_source(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) importer = create(cl, "importer");
    g_auto(cl_program) exporter = test_cl_program(cl, "spirv/modules/exporter.cl");
    assert_build_fails(cl, importer, "'mark' is used but never defined");
    assert_status(clSetProgramSpecializationConstant(exporter, 0, 1, ""), CL_INVALID_PROGRAM);

    const cl_program parts[] = {importer, exporter};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        assert_cl(clCompileProgram(parts[i], 0, NULL, "-cl-std=CL3.0", 0, NULL, NULL, NULL, NULL));
    g_auto(cl_program) linked =
        clLinkProgram(cl->context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL);
    g_autofree char *log = test_cl_build_log(cl, linked);
    g_assert_cmpstr(log, ==, "");
    g_assert_cmpint(run_for_int(cl, linked, 1), ==, 42);
}

static void test_binary(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) original = build(cl, "chain");
    const size_t size = ASK(size_t, clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
    g_autofree unsigned char *binary = g_malloc(size);
    assert_cl(
        clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL));
    g_auto(cl_program) program = clCreateProgramWithBinary(
        cl->context, 1, &cl->device, &size, (const unsigned char *[]){binary}, NULL, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "square");
    char name[8];
    assert_cl(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    g_assert_cmpstr(name, ==, "out");
}

static void test_other_byte_order(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    size_t size = 0;
    g_autofree uint32_t *words = g_bytes_unref_to_data(assemble_for("chain", 64), &size);
    for (size_t i = 0; i < size / 4; i++)
        words[i] = GUINT32_SWAP_LE_BE(words[i]);
    g_auto(cl_program) program = clCreateProgramWithIL(cl->context, words, size, NULL);
    assert_cl(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

/* ---- Chains ---- */

enum { STAGES = 3 };

static void test_chain_of_buffers(const void *name)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    const size_t count = sized(1 << 20, 1 << 14);
    g_auto(cl_program) program = build(cl, "chain");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, name);
    const gboolean is_rounded = g_str_equal(name, "square_rounded");
    if (is_rounded)
        assert_cl(clSetKernelArg(kernel, 2, sizeof count, &count));
    g_autofree float *start = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        start[i] = (float)(i % 3);

    const uint64_t fused = own_figure("launches_fused");
    g_auto(cl_mem) data = test_cl_buffer(cl, count * sizeof(float), start);
    for (int stage = 0; stage < STAGES; stage++) {
        cl_mem next = clCreateBuffer(cl->context, 0, count * sizeof(float), NULL, NULL);
        test_cl_set_args(kernel, ARG(data), ARG(next));
        test_cl_launch(cl, kernel, (test_range){.global = {count + (is_rounded ? 32 : 0)}});
        assert_cl(clReleaseMemObject(data));
        data = next;
    }
    g_autofree float *result = test_cl_read(cl, data);
    for (size_t i = 0; i < count; i++)
        g_assert_cmpfloat(result[i], ==, i % 3 == 2 ? 256 : start[i]);
    g_assert_cmpuint(own_figure("launches_fused") - fused, ==, STAGES);
}

static void test_chain_of_fields(void)
{
    const size_t count = 1 << 20;
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = build(cl, "chain");
    g_auto(cl_kernel) kernel = test_cl_kernel(program, "square_fields");
    float *arrays[STAGES + 1];
    for (int i = 0; i <= STAGES; i++)
        arrays[i] = clSVMAlloc(cl->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, count * sizeof(float), 0);
    for (size_t i = 0; i < count; i++)
        arrays[0][i] = (float)(i % 3);

    const uint64_t fused = own_figure("launches_fused");
    for (int stage = 0; stage < STAGES; stage++) {
        assert_cl(clSetKernelArg(kernel, 0, 2 * sizeof(float *), (void *)&arrays[stage]));
        test_cl_launch(cl, kernel, (test_range){.global = {count}});
    }
    assert_cl(clFinish(cl->queue));
    for (size_t i = 0; i < count; i++)
        g_assert_cmpfloat(arrays[STAGES][i], ==, i % 3 == 2 ? 256 : arrays[0][i]);
    g_assert_cmpuint(own_figure("launches_fused") - fused, ==, STAGES);
    for (int i = 0; i <= STAGES; i++)
        clSVMFree(cl->context, arrays[i]);
}

/* ---- Refusals ---- */

static void test_malformed(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    size_t size = 0;
    g_autofree uint32_t *words = g_bytes_unref_to_data(assemble_for("importer", 64), &size);
    assert_fails(CL_INVALID_VALUE, clCreateProgramWithIL, cl->context, NULL, size);
    /* Its declarations alone are a module, until an entry point names a function. */
    const size_t first_whole = 72;
    for (size_t part = 0; part < size; part += 1 + (part + 1 == first_whole))
        assert_fails(CL_INVALID_VALUE, clCreateProgramWithIL, cl->context, words, part);

    /* The magic number, the version, the bound, and the first instruction's length and opcode. */
    static const uint32_t damages[][2] = {{0, 0},  {1, 0x10500},    {3, 2},      {3, UINT32_MAX},
                                          {5, 17}, {5, 0xffff0011}, {5, 0x2ffff}};
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        g_autofree uint32_t *damaged = g_memdup2(words, size);
        damaged[damages[i][0]] = damages[i][1];
        assert_fails(CL_INVALID_VALUE, clCreateProgramWithIL, cl->context, damaged, size);
    }
    g_autoptr(GBytes) ill_typed = assemble_for("ill_typed", 64);
    assert_fails(CL_INVALID_VALUE, create_from, cl, ill_typed);
}

static void test_random_damage(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < (g_test_thorough() ? 1000 : 30); round++) {
        size_t size = 0;
        g_autofree uint32_t *words =
            g_bytes_unref_to_data(assemble_for(round % 2 ? "instructions" : "groups", 64), &size);
        words[g_rand_int_range(random, 0, (int)(size / 4))] ^= 1U << g_rand_int_range(random, 0, 5);
        cl_int status = CL_SUCCESS;
        g_auto(cl_program) program = clCreateProgramWithIL(cl->context, words, size, &status);
        assert_status(status, program ? CL_SUCCESS : CL_INVALID_VALUE);
    }
}

static void test_absent_capability(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_auto(cl_program) program = create(cl, "pipe");
    assert_build_fails(cl, program, "does not support the SPIR-V capability Pipes");
}

static void test_pointer_to_a_bit(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(GBytes) module = assemble_for("bit_pointer", 64);
    assert_fails(CL_INVALID_VALUE, create_from, cl, module);
}

static void test_address_width(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(GBytes) module = assemble_for("chain", address_bits(cl) == 64 ? 32 : 64);
    g_auto(cl_program) program = create_from(cl, module, NULL);
    assert_build_fails(cl, program, "the module has addresses of");
}

/* ---- The translator ---- */

static void assert_version(const test_cl *cl, cl_version version, const char *languages)
{
    char text[256];
    g_assert_cmpuint(ASK(cl_version, clGetPlatformInfo, cl->platform, CL_PLATFORM_NUMERIC_VERSION),
                     ==, version);
    g_assert_cmpuint(ASK(cl_version, clGetDeviceInfo, cl->device, CL_DEVICE_NUMERIC_VERSION), ==,
                     version);
    assert_cl(clGetDeviceInfo(cl->device, CL_DEVICE_IL_VERSION, sizeof text, text, NULL));
    g_assert_cmpstr(text, ==, languages);
    g_autofree char *options =
        g_strdup_printf("-DCONDITION=__OPENCL_VERSION__==3%u0", CL_VERSION_MINOR(version));
    assert_cl(clReleaseProgram(test_cl_build(cl, "compiler/programs/named.cl", options)));
}

static void test_with_translator(void)
{
    g_autoptr(test_cl) cl = test_cl_open(0);
    assert_version(cl, CL_MAKE_VERSION(3, 1, 0),
                   "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4");
}

static void test_without_translator(void)
{
    if (!in_child("PATH=/nowhere", "STREAMOCL_SPIRV_TRANSLATOR=", "STREAMOCL_LOG=warning")) {
        g_test_trap_assert_stderr("*translator*neither beside the compiler nor on PATH*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    assert_version(cl, CL_MAKE_VERSION(3, 0, 0), "");
    assert_fails(CL_INVALID_OPERATION, clCreateProgramWithIL, cl->context, "IL", 2);
}

static void test_endless_translator(void)
{
    g_autofree char *setting = g_strdup_printf(
        "STREAMOCL_SPIRV_TRANSLATOR=%s/spirv/endless_translator", g_test_get_dir(G_TEST_DIST));
    if (!in_child(setting, "STREAMOCL_COMPILE_SECONDS=1", "STREAMOCL_LOG=error")) {
        g_test_trap_assert_stderr("*translator*more than 1 s*");
        return;
    }
    g_autoptr(test_cl) cl = test_cl_open(0);
    g_autoptr(GBytes) module = assemble_for("chain", 64);
    assert_fails(CL_INVALID_VALUE, create_from, cl, module);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    rewrite_eagerly();
    g_test_add_func("/module/instructions", test_instructions);
    g_test_add_func("/module/groups", test_groups);
    g_test_add_func("/module/group-products", test_products_of_a_group);
    g_test_add_func("/module/operands", test_operands_that_llvm_lacks);
    g_test_add_func("/module/names", test_only_entry_points_name_kernels);
    g_test_add_func("/module/initialisers", test_initialisers);
    g_test_add_func("/module/extremes", test_extremes_of_floats);
    g_test_add_func("/module/images", test_images);
    g_test_add_func("/module/integer-colours", test_colours_have_the_sign_of_their_format);
    g_test_add_func("/program/specialisation", test_specialisation);
    g_test_add_func("/program/links-with-source", test_links_with_source);
    g_test_add_func("/program/binary", test_binary);
    g_test_add_func("/program/other-byte-order", test_other_byte_order);
    g_test_add_data_func("/chain/buffers", "square", test_chain_of_buffers);
    g_test_add_data_func("/chain/rounded-range", "square_rounded", test_chain_of_buffers);
    g_test_add_func("/chain/fields", test_chain_of_fields);
    g_test_add_func("/refusal/malformed", test_malformed);
    g_test_add_func("/refusal/random-damage", test_random_damage);
    g_test_add_func("/refusal/absent-capability", test_absent_capability);
    g_test_add_func("/refusal/pointer-to-a-bit", test_pointer_to_a_bit);
    g_test_add_func("/refusal/address-width", test_address_width);
    g_test_add_func("/translator/present", test_with_translator);
    g_test_add_func("/translator/absent", test_without_translator);
    g_test_add_func("/translator/endless", test_endless_translator);
    return g_test_run();
}
