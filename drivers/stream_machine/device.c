#include "stream_machine/device.h"

#include "stream_machine/batch.h"
#include "stream_machine/error.h"
#include "stream_machine/firmware/records.h"

#include <string.h>

enum {
    LEAST_MEMORY_BYTES = 16 << 20,
    MAX_GROUP_SIZE = 1024,
    LOCAL_MEMORY_BYTES = 32 << 10, /* OpenCL's minimum; what a core cannot hold lies in DRAM */
    MAX_ARGUMENT_BYTES = MACHINE_RECORD_BYTES / 2,
};

struct streamocl_device {
    machine_controller controller;
    machine_linker linker;
    machine_heap buffers;
    machine_batch batch;
    char *description;
    machine_description parameters;
    streamocl_core core;
    streamocl_target target;

    /* A copy, so that reading them does not wait for a running batch. */
    GMutex counters_lock;
    uint64_t counters[MACHINE_COUNTER_COUNT];
};

/* ---- Discovery ---- */

/* From address 0: firmware and kernels, rings, records, and then all that kernels may write. */
static gboolean lay_out_memory(streamocl_device *device, uint32_t watchdog_cycles, GError **error)
{
    machine_controller *controller = &device->controller;
    uint32_t end = controller->transport.memory_bytes / STREAMOCL_ALIGNMENT * STREAMOCL_ALIGNMENT;
    uint32_t rings = machine_align(end / 16, MACHINE_RING_ENTRIES * sizeof(machine_descriptor));
    uint32_t records = machine_descriptor_address(rings, 1 + controller->shape.clusters, 0);
    uint32_t writable = records + MACHINE_RECORD_BYTES;

    machine_controller_reset(controller, rings, writable, watchdog_cycles);
    machine_linker_init(&device->linker, controller->transport.memory, rings);
    machine_heap_init(&device->buffers, writable, end);
    device->batch = (machine_batch){.controller = controller,
                                    .linker = &device->linker,
                                    .core = &device->core,
                                    .buffers = &device->buffers,
                                    .writable = writable,
                                    .records = records};
    return machine_batch_init(&device->batch, error);
}

static streamocl_core describe_core(const machine_description *given)
{
    machine_description fixed = machine_description_in_effect(given);
    const machine_description *description = &fixed;
    return (streamocl_core){
        .size = sizeof(streamocl_core),
        .issue_width = description->issue_width,
        .spill_registers = description->spill_registers,
        .chaining = description->chaining,
        .unroll_budget = description->unroll_budget,
        .arithmetic_units = machine_arithmetic_units(description),
        .multiply_units = description->units.multiply,
        .float_units = description->units.floating,
        .load_store_units = description->units.load_store,
        .arithmetic_latency = description->cycles.arithmetic,
        .multiply_latency = description->cycles.multiply,
        .float_latency = description->cycles.floating,
        .divide_latency = description->cycles.divide,
        .float_divide_latency = description->cycles.float_divide,
        .local_load_latency = description->cycles.local_load,
        .global_load_latency = description->cycles.srf_load,
        .jump_latency = description->cycles.jump,
        .operations = description->operations ? machine_custom_operation(description, 0) : NULL,
        .operation_count = machine_operation_count(description),
    };
}

static void describe(streamocl_device *device, const char *name, streamocl_device_info *info)
{
    const machine_shape *shape = &device->controller.shape;
    device->description = g_strdup_printf("%s (%u x %u RV32 cores, %u KiB SRF)", name,
                                          shape->clusters, shape->cores, shape->srf_bytes >> 10);
    info->description = device->description;
    info->vendor = "StreamOCL";
    info->kind = STREAMOCL_DEVICE_ACCELERATOR;
    info->clusters = shape->clusters;
    info->cluster_cores = shape->cores;
    info->clock_mhz = device->controller.clock_mhz;
    info->max_group_size = MAX_GROUP_SIZE;
    info->cache_line_bytes = MACHINE_LINE_BYTES;
    info->memory_bytes = device->controller.transport.memory_bytes - device->batch.writable;
    info->local_memory_bytes = LOCAL_MEMORY_BYTES;
    info->cluster_cache_bytes = shape->srf_bytes / shape->clusters;
    info->shared_cache_bytes = shape->srf_bytes;
    info->target = &device->target;
    device->target = (streamocl_target){
        .size = sizeof device->target,
        .triple = "riscv32-unknown-elf",
        .cpu = "generic-rv32",
        .features = "+m,+a,+zfinx",
        .pointer_bits = 32,
        .capabilities = STREAMOCL_TARGET_FP64 | STREAMOCL_TARGET_IMAGES,
        .core = &device->core,
    };
}

static gboolean check_memory(const machine_transport *transport, GError **error)
{
    return transport->memory_bytes >= LEAST_MEMORY_BYTES ||
           machine_fail(error, STREAMOCL_ERROR_DEVICE, "the machine needs %d MiB of memory or more",
                        LEAST_MEMORY_BYTES >> 20);
}

