/* The interpreter. */
#include "simdev/arithmetic.h"
#include "simdev/state.h"

enum {
    LINE_WORDS = MACHINE_LINE_BYTES / 4,
    QUEUE_CYCLES = 5,  /* by which a dual-issue core can be ahead of its accesses' look-ups */
    UNLOCK_CYCLES = 4, /* that the store of its atomic takes to pass through the queue */
};

typedef enum { SINGLE_ISSUE, DUAL_ISSUE, WIDE } core_kind;

#define NO_LOCAL_MEMORY 0xffff0000U
#define NO_RESERVATION 1U /* local memory may cover address 0, but no atomic is misaligned */

void sim_core_clear_code(const sim_machine *machine, sim_core *core)
{
    for (uint32_t i = 0; i < machine->code_words; i++)
        core->code[i].pc = 1;
}

void sim_core_start(sim_machine *machine, sim_core *core, const machine_descriptor *run,
                    uint64_t now)
{
    core->pc = MACHINE_RESET_PC;
    core->time = now;
    core->deadline = now + machine->watchdog;
    core->job = run->address;
    core->stamp = run->stamp;
    core->local_base = NO_LOCAL_MEMORY;
    core->stack_limit = 0;
    core->reserved_address = NO_RESERVATION;
    core->stopped = false;
    if (machine->description.issue_width > 1)
        core->board = (sim_scoreboard){.spilled = core->board.spilled};
    core->lanes = (sim_lanes){0};
    core->queue_free = 0;
    sim_agenda_set(&machine->agenda, core->agent, now);
}

/* Each of the functions that return a bool says whether the core may go on. If not, it is on the
 * agenda, to try the same instruction again or to stop. */

static bool stop(sim_machine *machine, sim_core *core, machine_fault_cause cause, uint32_t value)
{
    core->stopped = true;
    core->cause = cause;
    core->fault_value = value;
    sim_agenda_set(&machine->agenda, core->agent, core->time);
    return false;
}

static inline bool take_turn(sim_machine *machine, const sim_core *core)
{
    /* The agenda is up to date for the first access after a core has been resumed. */
    sim_agenda *agenda = &machine->agenda;
    if (sim_agenda_time(agenda) != core->time)
        sim_agenda_set(agenda, core->agent, core->time);
    return sim_agenda_agent(agenda) == core->agent;
}

static bool fetch_line(sim_machine *machine, sim_core *core)
{
    uint32_t pc = core->pc;
    if (pc % 4 != 0 || pc < MACHINE_NULL_BYTES || pc >= machine->memory_bytes)
        return stop(machine, core, MACHINE_FAULT_FETCH, pc);
    if (!take_turn(machine, core))
        return false;

    pc -= pc % MACHINE_LINE_BYTES;
    sim_instruction *line = &core->code[(pc / 4) & (machine->code_words - 1)];
    for (uint32_t i = 0; i < LINE_WORDS; i++, pc += 4) {
        line[i] = (sim_instruction){.pc = pc, .operation = SIM_UNDECODED};
        memcpy(&line[i].imm, machine->dram.bytes + pc, 4);
    }
    uint64_t arrived = sim_dram_read(machine, MACHINE_LINE_BYTES, core->time);
    machine->counters[MACHINE_STALL_FETCH] += arrived - core->time;
    core->time = arrived;
    return true;
}

/* ---- Data ---- */

/* Where an access falls in the core's local memory, or NULL. */
static inline uint8_t *locally(const sim_machine *machine, const sim_core *core, uint32_t address,
                               uint32_t size)
{
    uint32_t offset = address - core->local_base;
    return offset < machine->local_bytes && address % size == 0 ? core->local + offset : NULL;
}

static inline bool reach_out(sim_machine *machine, sim_core *core, uint32_t address, uint32_t size,
                             bool writes)
{
    if (address % size != 0)
        return stop(machine, core, MACHINE_FAULT_ALIGNMENT, address);
    if (core->x[SIM_SP] < core->stack_limit)
        return stop(machine, core, MACHINE_FAULT_STACK, core->x[SIM_SP]);
    if (address < machine->readable || address >= machine->memory_bytes ||
        (writes && address < machine->writable))
        return stop(machine, core, writes ? MACHINE_FAULT_STORE : MACHINE_FAULT_LOAD, address);
    return take_turn(machine, core);
}

