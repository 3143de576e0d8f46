/* Updating recorded launches, and asking about them. */
#include "api/command_buffer.h"
#include "api/launch.h"

static void free_draft(void *data)
{
    g_autofree socl_launch_settings *draft = data;
    g_clear_pointer(&draft->kernel, socl_release);
}

/* A call makes all of its updates or none, so it first makes them to copies. */
static socl_launch_settings *draft_for(GHashTable *drafts, socl_recorded *command)
{
    socl_launch_settings *draft = g_hash_table_lookup(drafts, command);
    if (!draft) {
        draft = g_memdup2(&command->launch.settings, sizeof *draft);
        draft->kernel = socl_kernel_clone(draft->kernel);
        g_hash_table_insert(drafts, command, draft);
    }
    return draft;
}

static cl_int check_fields(const socl_dispatch_config *config)
{
    const socl_recorded *command = config->command;
    cl_bitfield changed =
        (config->global_work_offset ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
        (config->global_work_size ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
        (config->local_work_size ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
        (config->num_args || config->num_svm_args ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR : 0) |
        (config->num_exec_infos ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
    REQUIRE(!(changed & ~command->launch.updatable), CL_INVALID_OPERATION,
            "the fields 0x%lx were not recorded as updatable",
            changed & ~command->launch.updatable);
    REQUIRE(config->work_dim == 0 || config->work_dim == command->launch.settings.range.dimensions,
            CL_INVALID_OPERATION, "an update cannot change the number of dimensions");
    REQUIRE((config->num_args > 0) == (config->arg_list != NULL) &&
                (config->num_svm_args > 0) == (config->arg_svm_list != NULL) &&
                (config->num_exec_infos > 0) == (config->exec_info_list != NULL),
            CL_INVALID_VALUE, "a list of the update does not match its length");
    return CL_SUCCESS;
}

static cl_int update_kernel(cl_kernel kernel, const socl_dispatch_config *config)
{
    for (cl_uint i = 0; i < config->num_args; i++) {
        const cl_mutable_dispatch_arg_khr *arg = &config->arg_list[i];
        TRY(clSetKernelArg(kernel, arg->arg_index, arg->arg_size, arg->arg_value));
    }
    for (cl_uint i = 0; i < config->num_svm_args; i++) {
        const cl_mutable_dispatch_arg_khr *arg = &config->arg_svm_list[i];
        TRY(clSetKernelArgSVMPointer(kernel, arg->arg_index, arg->arg_value));
    }
    for (cl_uint i = 0; i < config->num_exec_infos; i++) {
        const cl_mutable_dispatch_exec_info_khr *info = &config->exec_info_list[i];
        TRY(clSetKernelExecInfo(kernel, info->param_name, info->param_value_size,
                                info->param_value));
    }
    ENTER_AS(clUpdateMutableCommandsKHR);
    return CL_SUCCESS;
}

static gboolean is_uniform(const streamocl_range *range)
{
    gboolean divides = TRUE;
    for (int d = 0; d < 3 && range->local_size[0] != 0; d++)
        divides &= range->global_size[d] % range->local_size[d] == 0;
    return divides;
}

static cl_int draft_update(socl_command_buffer *buffer, const socl_dispatch_config *config,
                           GHashTable *drafts)
{
    REQUIRE_VALID(RECORDED, config->command);
    REQUIRE(config->command->buffer == buffer, CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command belongs to another command buffer");
    TRY(check_fields(config));
    socl_launch_settings *draft = draft_for(drafts, config->command);
    TRY(update_kernel(draft->kernel, config));

    const streamocl_range old = draft->range;
    socl_sizes sizes = {old.dimensions, config->global_work_offset, config->global_work_size,
                        config->local_work_size};
    sizes.offset = sizes.offset ? sizes.offset : old.global_offset;
    sizes.global = sizes.global ? sizes.global : old.global_size;
    if (!sizes.local && old.local_size[0] != 0)
        sizes.local = old.local_size;
    TRY(socl_check_launch(buffer->queue, draft->kernel, sizes, &draft->range, &draft->is_complete));
    REQUIRE(is_uniform(&draft->range) == is_uniform(&old), CL_INVALID_OPERATION,
            "an update cannot change whether the work-groups are uniform");
    return CL_SUCCESS;
}

cl_int socl_clUpdateMutableCommandsKHR(cl_command_buffer_khr command_buffer, cl_uint num_configs,
                                       const cl_uint *config_types, const void *const *configs)
{
    ENTER_AS(clUpdateMutableCommandsKHR);
    REQUIRE_VALID(COMMAND_BUFFER, command_buffer);
    REQUIRE(command_buffer->is_final && command_buffer->is_mutable, CL_INVALID_OPERATION,
            "the command buffer is not mutable, or has not been finalised");
    REQUIRE(num_configs > 0 ? config_types && configs : !config_types && !configs, CL_INVALID_VALUE,
            "the updates and their types do not match their number, %u", num_configs);

    g_autoptr(GHashTable) drafts = g_hash_table_new_full(NULL, NULL, NULL, free_draft);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&command_buffer->lock);
    for (cl_uint i = 0; i < num_configs; i++) {
        REQUIRE(config_types[i] == SOCL_DISPATCH_CONFIG_TYPE && configs[i], CL_INVALID_VALUE,
                "update %u is NULL or of an unknown type", i);
        TRY(draft_update(command_buffer, configs[i], drafts));
    }

    /* Releasing an argument may run its destructor, which must not find the buffer locked. */
    g_autoptr(GPtrArray) replaced = g_ptr_array_new_with_free_func(socl_release_snapshot);
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, drafts);
    for (void *command, *data; g_hash_table_iter_next(&iter, &command, &data);) {
        socl_launch_settings *draft = data;
        g_ptr_array_add(replaced, socl_command_buffer_update(command_buffer, command, draft));
        draft->kernel = NULL;
    }
    g_clear_pointer(&locker, g_mutex_locker_free);
    return CL_SUCCESS;
}

cl_int socl_clGetMutableCommandInfoKHR(cl_mutable_command_khr command, cl_uint param_name,
                                       size_t param_value_size, void *param_value,
                                       size_t *param_value_size_ret)
{
    ENTER_AS(clGetMutableCommandInfoKHR);
    REQUIRE_VALID(RECORDED, command);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&command->buffer->lock);
    const streamocl_range *range = &command->launch.settings.range;
    size_t bytes = range->dimensions * sizeof(size_t);
    const socl_fact facts[] = {
        FACT(CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR, cl_command_queue, command->buffer->queue),
        FACT(CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR, cl_command_buffer_khr, command->buffer),
        FACT(CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR, cl_command_type, CL_COMMAND_NDRANGE_KERNEL),
        FACT_BYTES(CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR, command->launch.properties.items,
                   command->launch.properties.bytes),
        FACT(CL_MUTABLE_DISPATCH_KERNEL_KHR, cl_kernel, command->launch.original),
        FACT(CL_MUTABLE_DISPATCH_DIMENSIONS_KHR, cl_uint, range->dimensions),
        FACT_BYTES(CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, range->global_offset, bytes),
        FACT_BYTES(CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, range->global_size, bytes),
        FACT_BYTES(CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR, range->local_size, bytes),
    };
    return ANSWER(QUERY, facts);
}
