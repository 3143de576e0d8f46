/* A device kernel is one kernel function of a program on one device: its IR, access relations,
 * machine code and measured cost. All kernel objects for that function share it, so making one per
 * launch is cheap. Thread-safe. */
#pragma once

#include "compiler/backend.h"
#include "core/device.h"

/* One variant's code, loaded into the device. */
typedef struct socl_loaded_code {
    socl_variant variant;
    socl_code *code;
    streamocl_kernel *kernel;
    struct socl_loaded_code *next;
} socl_loaded_code;

typedef struct {
    socl_device *device;
    socl_kernel_ir *ir;
    const socl_kernel_info *info;
    const socl_kernel_traits *traits;
    socl_relations *relations;
    socl_cost cost;
    _Atomic uint64_t proven_demands;     /* see launch.c */
    struct socl_kernel_figures *figures; /* for its statistics */

    GMutex lock;
    socl_specialiser *specialiser;
    socl_loaded_code *variants;
} socl_device_kernel;

socl_device_kernel *socl_device_kernel_new(socl_device *device, socl_module *module, uint32_t index,
                                           GError **error);
socl_device_kernel *socl_device_kernel_ref(socl_device_kernel *device_kernel);
void socl_device_kernel_unref(socl_device_kernel *device_kernel);

/* The code for a launch, which is generated and loaded on first use. The device kernel owns it. */
const socl_loaded_code *socl_device_kernel_code(socl_device_kernel *device_kernel,
                                                const streamocl_range *range, const void *arguments,
                                                const socl_launch_memory *memory, GError **error);

/* The most work-items that a work-group may have. */
size_t socl_device_kernel_max_group_size(const socl_device_kernel *device_kernel);
