/* The simulated machine against docs/stream-machine.md: timing, the SRF, and faults. */
#include "bare.h"

#include <string.h>

#define ONE_CORE "simdev/machines/one-core.yaml"
#define VERSION_1 "simdev/machines/one-cluster.yaml"

enum { POINTER = 5, COUNT = 6, VALUE = 7, LOCAL_POINTER = 8, ONE = 9, ROUNDS = 100 };

static const machine_descriptor first_line = {
    .operation = MACHINE_LOAD, .fetch = 1, .address = BARE_DATA, .width = 1, .rows = 1};

/* What a loop around `instruction` adds to a counter with each further round. */
static double cost_of(const char *file, uint32_t instruction, machine_counter counter)
{
    uint64_t totals[2];
    for (int i = 0; i < 2; i++) {
        const uint32_t code[] = {
            encode_u(RV_LUI, POINTER, BARE_DATA),
            encode_u(RV_LUI, LOCAL_POINTER, 2 * BARE_DATA),
            encode_u(RV_LUI, ONE, 0x3f800000),
            encode_i(RV_CSRRW, 0, LOCAL_POINTER, MACHINE_CSR_LOCAL),
            encode_i(RV_ADDI, COUNT, 0, (i + 1) * ROUNDS),
            instruction,
            encode_i(RV_ADDI, COUNT, COUNT, -1),
            encode_b(RV_BNE, COUNT, 0, -8),
            RV_ECALL,
        };
        g_autoptr(bare_machine) machine = bare_open(file);
        bare_run(machine, code, G_N_ELEMENTS(code), &first_line);
        g_assert_cmpint(machine->fault.cause, ==, MACHINE_FAULT_NONE);
        totals[i] = machine->controller.counters[counter];
    }
    return (double)(totals[1] - totals[0]) / ROUNDS;
}