streamocl_device *machine_device_open(const machine_transport *transport,
                                      const machine_description *description,
                                      streamocl_device_info *info, GError **error)
{
    machine_controller controller;
    if (!check_memory(transport, error) ||
        !machine_controller_open(&controller, transport, error)) {
        transport->close(transport->self);
        return NULL;
    }

    streamocl_device *device = g_new0(streamocl_device, 1);
    device->controller = controller;
    g_mutex_init(&device->counters_lock);
    if (!lay_out_memory(device, description->watchdog_cycles, error)) {
        machine_close(device);
        return NULL;
    }
    device->parameters = machine_description_share(description);
    device->core = describe_core(description);
    describe(device, description->name, info);
    return device;
}

const machine_transport *machine_device_transport(const streamocl_device *device)
{
    return &device->controller.transport;
}

void machine_close(streamocl_device *device)
{
    machine_batch_clear(&device->batch);
    machine_heap_clear(&device->buffers);
    machine_linker_clear(&device->linker);
    device->controller.transport.close(device->controller.transport.self);
    g_mutex_clear(&device->counters_lock);
    machine_description_clear(&device->parameters);
    g_free(device->description);
    g_free(device);
}

/* ---- Memory ---- */

static streamocl_status lacking(const char *what, uint64_t bytes, streamocl_error *error)
{
    g_snprintf(error->message, sizeof error->message,
               "no room in device memory for %" G_GUINT64_FORMAT " bytes of %s", bytes, what);
    return STREAMOCL_ERROR_MEMORY;
}

streamocl_status machine_allocate(streamocl_device *device, size_t size, streamocl_memory *memory,
                                  streamocl_error *error)
{
    uint32_t address = machine_heap_take(&device->buffers, size);
    if (!address)
        return lacking("data", size, error);
    *memory = (streamocl_memory){
        .host = device->controller.transport.memory + address, .address = address, .size = size};
    return STREAMOCL_OK;
}

void machine_release(streamocl_device *device, const streamocl_memory *memory)
{
    machine_heap_return(&device->buffers, memory->address, memory->size);
}

/* ---- Kernels ---- */

streamocl_status machine_load_kernel(streamocl_device *device, const void *object, size_t size,
                                     streamocl_kernel **kernel, streamocl_error *error)
{
    g_autoptr(GError) failure = NULL;
    streamocl_kernel loaded = {0};
    if (machine_linker_load(&device->linker, object, size, &loaded.image, &failure))
        *kernel = g_memdup2(&loaded, sizeof loaded);
    return machine_status(failure, error);
}

void machine_unload_kernel(streamocl_device *device, streamocl_kernel *kernel)
{
    machine_linker_unload(&device->linker, &kernel->image);
    g_free(kernel);
}

streamocl_status machine_create_launch(streamocl_device *device, const streamocl_launch_info *info,
                                       streamocl_launch **launch, streamocl_error *error)
{
    if (info->argument_bytes > MAX_ARGUMENT_BYTES)
        return lacking("arguments", info->argument_bytes, error);
    if (info->scratch_bytes > device->controller.transport.memory_bytes)
        return lacking("local and private data", info->scratch_bytes, error);

    streamocl_launch created = {
        .kernel = info->kernel,
        .range = info->range,
        .arguments = info->arguments,
        .record_bytes = sizeof(machine_launch_record) + info->argument_bytes,
        .scratch_bytes = machine_align(info->scratch_bytes, STREAMOCL_ALIGNMENT),
    };
    for (int i = 0; i < 3; i++)
        created.granule[i] = info->whole_groups ? info->range->local_size[i] : 1;
    *launch = g_memdup2(&created, sizeof created);
    return STREAMOCL_OK;
}

void machine_destroy_launch(streamocl_device *device G_GNUC_UNUSED, streamocl_launch *launch)
{
    g_free(launch);
}

/* ---- Jobs ---- */

streamocl_status machine_queue(streamocl_device *device, uint32_t cluster, const streamocl_job *job,
                               streamocl_error *error)
{
    g_autoptr(GError) failure = NULL;
    machine_batch_add(&device->batch, cluster, job, &failure);
    return machine_status(failure, error);
}

void machine_discard(streamocl_device *device, uint64_t address, uint64_t bytes)
{
    machine_batch_discard(&device->batch, address, bytes);
}

streamocl_status machine_drain(streamocl_device *device, streamocl_launch **culprit,
                               streamocl_error *error)
{
    g_autoptr(GError) failure = NULL;
    machine_batch_drain(&device->batch, culprit, &failure);
    g_mutex_lock(&device->counters_lock);
    memcpy(device->counters, device->controller.counters, sizeof device->counters);
    g_mutex_unlock(&device->counters_lock);
    return machine_status(failure, error);
}

void machine_read_counters(streamocl_device *device, streamocl_counter_fn *report, void *data)
{
    uint64_t counters[MACHINE_COUNTER_COUNT];
    g_mutex_lock(&device->counters_lock);
    memcpy(counters, device->counters, sizeof counters);
    g_mutex_unlock(&device->counters_lock);
    for (int i = 0; i < MACHINE_COUNTER_COUNT; i++)
        report(data, machine_counter_name(i), counters[i]);
}
