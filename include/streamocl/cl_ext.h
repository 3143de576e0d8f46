/* cl_streamocl_streaming: lets a program choose the mode of each queue, and fetch the dependence
 * graph and the counters itself.
 *
 * Look for the name in CL_PLATFORM_EXTENSIONS, and get each function from
 * clGetExtensionFunctionAddressForPlatform. A program that links to the library may also call them
 * directly. All are thread-safe.
 *
 * Each function has two names, which end in STREAMOCL and in SOCL. Give the second to
 * clGetExtensionFunctionAddress: the ICD loader asks only the platform whose
 * CL_PLATFORM_ICD_SUFFIX_KHR ends the name. */
#ifndef STREAMOCL_CL_EXT_H
#define STREAMOCL_CL_EXT_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_streamocl_streaming 1
#define CL_STREAMOCL_STREAMING_EXTENSION_NAME "cl_streamocl_streaming"

/* The values of STREAMOCL_MODE, which is the mode that a queue starts with. */
typedef cl_uint cl_queue_mode_streamocl;
#define CL_QUEUE_MODE_STREAM_STREAMOCL 0
#define CL_QUEUE_MODE_NORMAL_STREAMOCL 1
#define CL_QUEUE_MODE_LAZY_STREAMOCL 2

typedef cl_uint cl_report_streamocl;
#define CL_REPORT_COUNTERS_STREAMOCL 0 /* JSON, as STREAMOCL_STATS writes it */
#define CL_REPORT_GRAPH_STREAMOCL 1    /* Graphviz's language, as STREAMOCL_LLDG writes it */

/* Sets the mode of the commands that are enqueued from now on. `old_mode` may be NULL.
 * Errors: CL_INVALID_COMMAND_QUEUE; CL_INVALID_VALUE for an unknown mode. */
typedef cl_int CL_API_CALL clSetCommandQueueModeSTREAMOCL_t(cl_command_queue command_queue,
                                                            cl_queue_mode_streamocl mode,
                                                            cl_queue_mode_streamocl *old_mode);

/* Starts an empty graph, and the counters of each kernel. Recording slows down every enqueue, and
 * goes on until the process ends. Errors: CL_INVALID_PLATFORM. */
typedef cl_int CL_API_CALL clStartRecordingSTREAMOCL_t(cl_platform_id platform);

/* Calls `receive` once before it returns. `text` has `length` bytes and then a zero, and is valid
 * during that call. The graph covers what has been enqueued, the counters what has finished.
 * Errors: CL_INVALID_PLATFORM; CL_INVALID_VALUE for an unknown report or a NULL `receive`;
 * CL_INVALID_OPERATION for the graph if it is not being recorded. */
typedef cl_int CL_API_CALL clGetReportSTREAMOCL_t(
    cl_platform_id platform, cl_report_streamocl report,
    void(CL_CALLBACK *receive)(const char *text, size_t length, void *user_data), void *user_data);

typedef clSetCommandQueueModeSTREAMOCL_t *clSetCommandQueueModeSTREAMOCL_fn;
typedef clStartRecordingSTREAMOCL_t *clStartRecordingSTREAMOCL_fn;
typedef clGetReportSTREAMOCL_t *clGetReportSTREAMOCL_fn;

extern CL_API_ENTRY clSetCommandQueueModeSTREAMOCL_t clSetCommandQueueModeSTREAMOCL;
extern CL_API_ENTRY clStartRecordingSTREAMOCL_t clStartRecordingSTREAMOCL;
extern CL_API_ENTRY clGetReportSTREAMOCL_t clGetReportSTREAMOCL;

typedef clSetCommandQueueModeSTREAMOCL_fn clSetCommandQueueModeSOCL_fn;
typedef clStartRecordingSTREAMOCL_fn clStartRecordingSOCL_fn;
typedef clGetReportSTREAMOCL_fn clGetReportSOCL_fn;

extern CL_API_ENTRY clSetCommandQueueModeSTREAMOCL_t clSetCommandQueueModeSOCL;
extern CL_API_ENTRY clStartRecordingSTREAMOCL_t clStartRecordingSOCL;
extern CL_API_ENTRY clGetReportSTREAMOCL_t clGetReportSOCL;

#ifdef __cplusplus
}
#endif

#endif
