#include "core/variables.h"

#include "core/launch.h"
#include "core/transfer.h"
#include "util/error.h"

static gboolean run_initialiser(socl_program *program, socl_mem *variables, GError **error)
{
    socl_queue *queue = socl_queue_new(program->context, variables->initialiser->device, 0, NULL);
    socl_kernel *kernel = socl_kernel_of(program, variables->initialiser);
    socl_place all = {.mem = variables, .rect = socl_linear_rect(0, variables->desc.size)};
    socl_enqueue_fill(&(socl_request){queue, .type = CL_COMMAND_FILL_BUFFER}, &all, &(char){0}, 1);
    gboolean succeeded = socl_enqueue_launch(
        &(socl_request){queue, CL_COMMAND_TASK, .blocking = TRUE}, kernel,
        (streamocl_range){.global_size = {1, 1, 1}, .local_size = {1, 1, 1}, .dimensions = 1},
        error);
    if (!succeeded && !*error)
        g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_DEVICE,
                            "the program's variables cannot be initialised");
    socl_release(kernel);
    socl_release(queue);
    return succeeded;
}

static gboolean make_for(socl_program *program, cl_uint index, GError **error)
{
    socl_device *device = program->served.items[index];
    socl_build_state *build = &program->builds[index];
    g_autoptr(socl_module) module = socl_program_module(program, device);
    if (!module || socl_module_variable_bytes(module) == 0 || build->variables)
        return TRUE;

    socl_mem_desc desc = {.type = CL_MEM_OBJECT_BUFFER,
                          .flags = CL_MEM_READ_WRITE,
                          .size = socl_module_variable_bytes(module)};
    socl_mem *variables = socl_mem_new(program->context, &desc, NULL, error);
    if (!variables)
        return FALSE;
    build->variables = variables;
    variables->initialiser =
        socl_device_kernel_new(device, module, socl_module_kernel_count(module), error);
    if (!variables->initialiser || !run_initialiser(program, variables, error))
        g_clear_pointer(&build->variables, socl_release);
    return build->variables != NULL;
}

gboolean socl_make_variables(socl_program *program, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&program->variables_lock);
    for (cl_uint i = 0; i < program->served.count; i++)
        if (!make_for(program, i, error))
            return FALSE;
    return TRUE;
}
