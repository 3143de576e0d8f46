#include "core/launch.h"

#include "core/autotune.h"
#include "core/kernel_stats.h"
#include "core/migration.h"
#include "core/operands.h"
#include "core/wait.h"
#include "lldg/drawn.h"
#include "util/settings.h"

#include <stdio.h>
#include <string.h>

/* Each pending launch that prints holds a large buffer, so a queue has only this many. */
enum { MAX_PRINTING_LAUNCHES = 8 };

/* One allocation holds this, then its bindings, its memory objects and its argument block. */
typedef struct {
    socl_command command;
    socl_kernel_call call;
    socl_autotune autotune;
    socl_block *printf_buffer;
    gboolean has_replicas; /* the device does not reach all arguments in place */
    socl_checker *checker;
    socl_binding bindings[]; /* one for each of the command's memory objects */
} launch;

static _Atomic uint64_t launch_count;

static socl_prepare_fn prepare;

static void launch_done(void *data, const socl_outcome *outcome)
{
    launch *self = data;
    gboolean ran_own_code = !outcome->error && !outcome->fused_as && !outcome->in_strips;
    socl_autotune_end(&self->autotune, &self->call, ran_own_code ? outcome->busy_ns : 0);
    socl_command_done(data, outcome);
}

static socl_ticket submit_launch(socl_command *command, socl_scheduler *scheduler)
{
    launch *self = (launch *)command;
    socl_cost *cost = &self->call.device_kernel->cost;
    socl_prepare_fn *later = self->call.loaded ? NULL : prepare;
    if (self->has_replicas)
        return socl_submit_launch_on_replicas(command, &self->call.work, cost, later, launch_done);
    return socl_scheduler_submit_kernel(scheduler, &self->call.work, cost, later, launch_done,
                                        command);
}

static GString *take_output(const launch *self)
{
    GString *output = g_string_new(NULL);
    socl_printf_render(self->call.device_kernel->ir, self->printf_buffer->memory.host,
                       SOCL_PRINTF_BYTES, output);
    socl_block_free(self->printf_buffer);
    if (output->len > 0)
        return output;
    g_string_free(output, TRUE);
    return NULL;
}

static void report_faults(const launch *self)
{
    g_autoptr(GString) report = g_string_new(NULL);
    socl_checker_finish(self->checker, report);
    fputs(report->str, stderr);
    if (report->len > 0 && self->command.record)
        socl_kernel_stats_note_fault(self->command.record);
}

static void outdate_replicas(socl_command *command)
{
    const launch *self = (launch *)command;
    for (uint32_t b = 0; command->event && b < self->call.work.binding_count; b++)
        if (self->bindings[b].mode & SOCL_WRITE)
            socl_outdate_other_replicas(command, command->mems[b],
                                        socl_binding_bytes(&self->bindings[b]));
}

static GString *finish_launch(socl_command *command)
{
    launch *self = (launch *)command;
    GString *output = self->printf_buffer ? take_output(self) : NULL;
    if (self->checker)
        report_faults(self);
    if (command->record && self->call.loaded)
        socl_kernel_stats_note_code(command->record, self->call.loaded->code);
    outdate_replicas(command);
    socl_autotune_end(&self->autotune, &self->call, 0);
    socl_kernel_call_clear(&self->call);
    g_clear_pointer(&command->record, socl_launch_record_free);
    return output;
}

static launch *launch_new(const socl_kernel *kernel, const socl_operands *operands)
{
    const socl_kernel_info *info = operands->device_kernel->info;
    size_t mem_count = operands->mem_count;
    launch *self = g_malloc(sizeof *self + (mem_count * (sizeof(socl_binding) + sizeof(void *))) +
                            STREAMOCL_ALIGNMENT + info->argument_bytes);
    socl_mem **mems = (socl_mem **)&self->bindings[mem_count];
    char *arguments = (char *)(uintptr_t)socl_align((uintptr_t)&mems[mem_count]);
    self->command = (socl_command){
        .gather = socl_gather, .submit = submit_launch, .finish = finish_launch, .mems = mems};
    self->autotune.first_choice = NULL;
    self->printf_buffer = NULL;
    self->has_replicas = FALSE;
    self->checker = NULL;
    socl_kernel_call_init(&self->call, operands->device_kernel, &operands->range, arguments,
                          self->bindings);
    memcpy(arguments, kernel->values, kernel->info->argument_bytes);
    return self;
}

