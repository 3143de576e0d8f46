/* The entry points of cl_khr_command_buffer 0.9.8 and cl_khr_command_buffer_mutable_dispatch 0.9.5.
 * Older headers declare other signatures under the official names, so these have their own. */
#pragma once

#include "api/memory.h"
#include "api/newer.h"
#include "core/command_buffer.h"

enum {
    SOCL_UPDATABLE_FIELDS = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR |
                            CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR |
                            CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |
                            CL_MUTABLE_DISPATCH_EXEC_INFO_KHR,
};

#define ENTER_AS(name) (socl_entry_point = #name)

/* What every clCommand function has before and after its own parameters. */
#define RECORDING_HEAD                                                                             \
    cl_command_buffer_khr command_buffer, cl_command_queue command_queue,                          \
        const cl_properties *properties
#define RECORDING_TAIL                                                                             \
    cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr *sync_point_wait_list,           \
        cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle

cl_command_buffer_khr socl_clCreateCommandBufferKHR(cl_uint num_queues,
                                                    const cl_command_queue *queues,
                                                    const cl_properties *properties,
                                                    cl_int *errcode_ret);
cl_int socl_clRetainCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int socl_clReleaseCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int socl_clFinalizeCommandBufferKHR(cl_command_buffer_khr command_buffer);
cl_int socl_clEnqueueCommandBufferKHR(cl_uint num_queues, const cl_command_queue *queues,
                                      cl_command_buffer_khr command_buffer,
                                      cl_uint num_events_in_wait_list,
                                      const cl_event *event_wait_list, cl_event *event);
cl_int socl_clGetCommandBufferInfoKHR(cl_command_buffer_khr command_buffer, cl_uint param_name,
                                      size_t param_value_size, void *param_value,
                                      size_t *param_value_size_ret);

cl_int socl_clCommandBarrierWithWaitListKHR(RECORDING_HEAD, RECORDING_TAIL);
cl_int socl_clCommandCopyBufferKHR(RECORDING_HEAD, cl_mem src_buffer, cl_mem dst_buffer,
                                   size_t src_offset, size_t dst_offset, size_t size,
                                   RECORDING_TAIL);
cl_int socl_clCommandCopyBufferRectKHR(RECORDING_HEAD, cl_mem src_buffer, cl_mem dst_buffer,
                                       const size_t *src_origin, const size_t *dst_origin,
                                       const size_t *region, size_t src_row_pitch,
                                       size_t src_slice_pitch, size_t dst_row_pitch,
                                       size_t dst_slice_pitch, RECORDING_TAIL);
cl_int socl_clCommandCopyBufferToImageKHR(RECORDING_HEAD, cl_mem src_buffer, cl_mem dst_image,
                                          size_t src_offset, const size_t *dst_origin,
                                          const size_t *region, RECORDING_TAIL);
cl_int socl_clCommandCopyImageKHR(RECORDING_HEAD, cl_mem src_image, cl_mem dst_image,
                                  const size_t *src_origin, const size_t *dst_origin,
                                  const size_t *region, RECORDING_TAIL);
cl_int socl_clCommandCopyImageToBufferKHR(RECORDING_HEAD, cl_mem src_image, cl_mem dst_buffer,
                                          const size_t *src_origin, const size_t *region,
                                          size_t dst_offset, RECORDING_TAIL);
cl_int socl_clCommandFillBufferKHR(RECORDING_HEAD, cl_mem buffer, const void *pattern,
                                   size_t pattern_size, size_t offset, size_t size, RECORDING_TAIL);
cl_int socl_clCommandFillImageKHR(RECORDING_HEAD, cl_mem image, const void *fill_color,
                                  const size_t *origin, const size_t *region, RECORDING_TAIL);
cl_int socl_clCommandSVMMemcpyKHR(RECORDING_HEAD, void *dst_ptr, const void *src_ptr, size_t size,
                                  RECORDING_TAIL);
cl_int socl_clCommandSVMMemFillKHR(RECORDING_HEAD, void *svm_ptr, const void *pattern,
                                   size_t pattern_size, size_t size, RECORDING_TAIL);
cl_int socl_clCommandNDRangeKernelKHR(RECORDING_HEAD, cl_kernel kernel, cl_uint work_dim,
                                      const size_t *global_work_offset,
                                      const size_t *global_work_size, const size_t *local_work_size,
                                      RECORDING_TAIL);

cl_int socl_clUpdateMutableCommandsKHR(cl_command_buffer_khr command_buffer, cl_uint num_configs,
                                       const cl_uint *config_types, const void *const *configs);
cl_int socl_clGetMutableCommandInfoKHR(cl_mutable_command_khr command, cl_uint param_name,
                                       size_t param_value_size, void *param_value,
                                       size_t *param_value_size_ret);

/* The function that has this official name, or NULL. */
void *socl_find_command_buffer_function(const char *name);

/* Takes over `recorded`, and adds it to the request's command buffer. */
cl_int socl_record(const socl_request *request, socl_recorded *recorded);

/* The value of a property that makes promises about updates. */
cl_int socl_check_asserts(cl_properties asserts);
