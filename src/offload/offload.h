/* Turns a C file's marked loop nests into OpenCL; docs/offload.md describes it. Thread-safe. */
#pragma once

#include "util/export.h"

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
    char *name;
    unsigned line;
    unsigned parallel_loops;
} socl_offloaded_kernel;

typedef struct {
    char *host;   /* C */
    char *source; /* OpenCL C */
    socl_offloaded_kernel *kernels;
    size_t kernel_count;
} socl_offloaded;

/* `flags` are a C compiler's, and end with NULL. With a `binary`, the host code loads that file
 * instead of holding the source. Diagnostics go to `log`. */
SOCL_EXPORT socl_offloaded *socl_offload(const char *path, const char *text, char *const *flags,
                                         const char *binary, GString *log, GError **error);
SOCL_EXPORT void socl_offloaded_free(socl_offloaded *offloaded);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_offloaded, socl_offloaded_free)

G_END_DECLS
