/* The compiler's front half: source -> module -> one kernel's IR. backend.h turns that into
 * object code. Everything here is immutable once made, and may be used from any thread. */
#pragma once

#include "util/export.h"

#include <glib.h>
#include <stdint.h>
#include <streamocl/core.h>
#include <streamocl/driver.h>

G_BEGIN_DECLS

/* ---- Targets ---- */

/* All that the compiler knows of a device. All but `operations` comes from its streamocl_target. */
typedef struct {
    const char *triple;
    const char *cpu;
    const char *features;
    uint32_t pointer_bits;
    uint32_t vector_bits;
    uint32_t capabilities;
    streamocl_core core;    /* zeros if the driver describes none */
    const char *operations; /* OpenCL C that offers the core's operations to programs, or NULL */
    streamocl_code_format format;
} socl_target;

enum { SOCL_WARP_SIZE = 32 }; /* the threads that run together on a target with PTX */

/* The result borrows from the driver, and offers no operations yet. */
SOCL_EXPORT socl_target socl_target_of(const streamocl_device_info *device);

typedef struct {
    const char *name;
    uint32_t version; /* a cl_version */
} socl_feature;

/* Fill `out`, an array of socl_feature with static names: the extensions that kernels may use on
 * `target`, and its optional OpenCL C 3.0 features. */
SOCL_EXPORT void socl_target_extensions(const socl_target *target, GArray *out);
SOCL_EXPORT void socl_target_c_features(const socl_target *target, GArray *out);

/* ---- Kernel signatures ---- */

/* What stands at an argument's offset in the argument block. */
typedef enum {
    SOCL_ARG_VALUE,    /* the value, structures included */
    SOCL_ARG_GLOBAL,   /* a 64-bit device address */
    SOCL_ARG_CONSTANT, /* likewise */
    SOCL_ARG_LOCAL,    /* a 64-bit offset into the scratch memory */
    SOCL_ARG_IMAGE,    /* a streamocl_image */
    SOCL_ARG_SAMPLER,  /* 32 bits of SOCL_SAMPLER_* */
} socl_arg_kind;

/* Why a kernel has an argument. The implicit ones follow those that it declares, have 64 bits, and
 * are filled in by the runtime. */
typedef enum {
    SOCL_ROLE_DECLARED,
    SOCL_ROLE_FIELD,     /* the pointer that lies at the offset `source` in the argument block */
    SOCL_ROLE_VARIABLES, /* the program's variables */
    SOCL_ROLE_ANYWHERE,  /* stands for all that a pointer from memory or an integer may reach */
    SOCL_ROLE_LOCAL_END, /* local memory of no size, behind all other local arguments */
    SOCL_ROLE_OFFSET,    /* the bytes to add to the argument with the index `source` */
    SOCL_ROLE_RANGE,     /* what lies at the offset `source` in the program's streamocl_range */
    SOCL_ROLE_CARRIED,   /* a strip's partial results: `source` bytes for each work-item */
} socl_arg_role;

/* The values of OpenCL C's CLK_* constants. */
enum {
    SOCL_SAMPLER_NORMALIZED = 0x1,
    SOCL_SAMPLER_ADDRESS_NONE = 0x0,
    SOCL_SAMPLER_ADDRESS_CLAMP_TO_EDGE = 0x2,
    SOCL_SAMPLER_ADDRESS_CLAMP = 0x4,
    SOCL_SAMPLER_ADDRESS_REPEAT = 0x6,
    SOCL_SAMPLER_ADDRESS_MIRRORED_REPEAT = 0x8,
    SOCL_SAMPLER_ADDRESS_MASK = 0xe,
    SOCL_SAMPLER_FILTER_NEAREST = 0x10,
    SOCL_SAMPLER_FILTER_LINEAR = 0x20,
};

typedef struct {
    socl_arg_kind kind;
    uint32_t offset; /* in the argument block */
    uint32_t size;   /* likewise; for a value, also the size that clSetKernelArg must be given */
    const char *name;
    const char *type_name;
    uint32_t access_qualifier; /* a cl_kernel_arg_access_qualifier */
    uint32_t type_qualifiers;  /* a cl_kernel_arg_type_qualifier */
    uint32_t image_type;       /* a cl_mem_object_type, for an image */
    socl_arg_role role;
    uint32_t source;
} socl_arg_info;

/* Every argument block starts with this. The kernel's own arguments follow. */
typedef struct {
    uint64_t printf_buffer; /* device address; see socl_printf_begin() */
    uint64_t checker;       /* host address of the socl_checker of a checked launch */
} socl_hidden_args;

typedef struct {
    const char *name;
    const char *attributes; /* CL_KERNEL_ATTRIBUTES */
    uint32_t arg_count;
    const socl_arg_info *args;
    gboolean publishes_args;          /* compiled with -cl-kernel-arg-info */
    uint32_t argument_bytes;          /* the size of the argument block */
    uint64_t required_local_size[3];  /* zeros unless reqd_work_group_size is given */
    uint32_t required_sub_group_size; /* 0 unless intel_reqd_sub_group_size is given */
    gboolean allows_non_uniform;      /* the local size need not divide the global size */
    uint64_t variable_bytes;          /* of its program's variables */
} socl_kernel_info;

/* Sub-groups have any power of two of work-items, up to this. */
SOCL_EXPORT uint32_t socl_max_sub_group_size(const socl_target *target);
/* That of the kernel's. Only the last one of a work-group may be smaller. */
SOCL_EXPORT uint32_t socl_sub_group_size(const socl_target *target, const socl_kernel_info *info);

/* ---- Modules ---- */

typedef struct socl_module socl_module;

