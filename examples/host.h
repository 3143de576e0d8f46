/* The boilerplate of an OpenCL 1.2 program, shared by the examples and the benchmarks. It uses
 * nothing that is particular to StreamOCL. Any failure ends the process with a message. */
#pragma once

#include <CL/cl.h>
#include <glib.h>

G_NORETURN void host_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

void host_check_status(cl_int status, const char *what);
#define host_check(call) host_check_status((call), #call)

/* The first platform's first device, with an in-order queue and one program. */
typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    char *source;
    cl_program program;
    GHashTable *kernels; /* name -> cl_kernel */
} host;

/* Builds the OpenCL C file at `path`. */
host *host_open(const char *path);
/* Likewise the file of that name in the folder of the running program. */
host *host_open_own(const char *name);
void host_close(host *cl);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(host, host_close)

/* Replaces the program by a new build of its source with `suffix` appended. */
void host_rebuild(host *cl, const char *suffix);

/* `contents` may be NULL. */
cl_mem host_buffer(const host *cl, size_t bytes, const void *contents);
/* Waits for the data. */
void host_read(const host *cl, cl_mem buffer, size_t offset, size_t bytes, void *data);

/* The global sizes that are not zero give the dimensions; each is rounded up to a multiple of the
 * local size. A local size of zeros leaves the choice to the implementation. */
typedef struct {
    size_t global[3];
    size_t local[3];
} host_range;

typedef struct {
    size_t size;
    const void *value;
} host_argument;

#define VALUE(type, value) ((host_argument){sizeof(type), &(type){value}})
#define BUFFER(buffer) VALUE(cl_mem, buffer)
#define INT(value) VALUE(cl_int, value)
#define FLOAT(value) VALUE(cl_float, value)

/* host_launch(cl, "scale", range, BUFFER(x), FLOAT(2)) enqueues a kernel, and does not wait. */
#define host_launch(cl, name, range, ...)                                                          \
    host_launch_list((cl), (name), (range), (const host_argument[]){__VA_ARGS__, {0, NULL}})
void host_launch_list(host *cl, const char *name, host_range range, const host_argument *arguments);

double host_now_ms(void);
