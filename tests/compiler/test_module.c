/* Kernel signatures and traits, and program binaries. */
#include "compiler/frontend.h"
#include "util/error.h"

#include <CL/cl.h>
#include <string.h>

static const socl_kernel_info *kernel_info(const socl_module *module, const char *name)
{
    return socl_module_kernel(module, test_kernel_index(module, name));
}

/* Some ABIs split a small structure into several parameters, or join its members. */
static void assert_value_layout(const socl_module *module)
{
    static const struct {
        uint32_t size, alignment;
    } expected[] = {{1, 1}, {48, 16}, {5, 1}, {8, 4}, {16, 16}, {128, 128}, {4, 4}};
    const socl_kernel_info *info = kernel_info(module, "values");
    g_assert_cmpuint(info->arg_count, ==, G_N_ELEMENTS(expected));
    uint32_t end = sizeof(socl_hidden_args);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const socl_arg_info *arg = &info->args[i];
        g_assert_cmpint(arg->kind, ==, SOCL_ARG_VALUE);
        g_assert_cmpuint(arg->size, ==, expected[i].size);
        g_assert_cmpuint(arg->offset % expected[i].alignment, ==, 0);
        g_assert_cmpuint(arg->offset, >=, end);
        end = arg->offset + arg->size;
    }
    g_assert_cmpuint(info->argument_bytes, >=, end);
}

static void test_each_structure_is_one_argument(void)
{
    g_autoptr(socl_module) module = test_build("signatures.cl", NULL);
    assert_value_layout(module);
}

static void test_pointer_arguments(void)
{
    g_autoptr(socl_module) module = test_build("signatures.cl", "-cl-kernel-arg-info");
    g_assert_true(kernel_info(module, "pointers")->publishes_args);
    const socl_arg_info *args = kernel_info(module, "pointers")->args;
    g_assert_cmpint(args[0].kind, ==, SOCL_ARG_GLOBAL);
    g_assert_cmpstr(args[0].name, ==, "in");
    g_assert_cmpstr(args[0].type_name, ==, "float4*");
    g_assert_cmpuint(args[0].type_qualifiers, ==,
                     CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    g_assert_cmpint(args[1].kind, ==, SOCL_ARG_LOCAL);
    g_assert_cmpuint(args[1].type_qualifiers, ==, CL_KERNEL_ARG_TYPE_VOLATILE);
    g_assert_cmpint(args[2].kind, ==, SOCL_ARG_CONSTANT);
    g_assert_cmpstr(args[2].type_name, ==, "point*");
}

static void test_image_arguments(void)
{
    g_autoptr(socl_module) module = test_build("signatures.cl", NULL);
    const socl_arg_info *args = kernel_info(module, "images")->args;
    g_assert_cmpint(args[0].kind, ==, SOCL_ARG_IMAGE);
    g_assert_cmpuint(args[0].image_type, ==, CL_MEM_OBJECT_IMAGE2D_ARRAY);
    g_assert_cmpuint(args[0].access_qualifier, ==, CL_KERNEL_ARG_ACCESS_READ_ONLY);
    g_assert_cmpuint(args[1].image_type, ==, CL_MEM_OBJECT_IMAGE3D);
    g_assert_cmpuint(args[1].access_qualifier, ==, CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    g_assert_cmpint(args[2].kind, ==, SOCL_ARG_SAMPLER);
}

static void test_attributes(void)
{
    g_autoptr(socl_module) module = test_build("signatures.cl", NULL);
    const socl_kernel_info *info = kernel_info(module, "attributed");
    const uint64_t required[] = {4, 2, 1};
    g_assert_cmpmem(info->required_local_size, sizeof required, required, sizeof required);
    g_assert_cmpstr(info->attributes, ==, "vec_type_hint(uint4) reqd_work_group_size(4,2,1)");
}

static void test_traits_cover_callees_only(void)
{
    g_autoptr(socl_module) module = test_build("signatures.cl", NULL);
    g_autoptr(socl_kernel_ir) busy = test_kernel_ir(module, "cooperative");
    const socl_kernel_traits *traits = socl_kernel_ir_traits(busy);
    g_assert_true(traits->has_barriers && traits->uses_local_memory);
    g_assert_true(traits->uses_groups && traits->uses_printf);
    g_assert_cmpuint(traits->local_bytes, ==, 400);
    g_assert_cmpuint(traits->private_bytes, ==, 40);

    g_autoptr(socl_kernel_ir) plain = test_kernel_ir(module, "attributed");
    const socl_kernel_traits none = {0};
    g_assert_cmpmem(socl_kernel_ir_traits(plain), sizeof none, &none, sizeof none);
}

static void assert_opens(const void *binary, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_module) module = socl_module_from_binary(&test_host, binary, size, &error);
    g_assert_no_error(error);
    g_assert_cmpint(socl_module_get_kind(module), ==, SOCL_MODULE_EXECUTABLE);
    assert_value_layout(module);
    g_autoptr(socl_kernel_ir) ir = test_kernel_ir(module, "cooperative");
    g_assert_true(socl_kernel_ir_traits(ir)->has_barriers);
}

static void assert_refused(const socl_target *target, const void *binary, size_t size,
                           const char *reason)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(socl_module_from_binary(target, binary, size, &error));
    g_assert_error(error, SOCL_ERROR, SOCL_ERROR_BINARY);
    test_assert_contains(error->message, reason);
}

