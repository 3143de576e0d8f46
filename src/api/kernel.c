#include "api/il.h"

#include "core/kernel.h"
#include "core/sampler.h"
#include "core/variables.h"

#include <string.h>

static cl_int create_kernel(cl_program program, const char *name, cl_kernel *result)
{
    REQUIRE_VALID(PROGRAM, program);
    g_autoptr(socl_module) module = socl_program_executable(program);
    REQUIRE(module, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    REQUIRE(name, CL_INVALID_VALUE, "the kernel's name is NULL");

    g_autoptr(GError) error = NULL;
    socl_kernel *kernel = socl_kernel_new(program, name, &error);
    REQUIRE(kernel, CL_OUT_OF_RESOURCES, "kernel %s: %s", name, error->message);
    gboolean exists = kernel->info != NULL;
    if (exists && socl_kernel_is_consistent(kernel) && socl_make_variables(program, &error)) {
        *result = kernel;
        return CL_SUCCESS;
    }
    socl_unref(kernel);
    REQUIRE(!error, CL_OUT_OF_RESOURCES, "the program's variables: %s", error->message);
    REQUIRE(exists, CL_INVALID_KERNEL_NAME, "the program has no kernel called %s", name);
    return REJECT(CL_INVALID_KERNEL_DEFINITION, "the parameters of %s differ by device", name);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret)
{
    ENTER();
    cl_kernel kernel = NULL;
    socl_set_status(errcode_ret, create_kernel(program, kernel_name, &kernel));
    return kernel;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint num_kernels, cl_kernel *kernels,
                                cl_uint *num_kernels_ret)
{
    ENTER();
    REQUIRE_VALID(PROGRAM, program);
    g_autoptr(socl_module) module = socl_program_executable(program);
    REQUIRE(module, CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    cl_uint count = socl_module_kernel_count(module);
    REQUIRE(!kernels || num_kernels >= count, CL_INVALID_VALUE,
            "the program has %u kernels, but there is room for %u", count, num_kernels);

    for (cl_uint i = 0; kernels && i < count; i++) {
        cl_int status = create_kernel(program, socl_module_kernel(module, i)->name, &kernels[i]);
        if (status != CL_SUCCESS) {
            while (i > 0)
                socl_unref(kernels[--i]);
            return status;
        }
    }
    if (num_kernels_ret)
        *num_kernels_ret = count;
    return CL_SUCCESS;
}

static cl_int clone_kernel(cl_kernel kernel, cl_kernel *clone)
{
    REQUIRE_VALID(KERNEL, kernel);
    *clone = socl_kernel_clone(kernel);
    return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel source_kernel, cl_int *errcode_ret)
{
    ENTER();
    cl_kernel clone = NULL;
    socl_set_status(errcode_ret, clone_kernel(source_kernel, &clone));
    return clone;
}

DEFINE_RETAIN_RELEASE(Kernel, KERNEL, cl_kernel, kernel, socl_release)

/* ---- Arguments ---- */

#define REQUIRE_ARG(condition, code, format, ...)                                                  \
    REQUIRE(condition, code, "argument %u (%s) of %s " format, index,                              \
            kernel->info->args[index].name, kernel->info->name __VA_OPT__(, ) __VA_ARGS__)

/* The handle at `value`, which need not be aligned; NULL if there is none. */
static void *read_handle(const void *value)
{
    void *handle = NULL;
    if (value)
        memcpy((void *)&handle, value, sizeof handle);
    return handle;
}

static gboolean is_usable(const socl_mem *mem)
{
    return socl_object_is(mem, SOCL_MEM) && !socl_mem_is_released(mem);
}

static cl_int check_context(cl_kernel kernel, cl_uint index, const socl_context *context)
{
    REQUIRE_ARG(context == kernel->program->context, CL_INVALID_CONTEXT,
                "is given an object of another context");
    return CL_SUCCESS;
}

static cl_int set_buffer(cl_kernel kernel, cl_uint index, socl_mem *buffer)
{
    REQUIRE_ARG(!buffer || (is_usable(buffer) && !socl_mem_is_image(buffer)), CL_INVALID_MEM_OBJECT,
                "needs a buffer");
    if (buffer)
        TRY(check_context(kernel, index, buffer->context));
    socl_kernel_set_mem(kernel, index, buffer);
    return CL_SUCCESS;
}

static cl_int set_image(cl_kernel kernel, cl_uint index, socl_mem *image)
{
    const socl_arg_info *info = &kernel->info->args[index];
    REQUIRE_ARG(is_usable(image) && image->desc.type == info->image_type, CL_INVALID_MEM_OBJECT,
                "needs an %s", info->type_name);
    TRY(check_context(kernel, index, image->context));
    cl_mem_flags forbidden = 0;
    if (info->access_qualifier == CL_KERNEL_ARG_ACCESS_READ_ONLY)
        forbidden = CL_MEM_WRITE_ONLY;
    else if (info->access_qualifier == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        forbidden = CL_MEM_READ_ONLY;
    REQUIRE_ARG(!(image->desc.flags & forbidden), CL_INVALID_ARG_VALUE,
                "has an access qualifier that the image's flags forbid");
    socl_kernel_set_mem(kernel, index, image);
    return CL_SUCCESS;
}

static cl_int set_sampler(cl_kernel kernel, cl_uint index, const socl_sampler *sampler)
{
    REQUIRE_ARG(socl_object_is(sampler, SOCL_SAMPLER), CL_INVALID_SAMPLER, "needs a sampler");
    TRY(check_context(kernel, index, sampler->context));
    socl_kernel_set_value(kernel, index, &sampler->bits);
    return CL_SUCCESS;
}

static cl_int set_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    const socl_arg_info *info = &kernel->info->args[index];
    if (info->kind == SOCL_ARG_LOCAL) {
        REQUIRE_ARG(!value, CL_INVALID_ARG_VALUE, "is local memory, which takes no value");
        REQUIRE_ARG(size > 0 || socl_opencl_version() >= CL_MAKE_VERSION(3, 1, 0),
                    CL_INVALID_ARG_SIZE, "is local memory, which needs a size before OpenCL 3.1");
        socl_kernel_set_local(kernel, index, size);
        return CL_SUCCESS;
    }

    size_t expected = info->kind == SOCL_ARG_VALUE ? info->size : sizeof(cl_mem);
    REQUIRE_ARG(size == expected, CL_INVALID_ARG_SIZE, "takes %zu bytes, not %zu", expected, size);
    if (info->kind == SOCL_ARG_GLOBAL || info->kind == SOCL_ARG_CONSTANT)
        return set_buffer(kernel, index, read_handle(value));

    if (info->kind == SOCL_ARG_IMAGE)
        return set_image(kernel, index, read_handle(value));
    if (info->kind == SOCL_ARG_SAMPLER)
        return set_sampler(kernel, index, read_handle(value));
    REQUIRE_ARG(value, CL_INVALID_ARG_VALUE, "needs a value");
    socl_kernel_set_value(kernel, index, value);
    return CL_SUCCESS;
}

cl_int socl_check_arg_index(cl_kernel kernel, cl_uint index)
{
    REQUIRE_VALID(KERNEL, kernel);
    REQUIRE(index < kernel->info->arg_count, CL_INVALID_ARG_INDEX,
            "%s has %u arguments, so none has the index %u", kernel->info->name,
            kernel->info->arg_count, index);
    return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint arg_index, size_t arg_size, const void *arg_value)
{
    ENTER();
    TRY(socl_check_arg_index(kernel, arg_index));
    return set_arg(kernel, arg_index, arg_size, arg_value);
}
