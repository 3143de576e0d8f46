/* The GError domain of the whole runtime. Only src/api turns these into OpenCL's codes. */
#pragma once

#include <glib.h>

#define SOCL_ERROR g_quark_from_string("streamocl-error")

typedef enum {
    SOCL_ERROR_HOST_MEMORY,
    SOCL_ERROR_DEVICE_MEMORY,
    SOCL_ERROR_DEVICE,   /* a driver failed */
    SOCL_ERROR_SETTINGS, /* a bad variable or configuration file */
    SOCL_ERROR_OPTIONS,  /* bad compiler or linker options */
    SOCL_ERROR_COMPILE,  /* the build log says why */
    SOCL_ERROR_LINK,     /* likewise */
    SOCL_ERROR_BINARY,   /* a program binary that cannot be read */
    SOCL_ERROR_CODEGEN,
    SOCL_ERROR_NO_COMPILER,  /* it could not start, was killed, or was denied memory */
    SOCL_ERROR_NOT_EMBEDDED, /* the executable has no compiler, and lacks the program */
} socl_error_code;