static GByteArray *fresh_binary(void)
{
    g_autoptr(socl_module) module = test_build("signatures.cl", NULL);
    return g_bytes_unref_to_array(g_bytes_ref(socl_module_binary(module)));
}

static void test_binary_round_trip(void)
{
    g_autoptr(GByteArray) binary = fresh_binary();
    assert_opens(binary->data, binary->len);
}

/* The file is the binary of signatures.cl as the first format had it. Never regenerate it. */
static void test_first_format_still_opens(void)
{
    g_autofree char *path = test_program_path("signatures.format1.bin");
    g_autofree char *binary = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &binary, &size, NULL));
    assert_opens(binary, size);
}

static void test_damaged_binaries_are_refused(void)
{
    g_autoptr(GByteArray) binary = fresh_binary();
    for (size_t i = 0; i < binary->len; i++) {
        assert_refused(&test_host, binary->data, i, "the program binary");
        binary->data[i] ^= 1 << (i % 8);
        assert_refused(&test_host, binary->data, binary->len, "the program binary");
        binary->data[i] ^= 1 << (i % 8);
    }
}

static void test_later_format_is_refused(void)
{
    g_autoptr(GByteArray) binary = fresh_binary();
    binary->data[strlen("SOCLPROG")] = 3;
    assert_refused(&test_host, binary->data, binary->len, "format version");
}

static void test_binary_needs_its_kind_of_device(void)
{
    g_autoptr(GByteArray) binary = fresh_binary();
    socl_target other = test_host;
    other.pointer_bits = 32;
    assert_refused(&other, binary->data, binary->len, "another kind of device");
    other = test_host;
    other.capabilities &= ~STREAMOCL_TARGET_IMAGES;
    assert_refused(&other, binary->data, binary->len, "another kind of device");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/signature/each-structure-is-one-argument",
                    test_each_structure_is_one_argument);
    g_test_add_func("/signature/pointers", test_pointer_arguments);
    g_test_add_func("/signature/images", test_image_arguments);
    g_test_add_func("/signature/attributes", test_attributes);
    g_test_add_func("/traits/cover-callees-only", test_traits_cover_callees_only);
    g_test_add_func("/binary/round-trip", test_binary_round_trip);
    g_test_add_func("/binary/first-format-still-opens", test_first_format_still_opens);
    g_test_add_func("/binary/damaged", test_damaged_binaries_are_refused);
    g_test_add_func("/binary/later-format", test_later_format_is_refused);
    g_test_add_func("/binary/other-device", test_binary_needs_its_kind_of_device);
    return g_test_run();
}
