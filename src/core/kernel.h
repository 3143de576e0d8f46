/* Kernel objects: device kernels, and the arguments set so far. As OpenCL allows, one object must
 * not be changed by two threads at once. */
#pragma once

#include "core/memory.h"
#include "core/program.h"

typedef struct {
    gboolean is_set;
    socl_mem *mem;       /* not referenced: a kernel must not keep its arguments alive */
    uint64_t serial;     /* of `mem`, to notice that it has gone */
    const void *pointer; /* instead of that, into shared virtual memory */
    size_t local_size;   /* bytes */
} socl_arg;

struct _cl_kernel {
    socl_object object;
    socl_program *program;
    socl_device_kernel **device_kernels;    /* by the context's devices; NULL if not built */
    socl_device_kernel *only_device_kernel; /* their storage, if it has one device */
    const socl_kernel_info *info;           /* the first device kernel's signature, or NULL */
    socl_arg *args;
    char *values; /* an argument block laid out by `info`, with only values and samplers set */
};

/* If the program has no kernel called `name`, the result has no `info`. */
socl_kernel *socl_kernel_new(socl_program *program, const char *name, GError **error);
/* For a kernel that has no name. */
socl_kernel *socl_kernel_of(socl_program *program, socl_device_kernel *device_kernel);
socl_kernel *socl_kernel_clone(const socl_kernel *kernel);

/* Whether the kernel has the same parameters on every device. */
gboolean socl_kernel_is_consistent(const socl_kernel *kernel);

/* `value` has the size that the argument takes in the block. */
void socl_kernel_set_value(socl_kernel *kernel, cl_uint index, const void *value);
/* `mem` may be NULL. */
void socl_kernel_set_mem(socl_kernel *kernel, cl_uint index, socl_mem *mem);
void socl_kernel_set_pointer(socl_kernel *kernel, cl_uint index, const void *pointer);
void socl_kernel_set_local(socl_kernel *kernel, cl_uint index, size_t size);

/* Whether the argument's memory object has been released since it was set. */
static inline gboolean socl_arg_is_stale(const socl_arg *arg)
{
    const socl_mem *mem = arg->mem;
    return mem && (mem->object.kind != SOCL_MEM || mem->object.serial != arg->serial ||
                   socl_mem_is_released(mem));
}

/* The local memory of one work-group, with the arguments as they are now. */
uint64_t socl_kernel_local_bytes(const socl_kernel *kernel,
                                 const socl_device_kernel *device_kernel);
