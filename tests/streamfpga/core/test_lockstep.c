/* Runs random programs on the core and on simdev's interpreter, and compares them after every
 * instruction: its address, the registers, what it stored, how long it took, and how it faulted. */
#include "bench.h"
#include "operands.h"
#include "random_program.h"
#include "simdev/simulator.h"
#include "simdev/state.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_JOB = 20000,   /* instructions */
    SUBNORMAL_CYCLES = 54, /* what a subnormal operand may add to a division or a root */
    /* The instructions that a core may have begun beyond the one that the bench shows. */
    LEAD = ISSUE_WIDTH == 1 ? 1 : 2 * (FLOAT_DIVIDE_CYCLES + SUBNORMAL_CYCLES),
};

typedef struct {
    bench *rtl;
    machine_transport transport;
    sim_machine *machine;
    sim_core *model;
    uint32_t pc, word; /* of the instruction in hand */
    uint64_t excused;  /* up to this cycle, a subnormal operand may hold instructions up */

    uint64_t instructions, timed;
    uint64_t endings[MACHINE_FAULT_COUNT];
} pair;

static void expect(const pair *p, const char *what, uint64_t found, uint64_t expected)
{
    if (found != expected)
        g_error("%08x at %08x: %s is %#" PRIx64 ", but the interpreter has %#" PRIx64, p->word,
                p->pc, what, found, expected);
}

static uint32_t word_at(const uint8_t *memory, uint32_t bytes, uint32_t address)
{
    uint32_t word = 0;
    if (address < bytes)
        memcpy(&word, memory + (address & ~3U), sizeof word);
    return word;
}

static void write_both(void *context, uint32_t address, uint32_t word)
{
    const pair *p = context;
    g_assert_cmpuint(address, <, BENCH_MEMORY_BYTES);
    memcpy(p->rtl->memory + address, &word, sizeof word);
    memcpy(p->transport.memory + address, &word, sizeof word);
}

/* The interpreter's DRAM takes no time, as the bench's does unless it stalls. */
static void open_pair(pair *p)
{
    machine_description description = machine_description_defaults(ISSUE_WIDTH);
    description.clusters = description.cores = 1;
    description.local_memory_kib = LOCAL_KIB;
    description.instruction_cache_kib = CODE_KIB;
    description.dram.latency_cycles = description.dram.burst_overhead_cycles = 0;
    description.cycles.jump = JUMP_CYCLES;
    description.cycles.multiply = MULTIPLY_CYCLES;
    description.cycles.divide = DIVIDE_CYCLES;
    description.cycles.floating = FLOAT_CYCLES;
    description.cycles.float_divide = FLOAT_DIVIDE_CYCLES;
    description.cycles.local_load = LOCAL_LOAD_CYCLES;

    *p = (pair){.rtl = bench_open(any_word())};
    g_assert_true(sim_open(&description, &p->transport, NULL));
    p->transport.write(p->transport.self, MACHINE_REG_WATCHDOG, UINT32_MAX);
    p->machine = p->transport.self;
    p->machine->dram.line_ticks = p->machine->dram.word_cycles = 0;
    p->model = &p->machine->cores[0];
}

static void start_both(pair *p, const bench_job *job)
{
    bench_start(p->rtl, job);
    p->transport.write(p->transport.self, MACHINE_REG_MEMORY_BYTES, job->memory_bytes);
    p->transport.write(p->transport.self, MACHINE_REG_WRITABLE, job->writable);
    p->model->index = job->core;
    sim_core_clear_code(p->machine, p->model);
    sim_core_start(p->machine, p->model, &(machine_descriptor){.address = job->address},
                   MAX(p->model->time, p->rtl->cycles));
}

static void compare_words(const pair *p, uint32_t address, uint32_t local_offset)
{
    expect(p, "memory", word_at(p->rtl->memory, BENCH_MEMORY_BYTES, address),
           word_at(p->transport.memory, BENCH_MEMORY_BYTES, address));
    expect(p, "local memory", word_at(p->rtl->local, BENCH_LOCAL_BYTES, local_offset),
           word_at(p->model->local, BENCH_LOCAL_BYTES, local_offset));
}

static bool is_atomic(uint32_t word)
{
    return (word & 0x7f) == 0x2f;
}

/* Where the instruction in hand would store. */
static uint32_t store_address(const pair *p)
{
    uint32_t offset = (uint32_t)((int32_t)p->word >> 25 << 5) | ((p->word >> 7) & 31);
    return p->model->x[(p->word >> 15) & 31] + (is_atomic(p->word) ? 0 : offset);
}

static bool is_subnormal(const pair *p, int field)
{
    uint32_t size = p->model->x[(p->word >> field) & 31] & INT32_MAX;
    return size != 0 && size < 0x00800000;
}