/* The upper bytes of `value` are undefined. */
static inline bool load(sim_machine *machine, sim_core *core, const sim_instruction *in,
                        uint32_t size, uint32_t *value)
{
    uint32_t address = core->x[in->rs1] + in->imm;
    const uint8_t *local = locally(machine, core, address, size);
    if (local) {
        memcpy(value, local, size);
        core->time += in->cycles;
    } else if (reach_out(machine, core, address, size, false)) {
        core->time = sim_load(machine, core, address, size, value, core->time);
    } else {
        return false;
    }
    return true;
}

static inline bool store(sim_machine *machine, sim_core *core, const sim_instruction *in,
                         uint32_t size)
{
    uint32_t address = core->x[in->rs1] + in->imm;
    uint8_t *local = locally(machine, core, address, size);
    if (local) {
        memcpy(local, &core->x[in->rs2], size);
        core->time += in->cycles;
    } else if (reach_out(machine, core, address, size, true)) {
        core->time = sim_store(machine, core, address, size, core->x[in->rs2], core->time);
    } else {
        return false;
    }
    return true;
}

/* Sets the result register from what an atomic has loaded. Returns whether it stores `*word`. */
static bool modify(sim_core *core, const sim_instruction *in, uint32_t address, uint32_t *word)
{
    uint32_t a = *word;
    uint32_t b = core->x[in->rs2];
#define X(name, mask, match, format, cost, stored) [SIM_##name - SIM_LR] = (stored),
    *word = (const uint32_t[]){SIM_ATOMICS(X)}[in->operation - SIM_LR];
#undef X

    core->x[in->rd] = a;
    if (in->operation == SIM_LR) {
        core->reserved_address = address;
        core->reserved_value = a;
        return false;
    }
    if (in->operation == SIM_SC) {
        bool unchanged = core->reserved_address == address && core->reserved_value == a;
        core->reserved_address = NO_RESERVATION;
        core->x[in->rd] = !unchanged;
        return unchanged;
    }
    return true;
}

/* The first core that was waiting for the lock when its round began, or NULL. */
static const sim_core *next_in_round(const sim_machine *machine)
{
    for (uint32_t i = 0; i < machine->core_count; i++) {
        if (machine->cores[i].lock_asked <= machine->lock_round)
            return &machine->cores[i];
    }
    return NULL;
}

/* Dual-issue cores get the lock in rounds, as arbiter.sv gives it. So the last of one round misses
 * the next, which draws the clusters' busy times apart. */
static bool await_lock(sim_machine *machine, sim_core *core)
{
    uint64_t now = core->time;
    core->lock_asked = MIN(core->lock_asked, now);
    if (now >= machine->lock_free && !next_in_round(machine))
        machine->lock_round = now;
    if (now < machine->lock_free || next_in_round(machine) != core) {
        core->time = MAX(machine->lock_free, now + 1);
        sim_agenda_set(&machine->agenda, core->agent, core->time);
        return false;
    }
    machine->counters[MACHINE_STALL_ATOMIC] += now - core->lock_asked;
    core->lock_asked = SIM_NEVER;
    return true;
}

/* Other cores get the lock in the order of asking, so the access is made at once, and the wait for
 * the lock is added to its time. */
static bool atomic(sim_machine *machine, sim_core *core, const sim_instruction *in)
{
    uint32_t address = core->x[in->rs1];
    uint32_t word = 0;
    uint8_t *local = locally(machine, core, address, 4);
    if (local) {
        memcpy(&word, local, 4);
        if (modify(core, in, address, &word))
            memcpy(local, &word, 4);
        core->time += in->cycles + 1;
        return true;
    }
    if (!reach_out(machine, core, address, 4, in->operation != SIM_LR) ||
        (machine->dual_issue && !await_lock(machine, core)))
        return false;

    uint64_t now = core->time;
    uint64_t loaded = sim_load(machine, core, address, 4, &word, now);
    if (modify(core, in, address, &word)) {
        core->queue_free = 0; /* its cycle has been counted */
        sim_store(machine, core, address, 4, word, now);
        loaded += machine->dual_issue ? UNLOCK_CYCLES : 0;
    }
    uint64_t wait = MAX(machine->lock_free, now) - now;
    machine->counters[MACHINE_STALL_ATOMIC] += wait;
    core->time = machine->lock_free = loaded + 1 + wait;
    return true;
}

/* ---- Instructions ---- */

