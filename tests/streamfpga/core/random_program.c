#include "random_program.h"

#include "bare.h"
#include "operands.h"
#include "simdev/instructions.h"

enum {
    SP = 2,
    /* Registers that random instructions leave alone. */
    POINTER = 28,
    NEAR_DATA = 29,
    NEAR_LOCAL = 30,
    COUNT = 31,

    CSR_LOCAL = 0x800,
    CSR_STACK_LIMIT = 0x801,
    FUNCT3 = 0x7000,
    REACH = 16, /* of most accesses, in bytes, so that loads meet stores */
};

#define FIRST_LOCAL_BASE 0xffff0000U

typedef struct {
    uint32_t mask, match;
} encoding;

#define X(name, mask, match, ...) {mask, match},
static const encoding computations[] = {SIM_COMPUTATIONS(X)};
static const encoding branches[] = {SIM_BRANCHES(X)};
static const encoding accesses[] = {SIM_LOADS(X) SIM_STORES(X) SIM_ATOMICS(X)};
static const encoding everything[] = {SIM_INSTRUCTIONS(X)};
#undef X

#define ONE_OF(table) (&(table)[any_below(G_N_ELEMENTS(table))])

typedef struct {
    program_writer *write;
    void *context;
    const bench_job *job;
    uint32_t pc;
    uint32_t local_base;
} program;

static void emit(program *p, uint32_t word)
{
    p->write(p->context, p->pc, word);
    p->pc += 4;
}

static void load_constant(program *p, uint32_t rd, uint32_t value)
{
    emit(p, encode_u(RV_LUI, rd, value + 0x800));
    emit(p, encode_i(RV_ADDI, rd, rd, value));
}

/* Mostly one of a few, so that instructions depend on their neighbours. */
static uint32_t any_register(void)
{
    return any_below(any_below(2) ? 4 : POINTER);
}

static uint32_t operand(program *p)
{
    uint32_t number = any_register();
    if (any_below(4) == 0)
        load_constant(p, number, any_below(2) ? hard_float() : hard_integer());
    return number;
}

/* Takes from `fields` whatever the encoding leaves open. */
static uint32_t filled(const encoding *e, uint32_t fields)
{
    return e->match | (fields & ~e->mask);
}

static uint32_t encode_j(uint32_t rd, uint32_t offset)
{
    return encode_i(RV_JAL, rd, 0, (offset & 0x7fe) | ((offset >> 11) & 1)) | (offset & 0x800ff000);
}

/* ---- Steps that go on to the next ---- */

static void compute(program *p, const encoding *e, uint32_t rd, uint32_t rs1, uint32_t rs2)
{
    uint32_t fields = encode_r(any_word() & 0xfe007000, rd, rs1, rs2);
    if ((e->match & 0x60) == 0x40) {
        bool converts = e->match >> 30 == 3;
        fields = (fields & ~FUNCT3) | ((converts ? ANY_OF(0, 1, 2, 3, 4, 7) : ANY_OF(0, 7)) << 12);
    }
    emit(p, filled(e, fields));
}

static void computation(program *p)
{
    uint32_t rs1 = operand(p);
    uint32_t rs2 = operand(p);
    compute(p, ONE_OF(computations), any_register(), rs1, rs2);
}

static void access_at(program *p, const encoding *e, uint32_t base, uint32_t offset)
{
    uint32_t rs2 = any_below(8) ? any_register() : base;
    uint32_t opcode = e->match & 0x7f;
    if (opcode == RV_LB) {
        emit(p, encode_i(e->match, any_register(), base, offset));
    } else if (opcode == RV_SB) {
        emit(p, encode_s(e->match, base, rs2, offset));
    } else {
        if (offset != 0)
            emit(p, encode_i(RV_ADDI, POINTER, base, offset));
        emit(p, filled(e, encode_r(any_word() & 0xfe000000, any_register(),
                                   offset != 0 ? POINTER : base, rs2)));
    }
}

