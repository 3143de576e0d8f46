#include "simdev/instructions.h"

/* NEAREST and ROUNDED are R with a rounding mode. Only ROUNDED may have any that it likes. */
typedef enum { R, I, S, B, U, J, NEAREST, ROUNDED, CUSTOM } format;
typedef enum { ALU, JUMP, MULTIPLY, DIVIDE, FLOAT, FLOAT_DIVIDE, LOAD, STORE } cost;

static const struct {
    uint32_t mask, match;
    uint8_t format, cost;
} encodings[] = {
#define X(name, mask, match, format, cost, meaning) {mask, match, format, cost},
    SIM_INSTRUCTIONS(X)
#undef X
};

/* Bits `high` down to `low` of `word`, moved to start at bit `to`. */
static uint32_t field(uint32_t word, int high, int low, int to)
{
    return ((word >> low) & ((2U << (high - low)) - 1)) << to;
}

static uint32_t immediate(uint32_t word, format kind)
{
    uint32_t sign = -(word >> 31);
    switch (kind) {
    case I:
        return (sign << 11) | field(word, 30, 20, 0);
    case S:
        return (sign << 11) | field(word, 30, 25, 5) | field(word, 11, 7, 0);
    case B:
        return (sign << 12) | field(word, 7, 7, 11) | field(word, 30, 25, 5) |
               field(word, 11, 8, 1);
    case U:
        return field(word, 31, 12, 12);
    case J:
        return (sign << 20) | field(word, 19, 12, 12) | field(word, 20, 20, 11) |
               field(word, 30, 21, 1);
    case CUSTOM:
        return word;
    default:
        return field(word, 14, 12, 0) == SIM_DYNAMIC ? SIM_RNE : field(word, 14, 12, 0);
    }
}

static void set_registers(sim_instruction *instruction, uint32_t word, format kind)
{
    bool sources = kind != U && kind != J;
    bool stores_or_branches = kind == S || kind == B;
    uint32_t rd = stores_or_branches ? 0 : field(word, 11, 7, 0);
    instruction->rd = rd != 0 ? rd : SIM_SINK;
    instruction->rs1 = sources ? field(word, 19, 15, 0) : 0;
    instruction->rs2 = sources && kind != I ? field(word, 24, 20, 0) : 0;
    instruction->rs3 = sources && kind != I && !stores_or_branches ? field(word, 31, 27, 0) : 0;
}

static void set_timing(sim_instruction *instruction, cost kind,
                       const machine_description *description)
{
    const struct {
        sim_unit unit;
        uint32_t cycles;
    } costs[] = {
        [ALU] = {SIM_ARITHMETIC, description->cycles.arithmetic},
        [JUMP] = {SIM_ARITHMETIC, description->cycles.jump},
        [MULTIPLY] = {SIM_MULTIPLIER, description->cycles.multiply},
        [DIVIDE] = {SIM_DIVIDER, description->cycles.divide},
        [FLOAT] = {SIM_FLOAT, description->cycles.floating},
        [FLOAT_DIVIDE] = {SIM_FLOAT_DIVIDER, description->cycles.float_divide},
        [LOAD] = {SIM_LOAD_STORE, description->cycles.local_load},
        [STORE] = {SIM_LOAD_STORE, 1},
    };
    bool spills = (instruction->operation == SIM_LW || instruction->operation == SIM_SW) &&
                  instruction->rs1 == SIM_SP && instruction->imm / 4 < description->spill_registers;
    bool moves = description->spill_registers != 0 && instruction->operation == SIM_ADDI &&
                 instruction->imm == 0;
    if (moves) {
        /* The second source is the one that a renaming does not wait for. */
        instruction->operation = SIM_ADD;
        instruction->rs2 = instruction->rs1;
        instruction->rs1 = 0;
    }
    instruction->unit = spills || moves ? SIM_SPILL : costs[kind].unit;
    instruction->cycles = costs[kind].cycles;
}

static uint8_t lanes_of(const sim_instruction *in)
{
    uint8_t operation = in->operation;
    bool is_control = operation >= SIM_FENCE && operation <= SIM_SET_LIMIT;
    if (in->rd == SIM_SP || sim_is_atomic(in) || is_control || operation == SIM_ECALL)
        return SIM_BOTH_LANES;
    if (operation <= SIM_JALR || operation == SIM_LUI || operation == SIM_AUIPC)
        return SIM_ACCESS_LANE;
    return operation >= SIM_MUL && operation <= SIM_FCVT_S_WU ? SIM_FLOAT_LANE : 0;
}

void sim_decode(sim_instruction *instruction, const machine_description *description)
{
    uint32_t word = instruction->imm;
    uint32_t operation = 0;
    while (operation < SIM_ILLEGAL &&
           (word & encodings[operation].mask) != encodings[operation].match)
        operation++;
    instruction->operation = SIM_ILLEGAL;
    if (operation == SIM_ILLEGAL)
        return;

    format kind = encodings[operation].format;
    uint32_t imm = immediate(word, kind);
    if ((kind == NEAREST && imm != SIM_RNE) || (kind == ROUNDED && imm > SIM_RMM))
        return;
    uint32_t number = machine_operation_number(word);
    if (kind == CUSTOM && number >= machine_operation_count(description))
        return;

    instruction->operation = operation;
    instruction->imm = imm;
    /* A field that tells instructions apart names no register. */
    set_registers(instruction, word & ~encodings[operation].mask, kind);
    set_timing(instruction, encodings[operation].cost, description);
    instruction->lanes = lanes_of(instruction);
    if (kind == CUSTOM)
        instruction->cycles = machine_custom_operation(description, number)->latency;
}
