/* The stream controller: the rings of descriptors, and the mover. */
#include "simdev/state.h"

#include <string.h>

enum { LINE = MACHINE_LINE_BYTES, MOVER_LINE_CYCLES = 2 };

/* That the pipelined port of dual-issue cores takes to choose a descriptor and hand it out. */
enum { UNPACK_CYCLES = 4 };

void sim_ring_wake(sim_machine *machine, uint32_t number, uint64_t time)
{
    sim_agenda_set(&machine->agenda, machine->core_count + number, time);
}

static void retire(sim_machine *machine, uint32_t number, uint64_t now)
{
    machine->rings[number].head++;
    machine->rings[number].phase = SIM_FETCHING;
    sim_ring_wake(machine, number, now + 1);
    for (uint32_t i = 0; i < machine->ring_count; i++) {
        const sim_ring *other = &machine->rings[i];
        if (other->phase == SIM_WAITING && other->descriptor.wait_ring == number)
            sim_ring_wake(machine, i, MAX(now + 1, other->waiting_since));
    }
}

static uint64_t bus_error(sim_machine *machine)
{
    machine->status |= MACHINE_STATUS_BUS_ERROR;
    return SIM_NEVER;
}

/* ---- The mover. Its functions return when it acts next. ---- */

static uint64_t next_burst(const sim_mover *mover)
{
    return MAX(mover->bursts[mover->oldest], mover->released);
}

/* Starts a burst if the mover may have another under way. */
static bool try_burst(sim_machine *machine, sim_slot *slot, uint64_t now,
                      uint64_t (*burst)(sim_machine *, sim_slot *, uint64_t))
{
    sim_mover *mover = &machine->mover;
    if (mover->bursts[mover->oldest] > now)
        return false;
    mover->bursts[mover->oldest] = burst(machine, slot, now);
    mover->oldest = (mover->oldest + 1) % machine->description.dram.outstanding_bursts;
    return true;
}

/* These three return whether they are done, and can be tried again if not. */
static bool clean(sim_machine *machine, sim_slot *slot, uint64_t now)
{
    return !slot || slot->dirty == 0 || try_burst(machine, slot, now, sim_srf_write_back);
}

static bool store_slot(sim_machine *machine, const machine_descriptor *store, sim_slot *slot,
                       uint64_t now)
{
    if (slot && store->discard && machine->description.version >= 2)
        slot->dirty = 0;
    return clean(machine, slot, now);
}

static bool map_line(sim_machine *machine, const machine_descriptor *load, uint32_t line,
                     uint64_t now)
{
    if (sim_srf_find(machine, line))
        return true;
    sim_srf *srf = &machine->srf;
    uint32_t ways = machine->description.srf.ways;
    uint32_t index = (machine_set_of(line, srf->set_bits) * ways) + (load->way % ways);
    sim_slot *slot = &srf->slots[index];
    if (srf->lines[index] != 0 && !clean(machine, slot, now))
        return false;
    machine->mover.released = load->fetch && srf->lines[index] != 0 ? slot->released : 0;
    if (load->fetch && next_burst(&machine->mover) > now)
        return false;

    srf->lines[index] = line;
    slot->dirty = slot->released = 0;
    slot->ready = SIM_NEVER;
    return !load->fetch || try_burst(machine, slot, now, sim_srf_fill);
}

/* Looks at one set in a cycle. Returns SIM_NEVER when all is clean. */
static uint64_t store_everything(sim_machine *machine, const machine_descriptor *store,
                                 uint64_t now)
{
    sim_mover *mover = &machine->mover;
    if (mover->offset == machine->srf.count)
        return SIM_NEVER;
    do {
        if (machine->srf.lines[mover->offset] != 0 &&
            !store_slot(machine, store, &machine->srf.slots[mover->offset], now))
            return mover->bursts[mover->oldest];
    } while (++mover->offset & (machine->description.srf.ways - 1));
    return now + 1;
}

/* Handles one line. Returns SIM_NEVER after the last. */
static uint64_t move(sim_machine *machine, const machine_descriptor *descriptor, uint64_t now)
{
    sim_mover *mover = &machine->mover;
    if (descriptor->operation == MACHINE_STORE && descriptor->rows == 0)
        return store_everything(machine, descriptor, now);
    if (mover->row == descriptor->rows)
        return SIM_NEVER;

    uint32_t address = descriptor->address + (mover->row * descriptor->pitch) + mover->offset;
    if (address < MACHINE_NULL_BYTES || address >= machine->memory_bytes)
        return bus_error(machine);
    bool done = descriptor->operation == MACHINE_LOAD
                    ? map_line(machine, descriptor, address / LINE, now)
                    : store_slot(machine, descriptor, sim_srf_find(machine, address / LINE), now);
    if (!done)
        return next_burst(mover);

    mover->offset += LINE - (address % LINE);
    if (mover->offset >= descriptor->width) {
        mover->offset = 0;
        mover->row++;
    }
    return now + MOVER_LINE_CYCLES + machine->dual_issue;
}

