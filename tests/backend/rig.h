/* Runs kernels on the cpu driver directly, so that a test chooses the variant and the tiles. Any
 * failure fails the test.
 *
 * Every kernel is `kernel void NAME(global const uint *in, global uint *out, int n, ...)`, where n
 * is the number of work-items and each further argument is local memory. Both buffers have
 * RIG_WORDS words for each work-item. They end at an inaccessible page. */
#pragma once

#include "compiler/backend.h"

enum {
    RIG_WORDS = 64,
    RIG_LOCAL_BYTES = 4096,
    RIG_USUAL_FLAGS = SOCL_VARIANT_NARROW_IDS | SOCL_VARIANT_NARROW_BUFFERS,
};

/* The instruction sets that the driver knows. Ends with NULL. */
extern const char *const rig_isas[];

typedef struct rig_program rig_program;

/* NULL if the host lacks the instruction set. tests/backend/kernels is on the include path. */
rig_program *rig_build(const char *isa, const char *source, const char *options);
/* The same for a file in tests/backend/kernels. */
rig_program *rig_build_file(const char *isa, const char *name, const char *options);
/* These two are the same for another target, whose code cannot be run. */
rig_program *rig_build_for(const socl_target *target, const char *source, const char *options);
rig_program *rig_build_file_for(const socl_target *target, const char *name, const char *options);
void rig_program_free(rig_program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rig_program, rig_program_free)

const socl_module *rig_module(const rig_program *program);
const streamocl_device_info *rig_device(const rig_program *program);
/* What the compiler is told of the core. It may be changed before the first kernel is used. */
streamocl_core *rig_core(rig_program *program);
/* The result is owned by the program. */
const socl_kernel_ir *rig_kernel(rig_program *program, const char *name);

/* Sizes that are left out are 1. */
typedef struct {
    uint32_t global[3];
    uint32_t local[3];
    uint64_t offset[3];
} rig_shape;

streamocl_range rig_range(rig_shape shape);

/* The variant that knows the shape's local size. */
socl_variant rig_variant(rig_shape shape, uint32_t flags);

/* Fails the test if the compiler has had to fall back on quick code. */
socl_code *rig_generate(rig_program *program, const char *name, const socl_variant *variant);

/* Returns the contents of `out`, which starts as zeros; `in` is always the same random words. With
 * a `tiling` of 0 the range is one tile, and otherwise that seeds the places of the cuts. */
GBytes *rig_run(rig_program *program, const char *name, const socl_variant *variant,
                rig_shape shape, guint32 tiling);

/* The same, but `in` is `out` too, whatever the variant assumes. */
GBytes *rig_run_in_place(rig_program *program, const char *name, const socl_variant *variant,
                         rig_shape shape);

/* The remark on the code that was generated last. */
const char *rig_remark(const rig_program *program);

/* Names the first word that differs, with `what` for a context. */
void rig_assert_equal(GBytes *actual, GBytes *expected, const char *what);
