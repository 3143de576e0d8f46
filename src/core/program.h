/* Programs, and their builds for each device. */
#pragma once

#include "compiler/spirv.h"
#include "core/context.h"
#include "core/device_kernel.h"

typedef struct {
    cl_build_status status;
    char *options;
    char *log;
    gboolean is_own;     /* or else all this is a copy of an ancestor's, if one has a build */
    socl_module *module; /* NULL if there is no binary */
    socl_device_kernel *
        *device_kernels; /* for each kernel of an executable; NULL until it is used */
    socl_mem *variables; /* see variables.h; NULL if there are none, or no kernel has been made */
} socl_build_state;

struct _cl_program {
    socl_object object;
    socl_context *context;
    socl_device_list devices;
    socl_device_list served; /* those, and then their sub-devices in the context */
    /* Both are NULL if it came from binaries or from linking. */
    char *source;
    socl_spirv *spirv;
    gboolean is_linked;

    GMutex variables_lock;
    GMutex lock;
    socl_build_state *builds; /* in the order of `served` */
    atomic_uint kernel_objects;
};

/* Takes over `source`, which may be NULL. */
socl_program *socl_program_new(socl_context *context, const socl_device_list *devices,
                               char *source);

/* Gives a new program its binary for the device at `index`. */
gboolean socl_program_load(socl_program *program, cl_uint index, const void *binary, size_t size,
                           GError **error);

typedef enum { SOCL_STEP_BUILD, SOCL_STEP_COMPILE, SOCL_STEP_LINK } socl_build_step;

typedef struct {
    socl_build_step step;
    socl_device_list devices;
    const char *options;        /* may be NULL */
    const socl_header *headers; /* to compile */
    size_t header_count;
    socl_program *const *inputs; /* to link */
    size_t input_count;
} socl_build_request;

/* Marks the builds for `devices` as in progress. Fails while one is, or kernel objects exist. */
gboolean socl_program_begin_build(socl_program *program, const socl_device_list *devices);

/* Follows socl_program_begin_build(). Tries every device, and reports the first failure. */
gboolean socl_program_build(socl_program *program, const socl_build_request *request,
                            GError **error);

/* A reference to the binary for `device`, or NULL. */
socl_module *socl_program_module(socl_program *program, const socl_device *device);

/* Borrowed. They do not change while the program has a kernel object. */
socl_mem *socl_program_variables(socl_program *program, const socl_device *device);

/* A reference to the first executable that has been built, or NULL. */
socl_module *socl_program_executable(socl_program *program);

/* Stores a reference to the device kernel called `name` for each of the context's devices that has
 * one, and leaves the other entries alone. */
gboolean socl_program_find_device_kernels(socl_program *program, const char *name,
                                          socl_device_kernel **device_kernels, GError **error);
