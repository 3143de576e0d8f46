/* The machine as its driver sees it: registers and an interrupt. */
#include "simdev/simulator.h"

#include "simdev/state.h"
#include "stream_machine/error.h"

#include <errno.h>
#include <fenv.h>
#include <string.h>
#include <sys/mman.h>

static uint32_t dram_bytes(const machine_description *description)
{
    return description->dram.mib << 20;
}

/* ---- Control ---- */

static void clear_srf(sim_machine *machine)
{
    memset(machine->srf.lines, 0, machine->srf.count * sizeof *machine->srf.lines);
}

static void clear_code(sim_machine *machine)
{
    for (uint32_t i = 0; i < machine->core_count; i++)
        sim_core_clear_code(machine, &machine->cores[i]);
}

static void reset(sim_machine *machine)
{
    const machine_description *description = &machine->description;
    clear_srf(machine);
    clear_code(machine);
    for (uint32_t i = 0; i < machine->core_count; i++) {
        machine->cores[i].lock_asked = SIM_NEVER;
        if (machine->cores[i].board.spilled)
            memset(machine->cores[i].board.spilled, 0, machine->local_bytes / 4 * sizeof(uint64_t));
    }
    machine->status = machine->faults = 0;
    machine->lock_free = machine->lock_round = machine->dram.free = machine->mover.released = 0;
    memset(machine->counters, 0, sizeof machine->counters);
    memset(machine->rings, 0, sizeof machine->rings);
    memset(machine->srf.banks, 0, description->srf.banks * sizeof(sim_bank));
    memset(machine->mover.bursts, 0, description->dram.outstanding_bursts * sizeof(uint64_t));
    sim_agenda_init(&machine->agenda, machine->core_count + machine->ring_count);
}

static void control(sim_machine *machine, uint32_t bits)
{
    if (bits & MACHINE_CONTROL_RESET)
        reset(machine);
    if (machine->status & MACHINE_STATUS_RUNNING)
        return;

    /* The two are cleared side by side, a set or a line in each cycle. */
    uint32_t cycles = 0;
    if (bits & MACHINE_CONTROL_CLEAR_SRF) {
        clear_srf(machine);
        cycles = 1U << machine->srf.set_bits;
    }
    if (bits & MACHINE_CONTROL_CLEAR_CODE) {
        clear_code(machine);
        cycles = MAX(cycles, machine->code_words * 4 / MACHINE_LINE_BYTES);
    }
    if (bits & MACHINE_CONTROL_GO) {
        machine->status |= MACHINE_STATUS_RUNNING;
        for (uint32_t i = 0; i < machine->ring_count; i++) {
            machine->rings[i].tail = machine->rings[i].next_tail;
            sim_ring_wake(machine, i, machine->counters[MACHINE_CYCLES] + cycles);
        }
    }
}

static void clear_faults(sim_machine *machine, uint32_t bits)
{
    for (uint32_t i = 0; i < machine->ring_count; i++) {
        if (bits & machine->faults & (1U << i))
            sim_ring_wake(machine, i, machine->counters[MACHINE_CYCLES] + 1);
    }
    machine->faults &= ~bits;
}

/* ---- Registers ---- */

/* The ring whose block holds `offset`, or NULL. */
static sim_ring *ring_at(sim_machine *machine, uint32_t offset)
{
    uint32_t number = (offset - MACHINE_REG_RING_BLOCKS) / MACHINE_RING_BLOCK_BYTES;
    return number < machine->ring_count ? &machine->rings[number] : NULL;
}

