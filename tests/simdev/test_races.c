/* Results must not depend on what is mapped: the cores count in memory while the mover, waiting for
 * nobody, maps, evicts and writes back the lines under them. Nor on what a reset has cut short. */
#include "bare.h"

#include <string.h>

enum { LINE = MACHINE_LINE_BYTES, STEPS = 150, ROUNDS = 8, MOVES = 1500, SPAN = 1 << 16 };
enum { NUMBER = 5, POINTER = 6, VALUE = 7, COUNT = 8, ONE = 9 };

/* Of each line's bytes, a core owns one in each of the first groups. The last word is shared. */
enum { GROUP = 8, GROUPS = 3, SHARED = LINE - 4 };

enum { RV_CSRRS = 0x2073 };

/* One of a few lines, which fall into three sets of the default SRF. */
static uint32_t random_line(void)
{
    return ((255 * g_test_rand_int_range(0, 4)) + g_test_rand_int_range(0, 3)) * LINE;
}

static void emit(GArray *code, uint32_t instruction)
{
    g_array_append_val(code, instruction);
}

static void point_at(GArray *code, uint32_t offset)
{
    emit(code, encode_u(RV_LUI, POINTER, BARE_DATA + offset + 0x800));
    emit(code, encode_i(RV_ADDI, POINTER, POINTER, offset));
}

/* Adds one step to the program, and the effect of all its executions to the model. */
static void add_step(GArray *code, uint8_t *model, uint32_t cores)
{
    uint32_t line = random_line();
    if (g_test_rand_int_range(0, 8) == 0) {
        point_at(code, line + SHARED);
        emit(code, encode_r(RV_AMOADD, 0, POINTER, ONE));
        ((uint32_t *)model)[(line + SHARED) / 4] += cores * ROUNDS;
        return;
    }

    /* Some steps begin with a store, which unlike a load leaves its slot unfilled. */
    point_at(code, line);
    emit(code, encode_r(RV_ADD, POINTER, POINTER, NUMBER));
    if (g_test_rand_bit()) {
        emit(code, encode_s(RV_SB, POINTER, COUNT, GROUPS * GROUP));
        memset(model + line + ((size_t)GROUPS * GROUP), 1, cores);
    }
    for (int times = g_test_rand_int_range(0, 3); times > 0; times--) {
        uint32_t offset = GROUP * g_test_rand_int_range(0, GROUPS);
        emit(code, encode_i(RV_LB, VALUE, POINTER, offset));
        emit(code, encode_i(RV_ADDI, VALUE, VALUE, 1));
        emit(code, encode_s(RV_SB, POINTER, VALUE, offset));
        for (uint32_t core = 0; core < cores; core++)
            model[line + offset + core] += ROUNDS;
    }
}

static void write_program(bare_machine *machine, uint8_t *model)
{
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    emit(code, encode_i(RV_CSRRS, NUMBER, 0, MACHINE_CSR_JOB));
    emit(code, encode_i(RV_CSRRS, VALUE, 0, MACHINE_CSR_CORE));
    emit(code, encode_r(RV_ADD, NUMBER, NUMBER, VALUE));
    emit(code, encode_i(RV_ADDI, ONE, 0, 1));
    emit(code, encode_i(RV_ADDI, COUNT, 0, ROUNDS));
    uint32_t loop = 4 * code->len;
    for (int i = 0; i < STEPS; i++)
        add_step(code, model, machine->description.clusters * machine->description.cores);
    emit(code, encode_i(RV_ADDI, COUNT, COUNT, -1));
    emit(code, encode_b(RV_BEQ, COUNT, 0, 12));
    emit(code, encode_u(RV_LUI, POINTER, BARE_CODE));
    emit(code, encode_i(RV_JALR, 0, POINTER, loop));
    emit(code, RV_ECALL);
    memcpy(machine->memory + BARE_CODE, code->data, sizeof(uint32_t) * code->len);
}

