/* What depends on whether there is a SPIR-V translator. OpenCL 3.1 requires SPIR-V. */
#pragma once

#include "api/api.h"

cl_version socl_opencl_version(void);

/* The second answers the device queries for which the first holds. */
gboolean socl_query_depends_on_il(cl_device_info name);
cl_int socl_answer_il(socl_query query, const socl_device *device);
