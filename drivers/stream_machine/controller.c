#include "stream_machine/controller.h"

#include "stream_machine/error.h"
#include "stream_machine/mirror.h"

#include <string.h>

/* The part of a plan that is in the rings. */
typedef struct {
    machine_controller *controller;
    machine_step *begin, *end;
    machine_step *plan_end;
    uint32_t origins[MACHINE_MAX_RINGS]; /* the rings' counts when the plan began */
    uint32_t firsts[MACHINE_MAX_RINGS];  /* and at `begin` */
} instalment;

static uint32_t get(const machine_controller *self, uint32_t offset)
{
    return self->transport.read(self->transport.self, offset);
}

static void put(const machine_controller *self, uint32_t offset, uint32_t value)
{
    self->transport.write(self->transport.self, offset, value);
}

static gboolean is_power_of_two(uint32_t value)
{
    return value != 0 && (value & (value - 1)) == 0;
}

static gboolean is_possible(const machine_shape *shape)
{
    return shape->clusters >= 1 && shape->clusters <= MACHINE_MAX_CLUSTERS && shape->cores >= 1 &&
           shape->cores <= MACHINE_MAX_CORES && is_power_of_two(shape->srf_ways) &&
           shape->srf_ways <= MACHINE_MAX_WAYS && is_power_of_two(shape->srf_bytes) &&
           shape->srf_bytes >= shape->srf_ways * MACHINE_LINE_BYTES &&
           is_power_of_two(shape->local_bytes) && shape->local_bytes >= 1024 &&
           shape->local_bytes <= 65536;
}

gboolean machine_controller_open(machine_controller *self, const machine_transport *transport,
                                 GError **error)
{
    *self = (machine_controller){.transport = *transport};
    uint32_t identity = get(self, MACHINE_REG_IDENTITY);
    uint32_t version = get(self, MACHINE_REG_VERSION);
    if (identity != MACHINE_IDENTITY || version == 0 || version > MACHINE_VERSION)
        return machine_fail(
            error, STREAMOCL_ERROR_DEVICE,
            "not a stream machine of version 1 to %d: its identity is 0x%08x, version %u",
            MACHINE_VERSION, identity, version);

    /* A program that was killed may have left it running. */
    put(self, MACHINE_REG_CONTROL, MACHINE_CONTROL_RESET);
    put(self, MACHINE_REG_MEMORY_BYTES, transport->memory_bytes);
    uint32_t addressable = get(self, MACHINE_REG_MEMORY_BYTES);
    if (addressable != 0)
        self->transport.memory_bytes = MIN(transport->memory_bytes, addressable);

    self->clock_mhz = get(self, MACHINE_REG_CLOCK_MHZ);
    self->shape = (machine_shape){
        .clusters = get(self, MACHINE_REG_CLUSTERS),
        .cores = get(self, MACHINE_REG_CORES),
        .srf_bytes = get(self, MACHINE_REG_SRF_BYTES),
        .srf_ways = get(self, MACHINE_REG_SRF_WAYS),
        .local_bytes = get(self, MACHINE_REG_LOCAL_BYTES),
        .can_discard = version >= 2,
    };
    if (!is_possible(&self->shape) || self->clock_mhz == 0)
        return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                            "the registers describe no possible machine");
    return TRUE;
}

void machine_controller_reset(machine_controller *self, uint32_t rings, uint32_t writable,
                              uint32_t watchdog_cycles)
{
    put(self, MACHINE_REG_CONTROL, MACHINE_CONTROL_RESET);
    put(self, MACHINE_REG_BASE_LOW, (uint32_t)self->transport.bus_address);
    put(self, MACHINE_REG_BASE_HIGH, self->transport.bus_address >> 32);
    put(self, MACHINE_REG_MEMORY_BYTES, self->transport.memory_bytes);
    put(self, MACHINE_REG_WRITABLE, writable);
    put(self, MACHINE_REG_RINGS, rings);
    put(self, MACHINE_REG_WATCHDOG, watchdog_cycles);
    self->rings = rings;
    self->timeout_us = self->transport.timeout_ms != 0
                           ? self->transport.timeout_ms * UINT64_C(1000)
                           : (uint64_t)(watchdog_cycles / self->clock_mhz) + G_USEC_PER_SEC;
    memset(self->tails, 0, sizeof self->tails);
}