static inline bool jump(sim_machine *machine, sim_core *core, const sim_instruction *in,
                        uint32_t target, uint32_t *next)
{
    if (G_UNLIKELY(core->time > core->deadline))
        return stop(machine, core, MACHINE_FAULT_WATCHDOG, machine->watchdog);
    core->time += in->cycles;
    *next = target;
    return true;
}

/* The watchdog counts a body's instructions too, or they could keep the host busy for hours. */
static bool custom(sim_machine *machine, sim_core *core, const sim_instruction *in)
{
    uint32_t number = machine_operation_number(in->imm);
    if (!machine->bodies[number].entry)
        return stop(machine, core, MACHINE_FAULT_INSTRUCTION, in->imm);

    uint32_t words[] = {core->x[in->rs1], core->x[in->rs2], core->x[in->rs3]};
    uint64_t steps = 0;
    machine_fault_cause cause = sim_body_run(&machine->bodies[number], words, &steps);
    if (cause != MACHINE_FAULT_NONE)
        return stop(machine, core, MACHINE_FAULT_OPERATION, number + (256 * cause));
    core->x[in->rd] = words[0];
    core->deadline -= MIN(steps, core->deadline);
    core->time += in->cycles;
    return true;
}

/* Executes `in`, and moves the core's time to its end. It may change `next`, the address of the
 * instruction that follows. */
G_ALWAYS_INLINE static inline bool execute(sim_machine *machine, sim_core *core,
                                           sim_instruction *in, uint32_t *next)
{
    uint32_t *x = core->x;
    uint32_t a = x[in->rs1];
    uint32_t b = x[in->rs2];
    uint32_t c = x[in->rs3];
    uint32_t imm = in->imm;
    uint32_t pc = in->pc;
    uint32_t value = 0;

#define COMPUTATION(name, mask, match, format, cost, result)                                       \
    case SIM_##name:                                                                               \
        x[in->rd] = (result);                                                                      \
        break;
#define CONTROL(name, mask, match, format, cost, effect)                                           \
    case SIM_##name:                                                                               \
        (effect);                                                                                  \
        break;
#define BRANCH(name, mask, match, format, cost, condition)                                         \
    case SIM_##name:                                                                               \
        if (condition)                                                                             \
            return jump(machine, core, in, pc + imm, next);                                        \
        core->time++;                                                                              \
        return true;
#define JUMP(name, mask, match, format, cost, target)                                              \
    case SIM_##name:                                                                               \
        x[in->rd] = pc + 4;                                                                        \
        return jump(machine, core, in, target, next);
#define LOAD(name, mask, match, format, cost, type)                                                \
    case SIM_##name:                                                                               \
        if (!load(machine, core, in, sizeof(type), &value))                                        \
            return false;                                                                          \
        x[in->rd] = (uint32_t)(type)value;                                                         \
        return true;
#define STORE(name, mask, match, format, cost, type)                                               \
    case SIM_##name:                                                                               \
        return store(machine, core, in, sizeof(type));
#define LABEL(name, ...) case SIM_##name:

    /* clang-format off */
    switch ((sim_operation)in->operation) {
    SIM_COMPUTATIONS(COMPUTATION)
    SIM_CONTROLS(CONTROL)
    SIM_BRANCHES(BRANCH)
    SIM_JUMPS(JUMP)
    SIM_LOADS(LOAD)
    SIM_STORES(STORE)
    SIM_ATOMICS(LABEL)
        return atomic(machine, core, in);
    case SIM_CUSTOM:
        return custom(machine, core, in);
    case SIM_ECALL:
        return stop(machine, core, MACHINE_FAULT_NONE, 0);
    case SIM_ILLEGAL:
    case SIM_UNDECODED:
        return stop(machine, core, MACHINE_FAULT_INSTRUCTION, imm);
    }
    /* clang-format on */
    core->time += in->cycles;
    return true;
}

/* ---- Wide cores ---- */

/* When the word that `in` accesses will have its value, if a spill can have left it pending. */
static inline uint64_t *spilled_word(const sim_machine *machine, const sim_core *core,
                                     const sim_instruction *in)
{
    if (!core->board.spilled || (in->unit != SIM_SPILL && in->unit != SIM_LOAD_STORE))
        return NULL;
    uint32_t offset = core->x[in->rs1] + in->imm - core->local_base;
    return offset < machine->local_bytes ? &core->board.spilled[offset / 4] : NULL;
}

