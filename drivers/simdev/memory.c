/* The SRF and the DRAM port. */
#include "simdev/state.h"

#include <string.h>

enum { LINE = MACHINE_LINE_BYTES, WORD = 4, REPLAY_CYCLES = 2 };

/* What the pipelined SRF of dual-issue cores adds. */
enum {
    FILL_CYCLES = 2,    /* to the latency of a fill */
    TURN_CYCLES = 1,    /* between two write-backs */
    RELEASE_CYCLES = 7, /* to the beats of a write-back, before its slot can be filled */
};

static uint64_t cycle_of(uint64_t tick)
{
    return (tick + SIM_TICKS - 1) / SIM_TICKS;
}

/* The port carries one burst at a time, in the order of asking, and no faster than the `cycles`
 * that its other end takes. Returns when this one has passed. */
static uint64_t occupy_port(sim_machine *machine, uint32_t bytes, uint64_t cycles, uint64_t now)
{
    sim_dram *dram = &machine->dram;
    uint64_t ticks = (dram->line_ticks * bytes / LINE) +
                     ((uint64_t)machine->description.dram.burst_overhead_cycles * SIM_TICKS);
    dram->free = MAX(dram->free, now * SIM_TICKS) + MAX(ticks, cycles * SIM_TICKS);
    return cycle_of(dram->free);
}

static uint64_t dram_read(sim_machine *machine, uint32_t bytes, uint64_t cycles, uint64_t now)
{
    machine->counters[MACHINE_DRAM_READ_BYTES] += bytes;
    return occupy_port(machine, bytes, cycles, now) + machine->description.dram.latency_cycles;
}

static uint64_t dram_write(sim_machine *machine, uint32_t bytes, uint64_t cycles, uint64_t now)
{
    machine->counters[MACHINE_DRAM_WRITE_BYTES] += bytes;
    return occupy_port(machine, bytes, cycles, now);
}

uint64_t sim_dram_read(sim_machine *machine, uint32_t bytes, uint64_t now)
{
    return dram_read(machine, bytes, (uint64_t)bytes / WORD * machine->dram.word_cycles, now);
}

/* ---- Banks ---- */

static inline sim_bank *bank_of(const sim_machine *machine, uint32_t set)
{
    uint32_t bits = machine->srf.bank_bits;
    return &machine->srf.banks[(set ^ (set >> bits) ^ (set >> (2 * bits))) & ((1U << bits) - 1)];
}

/* The accesses in a dual-issue core's queue ask in turn, so a bank may be free before one that has
 * been asked for earlier. Takes the first free cycle from `earliest` on. */
static inline uint64_t reserve_bank(const sim_machine *machine, sim_bank *bank, uint64_t earliest)
{
    uint64_t now = sim_agenda_time(&machine->agenda);
    bank->taken = now - bank->asked < 64 ? bank->taken >> (now - bank->asked) : 0;
    bank->asked = now;
    uint64_t free = earliest - now < 64 ? ~bank->taken & (UINT64_MAX << (earliest - now)) : 0;
    bank->taken |= free & -free;
    return free ? now + __builtin_ctzll(free) : MAX(earliest, now + 64);
}

/* Dual-issue cores keep the banks so busy that the mover's use of them counts: a cycle for its
 * look-up, one for each beat and one to release the slot. Returns how long the beats take. */
static uint64_t pass_through_bank(const sim_machine *machine, const sim_slot *slot, uint64_t now)
{
    if (!machine->dual_issue)
        return 0;
    sim_bank *bank = bank_of(machine, (slot - machine->srf.slots) / machine->description.srf.ways);
    uint64_t last = now;
    for (uint32_t i = 0; i < machine->beats + 2; i++)
        last = reserve_bank(machine, bank, last);
    return MIN(last - now - 1, 2 * machine->beats - 1);
}

/* ---- Slots ---- */

static inline sim_slot *find_in_set(const sim_machine *machine, uint32_t set, uint32_t line)
{
    uint32_t ways = machine->description.srf.ways;
    for (uint32_t i = set * ways; i < (set + 1) * ways; i++) {
        if (machine->srf.lines[i] == line)
            return &machine->srf.slots[i];
    }
    return NULL;
}

sim_slot *sim_srf_find(const sim_machine *machine, uint32_t line)
{
    return find_in_set(machine, machine_set_of(line, machine->srf.set_bits), line);
}

static uint8_t *home_of(const sim_machine *machine, const sim_slot *slot)
{
    return machine->dram.bytes + ((size_t)machine->srf.lines[slot - machine->srf.slots] * LINE);
}

static void copy_chosen(uint8_t *to, const uint8_t *from, uint64_t chosen)
{
    if (chosen == UINT64_MAX) {
        memcpy(to, from, LINE);
        return;
    }
    for (; chosen != 0; chosen &= chosen - 1)
        to[__builtin_ctzll(chosen)] = from[__builtin_ctzll(chosen)];
}

uint64_t sim_srf_fill(sim_machine *machine, sim_slot *slot, uint64_t now)
{
    copy_chosen(slot->bytes, home_of(machine, slot), ~slot->dirty);
    slot->ready = dram_read(machine, LINE, pass_through_bank(machine, slot, now), now) +
                  (machine->dual_issue ? FILL_CYCLES : 0);
    return slot->ready;
}

