#include "core/operands.h"

#include "core/shared_memory.h"

#include <string.h>

/* Nothing is known of the extent of memory from the system's allocator. Footprints are what tell
 * its parts apart. */
static socl_operand follow(socl_context *context, const socl_device_kernel *plain, uint32_t index,
                           const char *pointer)
{
    socl_mem *mem = pointer ? socl_shared_memory_find(context, pointer) : NULL;
    if (!mem && pointer && socl_relations_mode(plain->relations, index) != 0 &&
        socl_device_can(plain->device, SOCL_TARGET_SVM))
        mem = socl_mem_everything(context);
    return (socl_operand){mem, mem ? socl_shared_offset(mem, pointer) : (uintptr_t)pointer};
}

static socl_operand find_operand(const socl_kernel *kernel, const socl_device_kernel *plain,
                                 uint32_t index)
{
    socl_context *context = kernel->program->context;
    const socl_arg_info *info = &plain->info->args[index];
    const char *pointer;
    switch (info->role) {
    case SOCL_ROLE_DECLARED:
        if (kernel->args[index].mem)
            return (socl_operand){.mem = socl_ref(kernel->args[index].mem)};
        return follow(context, plain, index, kernel->args[index].pointer);
    case SOCL_ROLE_FIELD:
        memcpy((void *)&pointer, kernel->values + info->source, sizeof pointer);
        return follow(context, plain, index, pointer);
    case SOCL_ROLE_VARIABLES:
        return (socl_operand){.mem =
                                  socl_ref(socl_program_variables(kernel->program, plain->device))};
    case SOCL_ROLE_ANYWHERE:
        return (socl_operand){.mem = socl_mem_everything(context)};
    default:
        return (socl_operand){0};
    }
}

/* Changes the range to the one that runs, and returns the form for that. */
static uint32_t fit_range(const socl_kernel_traits *traits, streamocl_range *range)
{
    uint64_t *local = range->local_size;
    gboolean has_ragged_rows = range->global_size[0] % local[0] != 0;
    uint32_t form = 0;
    for (int d = 0; d < 3; d++) {
        uint64_t whole = range->group_count[d] * local[d];
        form |= whole != range->global_size[d] ? SOCL_FORM_PADDED : 0;
        range->global_size[d] = whole;
    }
    if (traits->sub_group_size <= 1 || local[1] * local[2] == 1 ||
        (local[0] % traits->sub_group_size == 0 && !has_ragged_rows))
        return form;

    local[0] *= local[1] * local[2];
    local[1] = local[2] = 1;
    for (int d = 0; d < 3; d++) {
        range->global_offset[d] = 0;
        range->global_size[d] = range->group_count[d] * local[d];
    }
    return form | SOCL_FORM_FLATTENED;
}

gboolean socl_find_operands(const socl_kernel *kernel, cl_uint device_index,
                            const streamocl_range *range, socl_operands *operands, GError **error)
{
    socl_device_kernel *plain = kernel->device_kernels[device_index];
    operands->range = *range;
    operands->count = plain->info->arg_count;
    operands->mem_count = 0;
    operands->items = operands->count <= G_N_ELEMENTS(operands->room)
                          ? operands->room
                          : g_new(socl_operand, operands->count);
    uint32_t form = fit_range(plain->traits, &operands->range);
    for (uint32_t i = 0; i < operands->count; i++) {
        socl_operand found = operands->items[i] = find_operand(kernel, plain, i);
        operands->mem_count += found.mem != NULL;
        form |= found.mem && found.address != 0 ? SOCL_FORM_OFFSETS : 0;
    }
    operands->device_kernel = form == 0 ? plain : socl_device_kernel_in_form(plain, form, error);
    return operands->device_kernel != NULL;
}

void socl_operands_clear(socl_operands *operands)
{
    for (uint32_t i = 0; i < operands->count; i++)
        g_clear_pointer(&operands->items[i].mem, socl_unref);
    if (operands->items != operands->room)
        g_free(operands->items);
}

void socl_write_implicit_values(const socl_operands *operands, const streamocl_range *range,
                                char *arguments)
{
    const socl_kernel_info *info = operands->device_kernel->info;
    for (uint32_t i = operands->count; i < info->arg_count; i++) {
        const socl_arg_info *arg = &info->args[i];
        uint64_t value = 0;
        if (arg->role == SOCL_ROLE_RANGE)
            memcpy(&value, (const char *)range + arg->source, sizeof value);
        else if (operands->items[arg->source].mem)
            value = operands->items[arg->source].address;
        memcpy(arguments + arg->offset, &value, sizeof value);
    }
}