static void test_instructions_take_their_cycles(void)
{
    g_autoptr(bare_machine) machine = bare_open(ONE_CORE);
    const machine_description *d = &machine->description;
    uint32_t miss = d->dram.burst_overhead_cycles + 1 + d->dram.latency_cycles;
    const uint32_t cases[][2] = {
        {encode_r(RV_ADD, VALUE, VALUE, COUNT), 1},
        {encode_r(RV_MUL, VALUE, VALUE, COUNT), d->cycles.multiply},
        {encode_r(RV_DIV, VALUE, VALUE, COUNT), d->cycles.divide},
        {encode_r(RV_FADD, VALUE, VALUE, COUNT), d->cycles.floating},
        {encode_r(RV_FDIV, VALUE, VALUE, ONE), d->cycles.float_divide},
        {encode_b(RV_BNE, 0, 0, 4), 1},
        {encode_b(RV_BEQ, 0, 0, 4), d->cycles.jump},
        {encode_i(RV_LW, VALUE, LOCAL_POINTER, 0), d->cycles.local_load},
        {encode_i(RV_LW, VALUE, POINTER, 0), d->cycles.srf_load},
        {encode_i(RV_LW, VALUE, POINTER, MACHINE_LINE_BYTES), d->cycles.srf_load + miss},
        {encode_s(RV_SW, POINTER, VALUE, 0), 1},
        {encode_r(RV_AMOADD, VALUE, POINTER, COUNT), d->cycles.srf_load + 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpfloat(cost_of(ONE_CORE, cases[i][0], MACHINE_CYCLES), ==,
                          cases[i][1] + 1 + d->cycles.jump);
}

static void test_cores_share_the_port_and_the_lock(void)
{
    g_autoptr(bare_machine) machine = bare_open(VERSION_1);
    const machine_description *d = &machine->description;
    uint32_t store = encode_s(RV_SW, POINTER, VALUE, MACHINE_LINE_BYTES);
    uint32_t atomic = encode_r(RV_AMOADD, VALUE, POINTER, COUNT);
    g_assert_cmpfloat(cost_of(VERSION_1, store, MACHINE_CYCLES), ==,
                      d->cores * (d->dram.burst_overhead_cycles + 1));
    g_assert_cmpfloat(cost_of(VERSION_1, store, MACHINE_DRAM_WRITE_BYTES), ==, d->cores * 4);
    g_assert_cmpfloat(cost_of(VERSION_1, atomic, MACHINE_CYCLES), ==,
                      d->cores * (d->cycles.srf_load + 1));
}

/* The cycles in which the four cores of a cluster each load ROUNDS times four words of one line. */
static uint64_t cycles_to_load(uint32_t stride)
{
    const uint32_t code[] = {
        encode_u(RV_LUI, POINTER, BARE_DATA),
        encode_i(RV_ADDI, COUNT, 0, ROUNDS),
        encode_i(RV_LW, 0, POINTER, 0),
        encode_i(RV_LW, 0, POINTER, stride),
        encode_i(RV_LW, 0, POINTER, 2 * stride),
        encode_i(RV_LW, 0, POINTER, 3 * stride),
        encode_i(RV_ADDI, COUNT, COUNT, -1),
        encode_b(RV_BNE, COUNT, 0, -20),
        RV_ECALL,
    };
    g_autoptr(bare_machine) machine = bare_open(NULL);
    bare_run(machine, code, G_N_ELEMENTS(code), &first_line);
    g_assert_cmpuint(machine->controller.counters[MACHINE_SRF_HITS], ==, 16 * (uint64_t)ROUNDS);
    return machine->controller.counters[MACHINE_CYCLES];
}

static void test_loads_of_one_beat_share_a_look_up(void)
{
    /* A round takes the bank 16 cycles if they do not, and each core 7. */
    g_assert_cmpuint(cycles_to_load(16), >, cycles_to_load(4) + (7 * (uint64_t)ROUNDS));
}

static void test_mover_streams_at_the_port_s_rate(void)
{
    uint64_t cycles[2];
    for (int i = 0; i < 2; i++) {
        g_autoptr(bare_machine) machine = bare_open(ONE_CORE);
        machine_descriptor load = first_line;
        load.width = (i + 1) * ROUNDS * MACHINE_LINE_BYTES;
        bare_run(machine, &(uint32_t){RV_ECALL}, 1, &load);
        cycles[i] = machine->controller.counters[MACHINE_CYCLES];
    }
    /* 64 bytes at 4 a cycle, and 2 cycles between bursts. */
    g_assert_cmpuint(cycles[1] - cycles[0], ==, (uint64_t)ROUNDS * 18);
}

static void test_unfetched_line_merges_with_dram(void)
{
    const uint32_t code[] = {
        encode_u(RV_LUI, POINTER, BARE_DATA),
        encode_s(RV_SB, POINTER, 0, 1),
        encode_i(RV_LW, VALUE, POINTER, 0),
        encode_s(RV_SW, POINTER, VALUE, 8),
        encode_s(RV_SB, POINTER, 0, MACHINE_LINE_BYTES + 2),
        RV_ECALL,
    };
    g_autoptr(bare_machine) machine = bare_open(ONE_CORE);
    uint32_t *data = memset(machine->memory + BARE_DATA, 0x55, 256);
    machine_descriptor load = {
        .operation = MACHINE_LOAD, .address = BARE_DATA, .width = 256, .rows = 1};
    bare_run(machine, code, G_N_ELEMENTS(code), &load);

    const uint32_t expected[] = {0x55550055, 0x55555555, 0x55550055, 0x55555555};
    g_assert_cmpmem(data, sizeof expected, expected, sizeof expected);
    g_assert_cmphex(data[MACHINE_LINE_BYTES / 4], ==, 0x55005555);
    g_assert_cmpuint(machine->controller.counters[MACHINE_SRF_MISSES], ==, 1);
    g_assert_cmpuint(machine->controller.counters[MACHINE_DRAM_WRITE_BYTES], ==, 128);
}

/* Whether a store reaches DRAM although a STORE with `discard` follows it. */
static gboolean survives_a_discard(const char *file)
{
    const uint32_t code[] = {encode_u(RV_LUI, POINTER, BARE_DATA),
                             encode_s(RV_SW, POINTER, POINTER, 0), RV_ECALL};
    g_autoptr(bare_machine) machine = bare_open(file);
    machine_descriptor discard = first_line;
    discard.operation = MACHINE_STORE;
    discard.discard = discard.wait_ring = discard.wait_count = 1;
    const machine_step plan[] = {
        {.descriptor = first_line},
        {.descriptor = {.operation = MACHINE_RUN, .wait_count = 1}, .ring = 1},
        {.descriptor = discard},
        {.descriptor = {.operation = MACHINE_STORE}},
    };
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof *plan);
    g_array_append_vals(steps, plan, G_N_ELEMENTS(plan));
    memcpy(machine->memory + BARE_CODE, code, sizeof code);
    g_assert_true(machine_controller_run(&machine->controller, steps, TRUE, NULL, NULL, NULL));
    return *(uint32_t *)(machine->memory + BARE_DATA) == BARE_DATA;
}

static void test_only_version_2_discards(void)
{
    g_assert_true(survives_a_discard(ONE_CORE));
    g_assert_false(survives_a_discard(NULL));
}

static void test_address_zero_starts_unreserved(void)
{
    const uint32_t code[] = {
        encode_i(RV_CSRRW, 0, 0, MACHINE_CSR_LOCAL),
        encode_s(RV_SW, 0, 0, 0),
        encode_r(RV_SC, VALUE, 0, 0),
        encode_u(RV_LUI, POINTER, BARE_DATA),
        encode_s(RV_SW, POINTER, VALUE, 0),
        RV_ECALL,
    };
    g_autoptr(bare_machine) machine = bare_open(ONE_CORE);
    bare_run(machine, code, G_N_ELEMENTS(code), NULL);
    g_assert_cmpuint(machine->memory[BARE_DATA], ==, 1);
}

static void test_faults_are_recorded(void)
{
    g_autoptr(bare_machine) machine = bare_open(ONE_CORE);
    const uint32_t end = machine->description.dram.mib << 20;
    const uint32_t load = encode_i(RV_LW, VALUE, POINTER, 0);
    const uint32_t store = encode_s(RV_SW, POINTER, VALUE, 0);
    const uint32_t rounds_up = RV_FADD | (3 << 12);
    const struct {
        uint32_t pointer, instruction;
        machine_fault_cause cause;
        uint32_t value;
    } cases[] = {
        {0, RV_EBREAK, MACHINE_FAULT_INSTRUCTION, RV_EBREAK},
        {0, rounds_up, MACHINE_FAULT_INSTRUCTION, rounds_up},
        {0, load, MACHINE_FAULT_LOAD, 0},
        {end, load, MACHINE_FAULT_LOAD, end},
        {end, store, MACHINE_FAULT_STORE, end},
        {BARE_RINGS, store, MACHINE_FAULT_STORE, BARE_RINGS},
        {BARE_RINGS, encode_r(RV_AMOADD, 0, POINTER, 0), MACHINE_FAULT_STORE, BARE_RINGS},
        {BARE_DATA, encode_i(RV_LW, VALUE, POINTER, 2), MACHINE_FAULT_ALIGNMENT, BARE_DATA + 2},
        {end, encode_i(RV_JALR, 0, POINTER, 0), MACHINE_FAULT_FETCH, end},
        {0, RV_JAL, MACHINE_FAULT_WATCHDOG, machine->description.watchdog_cycles},
        {BARE_DATA, load, MACHINE_FAULT_NONE, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const uint32_t code[] = {encode_u(RV_LUI, POINTER, cases[i].pointer), cases[i].instruction,
                                 RV_ECALL};
        bare_run(machine, code, G_N_ELEMENTS(code), NULL);
        g_assert_cmpint(machine->fault.cause, ==, cases[i].cause);
        g_assert_cmphex(machine->fault.value, ==, cases[i].value);
        if (cases[i].cause != MACHINE_FAULT_NONE && cases[i].cause != MACHINE_FAULT_FETCH)
            g_assert_cmphex(machine->fault.pc, ==, BARE_CODE + 4);
    }
}

static void test_bad_descriptors_end_in_errors(void)
{
    const struct {
        machine_descriptor descriptor;
        const char *message;
    } cases[] = {
        {{.operation = MACHINE_LOAD, .address = 0xf0000000, .width = 4, .rows = 1}, "bus error"},
        {{.operation = MACHINE_WAIT, .wait_ring = 1, .wait_count = 1}, "for ever"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(bare_machine) machine = bare_open(ONE_CORE);
        g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(machine_step));
        g_autoptr(GError) error = NULL;
        g_array_append_vals(steps, &(machine_step){.descriptor = cases[i].descriptor}, 1);
        g_assert_false(
            machine_controller_run(&machine->controller, steps, FALSE, NULL, NULL, &error));
        g_assert_nonnull(strstr(error->message, cases[i].message));
    }
}

static uint32_t read_ones(void *self G_GNUC_UNUSED, uint32_t offset G_GNUC_UNUSED)
{
    return UINT32_MAX;
}

static void test_absent_machine_is_refused(void)
{
    machine_controller controller;
    g_autoptr(GError) error = NULL;
    g_assert_false(
        machine_controller_open(&controller, &(machine_transport){.read = read_ones}, &error));
    g_assert_nonnull(strstr(error->message, "identity is 0xffffffff"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/machine/instructions-take-their-cycles", test_instructions_take_their_cycles);
    g_test_add_func("/machine/cores-share-the-port-and-the-lock",
                    test_cores_share_the_port_and_the_lock);
    g_test_add_func("/machine/loads-of-one-beat-share-a-look-up",
                    test_loads_of_one_beat_share_a_look_up);
    g_test_add_func("/machine/mover-streams-at-the-ports-rate",
                    test_mover_streams_at_the_port_s_rate);
    g_test_add_func("/machine/unfetched-line-merges-with-dram",
                    test_unfetched_line_merges_with_dram);
    g_test_add_func("/machine/only-version-2-discards", test_only_version_2_discards);
    g_test_add_func("/machine/faults-are-recorded", test_faults_are_recorded);
    g_test_add_func("/machine/bad-descriptors-end-in-errors", test_bad_descriptors_end_in_errors);
    g_test_add_func("/machine/absent-machine-is-refused", test_absent_machine_is_refused);
    g_test_add_func("/machine/address-zero-starts-unreserved", test_address_zero_starts_unreserved);
    return g_test_run();
}
