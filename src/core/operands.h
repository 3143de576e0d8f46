/* The memory behind a launch's arguments, and the form of its kernel that suits them and its range.
 */
#pragma once

#include "core/kernel.h"

typedef struct {
    socl_mem *mem;    /* referenced; NULL if the argument has none */
    uint64_t address; /* the offset of the pointer in that, or else the pointer */
} socl_operand;

typedef struct {
    socl_device_kernel *device_kernel; /* in its form; borrowed from the plain one */
    streamocl_range range;             /* as it is to run */
    socl_operand *items;               /* one for each argument of the plain form */
    uint32_t count;
    uint32_t mem_count;
    socl_operand room[16];
} socl_operands;

/* `range` is the program's, and has its local size and group counts. The result must be cleared
 * even if this fails. */
gboolean socl_find_operands(const socl_kernel *kernel, cl_uint device_index,
                            const streamocl_range *range, socl_operands *operands, GError **error);
void socl_operands_clear(socl_operands *operands);

/* Fills in the implicit arguments that are values. */
void socl_write_implicit_values(const socl_operands *operands, const streamocl_range *range,
                                char *arguments);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(socl_operands, socl_operands_clear)