static void some_accesses(program *p)
{
    operand(p);
    for (uint32_t i = 1 + any_below(4); i > 0; i--) {
        const encoding *e = ONE_OF(accesses);
        uint32_t size = 1U << ((e->match >> 12) & 3);
        access_at(p, e, ANY_OF(NEAR_DATA, NEAR_LOCAL),
                  any_below(2) ? any_within(REACH) & -size : 0);
    }
}

/* Without constants between them, so that they follow each other through the pipelines. */
static void burst(program *p)
{
    for (uint32_t i = 2 + any_below(12); i > 0; i--) {
        uint32_t rd = any_below(POINTER);
        if (any_below(2))
            emit(p, encode_i(RV_LW, rd, ANY_OF(NEAR_DATA, NEAR_LOCAL), 4 * any_within(REACH / 4)));
        else
            compute(p, ONE_OF(computations), rd, any_below(POINTER), any_below(POINTER));
    }
}

static void reservation(program *p)
{
    uint32_t base = ANY_OF(NEAR_DATA, NEAR_LOCAL);
    emit(p, encode_r(RV_LR, any_register(), base, 0));
    if (any_below(2))
        some_accesses(p);
    for (uint32_t i = 1 + any_below(2); i > 0; i--)
        emit(p, encode_r(RV_SC, any_register(), base, any_register()));
}

static void control_register(program *p)
{
    const uint32_t read = 0x2073;
    if (any_below(3))
        emit(p, encode_i(read, any_register(), 0, 0xcc0 + any_below(2)));
    else
        emit(p, (any_word() & ~0x707fU) | 0x0f); /* fence */
}

static void plain_step(program *p)
{
    static void (*const kinds[])(program *) = {
        computation, computation,      computation, computation,   computation,
        computation, computation,      computation, some_accesses, some_accesses,
        reservation, control_register, burst};
    (*ONE_OF(kinds))(p);
}

static void skip(program *p)
{
    uint32_t rs1 = operand(p);
    uint32_t rs2 = operand(p);
    uint32_t at = p->pc;
    p->pc += 4;
    for (uint32_t i = any_below(3); i > 0; i--)
        plain_step(p);
    uint32_t branch = encode_b(ONE_OF(branches)->match, rs1, rs2, p->pc - at);
    p->write(p->context, at, any_below(4) ? branch : encode_j(any_register(), p->pc - at));
}

/* The body may be in two parts that push each other out of the cache. */
static void loop(program *p)
{
    emit(p, encode_i(RV_ADDI, COUNT, 0, 1 + any_below(3)));
    uint32_t top = p->pc;
    bool far = any_below(4) == 0;
    for (uint32_t i = any_below(20); i > 0; i--)
        (any_below(4) ? plain_step : skip)(p);
    if (far) {
        uint32_t gap = (CODE_KIB * 1024 * (1 + any_below(3))) - (4 * any_below(32));
        emit(p, encode_j(any_register(), gap));
        p->pc += gap - 4;
    }
    emit(p, encode_i(RV_ADDI, COUNT, COUNT, -1));
    emit(p, encode_b(RV_BEQ, COUNT, 0, 8));
    emit(p, far ? encode_j(0, top - p->pc) : encode_b(RV_BNE, COUNT, 0, top - p->pc));
}

static void jump_to(program *p, uint32_t target)
{
    uint32_t offset = any_within(2047);
    load_constant(p, POINTER, target - offset + any_below(2));
    emit(p, encode_i(RV_JALR, ANY_OF(0, 1, POINTER), POINTER, offset));
}

/* To where one more bit of the address is set, and thus of the cache's tags. */
static void move_on(program *p)
{
    uint32_t target = (p->pc + 12) | (1U << (12 + any_below(12)));
    jump_to(p, target);
    p->pc = target;
}

