/* Results must not depend on what is mapped: the cores count in memory while the mover, waiting for
 * nobody, maps, evicts and writes back the lines under them. Nor on what a reset has cut short. */
#include "bare.h"

#include <string.h>

enum { LINE = MACHINE_LINE_BYTES, STEPS = 150, ROUNDS = 8, MOVES = 1500, SPAN = 1 << 16 };
enum { NUMBER = 5, POINTER = 6, VALUE = 7, COUNT = 8, ONE = 9, LOADED = 10 };
enum { OWN = 16, LOADS = 4 };

/* Of each line's bytes, a core owns one in each of the first groups. The last word is shared. */
enum { GROUP = 8, GROUPS = 3, SHARED = LINE - 4 };

enum { RV_CSRRS = 0x2073, RV_SLLI = 0x1013 };

/* One of a few lines, which fall into three sets of the default SRF. */
static uint32_t random_line(void)
{
    return ((255 * g_test_rand_int_range(0, 4)) + g_test_rand_int_range(0, 3)) * LINE;
}

static void emit(GArray *code, uint32_t instruction)
{
    g_array_append_val(code, instruction);
}

/* What turns a load or store of a byte into one of `bytes`. */
static uint32_t width_of(uint32_t bytes)
{
    return g_bit_nth_msf(bytes, -1) << 12;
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

/* A step in which each core has 16 bytes to itself. It may store its sum in them, straight before
 * loads of words, of which a wide port lets several share a look-up. */
typedef struct {
    uint32_t line;
    uint32_t stored_bytes, stored_at;
    uint32_t loads, loaded_at[LOADS];
} word_step;

static word_step add_word_step(GArray *code)
{
    word_step step = {
        .line = ((255 * g_test_rand_int_range(0, 4)) + (2 * g_test_rand_bit())) * LINE,
        .stored_bytes = 1 << g_test_rand_int_range(0, 3),
        .loads = g_test_rand_int_range(0, LOADS + 1),
    };
    step.stored_at = g_test_rand_int_range(0, OWN) & -step.stored_bytes;
    point_at(code, step.line);
    emit(code, encode_r(RV_ADD, POINTER, POINTER, NUMBER));
    emit(code, encode_s(RV_SB | width_of(step.stored_bytes), POINTER, VALUE, step.stored_at));
    for (uint32_t i = 0; i < step.loads; i++) {
        step.loaded_at[i] = 4 * g_test_rand_int_range(0, OWN / 4);
        emit(code, encode_i(RV_LW, LOADED + i, POINTER, step.loaded_at[i]));
    }
    for (uint32_t i = 0; i < step.loads; i++)
        emit(code, encode_r(RV_ADD, VALUE, VALUE, LOADED + i));
    return step;
}

static void add_word_steps(GArray *code, uint8_t *model, uint32_t cores)
{
    word_step steps[STEPS];
    for (int i = 0; i < STEPS; i++)
        steps[i] = add_word_step(code);
    for (uint32_t core = 0; core < cores; core++) {
        for (uint32_t i = 0, sum = 0; i < ROUNDS * STEPS; i++) {
            const word_step *step = &steps[i % STEPS];
            uint8_t *own = model + step->line + ((size_t)OWN * core);
            memcpy(own + step->stored_at, &sum, step->stored_bytes);
            for (uint32_t n = 0; n < step->loads; n++)
                sum += *(uint32_t *)(own + step->loaded_at[n]);
        }
    }
}

static void write_program(bare_machine *machine, uint8_t *model, gboolean in_words)
{
    uint32_t cores = machine->description.clusters * machine->description.cores;
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    emit(code, encode_i(RV_CSRRS, NUMBER, 0, MACHINE_CSR_JOB));
    emit(code, encode_i(RV_CSRRS, VALUE, 0, MACHINE_CSR_CORE));
    emit(code, encode_r(RV_ADD, NUMBER, NUMBER, VALUE));
    emit(code, encode_i(RV_SLLI, NUMBER, NUMBER, in_words ? g_bit_nth_msf(OWN, -1) : 0));
    emit(code, encode_i(RV_ADDI, VALUE, 0, 0));
    emit(code, encode_i(RV_ADDI, ONE, 0, 1));
    emit(code, encode_i(RV_ADDI, COUNT, 0, ROUNDS));
    uint32_t loop = 4 * code->len;
    if (in_words)
        add_word_steps(code, model, cores);
    for (int i = 0; i < STEPS && !in_words; i++)
        add_step(code, model, cores);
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

static void race_on(bare_machine *machine, gboolean in_words)
{
    const machine_description *d = &machine->description;
    g_assert_cmpuint(d->cores, <=, GROUP / d->clusters);
    g_autofree uint8_t *model = g_malloc(SPAN);
    for (int i = 0; i < SPAN; i++)
        model[i] = machine->memory[BARE_DATA + i] = g_test_rand_int();
    write_program(machine, model, in_words);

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
    for (int i = 0; i < (g_test_thorough() ? 50 : 3); i++) {
        race_on(machine, i % 2 == 1);
        abandon_race(machine);
    }
}

/* What the cores move through DRAM when they copy `pieces` of `size` bytes, of which none is
 * mapped. Each goes to the other end of a line of its own, so to other lanes of the port. */
static void copy_unmapped(const char *file, uint32_t size, uint32_t pieces, uint64_t moved[2])
{
    enum { BYTES = LINE * (LINE + 1) };
    g_autoptr(bare_machine) machine = bare_open(file);
    uint8_t model[BYTES];
    for (int i = 0; i < BYTES; i++)
        model[i] = machine->memory[BARE_DATA + i] = g_test_rand_int();

    uint32_t funct3 = width_of(size);
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    emit(code, encode_u(RV_LUI, NUMBER, BARE_DATA));
    for (uint32_t i = 0; i < LINE / size; i++) {
        uint32_t from = i * size, to = ((i + 2) * LINE) - from - size;
        point_at(code, to);
        emit(code, i < pieces ? encode_i(RV_LB | funct3, VALUE, NUMBER, from) : RV_ADDI);
        emit(code, i < pieces ? encode_s(RV_SB | funct3, POINTER, VALUE, 0) : RV_ADDI);
        memcpy(model + to, model + from, i < pieces ? size : 0);
    }
    emit(code, RV_ECALL);
    bare_run(machine, (const uint32_t *)code->data, code->len, NULL);
    g_assert_cmpmem(machine->memory + BARE_DATA, BYTES, model, BYTES);
    moved[0] = machine->controller.counters[MACHINE_DRAM_READ_BYTES] / machine->description.cores;
    moved[1] = machine->controller.counters[MACHINE_DRAM_WRITE_BYTES] / machine->description.cores;
}

static void test_a_miss_moves_one_word(gconstpointer file)
{
    for (uint32_t size = 1; size <= 4; size *= 2) {
        uint64_t idle[2], busy[2];
        copy_unmapped(file, size, 0, idle);
        copy_unmapped(file, size, LINE / size, busy);
        for (int i = 0; i < 2; i++)
            g_assert_cmpuint(busy[i] - idle[i], ==, 4 * LINE / size);
    }
}

/* Each core has a line that is not fetched. A load of the word that it has stored needs no fill,
 * but the next one does, for all but a byte. */
static void test_a_shared_look_up_waits_for_its_fill(gconstpointer file)
{
    const uint32_t code[] = {
        encode_i(RV_CSRRS, NUMBER, 0, MACHINE_CSR_CORE),
        encode_i(RV_SLLI, NUMBER, NUMBER, g_bit_nth_msf(LINE, -1)),
        encode_u(RV_LUI, POINTER, BARE_DATA),
        encode_r(RV_ADD, POINTER, POINTER, NUMBER),
        encode_s(RV_SW, POINTER, 0, 0),
        encode_s(RV_SB, POINTER, 0, 5),
        encode_i(RV_LW, LOADED, POINTER, 0),
        encode_i(RV_LW, VALUE, POINTER, 4),
        encode_s(RV_SW, POINTER, VALUE, OWN),
        RV_ECALL,
    };
    g_autoptr(bare_machine) machine = bare_open(file);
    uint32_t cores = machine->description.cores;
    const uint32_t *data = memset(machine->memory + BARE_DATA, 0x55, (size_t)cores * LINE);
    machine_descriptor load = {
        .operation = MACHINE_LOAD, .address = BARE_DATA, .width = cores * LINE, .rows = 1};
    bare_run(machine, code, G_N_ELEMENTS(code), &load);
    for (uint32_t core = 0; core < cores; core++)
        g_assert_cmphex(data[((core * LINE) + OWN) / 4], ==, 0x55550055);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const char *const machines[][2] = {
        {"default", NULL},
        {"dual-64", "streamfpga/machines/dual-64.yaml"},
        {"hx8k", "../drivers/stream_machine/machines/hx8k.yaml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
        g_autofree char *races = g_strconcat("/races/", machines[i][0], NULL);
        g_autofree char *misses = g_strconcat("/misses/", machines[i][0], NULL);
        g_autofree char *shares = g_strconcat("/shares/", machines[i][0], NULL);
        g_test_add_data_func(shares, machines[i][1], test_a_shared_look_up_waits_for_its_fill);
        g_test_add_data_func(races, machines[i][1], test_mover_never_changes_results);
        g_test_add_data_func(misses, machines[i][1], test_a_miss_moves_one_word);
    }
    return g_test_run();
}
