/* cl_streamocl_streaming, which <streamocl/cl_ext.h> describes. */
#include "api/api.h"

#include "core/stats.h"

#include <streamocl/cl_ext.h>

G_STATIC_ASSERT(CL_QUEUE_MODE_STREAM_STREAMOCL == SOCL_MODE_STREAM &&
                CL_QUEUE_MODE_NORMAL_STREAMOCL == SOCL_MODE_NORMAL &&
                CL_QUEUE_MODE_LAZY_STREAMOCL == SOCL_MODE_LAZY);

cl_int clSetCommandQueueModeSTREAMOCL(cl_command_queue command_queue, cl_queue_mode_streamocl mode,
                                      cl_queue_mode_streamocl *old_mode)
{
    ENTER();
    REQUIRE_VALID(QUEUE, command_queue);
    REQUIRE(mode <= CL_QUEUE_MODE_LAZY_STREAMOCL, CL_INVALID_VALUE, "%u is not a mode", mode);
    socl_mode old = atomic_exchange(&command_queue->mode, (socl_mode)mode);
    command_queue->has_own_mode = TRUE;
    if (old_mode)
        *old_mode = old;
    return CL_SUCCESS;
}

cl_int clStartRecordingSTREAMOCL(cl_platform_id platform)
{
    ENTER();
    REQUIRE_VALID(PLATFORM, platform);
    socl_start_recording();
    return CL_SUCCESS;
}

cl_int clGetReportSTREAMOCL(cl_platform_id platform, cl_report_streamocl report,
                            void(CL_CALLBACK *receive)(const char *, size_t, void *),
                            void *user_data)
{
    ENTER();
    REQUIRE_VALID(PLATFORM, platform);
    REQUIRE(report <= CL_REPORT_GRAPH_STREAMOCL, CL_INVALID_VALUE, "%u is not a report", report);
    REQUIRE(receive, CL_INVALID_VALUE, "there is no function to receive the report");

    g_autoptr(GString) text = report == CL_REPORT_GRAPH_STREAMOCL
                                  ? socl_recorded_graph()
                                  : socl_stats_print(socl_platform_devices());
    REQUIRE(text, CL_INVALID_OPERATION,
            "the graph needs clStartRecordingSTREAMOCL or STREAMOCL_LLDG");
    receive(text->str, text->len, user_data);
    return CL_SUCCESS;
}

/* The same functions, with the suffix by which the ICD loader knows this platform. */
#define ALSO_FOR_THE_LOADER(stem)                                                                  \
    stem##STREAMOCL_t stem##SOCL __attribute__((alias(#stem "STREAMOCL")))

ALSO_FOR_THE_LOADER(clSetCommandQueueMode);
ALSO_FOR_THE_LOADER(clStartRecording);
ALSO_FOR_THE_LOADER(clGetReport);