/* As execute(), but the core's time moves only as far as it must before the next can issue. */
static inline bool issue(sim_machine *machine, sim_core *core, sim_instruction *in, uint32_t *next)
{
    sim_scoreboard *board = &core->board;
    bool moves = in->unit == SIM_SPILL && in->operation == SIM_ADD;
    uint64_t *word = moves ? NULL : spilled_word(machine, core, in);
    sim_unit unit = in->unit == SIM_SPILL && !word && !moves ? SIM_LOAD_STORE : in->unit;
    uint64_t earliest = core->time;
    if (G_UNLIKELY(in->operation == SIM_ECALL))
        earliest = MAX(earliest, sim_drained(board));

    uint64_t start = core->time = sim_find_slot(board, &machine->whole_cycle, in, unit, earliest);
    if (!execute(machine, core, in, next))
        return false;

    uint64_t done = core->time;
    bool stores = in->operation >= SIM_SW && in->operation <= SIM_SB;
    if (moves)
        done = MAX(start, board->ready[in->rs2]);
    else if (word && stores)
        *word = unit == SIM_SPILL ? board->ready[in->rs2] : 0;
    else if (word)
        done = unit == SIM_SPILL ? MAX(start, *word) : done + (MAX(start, *word) - start);
    sim_issue(board, in, unit, done);

    if (*next != in->pc + 4 || sim_is_atomic(in))
        core->time = done;
    else
        core->time = stores ? done - 1 : start;
    return true;
}

/* ---- Dual-issue cores ---- */

/* As issue(). */
static inline bool issue_to_lane(sim_machine *machine, sim_core *core, sim_instruction *in,
                                 uint32_t *next)
{
    uint64_t earliest = core->time;
    bool accesses = in->unit == SIM_LOAD_STORE;
    bool is_local =
        accesses && locally(machine, core, core->x[in->rs1] + (sim_is_atomic(in) ? 0 : in->imm), 1);
    if (accesses && core->queue_free > earliest + QUEUE_CYCLES)
        earliest = core->queue_free - QUEUE_CYCLES;
    if (G_UNLIKELY(in->operation == SIM_ECALL))
        earliest = MAX(MAX(earliest, core->queue_free), sim_drained(&core->board));

    uint64_t start = core->time = sim_find_lane(&core->board, &core->lanes, in, earliest);
    if (!execute(machine, core, in, next))
        return false;

    uint64_t done = core->time;
    bool jumped = in->operation >= SIM_BEQ && in->operation <= SIM_JALR && done > start + 1;
    if (in->operation <= SIM_LBU && is_local)
        sim_overtake_loads(&core->board, &core->lanes, done);
    else if (in->operation <= SIM_LBU)
        done = sim_queue_load(&core->lanes, in->rd, done);
    sim_take_lane(&core->board, &core->lanes, in, start, done);
    core->time = jumped || sim_is_atomic(in) ? done : start;
    return true;
}

/* ---- Running ---- */

G_ALWAYS_INLINE static inline uint64_t run(sim_machine *machine, sim_core *core, core_kind kind,
                                           uint64_t limit)
{
    sim_instruction *code = core->code;
    uint32_t mask = machine->code_words - 1;
    uint64_t retired = 0;
    for (uint32_t pc = core->pc; retired < limit; retired++) {
        sim_instruction *in = &code[(pc / 4) & mask];
        if (G_UNLIKELY(in->pc != pc) && !fetch_line(machine, core))
            break;
        if (G_UNLIKELY(in->operation == SIM_UNDECODED))
            sim_decode(in, &machine->description);
        pc += 4;
        bool goes_on = false;
        if (kind == SINGLE_ISSUE)
            goes_on = execute(machine, core, in, &pc);
        else if (kind == DUAL_ISSUE)
            goes_on = issue_to_lane(machine, core, in, &pc);
        else
            goes_on = issue(machine, core, in, &pc);
        if (!goes_on)
            break;
        core->pc = pc;
    }
    machine->counters[MACHINE_INSTRUCTIONS] += retired;
    return retired;
}

/* Inlining makes one interpreter for each kind of core. */
uint64_t sim_core_execute(sim_machine *machine, sim_core *core, uint64_t limit)
{
    if (machine->dual_issue)
        return run(machine, core, DUAL_ISSUE, limit);
    if (machine->description.issue_width > 1)
        return run(machine, core, WIDE, limit);
    return run(machine, core, SINGLE_ISSUE, limit);
}

void sim_core_run(sim_machine *machine, sim_core *core)
{
    if (core->stopped)
        sim_ring_core_stopped(machine, core);
    else
        sim_core_execute(machine, core, UINT64_MAX);
}
