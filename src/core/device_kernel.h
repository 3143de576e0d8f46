/* A device kernel is one kernel function of a program on one device: its IR, access relations,
 * machine code and measured cost. All kernel objects for that function share it, so making one per
 * launch is cheap. Thread-safe. */
#pragma once

#include "compiler/backend.h"
#include "core/device.h"
#include "core/trial.h"

enum { SOCL_DIGEST_BYTES = 32 };

/* For code that gains only a little in each launch, since a compilation takes a processor from
 * them. */
enum { SOCL_EARNING_REQUESTS = 8 };

/* One variant's code, loaded into the device. */
typedef struct socl_loaded_code {
    socl_variant variant;
    socl_code *code; /* NULL while it has only been asked for */
    streamocl_kernel *kernel;
    socl_fusion_cost fusion_cost;
    uint64_t requests;
    gboolean is_requested; /* of the background thread */
    socl_trial *trial;     /* against its second choice; see autotune.c */
    struct socl_loaded_code *next;
} socl_loaded_code;

typedef struct socl_device_kernel {
    socl_device *device; /* referenced, as this may outlive its context */
    socl_kernel_ir *ir;
    const socl_kernel_info *signature; /* as the program declares it; NULL unless this is plain */
    const socl_kernel_info *info;      /* with the implicit arguments */
    const socl_kernel_traits *traits;
    socl_relations *relations;
    uint8_t digest[SOCL_DIGEST_BYTES]; /* the same for the same code in another program */
    socl_cost cost;
    _Atomic uint64_t proven_demands;     /* see launch.c */
    struct socl_kernel_figures *figures; /* for its statistics */

    /* Its form in strips, which strips.c makes once its sums have touched enough bytes. */
    _Atomic(struct socl_device_kernel *) strips;
    _Atomic uint64_t summed_bytes;
    atomic_bool has_asked_for_strips;

    GMutex lock;
    socl_specialiser *specialiser;
    socl_loaded_code *variants;
    struct socl_device_kernel *forms[SOCL_FORM_COUNT]; /* those that have been needed */
} socl_device_kernel;

socl_device_kernel *socl_device_kernel_new(socl_device *device, socl_module *module, uint32_t index,
                                           GError **error);
/* The result belongs to `plain`. */
socl_device_kernel *socl_device_kernel_in_form(socl_device_kernel *plain, uint32_t form,
                                               GError **error);
/* Takes over `ir`. */
socl_device_kernel *socl_device_kernel_adopt(socl_device *device, socl_kernel_ir *ir);
socl_device_kernel *socl_device_kernel_ref(socl_device_kernel *device_kernel);
void socl_device_kernel_unref(socl_device_kernel *device_kernel);

/* The code for a launch, which is generated and loaded on first use. The device kernel owns it. */
const socl_loaded_code *socl_device_kernel_code(socl_device_kernel *device_kernel,
                                                const streamocl_range *range, const void *arguments,
                                                const socl_launch_traits *traits, GError **error);

/* The same in steps, for code that the launch can do without. So the third never falls back on
 * quick code. The fourth never waits: it has a variant compiled in the background, once that has
 * been asked for `earning_requests` times. */
socl_variant socl_device_kernel_choose(socl_device_kernel *device_kernel,
                                       const streamocl_range *range, const void *arguments,
                                       const socl_launch_traits *traits);
gboolean socl_device_kernel_bypass_caches(socl_device_kernel *device_kernel, uint32_t args,
                                          socl_variant *variant);
const socl_loaded_code *socl_device_kernel_compile(socl_device_kernel *device_kernel,
                                                   const socl_variant *variant, GError **error);
const socl_loaded_code *socl_device_kernel_code_if_ready(socl_device_kernel *device_kernel,
                                                         const socl_variant *variant,
                                                         unsigned earning_requests);

/* As the last, but while code for the arguments' values is being compiled, that for any serves. */
const socl_loaded_code *socl_device_kernel_nearest_code(socl_device_kernel *device_kernel,
                                                        const socl_variant *variant);

/* The most work-items that a work-group may have. */
size_t socl_device_kernel_max_group_size(const socl_device_kernel *device_kernel);