static bool divides_subnormals(const pair *p)
{
    return (p->word & 0xbe00007f) == 0x18000053 && (is_subnormal(p, 15) || is_subnormal(p, 20));
}

static void take_in_hand(pair *p)
{
    p->pc = p->model->pc;
    p->word = word_at(p->transport.memory, BENCH_MEMORY_BYTES, p->pc);
    expect(p, "pc", p->rtl->pc, p->pc);
}

/* Has the interpreter follow the core, and compares what they have written. */
static bool follow(pair *p)
{
    uint32_t address = store_address(p);
    uint32_t offset = address - p->model->local_base;
    bool retired = sim_core_step(p->machine, p->model);
    for (int i = 1; i < 32; i++)
        expect(p, "a register", p->rtl->x[i], p->model->x[i]);
    compare_words(p, address, offset);
    compare_words(p, p->rtl->stored_at, p->rtl->stored_locally_at);
    expect(p, "the lock", p->rtl->locked,
           retired && is_atomic(p->word) && offset >= BENCH_LOCAL_BYTES);
    return retired;
}

/* Follows an instruction that the core has retired, and compares the cycles in which they began it.
 * The interpreter's clock is moved on wherever the core may be late. */
static void follow_in_time(pair *p, const bench_job *job)
{
    uint64_t began = p->rtl->began;
    take_in_hand(p);
    bool is_timed = !job->stalls && !p->rtl->missed && began > p->excused;
    if (!is_timed)
        p->model->time = MAX(p->model->time, began);
    if (divides_subnormals(p))
        p->excused = began + FLOAT_DIVIDE_CYCLES + SUBNORMAL_CYCLES;

    uint64_t due = p->model->time;
    expect(p, "retiring", true, follow(p));
    if (!job->stalls)
        expect(p, "its cycle", began, p->machine->dual_issue ? p->model->board.cycle : due);
    p->timed += is_timed;
}

static void run_job(pair *p, const bench_job *job, uint32_t patience)
{
    start_both(p, job);
    uint32_t steps = 0;
    for (; bench_step(p->rtl); steps++) {
        follow_in_time(p, job);
        if (steps == patience)
            bench_stop(p->rtl);
        g_assert_cmpuint(steps, <=, patience + LEAD);
    }
    p->instructions += steps;

    take_in_hand(p);
    if (steps > patience && p->rtl->cause == MACHINE_FAULT_NONE) {
        p->endings[MACHINE_FAULT_WATCHDOG]++;
        return;
    }
    expect(p, "retiring", false, follow(p));
    expect(p, "the cause", p->rtl->cause, p->model->cause);
    if (p->model->cause != MACHINE_FAULT_NONE)
        expect(p, "the fault's value", p->rtl->fault_value, p->model->fault_value);
    p->endings[p->model->cause]++;
}

static bench_job any_job(void)
{
    uint32_t spare = MACHINE_LINE_BYTES * any_below(2) * any_below(1 << 16);
    return (bench_job){.address = any_word(),
                       .core = any_below(MACHINE_MAX_CORES),
                       .memory_bytes = BENCH_MEMORY_BYTES - spare,
                       .writable = (20 << 20) + (4 * any_below(1 << 12)),
                       .stalls = any_below(2)};
}

static void test_agrees_with_the_interpreter(void)
{
    pair p;
    open_pair(&p);
    bench_job job = any_job();
    write_first_program(write_both, &p);
    run_job(&p, &job, LONGEST_JOB);

    p.instructions = 0;
    while (p.instructions < (g_test_thorough() ? 10000000 : 500000)) {
        job = any_job();
        write_random_program(&job, write_both, &p);
        run_job(&p, &job, any_below(any_below(8) ? LONGEST_JOB : 100));

        /* A fault leaves the registers of a dual-issue core undefined. These do not count. */
        if (ISSUE_WIDTH == 2 && p.rtl->cause != MACHINE_FAULT_NONE) {
            const pair before = p;
            write_register_program(write_both, &p);
            run_job(&p, &job, LONGEST_JOB);
            p = before;
        }
    }

    g_test_message("%" PRIu64 " instructions, %" PRIu64 " of them timed", p.instructions, p.timed);
    g_assert_cmpuint(p.timed, >, p.instructions / 4);
    for (int cause = 0; cause <= MACHINE_FAULT_WATCHDOG; cause++) {
        g_test_message("%" PRIu64 " jobs ended with cause %d", p.endings[cause], cause);
        g_assert_cmpuint(p.endings[cause], >, 0);
    }
    bench_close(p.rtl);
    p.transport.close(p.transport.self);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lockstep/agrees-with-the-interpreter", test_agrees_with_the_interpreter);
    return g_test_run();
}
