/* Runs seeded random programs on the interpreter and on qemu-riscv32. A program logs the result of
 * each instruction, and ends by writing its data and log to standard output. */
#include "bare.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <string.h>

enum {
    STEPS = 12000,
    DATA_BYTES = 2048,
    /* Registers that random instructions leave alone. */
    POINTER = 29,
    DATA = 30,
    LOG = 31,
};

typedef struct {
    GRand *random;
    GArray *code;
    GArray *sources; /* for each word of the log, the instruction behind it */
} program;

static uint32_t below(program *p, uint32_t limit)
{
    return g_rand_int_range(p->random, 0, (int32_t)limit);
}

#define ONE_OF(p, array) ((array)[below(p, G_N_ELEMENTS(array))])

static void emit(program *p, uint32_t word)
{
    g_array_append_val(p->code, word);
}

static void set_register(program *p, uint32_t rd, uint32_t value)
{
    emit(p, encode_u(RV_LUI, rd, value + 0x800));
    emit(p, encode_i(RV_ADDI, rd, rd, value));
}

/* Edges of integers and floats, their neighbours, halves, and numbers whose sums cancel. */
static uint32_t interesting_value(program *p)
{
    static const uint32_t edges[] = {0,          31,         0x00800000, 0x01000001, 0x3f000000,
                                     0x3f800000, 0x3fc00000, 0x40200000, 0x4b000000, 0x4f000000,
                                     0x4f800000, 0x7f800000, 0x7fc00000, 0x7fffffff};
    uint32_t any = g_rand_int(p->random);
    switch (below(p, 4)) {
    case 0:
        return any;
    case 1:
        return (any & 0x807fffff) | ((120 + below(p, 40)) << 23);
    case 2:
        return any >> below(p, 32);
    default:
        return (ONE_OF(p, edges) | (any & 0x80000000)) + below(p, 3) - 1;
    }
}

static uint32_t source(program *p)
{
    uint32_t number = below(p, POINTER);
    if (below(p, 2))
        set_register(p, number, interesting_value(p));
    return number;
}

/* Each of these emits its instruction last. They follow the RISC-V manual's fields, and share no
 * table with the interpreter. */

static void integer(program *p, uint32_t rd)
{
    uint32_t function = below(p, 8);
    uint32_t alternate = (function == 0 || function == 5) && below(p, 2) ? 1 << 30 : 0;
    uint32_t rs1 = source(p);
    uint32_t rs2 = source(p);
    uint32_t any = g_rand_int(p->random);
    const uint32_t choices[] = {
        encode_r(RV_ADD | (function << 12) | alternate, rd, rs1, rs2),
        encode_r(RV_MUL | (function << 12), rd, rs1, rs2),
        encode_i(RV_ADDI | (function << 12) | alternate, rd, rs1,
                 function % 4 == 1 ? any % 32 : any),
        encode_u(function % 2 ? RV_LUI : RV_AUIPC, rd, any),
    };
    emit(p, ONE_OF(p, choices));
}

static void floating(program *p, uint32_t rd)
{
    uint32_t rs1 = source(p);
    uint32_t rs2 = source(p);
    uint32_t rs3 = source(p);
    uint32_t nearest = below(p, 2) ? 7 << 12 : 0;
    uint32_t rounding = below(p, 6) ? below(p, 5) << 12 : nearest;
    const uint32_t choices[] = {
        encode_r(RV_FADD | (below(p, 4) << 27) | nearest, rd, rs1, rs2),
        encode_r(0x43 | (below(p, 4) << 2) | (rs3 << 27) | nearest, rd, rs1, rs2),   /* fused */
        encode_r(0x58000053 | nearest, rd, rs1, 0),                                  /* root */
        encode_r(0x20000053 | (below(p, 3) << 12), rd, rs1, rs2),                    /* signs */
        encode_r(0x28000053 | (below(p, 2) << 12), rd, rs1, rs2),                    /* min, max */
        encode_r(0xa0000053 | (below(p, 3) << 12), rd, rs1, rs2),                    /* compare */
        encode_r(0xe0001053, rd, rs1, 0),                                            /* classify */
        encode_r(0xc0000053 | (below(p, 2) << 28) | rounding, rd, rs1, below(p, 2)), /* convert */
    };
    emit(p, ONE_OF(p, choices));
}