static machine_descriptor random_move(void)
{
    gboolean stores = g_test_rand_int_range(0, 4) == 0;
    gboolean stores_all = stores && g_test_rand_int_range(0, 64) == 0;
    return (machine_descriptor){
        .operation = stores ? MACHINE_STORE : MACHINE_LOAD,
        .way = g_test_rand_int_range(0, 2),
        .fetch = !stores && g_test_rand_bit(),
        .address = BARE_DATA + random_line() + g_test_rand_int_range(0, LINE),
        .width = g_test_rand_int_range(1, 2 * LINE),
        .rows = stores_all ? 0 : g_test_rand_int_range(1, 3),
        .pitch = 255 * LINE,
    };
}

static void add(GArray *steps, uint32_t ring, machine_descriptor descriptor)
{
    g_array_append_vals(steps, &(machine_step){.descriptor = descriptor, .ring = ring}, 1);
}

static void race_on(bare_machine *machine)
{
    const machine_description *d = &machine->description;
    g_assert_cmpuint(d->cores, <=, GROUP / d->clusters);
    g_autofree uint8_t *model = g_malloc(SPAN);
    for (int i = 0; i < SPAN; i++)
        model[i] = machine->memory[BARE_DATA + i] = g_test_rand_int();
    write_program(machine, model);

    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(machine_step));
    for (int i = 0; i < MOVES; i++)
        add(steps, MACHINE_MOVER_RING, random_move());
    for (uint32_t c = 0; c < d->clusters; c++) {
        add(steps, 1 + c, (machine_descriptor){.operation = MACHINE_RUN, .address = c * d->cores});
        add(steps, MACHINE_MOVER_RING,
            (machine_descriptor){.operation = MACHINE_STORE, .wait_ring = 1 + c, .wait_count = 1});
    }

    g_autoptr(GError) error = NULL;
    machine_controller_run(&machine->controller, steps, TRUE, NULL, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpmem(machine->memory + BARE_DATA, SPAN, model, SPAN);
    g_assert_cmpuint(machine->controller.counters[MACHINE_SRF_HITS], >, 0);
    g_assert_cmpuint(machine->controller.counters[MACHINE_SRF_MISSES], >, 0);
}

static void reset(bare_machine *machine)
{
    machine_controller_reset(&machine->controller, BARE_RINGS, BARE_DATA,
                             machine->description.watchdog_cycles);
}

/* Starts the last race again, and resets the machine with bursts under way and bytes dirty. Each
 * look at a register lets the RTL run for a few cycles. */
static void abandon_race(bare_machine *machine)
{
    const machine_transport *bus = &machine->controller.transport;
    reset(machine);
    for (uint32_t ring = 0; ring <= machine->description.clusters; ring++)
        bus->write(bus->self, machine_ring_register(ring, MACHINE_RING_TAIL),
                   ring == MACHINE_MOVER_RING ? MOVES : 1);
    bus->write(bus->self, MACHINE_REG_CONTROL, MACHINE_CONTROL_GO);
    for (int looks = g_test_rand_int_range(2000, 4000); looks > 0; looks--)
        g_assert_cmphex(bus->read(bus->self, MACHINE_REG_STATUS), ==, MACHINE_STATUS_RUNNING);

    reset(machine);
    bus->write(bus->self, MACHINE_REG_CONTROL, MACHINE_CONTROL_GO);
    while (bus->read(bus->self, MACHINE_REG_STATUS) == MACHINE_STATUS_RUNNING)
        g_assert_true(bus->wait(bus->self, NULL));
}

static void test_mover_never_changes_results(gconstpointer file)
{
    g_autoptr(bare_machine) machine = bare_open(file);
    for (int i = 0; i < (g_test_thorough() ? 50 : 2); i++) {
        race_on(machine);
        abandon_race(machine);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/races/default", NULL, test_mover_never_changes_results);
    g_test_add_data_func("/races/dual-64", "streamfpga/machines/dual-64.yaml",
                         test_mover_never_changes_results);
    g_test_add_data_func("/races/hx8k", "../drivers/stream_machine/machines/hx8k.yaml",
                         test_mover_never_changes_results);
    return g_test_run();
}
