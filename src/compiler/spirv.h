/* Programs in SPIR-V. An outside translator turns them into LLVM's IR, which then takes the place
 * of Clang's. All of this may be used from any thread. */
#pragma once

#include "compiler/compiler.h"

G_BEGIN_DECLS

enum { SOCL_SPIRV_LAST_MINOR_VERSION = 4 };

/* The path of the translator. NULL if there is none, and then the first call logs why. */
SOCL_EXPORT const char *socl_spirv_translator(void);

/* What modules for `target` may declare. The first holds uint32_t, and the second static strings.
 */
SOCL_EXPORT GArray *socl_spirv_capabilities(const socl_target *target);
SOCL_EXPORT GPtrArray *socl_spirv_extensions(const socl_target *target);

/* A module, and the values of its specialisation constants. */
typedef struct socl_spirv socl_spirv;

/* Copies the bytes. Fails with SOCL_ERROR_NO_COMPILER if the translator cannot run, and with
 * another code if the module is malformed. */
SOCL_EXPORT socl_spirv *socl_spirv_new(const void *bytes, size_t size, GError **error);
SOCL_EXPORT void socl_spirv_free(socl_spirv *spirv);

/* The module as it was given. */
SOCL_EXPORT const void *socl_spirv_bytes(const socl_spirv *spirv, size_t *size);

/* The bytes of the specialisation constant `id`, or 0 if there is none. */
SOCL_EXPORT size_t socl_spirv_constant_size(socl_spirv *spirv, uint32_t id);
/* `value` has that size. */
SOCL_EXPORT void socl_spirv_specialise(socl_spirv *spirv, uint32_t id, const void *value);

/* Like socl_build() or socl_compile(), as `kind` says. */
SOCL_EXPORT socl_module *socl_spirv_compile(const socl_target *target, socl_spirv *spirv,
                                            socl_module_kind kind, const char *options,
                                            GString *log, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_spirv, socl_spirv_free)

G_END_DECLS