static void memory(program *p, uint32_t rd)
{
    uint32_t scale = below(p, 3);
    uint32_t offset = (below(p, DATA_BYTES) - (DATA_BYTES / 2)) >> scale << scale;
    uint32_t is_unsigned = scale < 2 && below(p, 2) ? 4 << 12 : 0;
    emit(p, below(p, 2) ? encode_i(RV_LB | (scale << 12) | is_unsigned, rd, DATA, offset)
                        : encode_s(RV_SB | (scale << 12), DATA, source(p), offset));
}

static void atomic(program *p, uint32_t rd)
{
    static const uint32_t functions[] = {0, 1, 4, 8, 12, 16, 20, 24, 28};
    uint32_t ordering = below(p, 4) << 25;
    uint32_t rs2 = source(p);
    emit(p, encode_i(RV_ADDI, POINTER, DATA, (below(p, DATA_BYTES) - (DATA_BYTES / 2)) & ~3U));
    if (below(p, 4)) {
        emit(p, encode_r(RV_AMOADD | (ONE_OF(p, functions) << 27) | ordering, rd, POINTER, rs2));
        return;
    }
    if (below(p, 4))
        emit(p, encode_r(RV_LR | ordering, below(p, POINTER), POINTER, 0));
    emit(p, encode_r(RV_SC | ordering, rd, POINTER, rs2));
}

/* Jumps over an increment, or does not. */
static void control(program *p, uint32_t rd)
{
    static const uint32_t conditions[] = {0, 1, 4, 5, 6, 7};
    uint32_t rs1 = source(p);
    uint32_t rs2 = below(p, 4) ? source(p) : rs1;
    uint32_t branch = encode_b(RV_BEQ | (ONE_OF(p, conditions) << 12), rs1, rs2, 8);
    const uint32_t choices[] = {branch, branch, encode_i(RV_JAL, rd, 0, 8),
                                encode_i(RV_JALR, rd, POINTER, 12 + below(p, 2))};
    emit(p, encode_u(RV_AUIPC, POINTER, 0));
    emit(p, ONE_OF(p, choices));
    emit(p, encode_i(RV_ADDI, rd, rd, 1));
}

static void generate(program *p)
{
    static void (*const kinds[])(program *, uint32_t) = {integer,  integer, floating, floating,
                                                         floating, memory,  atomic,   control};
    for (uint32_t i = 1; i <= POINTER; i++)
        set_register(p, i, interesting_value(p));
    set_register(p, DATA, BARE_DATA + (DATA_BYTES / 2));
    set_register(p, LOG, BARE_DATA + DATA_BYTES);

    for (int i = 0; i < STEPS; i++) {
        uint32_t rd = below(p, POINTER);
        ONE_OF(p, kinds)(p, rd);
        g_array_append_val(p->sources, g_array_index(p->code, uint32_t, p->code->len - 1));
        emit(p, encode_s(RV_SW, LOG, rd, 0));
        emit(p, encode_i(RV_ADDI, LOG, LOG, 4));
    }

    /* Linux's write(1, ...) and exit(0). The machine stops at the first. */
    const uint32_t calls[][4] = {{64, 1, BARE_DATA, DATA_BYTES + (4 * STEPS)}, {93}};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        set_register(p, 17, calls[i][0]);
        for (int argument = 0; argument < 3; argument++)
            set_register(p, 10 + argument, calls[i][1 + argument]);
        emit(p, RV_ECALL);
    }
    g_assert_cmpuint(p->code->len, <, (BARE_RINGS - BARE_CODE) / 4);
}

