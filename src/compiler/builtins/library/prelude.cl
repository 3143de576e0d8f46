/* Read before every program. Clang declares the builtin functions itself, as they are used. */
#pragma clang system_header

#ifndef CL_VERSION_3_1
#define CL_VERSION_3_1 310
#endif

#include "opencl-c-base.h"

/* That header takes these for granted in OpenCL C 2.0. */
#undef __opencl_c_pipes
#undef __opencl_c_device_enqueue
