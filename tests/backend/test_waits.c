/* Which kernels are taken to wait for other groups. tests/scheduler/test_ordered.c runs some. */
#include "rig.h"

static rig_program *program;

static void test_kernel(const void *name)
{
    const socl_kernel_traits *traits = socl_kernel_ir_traits(rig_kernel(program, name));
    g_assert_cmpint(traits->may_wait, ==, g_str_has_prefix(name, "waits"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    program = rig_build_file("native", "waits.cl", "-cl-std=CL3.0");
    for (uint32_t i = 0; i < socl_module_kernel_count(rig_module(program)); i++) {
        const char *name = socl_module_kernel(rig_module(program), i)->name;
        g_autofree char *path = g_strdelimit(g_strconcat("/waits/", name, NULL), "_", '-');
        g_test_add_data_func(path, name, test_kernel);
    }
    const int status = g_test_run();
    rig_program_free(program);
    return status;
}
