/* The work of one command, as far as memory is concerned. All memory is named by its host address,
 * so aliased arguments, overlapping sub-buffers and host pointers need no special care. Discrete
 * memory has host addresses too, with nothing behind them. */
#pragma once

#include "analysis/analysis.h"

#include <stdatomic.h>
#include <stddef.h>

typedef enum { SOCL_ORDER_STREAMED, SOCL_ORDER_SERIAL } socl_order;

/* What a kernel has cost so far. Its owner zeroes it and keeps it while its launches are pending;
 * only the scheduler looks inside. */
typedef struct {
    _Atomic double ns_per_item;
} socl_cost;

/* The memory of one buffer or image, with its sub-buffers. Its addresses may pass to another
 * allocation while its commands are still pending. */
typedef struct {
    /* All of its commands have been submitted, and nothing else can see its bytes any more. */
    atomic_bool released;
} socl_allocation;

/* Names what an allocation holds once all commands that have been submitted have run. It is 0 until
 * a launch needs a name, and again after anything that may write. See socl_graph_add(). */
typedef _Atomic uint64_t socl_version;

void socl_outdate(socl_version *version);
/* Its name, which is the one after `*last` if it has none yet. */
uint64_t socl_name_version(socl_version *version, uint64_t *last);

/* The memory behind one buffer or image argument. A null buffer has no binding. */
typedef struct {
    uint32_t arg;
    uint32_t offset; /* of its pointer: in the argument block, or in a socl_transfer_work */
    uint32_t mode;   /* socl_access_mode bits: all that the kernel may do to it */
    uintptr_t address;
    size_t size;
    uint64_t device_address; /* what a kernel calls its first byte; 0 if none can reach it */
    const char *name;        /* of the argument; may be NULL */
    const socl_allocation *allocation; /* NULL if the application can reach the memory itself */
    socl_version *version;             /* of its allocation; may be NULL */
    /* It holds indices, the host can read them, and every change to them resets `version`. */
    gboolean is_inspectable;
    uint32_t commutation; /* unless 0: updates with the same number need not keep their order */
} socl_binding;

typedef struct {
    const char *name;
    uint64_t number; /* of the launch in the process, from 0 */
    const streamocl_range *range;
    const void *arguments;
    uint32_t argument_bytes;
    socl_relations *relations;
    const socl_binding *bindings;
    uint32_t binding_count;
    /* A group may wait for those with lower linear ids. Needs whole_groups and a lane_axis of 0. */
    gboolean ordered;
    /* A group needs the one before it in the second dimension to have ended, as in a sum. */
    gboolean in_strips;
    gboolean has_sum;        /* that could be cut into those */
    gboolean is_indivisible; /* not worth cutting into tiles */
    socl_order order;
    uint64_t printf_address; /* on the device */
    uint64_t printf_bytes;   /* 0 if it does not print */

    /* These depend on the code, and so are known only once the command has left the graph. */
    struct streamocl_launch *launch;
    gboolean whole_groups; /* tiles must consist of whole work-groups */
    uint32_t lanes;        /* tiles run best when they are a multiple of this wide, */
    uint32_t lane_axis;    /* along this dimension */
    uint32_t rows;         /* likewise along the first other one; may be 0 */
    uint32_t instructions; /* that it adds to a fused kernel; 0 if it cannot be in one */
    double operations;     /* loads and arithmetic, of one work-item */
} socl_kernel_work;

/* Whether a launch writes none of the allocation that has this version. */
gboolean socl_keeps_version(const socl_kernel_work *work, const socl_version *version);

/* A read, write, copy or fill of size[2] slices of size[1] rows of size[0] bytes; none is 0. */
typedef struct {
    const char *name; /* static: "read", "copy" and so on */
    size_t size[3];
    void *target;
    size_t target_pitch[2];                   /* of rows, then of slices */
    const socl_allocation *target_allocation; /* as in a binding */
    uint64_t target_on_device;                /* likewise its device_address */
    socl_version *target_version;             /* and its version */
    const void *source;                       /* for a fill, the pattern */
    size_t source_pitch[2];
    const socl_allocation *source_allocation;
    uint64_t source_on_device;
    size_t pattern_size; /* 0 unless this is a fill; divides size[0] */
    /* Unless its mode is 0: addresses that stand for memory which may have others besides `target`
     * or `source`. Every part of the transfer is ordered as if it touched all of them. */
    socl_binding alias;
    socl_order order;
} socl_transfer_work;
