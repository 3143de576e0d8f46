/* The OpenCL platforms that `compare` runs a program on. */
#pragma once

#include "tool.h"

typedef struct {
    char *name;
    char *library;
    const char *mode; /* of StreamOCL; NULL for another platform */
} platform;

/* The folder that the ICD loader reads, unless OCL_ICD_VENDORS is set. */
const char *system_vendors(void);

/* An array of platform: StreamOCL in each of `modes`, each of `peers` ("NAME=PATH", where the path
 * is an ICD file or a folder of them), and with `installed` all others that the loader knows. */
GArray *list_platforms(const char *const *modes, char **peers, gboolean installed, GError **error);