static streamocl_image describe_image(const socl_image_layout *image, uint64_t address)
{
    return (streamocl_image){
        .data = address,
        .row_pitch = image->pitch[0],
        .slice_pitch = image->pitch[1],
        .width = (int32_t)image->extent[0],
        .height = (int32_t)image->extent[1],
        .depth = (int32_t)image->extent[2],
        .pixel_size = (uint32_t)image->pixel_size,
        .channel_order = image->format.image_channel_order,
        .channel_type = image->format.image_channel_data_type,
    };
}

/* A buffer's addresses mean nothing to another command, so it may move. Other memory stays where a
 * pointer that this kernel stores will find it. */
static const socl_allocation *allocation_of(const launch *self, socl_mem *mem)
{
    gboolean keeps_addresses = mem->desc.sharing.is_shared || mem->initialiser;
    if (keeps_addresses && self->call.device_kernel->traits->reveals_addresses)
        mem->root->was_revealed = TRUE;
    return socl_mem_allocation(mem);
}

/* A device that queues its jobs may work on copies of the memory, and what it runs must not depend
 * on how far the commands before have come. */
static void loosen_order(const launch *self, socl_binding *binding, const socl_mem *mem)
{
    const socl_device_kernel *kernel = self->call.device_kernel;
    if (!kernel->device->driver->run)
        return;
    if (binding->mode & SOCL_ATOMIC)
        binding->commutation = socl_relations_commutation(kernel->relations, binding->arg);
    else if (socl_relations_indexing(kernel->relations, binding->arg) & SOCL_HOLDS_INDICES)
        binding->is_inspectable = socl_mem_has_versions(mem);
}

static gboolean bind_memory(launch *self, uint32_t index, socl_mem *mem, socl_queue *queue,
                            GError **error)
{
    socl_location location = socl_mem_locate(mem, queue->device_index, error);
    if (!location.host)
        return FALSE;
    char *slot = self->call.arguments + self->call.device_kernel->info->args[index].offset;
    uint64_t address = location.address;
    if (socl_mem_is_image(mem)) {
        streamocl_image image = describe_image(&mem->desc.image, address);
        memcpy(slot, &image, sizeof image);
    } else {
        memcpy(slot, &address, sizeof address);
    }

    socl_command_use(&self->command, mem);
    socl_binding *binding = &self->bindings[self->call.work.binding_count++];
    *binding = (socl_binding){
        .arg = index,
        .offset = self->call.device_kernel->info->args[index].offset,
        .mode = socl_relations_mode(self->call.device_kernel->relations, index),
        .address = (uintptr_t)location.host,
        .size = mem->desc.size,
        .device_address = address,
        .name = self->call.device_kernel->info->args[index].name,
        .allocation = allocation_of(self, mem),
        .version = &mem->root->version,
    };
    loosen_order(self, binding, mem);
    self->has_replicas |= location.host != mem->data;
    if (socl_use_is_noticeable(queue, mem))
        self->command.visibility = SOCL_VISIBLE_UNTIL_DONE;
    return TRUE;
}

/* Puts the local arguments one after another, and returns the sum of their sizes. */
static uint64_t lay_out_local_arguments(socl_kernel_call *call, const socl_kernel *kernel)
{
    const socl_kernel_info *info = call->device_kernel->info;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < info->arg_count; i++) {
        if (info->args[i].kind == SOCL_ARG_LOCAL) {
            uint64_t offset = socl_align(call->local_bytes);
            memcpy(call->arguments + info->args[i].offset, &offset, sizeof offset);
            size_t size = i < kernel->info->arg_count ? kernel->args[i].local_size : 0;
            call->local_bytes = offset + size;
            sum += size;
        }
    }
    return sum;
}

