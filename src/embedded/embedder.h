/* Makes the object of `streamocl compile --embed`. An embedder asks for all that a process could
 * need to run its programs, and keeps the entries of the disk cache that answer. So the runtime
 * finds them in an executable as it would in a warm cache. */
#pragma once

#include "compiler/compiler.h"

G_BEGIN_DECLS

typedef struct socl_embedder socl_embedder;

/* Diagnostics go to `log`. It and `target` must outlive the result. */
SOCL_EXPORT socl_embedder *socl_embedder_new(const socl_target *target, GString *log,
                                             GError **error);
SOCL_EXPORT void socl_embedder_free(socl_embedder *embedder);

/* Adds a program, with code for any launch of its kernels. `includes` are more options, which name
 * folders for headers. Unlike `options`, they are no part of what the program is found by. */
SOCL_EXPORT gboolean socl_embedder_add_program(socl_embedder *embedder, const char *source,
                                               const char *options, const char *includes,
                                               GError **error);
/* Adds the programs of a record (see the setting), and the fused kernels and variants in it. */
SOCL_EXPORT gboolean socl_embedder_add_record(socl_embedder *embedder, const char *record,
                                              size_t size, const char *includes, GError **error);
/* Adds text of a kind that text/embedded.h lists. */
SOCL_EXPORT void socl_embedder_add_item(socl_embedder *embedder, const char *kind, const char *name,
                                        const char *text);

typedef struct {
    uint32_t programs, kernels, fused_kernels, variants;
    gboolean calls_sleef;
} socl_embedded_summary;

/* The ELF object, for a program that runs on `host`. */
SOCL_EXPORT GBytes *socl_embedder_finish(socl_embedder *embedder, const socl_target *host,
                                         socl_embedded_summary *summary, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_embedder, socl_embedder_free)

G_END_DECLS