static void write_executable(const char *path, const GArray *code)
{
    enum { PAGE = 4096 };
    uint32_t bytes = code->len * 4;
    const struct {
        Elf32_Ehdr file;
        Elf32_Phdr segments[2];
    } headers = {
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
         .e_type = ET_EXEC,
         .e_machine = EM_RISCV,
         .e_version = EV_CURRENT,
         .e_entry = BARE_CODE,
         .e_phoff = sizeof(Elf32_Ehdr),
         .e_ehsize = sizeof(Elf32_Ehdr),
         .e_phentsize = sizeof(Elf32_Phdr),
         .e_phnum = 2},
        {{PT_LOAD, PAGE, BARE_CODE, BARE_CODE, bytes, bytes, PF_R | PF_X, PAGE},
         {PT_LOAD, 0, BARE_DATA, BARE_DATA, 0, DATA_BYTES + (4 * STEPS), PF_R | PF_W, PAGE}},
    };
    g_autofree char *file = g_malloc0(PAGE + bytes);
    memcpy(file, &headers, sizeof headers);
    memcpy(file + PAGE, code->data, bytes);
    g_assert_true(g_file_set_contents_full(path, file, PAGE + bytes, 0, 0700, NULL));
}

static uint32_t *run_on_qemu(const GArray *code)
{
    g_autofree char *folder = g_dir_make_tmp("streamocl-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "program", NULL);
    write_executable(path, code);

    /* Only newer versions know Zfa, and they refuse it without the F extension. */
    static const char *const cores[] = {"rv32,f=false,d=false,zfinx=true,zfa=false",
                                        "rv32,f=false,d=false,zfinx=true"};
    g_autoptr(GError) error = NULL;
    char *output = NULL;
    int status = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(cores) && status != 0 && !error; i++) {
        const char *command[] = {"qemu-riscv32", "-cpu", cores[i], path, NULL};
        g_clear_pointer(&output, g_free);
        g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL,
                     &status, &error);
    }
    g_remove(path);
    g_rmdir(folder);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
    return (uint32_t *)output;
}

static void test_agrees_with_qemu(const void *seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    generate(&(program){random, code, sources});
    g_autofree uint32_t *expected = run_on_qemu(code);

    /* Every other line of the data is in the SRF, fetched or not. */
    gboolean wide = GPOINTER_TO_UINT(seed) % 4 >= 2;
    g_autoptr(bare_machine) machine =
        bare_open(wide ? "simdev/machines/four-wide.yaml" : "simdev/machines/one-core.yaml");
    const machine_descriptor load = {.operation = MACHINE_LOAD,
                                     .fetch = GPOINTER_TO_UINT(seed) % 2,
                                     .address = BARE_DATA,
                                     .width = MACHINE_LINE_BYTES,
                                     .rows = DATA_BYTES / MACHINE_LINE_BYTES,
                                     .pitch = 2 * MACHINE_LINE_BYTES};
    bare_run(machine, (const uint32_t *)code->data, code->len, &load);
    g_assert_cmpint(machine->fault.cause, ==, MACHINE_FAULT_NONE);

    const uint32_t *found = (const uint32_t *)(machine->memory + BARE_DATA);
    for (int i = 0, at = DATA_BYTES / 4; i < STEPS; i++, at++) {
        if (found[at] != expected[at])
            g_error("step %d, instruction %08x: %08x, but qemu has %08x", i,
                    g_array_index(sources, uint32_t, i), found[at], expected[at]);
    }
    g_assert_cmpmem(found, DATA_BYTES, expected, DATA_BYTES);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (unsigned seed = 1; seed <= (g_test_thorough() ? 1000 : 10); seed++) {
        g_autofree char *name = g_strdup_printf("/interpreter/agrees-with-qemu/%u", seed);
        g_test_add_data_func(name, GUINT_TO_POINTER(seed), test_agrees_with_qemu);
    }
    return g_test_run();
}