uint64_t sim_srf_write_back(sim_machine *machine, sim_slot *slot, uint64_t now)
{
    copy_chosen(home_of(machine, slot), slot->bytes, slot->dirty);
    slot->dirty = 0;
    uint64_t cycles = pass_through_bank(machine, slot, now);
    if (machine->dual_issue)
        slot->released = now + cycles + RELEASE_CYCLES;
    return dram_write(machine, LINE, machine->dual_issue ? cycles + TURN_CYCLES : 0, now);
}

/* ---- Cores' accesses ---- */

/* A bank looks up one line for one core in a cycle, which may serve several accesses of a wide
 * core. Returns this one's cycle. */
static inline uint64_t await_bank(const sim_machine *machine, sim_bank *last, const sim_core *core,
                                  uint32_t line, uint64_t now)
{
    bool shared = machine->description.issue_width > 1 && last->asked == now &&
                  last->agent == core->agent && last->line == line;
    uint64_t granted = shared ? last->free - 1 : MAX(now, last->free);
    *last = (sim_bank){.free = granted + 1, .asked = now, .agent = core->agent, .line = line};
    return granted;
}

/* Advances `now` to the cycle of the look-up, or to that in which it `shares` the one before. */
static inline sim_slot *look_up(sim_machine *machine, sim_core *core, uint32_t address, bool shares,
                                uint64_t *now)
{
    uint32_t set = machine_set_of(address / LINE, machine->srf.set_bits);
    sim_bank *bank = bank_of(machine, set);
    uint64_t asked = MAX(*now, core->queue_free);
    if (machine->dual_issue)
        *now = shares ? asked : reserve_bank(machine, bank, asked);
    else
        *now = await_bank(machine, bank, core, address / LINE, asked);
    machine->counters[MACHINE_STALL_BANK] += *now - asked;
    return find_in_set(machine, set, address / LINE);
}

/* An access that was looked up at `now` could go on at `served`. A dual-issue core's later accesses
 * follow it, and are sent again if it had to wait. */
static inline void leave_queue(const sim_machine *machine, sim_core *core, uint64_t now,
                               uint64_t served)
{
    if (machine->dual_issue)
        core->queue_free = served + 1 + (served > now ? REPLAY_CYCLES : 0);
}

static uint64_t byte_mask(uint32_t address, uint32_t size)
{
    return ((UINT64_C(1) << size) - 1) << (address % LINE);
}

/* These two handle the whole word, since a copy of variable size would be a call. */
static uint32_t read_word(const uint8_t *base, uint32_t offset)
{
    uint32_t word;
    memcpy(&word, base + (offset & ~(WORD - 1)), WORD);
    return word >> (offset % WORD * 8);
}

static void write_bytes(uint8_t *to, uint32_t size, uint32_t value)
{
    if (size == WORD)
        memcpy(to, &value, WORD);
    else if (size == 2)
        memcpy(to, &value, 2);
    else
        *to = value;
}

uint64_t sim_load(sim_machine *machine, sim_core *core, uint32_t address, uint32_t size,
                  uint32_t *value, uint64_t now)
{
    uint64_t *counters = machine->counters;
    uint64_t wanted = byte_mask(address, size);
    uint64_t ready = 0;
    uint32_t beat = address / (LINE / machine->beats);
    bool shares = machine->dual_issue && machine->beats < LINE / WORD && size == WORD &&
                  beat == core->loaded_beat && now <= core->queue_free;
    sim_slot *slot = look_up(machine, core, address, shares, &now);
    core->loaded_beat = slot ? beat : 0;
    if (!slot) {
        counters[MACHINE_SRF_MISSES]++;
        ready = sim_dram_read(machine, WORD, now);
    } else if ((slot->dirty & wanted) == wanted) {
        counters[MACHINE_SRF_HITS]++;
        if (slot->stamp != core->stamp) {
            counters[MACHINE_FORWARDED_BYTES] += size;
            counters[MACHINE_CROSS_CLUSTER_BYTES] += slot->cluster != core->cluster ? size : 0;
        }
    } else if (slot->ready == SIM_NEVER) {
        counters[MACHINE_SRF_MISSES]++;
        ready = sim_srf_fill(machine, slot, now);
    } else {
        counters[MACHINE_SRF_HITS]++;
        ready = slot->ready;
    }
    *value =
        slot ? read_word(slot->bytes, address % LINE) : read_word(machine->dram.bytes, address);

    ready = MAX(ready, now);
    counters[MACHINE_STALL_DRAM] += ready - now;
    leave_queue(machine, core, now, ready);
    return ready + machine->description.cycles.srf_load;
}

uint64_t sim_store(sim_machine *machine, sim_core *core, uint32_t address, uint32_t size,
                   uint32_t value, uint64_t now)
{
    sim_slot *slot = look_up(machine, core, address, false, &now);
    core->loaded_beat = 0;
    if (slot) {
        machine->counters[MACHINE_SRF_HITS]++;
        write_bytes(slot->bytes + (address % LINE), size, value);
        slot->dirty |= byte_mask(address, size);
        slot->stamp = core->stamp;
        slot->cluster = core->cluster;
        leave_queue(machine, core, now, now);
        return now + 1;
    }

    uint64_t accepted = MAX(now, cycle_of(machine->dram.free));
    machine->counters[MACHINE_SRF_MISSES]++;
    machine->counters[MACHINE_STALL_DRAM] += accepted - now;
    write_bytes(machine->dram.bytes + address, size, value);
    dram_write(machine, WORD, 0, now);
    leave_queue(machine, core, now, accepted);
    return accepted + 1;
}