typedef enum { SOCL_MODULE_OBJECT, SOCL_MODULE_LIBRARY, SOCL_MODULE_EXECUTABLE } socl_module_kind;

typedef struct {
    const char *name; /* as written in #include */
    const char *text;
} socl_header;

/* Each of these appends its diagnostics to `log`, and returns a new reference or NULL. `options`
 * may be NULL. `target` must outlive the module. */

/* clBuildProgram: gives an executable. */
SOCL_EXPORT socl_module *socl_build(const socl_target *target, const char *source,
                                    const char *options, GString *log, GError **error);
/* clCompileProgram: gives an object. */
SOCL_EXPORT socl_module *socl_compile(const socl_target *target, const char *source,
                                      const char *options, const socl_header *headers,
                                      size_t header_count, GString *log, GError **error);
/* clLinkProgram: gives an executable, or with -create-library a library. */
SOCL_EXPORT socl_module *socl_link(const socl_target *target, socl_module *const *inputs,
                                   size_t input_count, const char *options, GString *log,
                                   GError **error);

/* Whether clBuildProgram accepts `options`; for programs made from a binary. */
SOCL_EXPORT gboolean socl_check_build_options(const char *options, GError **error);

/* Program binaries. The bytes are owned by the module, and hold only the program. The second also
 * reads those of socl_binary_with_relations(). */
SOCL_EXPORT GBytes *socl_module_binary(const socl_module *module);
SOCL_EXPORT socl_module *socl_module_from_binary(const socl_target *target, const void *data,
                                                 size_t size, GError **error);

SOCL_EXPORT socl_module *socl_module_ref(socl_module *module);
SOCL_EXPORT void socl_module_unref(socl_module *module);

SOCL_EXPORT socl_module_kind socl_module_get_kind(const socl_module *module);
SOCL_EXPORT uint32_t socl_module_kernel_count(const socl_module *module);
SOCL_EXPORT const socl_kernel_info *socl_module_kernel(const socl_module *module, uint32_t index);
/* Whether there is a kernel called `name`. If so, stores its index. */
SOCL_EXPORT gboolean socl_module_find_kernel(const socl_module *module, const char *name,
                                             uint32_t *index);

/* The bytes of an executable's program-scope variables. If there are any, a kernel that is not
 * counted follows the others. One work-item of it initialises them, in memory that holds zeros. */
SOCL_EXPORT uint64_t socl_module_variable_bytes(const socl_module *module);

/* ---- One kernel, ready for analysis and code generation ---- */

typedef struct socl_kernel_ir socl_kernel_ir;

typedef struct {
    gboolean has_barriers;      /* or its sub-groups work together */
    gboolean uses_local_memory; /* variables or arguments */
    gboolean uses_groups;       /* asks for a local id, local size, group id or group count */
    gboolean uses_printf;
    gboolean may_wait;           /* for other groups, so groups must start in order */
    gboolean flushes_subnormals; /* compiled with -cl-denorms-are-zero */
    uint64_t local_bytes;        /* of the kernel's own local variables */
    uint64_t private_bytes;      /* of one work-item's arrays */
    uint32_t sub_group_size;     /* 0 unless its sub-groups work together */
    gboolean reveals_addresses;  /* it may store a pointer, or compare it with one from memory */
} socl_kernel_traits;

/* The rest of StreamOCL knows only pointers to the start of their memory, local sizes that divide
 * the global size, and sub-groups that lie within a row. For other launches, a kernel has *forms*,
 * which are any set of these. */
enum {
    /* Each pointer argument has an offset. */
    SOCL_FORM_OFFSETS = 1 << 0,
    /* The global size is rounded up to whole groups, and the added work-items do nothing. */
    SOCL_FORM_PADDED = 1 << 1,
    /* Each group is one row of all its work-items, and there is no global offset. */
    SOCL_FORM_FLATTENED = 1 << 2,
    SOCL_FORM_COUNT = 1 << 3, /* the sets of those */
    /* A sum is cut into strips, which are the launch's second dimension (frontend/strips.cpp). This
     * combines with no other form, and needs a number from socl_relations_count_trips(). */
    SOCL_FORM_STRIPS = SOCL_FORM_COUNT,
};

/* Takes a kernel out of an executable, to which it keeps a reference. */
SOCL_EXPORT socl_kernel_ir *socl_kernel_ir_new(socl_module *module, uint32_t index, GError **error);
/* Another form of a result of that. Its arguments begin with those of the plain one. */
SOCL_EXPORT socl_kernel_ir *socl_kernel_ir_in_form(const socl_kernel_ir *plain, uint32_t form,
                                                   GError **error);
SOCL_EXPORT void socl_kernel_ir_free(socl_kernel_ir *ir);

/* Unlike the module's, this has the implicit arguments too. */
SOCL_EXPORT const socl_kernel_info *socl_kernel_ir_info(const socl_kernel_ir *ir);
SOCL_EXPORT const socl_kernel_traits *socl_kernel_ir_traits(const socl_kernel_ir *ir);
/* Adds bytes that tell its code from every other kernel's. */
SOCL_EXPORT void socl_kernel_ir_identify(const socl_kernel_ir *ir, GChecksum *checksum);

/* ---- printf ---- */

/* Makes `buffer` an empty printf buffer, touching only its first bytes. */
SOCL_EXPORT void socl_printf_begin(void *buffer, size_t size);
/* Appends to `out` the text that a finished launch of `ir` left in the buffer. */
SOCL_EXPORT void socl_printf_render(const socl_kernel_ir *ir, const void *buffer, size_t size,
                                    GString *out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_module, socl_module_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(socl_kernel_ir, socl_kernel_ir_free)

G_END_DECLS