static uint32_t read_register(void *self, uint32_t offset)
{
    sim_machine *machine = self;
    const sim_ring *ring = ring_at(machine, offset);
    if (ring) {
        const uint32_t block[MACHINE_RING_BLOCK_BYTES / 4] = {
            [MACHINE_RING_HEAD / 4] = ring->head,
            [MACHINE_RING_FAULT_CAUSE / 4] = ring->fault.cause,
            [MACHINE_RING_FAULT_CORE / 4] = ring->fault.core,
            [MACHINE_RING_FAULT_PC / 4] = ring->fault.pc,
            [MACHINE_RING_FAULT_VALUE / 4] = ring->fault.value,
        };
        return block[offset % MACHINE_RING_BLOCK_BYTES / 4];
    }
    if (offset - MACHINE_REG_COUNTERS < sizeof machine->counters)
        return machine->counters[(offset - MACHINE_REG_COUNTERS) / 8] >> (offset % 8 * 8);

    const machine_description *description = &machine->description;
    const uint32_t registers[] = {
        [MACHINE_REG_IDENTITY / 4] = MACHINE_IDENTITY,
        [MACHINE_REG_VERSION / 4] = description->version,
        [MACHINE_REG_CLUSTERS / 4] = description->clusters,
        [MACHINE_REG_CORES / 4] = description->cores,
        [MACHINE_REG_SRF_BYTES / 4] = description->srf.kib << 10,
        [MACHINE_REG_SRF_WAYS / 4] = description->srf.ways,
        [MACHINE_REG_LOCAL_BYTES / 4] = machine->local_bytes,
        [MACHINE_REG_CLOCK_MHZ / 4] = description->clock_mhz,
        [MACHINE_REG_STATUS / 4] = machine->status,
        [MACHINE_REG_FAULTS / 4] = machine->faults,
    };
    return offset < sizeof registers ? registers[offset / 4] : 0;
}

static void write_register(void *self, uint32_t offset, uint32_t value)
{
    sim_machine *machine = self;
    sim_ring *ring = ring_at(machine, offset);
    if (ring && offset % MACHINE_RING_BLOCK_BYTES == MACHINE_RING_TAIL)
        ring->next_tail = value;
    else if (offset == MACHINE_REG_CONTROL)
        control(machine, value);
    else if (offset == MACHINE_REG_FAULTS)
        clear_faults(machine, value);
    else if (offset == MACHINE_REG_MEMORY_BYTES)
        machine->memory_bytes = MIN(value & -MACHINE_LINE_BYTES, dram_bytes(&machine->description));
    else if (offset == MACHINE_REG_WRITABLE)
        machine->writable = value;
    else if (offset == MACHINE_REG_RINGS)
        machine->rings_address = value;
    else if (offset == MACHINE_REG_WATCHDOG)
        machine->watchdog = value;
}

/* ---- Running ---- */

static bool interrupts(const sim_machine *machine)
{
    return machine->faults != 0 || machine->status != MACHINE_STATUS_RUNNING;
}

/* No agent has anything to do. Returns whether that is because all rings are empty. */
static bool come_to_rest(sim_machine *machine)
{
    for (uint32_t i = 0; i < machine->ring_count; i++) {
        if (machine->rings[i].head != machine->rings[i].tail)
            return false;
    }
    uint64_t *now = &machine->counters[MACHINE_CYCLES];
    *now = MAX(*now, (machine->dram.free + SIM_TICKS - 1) / SIM_TICKS);
    machine->status &= ~MACHINE_STATUS_RUNNING;
    return true;
}

static bool run(sim_machine *machine)
{
    while (!interrupts(machine)) {
        uint64_t now = sim_agenda_time(&machine->agenda);
        uint32_t agent = sim_agenda_agent(&machine->agenda);
        if (now == SIM_NEVER)
            return come_to_rest(machine);
        machine->counters[MACHINE_CYCLES] = now;
        if (agent < machine->core_count)
            sim_core_run(machine, &machine->cores[agent]);
        else
            sim_ring_run(machine, agent - machine->core_count, now);
    }
    return true;
}

/* The thread may be the application's, with a rounding mode or traps of its own. */
static gboolean wait_for_interrupt(void *self, GError **error)
{
    int saved_errno = errno;
    fenv_t saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    bool interrupted = run(self);
    fesetenv(&saved);
    errno = saved_errno;
    return interrupted ||
           machine_fail(error, STREAMOCL_ERROR_DEVICE, "the rings wait for each other for ever");
}

