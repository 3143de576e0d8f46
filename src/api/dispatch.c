/* The table through which the ICD loader reaches the entry points. */
#include "api/api.h"
#include "api/newer.h"

/* The loader calls whatever it finds in the table, even for an extension that is not advertised. */
static cl_int no_extension(void)
{
    socl_entry_point = "an extension's function";
    return REJECT(CL_INVALID_OPERATION, "the extension is not supported");
}

static cl_event no_gl_event(G_GNUC_UNUSED cl_context context, G_GNUC_UNUSED cl_GLsync sync,
                            cl_int *errcode_ret)
{
    socl_set_status(errcode_ret, no_extension());
    return NULL;
}

static cl_event no_egl_event(cl_context context, G_GNUC_UNUSED CLeglSyncKHR sync,
                             G_GNUC_UNUSED CLeglDisplayKHR display, cl_int *errcode_ret)
{
    return no_gl_event(context, NULL, errcode_ret);
}

static cl_mem no_egl_image(G_GNUC_UNUSED cl_context context, G_GNUC_UNUSED CLeglDisplayKHR display,
                           G_GNUC_UNUSED CLeglImageKHR image, G_GNUC_UNUSED cl_mem_flags flags,
                           G_GNUC_UNUSED const cl_egl_image_properties_khr *properties,
                           cl_int *errcode_ret)
{
    socl_set_status(errcode_ret, no_extension());
    return NULL;
}

#define ENTRY(name) .declared.name = name
#define NO_EXTENSION(name)                                                                         \
    .declared.name = (__typeof__(socl_dispatch.declared.name))(void (*)(void))no_extension