/* ---- Clusters ---- */

static sim_core *first_core(const sim_machine *machine, uint32_t cluster)
{
    return &machine->cores[(size_t)cluster * machine->description.cores];
}

static void start_job(sim_machine *machine, uint32_t number, uint64_t now)
{
    sim_ring *ring = &machine->rings[number];
    ring->phase = SIM_RUNNING;
    ring->busy_cores = machine->description.cores;
    machine->counters[MACHINE_JOBS]++;
    for (uint32_t i = 0; i < ring->busy_cores; i++)
        sim_core_start(machine, first_core(machine, number - 1) + i, &ring->descriptor, now + 1);
}

void sim_ring_core_stopped(sim_machine *machine, const sim_core *core)
{
    uint32_t number = 1 + core->cluster;
    sim_ring *ring = &machine->rings[number];
    sim_agenda_set(&machine->agenda, core->agent, SIM_NEVER);
    ring->busy_cores--;

    if (core->cause != MACHINE_FAULT_NONE) {
        ring->fault.cause = core->cause;
        ring->fault.core = core->index;
        ring->fault.pc = core->pc;
        ring->fault.value = core->fault_value;
        ring->busy_cores = 0;
        machine->faults |= 1U << number;
        for (uint32_t i = 0; i < machine->description.cores; i++) {
            sim_core *halted = first_core(machine, core->cluster) + i;
            halted->lock_asked = SIM_NEVER;
            sim_agenda_set(&machine->agenda, halted->agent, SIM_NEVER);
        }
    }
    if (ring->busy_cores == 0)
        retire(machine, number, core->time);
}

/* ---- Rings ---- */

static uint64_t fetch(sim_machine *machine, uint32_t number, uint64_t now)
{
    sim_ring *ring = &machine->rings[number];
    if (ring->head == ring->tail || (machine->faults & (1U << number)))
        return SIM_NEVER;

    uint32_t address = machine_descriptor_address(machine->rings_address, number, ring->head);
    if ((uint64_t)address + sizeof ring->descriptor > machine->memory_bytes)
        return bus_error(machine);
    memcpy(&ring->descriptor, machine->dram.bytes + address, sizeof ring->descriptor);
    if (ring->descriptor.wait_ring >= machine->ring_count)
        return bus_error(machine);
    ring->phase = SIM_WAITING;
    ring->waiting_since = sim_dram_read(machine, sizeof ring->descriptor, now) +
                          (machine->dual_issue ? UNPACK_CYCLES : 0);
    return ring->waiting_since;
}

/* An operation that is not for this kind of ring only waits. */
static void start_if_due(sim_machine *machine, uint32_t number, uint64_t now)
{
    sim_ring *ring = &machine->rings[number];
    const machine_descriptor *descriptor = &ring->descriptor;
    if ((int32_t)(machine->rings[descriptor->wait_ring].head - descriptor->wait_count) < 0)
        return;

    bool is_mover = number == MACHINE_MOVER_RING;
    if (!is_mover) {
        bool for_mover = descriptor->wait_ring == MACHINE_MOVER_RING;
        machine->counters[for_mover ? MACHINE_STALL_PREFETCH : MACHINE_STALL_DEPENDENCE] +=
            now - ring->waiting_since;
    }
    if (!is_mover && descriptor->operation == MACHINE_RUN) {
        start_job(machine, number, now);
    } else if (is_mover &&
               (descriptor->operation == MACHINE_LOAD || descriptor->operation == MACHINE_STORE)) {
        ring->phase = SIM_MOVING;
        machine->mover.row = machine->mover.offset = 0;
        sim_ring_wake(machine, number, now + 1);
    } else {
        retire(machine, number, now);
    }
}

void sim_ring_run(sim_machine *machine, uint32_t number, uint64_t now)
{
    sim_ring *ring = &machine->rings[number];
    if (ring->phase == SIM_FETCHING) {
        sim_ring_wake(machine, number, fetch(machine, number, now));
    } else if (ring->phase == SIM_WAITING) {
        sim_ring_wake(machine, number, SIM_NEVER);
        start_if_due(machine, number, now);
    } else {
        uint64_t next = move(machine, &ring->descriptor, now);
        if (next == SIM_NEVER)
            retire(machine, number, now);
        else
            sim_ring_wake(machine, number, next);
    }
}