static void move_local_memory(program *p)
{
    const uint32_t places[] = {FIRST_LOCAL_BASE, p->job->writable + 64, any_word() | 0x8000, -64};
    p->local_base = *ONE_OF(places) & ~3U;
    load_constant(p, POINTER, p->local_base + any_below(4));
    emit(p, encode_i(RV_CSRRW, 0, POINTER, CSR_LOCAL));
    uint32_t offset = 128 + (4 * any_below((BENCH_LOCAL_BYTES - 256) / 4));
    load_constant(p, NEAR_LOCAL, p->local_base + offset);
}

/* ---- Steps that may fault ---- */

static uint32_t near_an_edge(const program *p)
{
    const uint32_t edges[] = {
        MACHINE_NULL_BYTES,   p->job->writable,
        p->job->memory_bytes, p->job->writable | (1U << any_below(32)),
        p->local_base,        p->local_base + BENCH_LOCAL_BYTES,
        hard_integer(),       p->local_base ^ (1U << any_below(32)),
    };
    return *ONE_OF(edges) + (any_below(4) ? 4 * any_within(1) : any_within(4));
}

static void wild_access(program *p)
{
    uint32_t offset = any_within(2047);
    load_constant(p, POINTER, near_an_edge(p) - offset);
    access_at(p, ONE_OF(accesses), POINTER, offset);
}

static void wild_jump(program *p)
{
    jump_to(p, any_below(4) ? near_an_edge(p) : p->pc + 14);
}

static void wild_instruction(program *p)
{
    emit(p, filled(ONE_OF(everything), any_word()) ^ (1U << any_below(32)));
}

static void low_stack(program *p)
{
    emit(p, encode_i(RV_ADDI, POINTER, SP, any_within(1)));
    emit(p, encode_i(RV_CSRRW, 0, POINTER, CSR_STACK_LIMIT));
    (any_below(2) ? some_accesses : wild_access)(p);
    emit(p, encode_i(RV_CSRRW, 0, 0, CSR_STACK_LIMIT));
}

/* ---- Programs ---- */

static void set_registers(program *p)
{
    for (uint32_t i = 1; i < 32; i++)
        load_constant(p, i, any_word());
    emit(p, RV_ECALL);
}

void write_first_program(program_writer *write, void *context)
{
    program p = {write, context, .pc = MACHINE_RESET_PC};
    load_constant(&p, POINTER, FIRST_LOCAL_BASE);
    load_constant(&p, COUNT, FIRST_LOCAL_BASE + BENCH_LOCAL_BYTES - 4);
    emit(&p, encode_s(RV_SW, COUNT, COUNT, 0));
    emit(&p, encode_i(RV_ADDI, COUNT, COUNT, -4));
    emit(&p, encode_b(RV_BEQ | FUNCT3, COUNT, POINTER, -8)); /* bgeu */
    set_registers(&p);
}

void write_register_program(program_writer *write, void *context)
{
    set_registers(&(program){write, context, .pc = MACHINE_RESET_PC});
}

void write_random_program(const bench_job *job, program_writer *write, void *context)
{
    static void (*const tame[])(program *) = {plain_step, plain_step, skip,    skip,
                                              loop,       loop,       move_on, move_local_memory};
    static void (*const wild[])(program *) = {wild_access,      wild_access, wild_instruction,
                                              wild_instruction, wild_jump,   low_stack};
    program p = {write, context, job, MACHINE_RESET_PC, FIRST_LOCAL_BASE};
    load_constant(&p, NEAR_DATA, job->writable + REACH);
    load_constant(&p, NEAR_LOCAL, FIRST_LOCAL_BASE + REACH);
    for (uint32_t i = any_below(any_below(4) ? 2 : 40); i > 0; i--)
        (*ONE_OF(tame))(&p);
    for (uint32_t i = any_below(8); i > 0; i--)
        (*ONE_OF(wild))(&p);
    emit(&p, RV_ECALL);
}