static gboolean attach_printf_buffer(launch *self, GError **error)
{
    socl_pool *pool = self->call.device_kernel->device->visible_pool;
    self->printf_buffer = socl_pool_take(pool, SOCL_PRINTF_BYTES, SOCL_BLOCK_IDLE, error);
    if (!self->printf_buffer)
        return FALSE;
    socl_printf_begin(self->printf_buffer->memory.host, SOCL_PRINTF_BYTES);
    ((socl_hidden_args *)self->call.arguments)->printf_buffer = self->printf_buffer->memory.address;
    self->call.work.printf_address = self->printf_buffer->memory.address;
    self->call.work.printf_bytes = SOCL_PRINTF_BYTES;
    self->command.visibility = SOCL_VISIBLE_UNTIL_COMPLETE;
    return TRUE;
}

static void attach_checker(launch *self)
{
    socl_footprint footprint = {0};
    socl_relations_specialise(self->call.device_kernel->relations, &self->call.range,
                              self->call.arguments, &footprint);
    self->checker = socl_checker_new(self->call.device_kernel->ir, &self->call.range, &footprint);
    for (uint32_t i = 0; i < self->call.work.binding_count; i++) {
        const socl_binding *binding = &self->bindings[i];
        socl_checker_bind(self->checker, binding->arg, binding->device_address, binding->size);
    }
    ((socl_hidden_args *)self->call.arguments)->checker = (uintptr_t)self->checker;
}

/* Chooses the code, and has the driver set the launch up. */
static gboolean prepare(void *data, GError **error)
{
    launch *self = data;
    socl_kernel_call *call = &self->call;
    const socl_loaded_code *loaded = socl_device_kernel_code(call->device_kernel, &call->range,
                                                             call->arguments, &call->traits, error);
    return loaded && socl_autotune_set_up(&self->autotune, call, loaded, error);
}

/* A launch is normally prepared when it leaves the retained graph. But a program must learn from
 * the call if a kernel cannot be compiled, or if its work-groups do not fit the device. So a launch
 * is prepared at once unless the one before has shown that they do. */
static gboolean prepare_if_unproven(launch *self, const socl_kernel *kernel, GError **error)
{
    const uint64_t *local = self->call.range.local_size;
    uint64_t demands =
        (lay_out_local_arguments(&self->call, kernel) << 24) + (local[0] * local[1] * local[2]);
    if (self->call.device_kernel->proven_demands == demands)
        return TRUE;
    if (!prepare(self, error))
        return FALSE;
    self->call.device_kernel->proven_demands = demands;
    return TRUE;
}

static gboolean bind_arguments(launch *self, const socl_operands *operands, socl_queue *queue,
                               GError **error)
{
    socl_device_kernel *device_kernel = self->call.device_kernel;
    for (uint32_t i = 0; i < operands->count; i++) {
        const socl_operand *operand = &operands->items[i];
        const socl_arg_info *arg = &device_kernel->info->args[i];
        if (operand->mem && !bind_memory(self, i, operand->mem, queue, error))
            return FALSE;
        if (!operand->mem && (arg->kind == SOCL_ARG_GLOBAL || arg->kind == SOCL_ARG_CONSTANT))
            memcpy(self->call.arguments + arg->offset, &operand->address, sizeof operand->address);
    }
    if (device_kernel->traits->uses_printf && !attach_printf_buffer(self, error))
        return FALSE;

    self->call.traits = socl_survey_bindings(self->bindings, self->call.work.binding_count);
    self->call.traits.clusters = device_kernel->device->info.clusters;
    /* Reports and exact drawings speak of the work-items that the program asked for. */
    const socl_settings *settings = socl_settings_get();
    if (settings->check)
        attach_checker(self);
    else if (!socl_drawing_is_on() || settings->lldg_width != 0)
        socl_relations_widen(device_kernel->relations, &self->call.range, self->call.arguments,
                             self->call.traits.overlapping);
    self->call.traits.single_trip = socl_relations_single_trip(
        device_kernel->relations, &self->call.range, self->call.arguments);
    self->call.work.has_sum =
        device_kernel->signature != NULL && socl_relations_has_sum(device_kernel->relations);
    return TRUE;
}

