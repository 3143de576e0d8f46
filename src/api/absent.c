/* The entry points of optional features that no device has. Each checks its handle, and then fails
 * with the error that the specification names for that case. */
#include "api/api.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): OpenCL fixes the signatures. */

#define ABSENT(kind, handle, code, feature)                                                        \
    (ENTER(), socl_object_is(handle, SOCL_##kind)                                                  \
                  ? (socl_log_rejection(#code, "no device supports " feature), (code))             \
                  : (socl_log_bad_handle(SOCL_##kind, handle), SOCL_INVALID_##kind))

/* ---- Pipes ---- */

cl_mem clCreatePipe(cl_context context, cl_mem_flags flags, cl_uint pipe_packet_size,
                    cl_uint pipe_max_packets, const cl_pipe_properties *properties,
                    cl_int *errcode_ret)
{
    socl_set_status(errcode_ret, ABSENT(CONTEXT, context, CL_INVALID_OPERATION, "pipes"));
    return NULL;
}

cl_int clGetPipeInfo(cl_mem pipe, cl_pipe_info param_name, size_t param_value_size,
                     void *param_value, size_t *param_value_size_ret)
{
    return ABSENT(MEM, pipe, CL_INVALID_MEM_OBJECT, "pipes");
}

/* ---- Others ---- */

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint num_devices,
                                             const cl_device_id *device_list,
                                             const char *kernel_names, cl_int *errcode_ret)
{
    socl_set_status(errcode_ret, ABSENT(CONTEXT, context, CL_INVALID_VALUE, "built-in kernels"));
    return NULL;
}

cl_int clSetProgramReleaseCallback(cl_program program,
                                   void(CL_CALLBACK *pfn_notify)(cl_program program,
                                                                 void *user_data),
                                   void *user_data)
{
    return ABSENT(PROGRAM, program, CL_INVALID_OPERATION, "program-scope destructors");
}

cl_int clSetDefaultDeviceCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue command_queue)
{
    return ABSENT(CONTEXT, context, CL_INVALID_OPERATION, "queues on the device");
}

cl_int clEnqueueNativeKernel(cl_command_queue command_queue, void(CL_CALLBACK *user_func)(void *),
                             void *args, size_t cb_args, cl_uint num_mem_objects,
                             const cl_mem *mem_list, const void **args_mem_loc,
                             cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                             cl_event *event)
{
    return ABSENT(QUEUE, command_queue, CL_INVALID_OPERATION, "native kernels");
}

/* ---- Sharing with OpenGL ---- */

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint bufobj,
                            cl_int *errcode_ret)
{
    socl_set_status(errcode_ret,
                    ABSENT(CONTEXT, context, CL_INVALID_CONTEXT, "sharing with OpenGL"));
    return NULL;
}

cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    socl_set_status(errcode_ret,
                    ABSENT(CONTEXT, context, CL_INVALID_CONTEXT, "sharing with OpenGL"));
    return NULL;
}

cl_mem clCreateFromGLTexture2D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    socl_set_status(errcode_ret,
                    ABSENT(CONTEXT, context, CL_INVALID_CONTEXT, "sharing with OpenGL"));
    return NULL;
}

cl_mem clCreateFromGLTexture3D(cl_context context, cl_mem_flags flags, cl_GLenum target,
                               cl_GLint miplevel, cl_GLuint texture, cl_int *errcode_ret)
{
    socl_set_status(errcode_ret,
                    ABSENT(CONTEXT, context, CL_INVALID_CONTEXT, "sharing with OpenGL"));
    return NULL;
}

cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint renderbuffer,
                                  cl_int *errcode_ret)
{
    socl_set_status(errcode_ret,
                    ABSENT(CONTEXT, context, CL_INVALID_CONTEXT, "sharing with OpenGL"));
    return NULL;
}

cl_int clGetGLObjectInfo(cl_mem memobj, cl_gl_object_type *gl_object_type,
                         cl_GLuint *gl_object_name)
{
    return ABSENT(MEM, memobj, CL_INVALID_GL_OBJECT, "sharing with OpenGL");
}

cl_int clGetGLTextureInfo(cl_mem memobj, cl_gl_texture_info param_name, size_t param_value_size,
                          void *param_value, size_t *param_value_size_ret)
{
    return ABSENT(MEM, memobj, CL_INVALID_GL_OBJECT, "sharing with OpenGL");
}

cl_int clEnqueueAcquireGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    return ABSENT(QUEUE, command_queue, CL_INVALID_CONTEXT, "sharing with OpenGL");
}

cl_int clEnqueueReleaseGLObjects(cl_command_queue command_queue, cl_uint num_objects,
                                 const cl_mem *mem_objects, cl_uint num_events_in_wait_list,
                                 const cl_event *event_wait_list, cl_event *event)
{
    return ABSENT(QUEUE, command_queue, CL_INVALID_CONTEXT, "sharing with OpenGL");
}

/* NOLINTEND(misc-unused-parameters) */
