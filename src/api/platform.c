#include "api/command_buffer.h"

#include "api/il.h"
#include "util/clock.h"

#include <streamocl/cl_ext.h>

static cl_int list_platform(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    REQUIRE(platforms ? capacity > 0 : count != NULL, CL_INVALID_VALUE,
            "there is no room for an answer");
    if (platforms)
        *platforms = socl_the_platform();
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    ENTER();
    return list_platform(num_entries, platforms, num_platforms);
}

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms)
{
    ENTER();
    return list_platform(num_entries, platforms, num_platforms);
}

/* Those that every device has. */
static GArray *common_extensions(void)
{
    socl_the_platform();
    const socl_device_list *devices = socl_platform_devices();
    GArray *common = g_array_new(FALSE, FALSE, sizeof(socl_feature));
    if (devices->count == 0)
        return g_array_append_val(common, socl_icd_extension);

    const GArray *candidates = devices->items[0]->extensions;
    for (guint i = 0; i < candidates->len; i++) {
        socl_feature extension = g_array_index(candidates, socl_feature, i);
        gboolean everywhere = TRUE;
        for (cl_uint other = 1; other < devices->count; other++)
            everywhere &= socl_features_include(devices->items[other]->extensions, extension.name);
        if (everywhere)
            g_array_append_val(common, extension);
    }
    return common;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    ENTER();
    if (platform)
        REQUIRE_VALID(PLATFORM, platform);
    if (param_name == CL_PLATFORM_EXTENSIONS || param_name == CL_PLATFORM_EXTENSIONS_WITH_VERSION) {
        g_autoptr(GArray) extensions = common_extensions();
        return socl_answer_features(QUERY, extensions, param_name == CL_PLATFORM_EXTENSIONS);
    }

    const cl_version version = socl_opencl_version();
    g_autofree char *version_text =
        g_strdup_printf("OpenCL %u.%u StreamOCL " SOCL_VERSION, CL_VERSION_MAJOR(version),
                        CL_VERSION_MINOR(version));
    const socl_fact facts[] = {
        FACT_TEXT(CL_PLATFORM_PROFILE, "FULL_PROFILE"),
        FACT_TEXT(CL_PLATFORM_VERSION, version_text),
        FACT(CL_PLATFORM_NUMERIC_VERSION, cl_version, version),
        FACT_TEXT(CL_PLATFORM_NAME, "StreamOCL"),
        FACT_TEXT(CL_PLATFORM_VENDOR, "The StreamOCL project"),
        FACT(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
        FACT_TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "SOCL"),
    };
    return ANSWER(QUERY, facts);
}

#define NAMED(function) #function, (void *)(function)

void *clGetExtensionFunctionAddress(const char *func_name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {NAMED(clIcdGetPlatformIDsKHR)},
        {NAMED(clGetPlatformInfo)}, /* some loaders fetch it this way, to check for cl_khr_icd */
        {"clGetKernelSuggestedLocalWorkSizeKHR", (void *)clGetKernelSuggestedLocalWorkSize},
        {"clCreateProgramWithILKHR", (void *)clCreateProgramWithIL},
        {NAMED(clSetCommandQueueModeSTREAMOCL)},
        {NAMED(clStartRecordingSTREAMOCL)},
        {NAMED(clGetReportSTREAMOCL)},
        {NAMED(clSetCommandQueueModeSOCL)},
        {NAMED(clStartRecordingSOCL)},
        {NAMED(clGetReportSOCL)},
        {NAMED(clHostMemAllocINTEL)},
        {NAMED(clDeviceMemAllocINTEL)},
        {NAMED(clSharedMemAllocINTEL)},
        {NAMED(clMemFreeINTEL)},
        {NAMED(clMemBlockingFreeINTEL)},
        {NAMED(clGetMemAllocInfoINTEL)},
        {NAMED(clSetKernelArgMemPointerINTEL)},
        {NAMED(clEnqueueMemFillINTEL)},
        {NAMED(clEnqueueMemsetINTEL)},
        {NAMED(clEnqueueMemcpyINTEL)},
        {NAMED(clEnqueueMigrateMemINTEL)},
        {NAMED(clEnqueueMemAdviseINTEL)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_strcmp0(func_name, functions[i].name) == 0)
            return functions[i].function;
    return socl_find_command_buffer_function(func_name);
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *func_name)
{
    return socl_object_is(platform, SOCL_PLATFORM) ? clGetExtensionFunctionAddress(func_name)
                                                   : NULL;
}

/* Unloading is a hint, and the compiler holds nothing between builds that is worth freeing. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    ENTER();
    REQUIRE_VALID(PLATFORM, platform);
    return CL_SUCCESS;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

/* Profiling uses the host's clock on every device. */
cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
                               cl_ulong *host_timestamp)
{
    ENTER();
    REQUIRE_VALID(DEVICE, device);
    REQUIRE(device_timestamp && host_timestamp, CL_INVALID_VALUE, "a result pointer is NULL");
    *device_timestamp = *host_timestamp = socl_now_ns();
    return CL_SUCCESS;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
    ENTER();
    REQUIRE_VALID(DEVICE, device);
    REQUIRE(host_timestamp, CL_INVALID_VALUE, "the result pointer is NULL");
    *host_timestamp = socl_now_ns();
    return CL_SUCCESS;
}