const socl_dispatch_table socl_dispatch = {
    ENTRY(clGetPlatformIDs),
    ENTRY(clGetPlatformInfo),
    ENTRY(clGetDeviceIDs),
    ENTRY(clGetDeviceInfo),
    ENTRY(clCreateContext),
    ENTRY(clCreateContextFromType),
    ENTRY(clRetainContext),
    ENTRY(clReleaseContext),
    ENTRY(clGetContextInfo),
    ENTRY(clCreateCommandQueue),
    ENTRY(clRetainCommandQueue),
    ENTRY(clReleaseCommandQueue),
    ENTRY(clGetCommandQueueInfo),
    ENTRY(clSetCommandQueueProperty),
    ENTRY(clCreateBuffer),
    ENTRY(clCreateImage2D),
    ENTRY(clCreateImage3D),
    ENTRY(clRetainMemObject),
    ENTRY(clReleaseMemObject),
    ENTRY(clGetSupportedImageFormats),
    ENTRY(clGetMemObjectInfo),
    ENTRY(clGetImageInfo),
    ENTRY(clCreateSampler),
    ENTRY(clRetainSampler),
    ENTRY(clReleaseSampler),
    ENTRY(clGetSamplerInfo),
    ENTRY(clCreateProgramWithSource),
    ENTRY(clCreateProgramWithBinary),
    ENTRY(clRetainProgram),
    ENTRY(clReleaseProgram),
    ENTRY(clBuildProgram),
    ENTRY(clUnloadCompiler),
    ENTRY(clGetProgramInfo),
    ENTRY(clGetProgramBuildInfo),
    ENTRY(clCreateKernel),
    ENTRY(clCreateKernelsInProgram),
    ENTRY(clRetainKernel),
    ENTRY(clReleaseKernel),
    ENTRY(clSetKernelArg),
    ENTRY(clGetKernelInfo),
    ENTRY(clGetKernelWorkGroupInfo),
    ENTRY(clWaitForEvents),
    ENTRY(clGetEventInfo),
    ENTRY(clRetainEvent),
    ENTRY(clReleaseEvent),
    ENTRY(clGetEventProfilingInfo),
    ENTRY(clFlush),
    ENTRY(clFinish),
    ENTRY(clEnqueueReadBuffer),
    ENTRY(clEnqueueWriteBuffer),
    ENTRY(clEnqueueCopyBuffer),
    ENTRY(clEnqueueReadImage),
    ENTRY(clEnqueueWriteImage),
    ENTRY(clEnqueueCopyImage),
    ENTRY(clEnqueueCopyImageToBuffer),
    ENTRY(clEnqueueCopyBufferToImage),
    ENTRY(clEnqueueMapBuffer),
    ENTRY(clEnqueueMapImage),
    ENTRY(clEnqueueUnmapMemObject),
    ENTRY(clEnqueueNDRangeKernel),
    ENTRY(clEnqueueTask),
    ENTRY(clEnqueueNativeKernel),
    ENTRY(clEnqueueMarker),
    ENTRY(clEnqueueWaitForEvents),
    ENTRY(clEnqueueBarrier),
    ENTRY(clGetExtensionFunctionAddress),
    ENTRY(clCreateFromGLBuffer),
    ENTRY(clCreateFromGLTexture2D),
    ENTRY(clCreateFromGLTexture3D),
    ENTRY(clCreateFromGLRenderbuffer),
    ENTRY(clGetGLObjectInfo),
    ENTRY(clGetGLTextureInfo),
    ENTRY(clEnqueueAcquireGLObjects),
    ENTRY(clEnqueueReleaseGLObjects),
    ENTRY(clSetEventCallback),
    ENTRY(clCreateSubBuffer),
    ENTRY(clSetMemObjectDestructorCallback),
    ENTRY(clCreateUserEvent),
    ENTRY(clSetUserEventStatus),
    ENTRY(clEnqueueReadBufferRect),
    ENTRY(clEnqueueWriteBufferRect),
    ENTRY(clEnqueueCopyBufferRect),
    ENTRY(clCreateSubDevices),
    ENTRY(clRetainDevice),
    ENTRY(clReleaseDevice),
    ENTRY(clCreateImage),
    ENTRY(clCreateProgramWithBuiltInKernels),
    ENTRY(clCompileProgram),
    ENTRY(clLinkProgram),
    ENTRY(clUnloadPlatformCompiler),
    ENTRY(clGetKernelArgInfo),
    ENTRY(clEnqueueFillBuffer),
    ENTRY(clEnqueueFillImage),
    ENTRY(clEnqueueMigrateMemObjects),
    ENTRY(clEnqueueMarkerWithWaitList),
    ENTRY(clEnqueueBarrierWithWaitList),
    ENTRY(clGetExtensionFunctionAddressForPlatform),
    ENTRY(clCreateFromGLTexture),
    ENTRY(clCreateCommandQueueWithProperties),
    ENTRY(clCreatePipe),
    ENTRY(clGetPipeInfo),
    ENTRY(clSVMAlloc),
    ENTRY(clSVMFree),
    ENTRY(clEnqueueSVMFree),
    ENTRY(clEnqueueSVMMemcpy),
    ENTRY(clEnqueueSVMMemFill),
    ENTRY(clEnqueueSVMMap),
    ENTRY(clEnqueueSVMUnmap),
    ENTRY(clCreateSamplerWithProperties),
    ENTRY(clSetKernelArgSVMPointer),
    ENTRY(clSetKernelExecInfo),
    ENTRY(clCloneKernel),
    ENTRY(clCreateProgramWithIL),
    ENTRY(clEnqueueSVMMigrateMem),
    ENTRY(clGetDeviceAndHostTimer),
    ENTRY(clGetHostTimer),
    ENTRY(clGetKernelSubGroupInfo),
    ENTRY(clSetDefaultDeviceCommandQueue),
    ENTRY(clSetProgramReleaseCallback),
    ENTRY(clSetProgramSpecializationConstant),
    ENTRY(clCreateBufferWithProperties),
    ENTRY(clCreateImageWithProperties),
    ENTRY(clSetContextDestructorCallback),
#ifdef CL_API_SUFFIX__VERSION_3_1
    ENTRY(clGetKernelSuggestedLocalWorkSize),
#else
    .clGetKernelSuggestedLocalWorkSize = clGetKernelSuggestedLocalWorkSize,
#endif

    .declared.clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
    .declared.clRetainDeviceEXT = clRetainDevice,
    .declared.clReleaseDeviceEXT = clReleaseDevice,
    .declared.clCreateEventFromGLsyncKHR = no_gl_event,
    .declared.clCreateEventFromEGLSyncKHR = no_egl_event,
    .declared.clCreateFromEGLImageKHR = no_egl_image,
    NO_EXTENSION(clCreateSubDevicesEXT),
    NO_EXTENSION(clGetGLContextInfoKHR),
    NO_EXTENSION(clEnqueueAcquireEGLObjectsKHR),
    NO_EXTENSION(clEnqueueReleaseEGLObjectsKHR),
};