/* ---- Building ---- */

static void close_machine(void *self)
{
    sim_machine *machine = self;
    for (uint32_t i = 0; i < machine->core_count; i++) {
        g_free(machine->cores[i].code);
        g_free(machine->cores[i].local);
        g_free(machine->cores[i].board.spilled);
    }
    for (const sim_body *body = machine->bodies; body < machine->bodies + MACHINE_MAX_OPERATIONS;
         body++) {
        if (body->entry)
            body->transport.close(body->transport.self);
    }
    g_free(machine->cores);
    g_free(machine->mover.bursts);
    g_free(machine->srf.lines);
    g_free(machine->srf.slots);
    g_free(machine->srf.banks);
    munmap(machine->dram.bytes, dram_bytes(&machine->description));
    machine_description_clear(&machine->description);
    g_free(machine);
}

static void build_cores(sim_machine *machine)
{
    const machine_description *description = &machine->description;
    machine->core_count = description->clusters * description->cores;
    machine->code_words = (description->instruction_cache_kib << 10) / 4;
    machine->local_bytes = description->local_memory_kib << 10;
    machine->whole_cycle = sim_whole_cycle(description);
    size_t spill_words = description->spill_registers ? machine->local_bytes / 4 : 0;
    machine->cores = g_new(sim_core, machine->core_count);
    for (uint32_t i = 0; i < machine->core_count; i++) {
        machine->cores[i] = (sim_core){
            .agent = i,
            .cluster = i / description->cores,
            .index = i % description->cores,
            .code = g_new0(sim_instruction, machine->code_words),
            .local = g_malloc0(machine->local_bytes),
            .board.spilled = g_new0(uint64_t, spill_words),
        };
    }
}

static sim_srf build_srf(const machine_description *description)
{
    uint32_t count = (description->srf.kib << 10) / MACHINE_LINE_BYTES;
    return (sim_srf){
        .set_bits = g_bit_nth_msf(count / description->srf.ways, -1),
        .bank_bits = g_bit_nth_msf(description->srf.banks, -1),
        .count = count,
        .lines = g_new(uint32_t, count),
        .slots = g_new0(sim_slot, count),
        .banks = g_new(sim_bank, description->srf.banks),
    };
}

gboolean sim_open(const machine_description *description, machine_transport *transport,
                  GError **error)
{
    void *memory = mmap(NULL, dram_bytes(description), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return machine_fail(error, STREAMOCL_ERROR_MEMORY, "cannot reserve %u MiB for the DRAM: %s",
                            description->dram.mib, g_strerror(errno));

    sim_machine *machine = g_new0(sim_machine, 1);
    machine_description in_effect = machine_description_in_effect(description);
    machine->description = machine_description_share(&in_effect);
    machine->dual_issue = machine_is_dual_issue(description);
    machine->beats = MACHINE_LINE_BYTES / (description->dram.port_bits / 8);
    machine->readable = MACHINE_NULL_BYTES;
    machine->ring_count = 1 + description->clusters;
    machine->srf = build_srf(description);
    machine->mover.bursts = g_new(uint64_t, description->dram.outstanding_bursts);
    machine->dram.bytes = memory;
    machine->dram.line_ticks = (uint64_t)MACHINE_LINE_BYTES * SIM_TICKS * description->clock_mhz /
                               description->dram.megabytes_per_second;
    if (description->version >= 2)
        machine->dram.line_ticks =
            MAX(machine->dram.line_ticks, (uint64_t)machine->beats * SIM_TICKS);
    machine->dram.word_cycles = machine->dual_issue;
    build_cores(machine);
    reset(machine);

    *transport = (machine_transport){
        .self = machine,
        .read = read_register,
        .write = write_register,
        .wait = wait_for_interrupt,
        .close = close_machine,
        .memory = memory,
        .memory_bytes = dram_bytes(description),
    };
    return TRUE;
}