/* Writes as many steps as the rings hold, from `begin` on, and sets `end` and the tails. */
static gboolean write_steps(instalment *part, GError **error)
{
    machine_controller *self = part->controller;
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(streamocl_window));
    memcpy(self->tails, part->firsts, sizeof self->tails);
    for (part->end = part->begin; part->end < part->plan_end; part->end++) {
        uint32_t ring = part->end->ring;
        if (self->tails[ring] - part->firsts[ring] == MACHINE_RING_ENTRIES)
            break;
        machine_descriptor descriptor = part->end->descriptor;
        descriptor.wait_count += part->origins[descriptor.wait_ring];
        uint32_t address = machine_descriptor_address(self->rings, ring, self->tails[ring]++);
        memcpy(self->transport.memory + address, &descriptor, sizeof descriptor);
        g_array_append_val(written, ((streamocl_window){address, sizeof descriptor, .rows = 1}));
    }
    return machine_mirror_send(self->transport.mirror, (streamocl_window *)written->data,
                               written->len, error);
}

/* The job that a ring has retired last, or NULL. */
static const machine_job *last_job(const instalment *part, uint32_t ring)
{
    uint32_t head = get(part->controller, machine_ring_register(ring, MACHINE_RING_HEAD));
    uint32_t count = part->firsts[ring];
    for (const machine_step *step = part->begin; step < part->end; step++) {
        if (step->ring == ring && ++count == head)
            return step->job;
    }
    return NULL;
}

/* Otherwise each job of a launch that never ends would run until the watchdog bites. */
static gboolean drop_launch(instalment *part, const streamocl_launch *launch, GError **error)
{
    for (machine_step *step = part->begin; step < part->plan_end; step++) {
        if (step->job && step->job->launch == launch)
            step->descriptor.operation = MACHINE_WAIT;
    }
    return write_steps(part, error);
}

static gboolean handle_fault(instalment *part, uint32_t ring, machine_fault_fn *report, void *data,
                             GError **error)
{
    const machine_controller *self = part->controller;
    const machine_job *job = last_job(part, ring);
    machine_fault fault = {
        .cause = get(self, machine_ring_register(ring, MACHINE_RING_FAULT_CAUSE)),
        .core = get(self, machine_ring_register(ring, MACHINE_RING_FAULT_CORE)),
        .pc = get(self, machine_ring_register(ring, MACHINE_RING_FAULT_PC)),
        .value = get(self, machine_ring_register(ring, MACHINE_RING_FAULT_VALUE)),
    };
    if (!job || fault.cause == MACHINE_FAULT_NONE || fault.cause >= MACHINE_FAULT_COUNT)
        return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                            "ring %u reports fault %u, which no job explains", ring, fault.cause);
    report(data, job, &fault);
    if (!drop_launch(part, job->launch, error))
        return FALSE;
    put(self, MACHINE_REG_FAULTS, 1U << ring);
    return TRUE;
}

static uint32_t count_unretired(const machine_controller *self)
{
    uint32_t count = 0;
    for (uint32_t ring = 0; ring <= self->shape.clusters; ring++)
        count += self->tails[ring] - get(self, machine_ring_register(ring, MACHINE_RING_HEAD));
    return count;
}

static uint64_t now_us(const machine_controller *self)
{
    return self->transport.clock ? self->transport.clock(self->transport.self) : 0;
}

static gboolean check_status(const machine_controller *self, uint32_t status, GError **error)
{
    if (status == UINT32_MAX) /* the transport may know more */
        return self->transport.wait(self->transport.self, error) &&
               machine_fail(error, STREAMOCL_ERROR_DEVICE, "the machine no longer answers");
    if (status & MACHINE_STATUS_BUS_ERROR)
        return machine_fail(error, STREAMOCL_ERROR_DEVICE, "the machine met a bus error");
    if (status & MACHINE_STATUS_STUCK)
        return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                            "the rings wait for each other for ever");
    return TRUE;
}

