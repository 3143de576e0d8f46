/* The state of a simulated machine, and what its parts ask of each other.
 *
 * Cores and rings are agents, each with a clock of its own. A core runs ahead as long as it touches
 * only what is its own. All else happens in the order of the agenda, so the result is that of
 * stepping everything cycle by cycle. Data moves when it is asked for; a time says when it may be
 * used. */
#pragma once

#include "simdev/agenda.h"
#include "simdev/dual_issue.h"
#include "stream_machine/architecture.h"
#include "stream_machine/transport.h"

#include <stdbool.h>

typedef struct {
    uint32_t x[SIM_SINK + 1];
    uint32_t pc;
    uint32_t agent;
    uint64_t time;     /* when the instruction at pc starts; on a wide core, at the earliest */
    uint64_t deadline; /* the watchdog's */

    uint32_t cluster;
    uint32_t index; /* within the cluster */
    uint32_t job;
    uint32_t local_base;
    uint32_t stack_limit;
    uint8_t stamp;
    uint32_t reserved_address; /* by LR; odd for none */
    uint32_t reserved_value;

    /* It has come to a stop, which takes effect when its turn comes. */
    bool stopped;
    machine_fault_cause cause;
    uint32_t fault_value;

    sim_instruction *code;
    uint8_t *local;
    sim_scoreboard board; /* of a wide core */
    sim_lanes lanes;      /* of a dual-issue core */
    uint64_t queue_free;  /* when its next access can ask for a bank */
    uint64_t lock_asked;  /* when it began to wait for the lock; SIM_NEVER if it does not */
    uint32_t loaded_beat; /* of its last access, if that was a load from the SRF; or 0 */
} sim_core;

typedef struct {
    uint8_t bytes[MACHINE_LINE_BYTES];
    uint64_t dirty;    /* a bit for each byte */
    uint64_t ready;    /* when the other bytes arrive; SIM_NEVER if they were not asked for */
    uint64_t released; /* from its last write-back */
    uint8_t stamp;     /* of the last store */
    uint8_t cluster;
} sim_slot;

/* A bank's latest look-up. */
typedef struct {
    uint64_t free; /* the time from which the bank is */
    uint64_t asked;
    uint32_t agent;
    uint32_t line;
    uint64_t taken; /* for dual-issue cores: a bit for each cycle from `asked` on */
} sim_bank;

typedef struct {
    uint32_t set_bits;
    uint32_t bank_bits;
    uint32_t count;
    uint32_t *lines; /* set by set; 0 for a free slot */
    sim_slot *slots;
    sim_bank *banks;
} sim_srf;

/* Times are in ticks here, since a burst need not take a whole number of cycles. */
enum { SIM_TICKS = 1024 };

typedef struct {
    uint8_t *bytes;
    uint64_t line_ticks;
    uint32_t word_cycles; /* the least for each word of a read that goes to no slot */
    uint64_t free;        /* the tick from which the port is */
} sim_dram;

typedef enum { SIM_FETCHING, SIM_WAITING, SIM_MOVING, SIM_RUNNING } sim_phase;

typedef struct {
    uint32_t head, tail;
    uint32_t next_tail; /* as last written; it counts from the next GO */
    sim_phase phase;
    machine_descriptor descriptor;
    uint64_t waiting_since;
    uint32_t busy_cores;
    struct {
        uint32_t cause, core, pc, value;
    } fault;
} sim_ring;

typedef struct {
    uint32_t row;
    uint32_t offset;  /* within the row; or the slot, when storing the whole SRF */
    uint64_t *bursts; /* when the latest ones end; a circle */
    uint32_t oldest;
    uint64_t released; /* when the slot that it last wanted to fill is */
} sim_mover;

/* The body of a custom operation, on a machine of its own. */
typedef struct {
    machine_transport transport;
    uint32_t entry; /* 0 until it is defined */
} sim_body;

typedef struct {
    machine_description description;
    uint32_t core_count; /* agents below this are cores, and the others rings */
    uint32_t ring_count;
    uint32_t code_words;
    uint32_t local_bytes;
    bool dual_issue;
    uint32_t beats;    /* of a line, on the DRAM port */
    uint32_t readable; /* the lowest address that a core may load from */
    sim_room whole_cycle;

    /* Registers. */
    uint32_t memory_bytes;
    uint32_t writable;
    uint32_t rings_address;
    uint32_t watchdog;
    uint32_t status;
    uint32_t faults;
    uint64_t counters[MACHINE_COUNTER_COUNT]; /* MACHINE_CYCLES is the present time */

    sim_core *cores;
    sim_ring rings[MACHINE_MAX_RINGS];
    sim_mover mover;
    sim_srf srf;
    sim_dram dram;
    uint64_t lock_free;  /* the time from which the lock of the atomics is */
    uint64_t lock_round; /* when its present round began */
    sim_agenda agenda;
    sim_body bodies[MACHINE_MAX_OPERATIONS];
} sim_machine;

/* ---- core.c ---- */

/* Empties the core's instruction cache. */
void sim_core_clear_code(const sim_machine *machine, sim_core *core);
void sim_core_start(sim_machine *machine, sim_core *core, const machine_descriptor *run,
                    uint64_t now);
/* Runs a core until it is another agent's turn. */
void sim_core_run(sim_machine *machine, sim_core *core);
/* Executes at most `limit` instructions, fewer if the core stops or it is another agent's turn, and
 * says how many. */
uint64_t sim_core_execute(sim_machine *machine, sim_core *core, uint64_t limit);

/* Executes one instruction of a core that is the only agent at work, so that a test can hold
 * another implementation against it. False if the core has stopped instead. */
static inline bool sim_core_step(sim_machine *machine, sim_core *core)
{
    return !core->stopped && sim_core_execute(machine, core, 1) == 1;
}

/* ---- operations.c ---- */

/* Turns three operands into a result, in `words[0]`, or says what went wrong. */
machine_fault_cause sim_body_run(const sim_body *body, uint32_t words[3], uint64_t *steps);

/* ---- memory.c. Addresses are valid and aligned, and results are times. ---- */

/* When a burst that is asked for `now` has arrived. */
uint64_t sim_dram_read(sim_machine *machine, uint32_t bytes, uint64_t now);

/* When the access is complete. */
uint64_t sim_load(sim_machine *machine, sim_core *core, uint32_t address, uint32_t size,
                  uint32_t *value, uint64_t now);
uint64_t sim_store(sim_machine *machine, sim_core *core, uint32_t address, uint32_t size,
                   uint32_t value, uint64_t now);

/* The slot that holds `line`, or NULL. */
sim_slot *sim_srf_find(const sim_machine *machine, uint32_t line);
/* When the burst ends. */
uint64_t sim_srf_fill(sim_machine *machine, sim_slot *slot, uint64_t now);
uint64_t sim_srf_write_back(sim_machine *machine, sim_slot *slot, uint64_t now);

/* ---- rings.c ---- */

void sim_ring_wake(sim_machine *machine, uint32_t number, uint64_t time);
void sim_ring_run(sim_machine *machine, uint32_t number, uint64_t now);
/* A core has ended its job, or faulted. */
void sim_ring_core_stopped(sim_machine *machine, const sim_core *core);