static gboolean enqueue_empty(const socl_request *request, const socl_kernel *kernel)
{
    socl_command *command = socl_command_new_empty(kernel->info->arg_count);
    for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
        if (kernel->args[i].mem)
            socl_command_use(command, kernel->args[i].mem);
    }
    return socl_enqueue(request, command);
}

void socl_complete_range(const socl_device_kernel *device_kernel, streamocl_range *range)
{
    const socl_kernel_traits *traits = device_kernel->traits;
    gboolean divides = TRUE;
    for (int d = 0; d < 3 && range->local_size[0] != 0; d++) {
        range->group_count[d] = ((range->global_size[d] - 1) / range->local_size[d]) + 1;
        divides &= range->global_size[d] % range->local_size[d] == 0;
    }
    gboolean sees_groups = traits->uses_groups || traits->has_barriers ||
                           traits->uses_local_memory || traits->may_wait ||
                           device_kernel->info->required_local_size[0] != 0;
    if (range->local_size[0] == 0 || (!divides && !sees_groups))
        socl_choose_local_size(device_kernel->ir, &device_kernel->device->info, range);
}

static launch *make_launch(socl_queue *queue, const socl_kernel *kernel, streamocl_range *range,
                           gboolean is_hot, GError **error)
{
    cl_uint device_index = queue->device_index;
    socl_complete_range(kernel->device_kernels[device_index], range);
    g_auto(socl_operands) operands;
    if (!socl_find_operands(kernel, device_index, range, &operands, error))
        return NULL;
    launch *self = launch_new(kernel, &operands);
    socl_write_implicit_values(&operands, range, self->call.arguments);
    gboolean is_bound = bind_arguments(self, &operands, queue, error);
    self->call.traits.hot = is_hot;
    if (!is_bound || !prepare_if_unproven(self, kernel, error)) {
        socl_command_discard(&self->command);
        return NULL;
    }

    self->call.work.number = launch_count++;
    self->call.work.order = socl_queue_order(queue);
    if (socl_kernel_stats_are_on())
        self->command.record = socl_kernel_stats_begin(queue, kernel, self->call.device_kernel,
                                                       &self->call.work, self->command.mems);
    return self;
}

void socl_make_room_to_print(socl_queue *queue, unsigned launches)
{
    unsigned before = atomic_fetch_add(&queue->printing_launches, launches);
    if ((before % MAX_PRINTING_LAUNCHES) + launches >= MAX_PRINTING_LAUNCHES)
        socl_queue_catch_up(queue);
}

gboolean socl_enqueue_launch(const socl_request *request, const socl_kernel *kernel,
                             streamocl_range range, GError **error)
{
    if (socl_range_is_empty(&range))
        return enqueue_empty(request, kernel);
    if (socl_kernel_prints(kernel, request->queue))
        socl_make_room_to_print(request->queue, 1);
    launch *self = make_launch(request->queue, kernel, &range, FALSE, error);
    return self && socl_enqueue(request, &self->command);
}

gboolean socl_launches_are_observed(void)
{
    return socl_kernel_stats_are_on() || socl_drawing_is_on();
}

/* A part keeps its code for all replays, so it gets the best at once. */
socl_command *socl_launch_part(socl_queue *queue, const socl_kernel *kernel, streamocl_range range,
                               GError **error)
{
    launch *self = make_launch(queue, kernel, &range, TRUE, error);
    if (!self)
        return NULL;
    if (!self->printf_buffer && !self->checker && !socl_launches_are_observed())
        self->command.rewind = outdate_replicas;
    return &self->command;
}