/* Believes the registers, not the interrupt, which may be stale or lost. */
static gboolean await_end(instalment *part, machine_fault_fn *report, void *data, GError **error)
{
    const machine_controller *self = part->controller;
    uint32_t unretired = UINT32_MAX;
    uint64_t deadline = UINT64_MAX;
    while (self->transport.wait(self->transport.self, error)) {
        /* First, so that a host that is held up here does not blame the machine. */
        uint64_t now = now_us(self);
        uint32_t status = get(self, MACHINE_REG_STATUS);
        uint32_t faults = get(self, MACHINE_REG_FAULTS);
        uint32_t left = count_unretired(self);
        if (!check_status(self, status, error))
            return FALSE;
        if (faults != 0) {
            if (!handle_fault(part, g_bit_nth_lsf(faults, -1), report, data, error))
                return FALSE;
        } else if (left == 0 && !(status & MACHINE_STATUS_RUNNING)) {
            return TRUE;
        }

        if (left < unretired || deadline == UINT64_MAX) {
            unretired = left;
            deadline = now_us(self) + self->timeout_us;
        } else if (now > deadline) {
            return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                                "timeout: the machine has retired no descriptor for "
                                "%" G_GUINT64_FORMAT " ms",
                                self->timeout_us / 1000);
        }
    }
    return FALSE;
}

static gboolean run_instalment(instalment *part, uint32_t clear, machine_fault_fn *report,
                               void *data, GError **error)
{
    const machine_controller *self = part->controller;
    memcpy(part->firsts, self->tails, sizeof self->tails);
    if (!write_steps(part, error))
        return FALSE;
    for (uint32_t ring = 0; ring <= self->shape.clusters; ring++)
        put(self, machine_ring_register(ring, MACHINE_RING_TAIL), self->tails[ring]);
    put(self, MACHINE_REG_CONTROL, clear | MACHINE_CONTROL_GO);
    return await_end(part, report, data, error);
}

gboolean machine_controller_run(machine_controller *self, GArray *steps, gboolean new_code,
                                machine_fault_fn *report, void *data, GError **error)
{
    instalment part = {.controller = self, .begin = (machine_step *)steps->data};
    part.plan_end = part.begin + steps->len;
    memcpy(part.origins, self->tails, sizeof self->tails);

    /* The host may have written anywhere since the last plan. */
    uint32_t clear = MACHINE_CONTROL_CLEAR_SRF | (new_code ? MACHINE_CONTROL_CLEAR_CODE : 0);
    for (; part.begin < part.plan_end; part.begin = part.end, clear = 0) {
        if (!run_instalment(&part, clear, report, data, error)) {
            put(self, MACHINE_REG_CONTROL, MACHINE_CONTROL_RESET);
            return FALSE;
        }
    }

    for (uint32_t i = 0; i < MACHINE_COUNTER_COUNT; i++) {
        uint32_t offset = MACHINE_REG_COUNTERS + (8 * i);
        self->counters[i] = get(self, offset) | ((uint64_t)get(self, offset + 4) << 32);
    }
    return TRUE;
}

const char *machine_counter_name(machine_counter counter)
{
    static const char *const names[MACHINE_COUNTER_COUNT] = {
        [MACHINE_CYCLES] = "cycles",
        [MACHINE_INSTRUCTIONS] = "instructions",
        [MACHINE_JOBS] = "jobs",
        [MACHINE_DRAM_READ_BYTES] = "dram_read_bytes",
        [MACHINE_DRAM_WRITE_BYTES] = "dram_write_bytes",
        [MACHINE_SRF_HITS] = "srf_hits",
        [MACHINE_SRF_MISSES] = "srf_misses",
        [MACHINE_FORWARDED_BYTES] = "forwarded_bytes",
        [MACHINE_CROSS_CLUSTER_BYTES] = "forwarded_across_clusters_bytes",
        [MACHINE_STALL_FETCH] = "stall_fetch_cycles",
        [MACHINE_STALL_BANK] = "stall_bank_cycles",
        [MACHINE_STALL_DRAM] = "stall_dram_cycles",
        [MACHINE_STALL_ATOMIC] = "stall_atomic_cycles",
        [MACHINE_STALL_PREFETCH] = "stall_prefetch_cycles",
        [MACHINE_STALL_DEPENDENCE] = "stall_dependence_cycles",
    };
    return names[counter];
}
