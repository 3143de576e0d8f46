#include "core/kernel.h"

#include <string.h>

static cl_uint device_count(const socl_kernel *kernel)
{
    return kernel->program->context->devices.count;
}

static void destroy_kernel(void *object)
{
    socl_kernel *kernel = object;
    for (cl_uint i = 0; i < device_count(kernel); i++)
        g_clear_pointer(&kernel->device_kernels[i], socl_device_kernel_unref);
    if (kernel->device_kernels != &kernel->only_device_kernel)
        g_free((void *)kernel->device_kernels);
    g_free(kernel->args);
    g_free(kernel->values);
    kernel->program->kernel_objects--;
    socl_unref(kernel->program);
}

static socl_class kernel_class = {
    .kind = SOCL_KERNEL,
    .size = sizeof(socl_kernel),
    .destroy = destroy_kernel,
};

static socl_kernel *empty_kernel(socl_program *program)
{
    socl_kernel *kernel = socl_object_new(&kernel_class);
    kernel->program = socl_ref(program);
    kernel->device_kernels = device_count(kernel) == 1
                                 ? &kernel->only_device_kernel
                                 : g_new0(socl_device_kernel *, device_count(kernel));
    program->kernel_objects++;
    return kernel;
}

static socl_kernel *with_arguments(socl_kernel *kernel)
{
    for (cl_uint i = 0; i < device_count(kernel) && !kernel->info; i++) {
        if (kernel->device_kernels[i])
            kernel->info = kernel->device_kernels[i]->signature;
    }
    if (kernel->info) {
        kernel->args = g_new0(socl_arg, kernel->info->arg_count);
        kernel->values = g_malloc0(kernel->info->argument_bytes);
    }
    return kernel;
}

socl_kernel *socl_kernel_new(socl_program *program, const char *name, GError **error)
{
    socl_kernel *kernel = empty_kernel(program);
    if (socl_program_find_device_kernels(program, name, kernel->device_kernels, error))
        return with_arguments(kernel);
    socl_unref(kernel);
    return NULL;
}

socl_kernel *socl_kernel_of(socl_program *program, socl_device_kernel *device_kernel)
{
    socl_kernel *kernel = empty_kernel(program);
    int index = socl_device_list_find(&program->context->devices, device_kernel->device);
    kernel->device_kernels[index] = socl_device_kernel_ref(device_kernel);
    return with_arguments(kernel);
}

socl_kernel *socl_kernel_clone(const socl_kernel *kernel)
{
    socl_kernel *clone = empty_kernel(kernel->program);
    for (cl_uint i = 0; i < device_count(kernel); i++)
        clone->device_kernels[i] =
            kernel->device_kernels[i] ? socl_device_kernel_ref(kernel->device_kernels[i]) : NULL;
    clone->info = kernel->info;
    clone->args = g_memdup2(kernel->args, kernel->info->arg_count * sizeof(socl_arg));
    clone->values = g_memdup2(kernel->values, kernel->info->argument_bytes);
    return clone;
}

static gboolean same_parameters(const socl_kernel_info *first, const socl_kernel_info *second)
{
    if (first->arg_count != second->arg_count || first->argument_bytes != second->argument_bytes)
        return FALSE;
    for (uint32_t i = 0; i < first->arg_count; i++) {
        const socl_arg_info *a = &first->args[i];
        const socl_arg_info *b = &second->args[i];
        if (a->kind != b->kind || a->offset != b->offset || a->size != b->size)
            return FALSE;
    }
    return TRUE;
}

gboolean socl_kernel_is_consistent(const socl_kernel *kernel)
{
    for (cl_uint i = 0; i < device_count(kernel); i++) {
        if (kernel->device_kernels[i] &&
            !same_parameters(kernel->info, kernel->device_kernels[i]->signature))
            return FALSE;
    }
    return TRUE;
}

void socl_kernel_set_value(socl_kernel *kernel, cl_uint index, const void *value)
{
    const socl_arg_info *info = &kernel->info->args[index];
    memcpy(kernel->values + info->offset, value, info->size);
    kernel->args[index].is_set = TRUE;
}

void socl_kernel_set_mem(socl_kernel *kernel, cl_uint index, socl_mem *mem)
{
    kernel->args[index] =
        (socl_arg){.is_set = TRUE, .mem = mem, .serial = mem ? mem->object.serial : 0};
}

void socl_kernel_set_pointer(socl_kernel *kernel, cl_uint index, const void *pointer)
{
    kernel->args[index] = (socl_arg){.is_set = TRUE, .pointer = pointer};
}

void socl_kernel_set_local(socl_kernel *kernel, cl_uint index, size_t size)
{
    kernel->args[index] = (socl_arg){.is_set = TRUE, .local_size = size};
}

uint64_t socl_kernel_local_bytes(const socl_kernel *kernel, const socl_device_kernel *device_kernel)
{
    uint64_t bytes = device_kernel->traits->local_bytes;
    for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
        if (!g_uint64_checked_add(&bytes, bytes, kernel->args[i].local_size))
            return UINT64_MAX;
    }
    return bytes;
}
