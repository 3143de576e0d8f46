#include "api.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

#define LIBRARY "libcuda.so.1"

/* CUDA 12.3 is the first whose graphs let one kernel start before the last has ended. */
enum { LEAST_VERSION = 12030 };

streamocl_status cuda_fail(streamocl_error *error, streamocl_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

streamocl_status cuda_check(const cuda_api *api, CUresult result, const char *action,
                            streamocl_error *error)
{
    if (result == CUDA_SUCCESS)
        return STREAMOCL_OK;
    const char *text = NULL;
    api->cuGetErrorString(result, &text);
    return cuda_fail(
        error, result == CUDA_ERROR_OUT_OF_MEMORY ? STREAMOCL_ERROR_MEMORY : STREAMOCL_ERROR_DEVICE,
        "cannot %s: %s (CUDA error %d)", action, text ? text : "unknown error", result);
}

streamocl_status cuda_api_load(cuda_api *api, streamocl_error *error)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return cuda_fail(error, STREAMOCL_ERROR_DEVICE, "NVIDIA's driver is not installed: %s",
                         dlerror());
    const char *missing = NULL;
#define FIND(name, suffix, parameters)                                                             \
    *(void **)&api->name = dlsym(library, #name #suffix);                                          \
    missing = api->name ? missing : #name #suffix;
    CUDA_FUNCTIONS(FIND)
#undef FIND

    int version = 0;
    if (api->cuDriverGetVersion && api->cuDriverGetVersion(&version) == CUDA_SUCCESS &&
        version < LEAST_VERSION)
        return cuda_fail(error, STREAMOCL_ERROR_DEVICE,
                         "NVIDIA's driver is too old: it has CUDA %d.%d, and %d.%d is needed",
                         version / 1000, version % 1000 / 10, LEAST_VERSION / 1000,
                         LEAST_VERSION % 1000 / 10);
    if (missing)
        return cuda_fail(error, STREAMOCL_ERROR_DEVICE, LIBRARY " lacks %s", missing);
    return cuda_check(api, api->cuInit(0), "start NVIDIA's driver", error);
}
