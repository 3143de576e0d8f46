/* The instruction set: each instruction's encoding, cost and meaning.
 *
 * X(name, mask, match, format, cost, meaning). In a meaning, a, b and c are the source registers,
 * and `imm` is the immediate. arithmetic.h has the functions. */
#pragma once

#include "stream_machine/description.h"

#include <stdbool.h>

/* clang-format off */

/* The meaning is the result. */
#define SIM_COMPUTATIONS(X) \
    X(ADDI,      0x0000707f, 0x00000013, I, ALU, a + imm) \
    X(SLTI,      0x0000707f, 0x00002013, I, ALU, (int32_t)a < (int32_t)imm) \
    X(SLTIU,     0x0000707f, 0x00003013, I, ALU, a < imm) \
    X(XORI,      0x0000707f, 0x00004013, I, ALU, a ^ imm) \
    X(ORI,       0x0000707f, 0x00006013, I, ALU, a | imm) \
    X(ANDI,      0x0000707f, 0x00007013, I, ALU, a & imm) \
    X(SLLI,      0xfe00707f, 0x00001013, I, ALU, a << (imm % 32)) \
    X(SRLI,      0xfe00707f, 0x00005013, I, ALU, a >> (imm % 32)) \
    X(SRAI,      0xfe00707f, 0x40005013, I, ALU, (int32_t)a >> (imm % 32)) \
    X(LUI,       0x0000007f, 0x00000037, U, ALU, imm) \
    X(AUIPC,     0x0000007f, 0x00000017, U, ALU, pc + imm) \
    X(ADD,       0xfe00707f, 0x00000033, R, ALU, a + b) \
    X(SUB,       0xfe00707f, 0x40000033, R, ALU, a - b) \
    X(SLL,       0xfe00707f, 0x00001033, R, ALU, a << (b % 32)) \
    X(SLT,       0xfe00707f, 0x00002033, R, ALU, (int32_t)a < (int32_t)b) \
    X(SLTU,      0xfe00707f, 0x00003033, R, ALU, a < b) \
    X(XOR,       0xfe00707f, 0x00004033, R, ALU, a ^ b) \
    X(SRL,       0xfe00707f, 0x00005033, R, ALU, a >> (b % 32)) \
    X(SRA,       0xfe00707f, 0x40005033, R, ALU, (int32_t)a >> (b % 32)) \
    X(OR,        0xfe00707f, 0x00006033, R, ALU, a | b) \
    X(AND,       0xfe00707f, 0x00007033, R, ALU, a & b) \
    X(MUL,       0xfe00707f, 0x02000033, R, MULTIPLY, a * b) \
    X(MULH,      0xfe00707f, 0x02001033, R, MULTIPLY, multiply_high((int32_t)a, (int32_t)b)) \
    X(MULHSU,    0xfe00707f, 0x02002033, R, MULTIPLY, multiply_high((int32_t)a, b)) \
    X(MULHU,     0xfe00707f, 0x02003033, R, MULTIPLY, multiply_high(a, b)) \
    X(DIV,       0xfe00707f, 0x02004033, R, DIVIDE, quotient((int32_t)a, (int32_t)b)) \
    X(DIVU,      0xfe00707f, 0x02005033, R, DIVIDE, quotient(a, b)) \
    X(REM,       0xfe00707f, 0x02006033, R, DIVIDE, residue((int32_t)a, (int32_t)b)) \
    X(REMU,      0xfe00707f, 0x02007033, R, DIVIDE, residue(a, b)) \
    X(FADD,      0xfe00007f, 0x00000053, NEAREST, FLOAT, bits(real(a) + real(b))) \
    X(FSUB,      0xfe00007f, 0x08000053, NEAREST, FLOAT, bits(real(a) - real(b))) \
    X(FMUL,      0xfe00007f, 0x10000053, NEAREST, FLOAT, bits(real(a) * real(b))) \
    X(FMADD,     0x0600007f, 0x00000043, NEAREST, FLOAT, fuse(a, b, c)) \
    X(FMSUB,     0x0600007f, 0x00000047, NEAREST, FLOAT, fuse(a, b, c ^ SIGN)) \
    X(FNMSUB,    0x0600007f, 0x0000004b, NEAREST, FLOAT, fuse(a ^ SIGN, b, c)) \
    X(FNMADD,    0x0600007f, 0x0000004f, NEAREST, FLOAT, fuse(a ^ SIGN, b, c ^ SIGN)) \
    X(FDIV,      0xfe00007f, 0x18000053, NEAREST, FLOAT_DIVIDE, bits(real(a) / real(b))) \
    X(FSQRT,     0xfff0007f, 0x58000053, NEAREST, FLOAT_DIVIDE, bits(sqrtf(real(a)))) \
    X(FSGNJ,     0xfe00707f, 0x20000053, R, ALU, (a & ~SIGN) | (b & SIGN)) \
    X(FSGNJN,    0xfe00707f, 0x20001053, R, ALU, (a & ~SIGN) | (~b & SIGN)) \
    X(FSGNJX,    0xfe00707f, 0x20002053, R, ALU, a ^ (b & SIGN)) \
    X(FMIN,      0xfe00707f, 0x28000053, R, ALU, pick(a, b, rank(a) < rank(b))) \
    X(FMAX,      0xfe00707f, 0x28001053, R, ALU, pick(a, b, rank(a) > rank(b))) \
    X(FLE,       0xfe00707f, 0xa0000053, R, ALU, real(a) <= real(b)) \
    X(FLT,       0xfe00707f, 0xa0001053, R, ALU, real(a) < real(b)) \
    X(FEQ,       0xfe00707f, 0xa0002053, R, ALU, real(a) == real(b)) \
    X(FCLASS,    0xfff0707f, 0xe0001053, R, ALU, classify(a)) \
    X(FCVT_W_S,  0xfff0007f, 0xc0000053, ROUNDED, FLOAT, to_integer(a, imm, INT32_MIN, INT32_MAX)) \
    X(FCVT_WU_S, 0xfff0007f, 0xc0100053, ROUNDED, FLOAT, to_integer(a, imm, 0, UINT32_MAX)) \
    X(FCVT_S_W,  0xfff0007f, 0xd0000053, ROUNDED, FLOAT, from_integer((int32_t)a, imm)) \
    X(FCVT_S_WU, 0xfff0007f, 0xd0100053, ROUNDED, FLOAT, from_integer(a, imm))

/* The meaning is the condition. */
#define SIM_BRANCHES(X) \
    X(BEQ,       0x0000707f, 0x00000063, B, JUMP, a == b) \
    X(BNE,       0x0000707f, 0x00001063, B, JUMP, a != b) \
    X(BLT,       0x0000707f, 0x00004063, B, JUMP, (int32_t)a < (int32_t)b) \
    X(BGE,       0x0000707f, 0x00005063, B, JUMP, (int32_t)a >= (int32_t)b) \
    X(BLTU,      0x0000707f, 0x00006063, B, JUMP, a < b) \
    X(BGEU,      0x0000707f, 0x00007063, B, JUMP, a >= b)

/* The meaning is the target. */
#define SIM_JUMPS(X) \
    X(JAL,       0x0000007f, 0x0000006f, J, JUMP, pc + imm) \
    X(JALR,      0x0000707f, 0x00000067, I, JUMP, (a + imm) & ~1U)

/* The meaning is the type in memory. */
#define SIM_LOADS(X) \
    X(LW,        0x0000707f, 0x00002003, I, LOAD, uint32_t) \
    X(LH,        0x0000707f, 0x00001003, I, LOAD, int16_t) \
    X(LHU,       0x0000707f, 0x00005003, I, LOAD, uint16_t) \
    X(LB,        0x0000707f, 0x00000003, I, LOAD, int8_t) \
    X(LBU,       0x0000707f, 0x00004003, I, LOAD, uint8_t)

#define SIM_STORES(X) \
    X(SW,        0x0000707f, 0x00002023, S, STORE, uint32_t) \
    X(SH,        0x0000707f, 0x00001023, S, STORE, uint16_t) \
    X(SB,        0x0000707f, 0x00000023, S, STORE, uint8_t)

/* The meaning is what is stored, where a is what was loaded. */
#define SIM_ATOMICS(X) \
    X(LR,        0xf9f0707f, 0x1000202f, R, LOAD, a) \
    X(SC,        0xf800707f, 0x1800202f, R, LOAD, b) \
    X(AMOSWAP,   0xf800707f, 0x0800202f, R, LOAD, b) \
    X(AMOADD,    0xf800707f, 0x0000202f, R, LOAD, a + b) \
    X(AMOXOR,    0xf800707f, 0x2000202f, R, LOAD, a ^ b) \
    X(AMOAND,    0xf800707f, 0x6000202f, R, LOAD, a & b) \
    X(AMOOR,     0xf800707f, 0x4000202f, R, LOAD, a | b) \
    X(AMOMIN,    0xf800707f, 0x8000202f, R, LOAD, (int32_t)a < (int32_t)b ? a : b) \
    X(AMOMAX,    0xf800707f, 0xa000202f, R, LOAD, (int32_t)a > (int32_t)b ? a : b) \
    X(AMOMINU,   0xf800707f, 0xc000202f, R, LOAD, a < b ? a : b) \
    X(AMOMAXU,   0xf800707f, 0xe000202f, R, LOAD, a > b ? a : b)

/* The meaning is the effect on `core`. */
#define SIM_CONTROLS(X) \
    X(FENCE,     0x0000707f, 0x0000000f, U, ALU, (void)0) \
    X(GET_JOB,   0xfffff07f, 0xcc002073, R, ALU, x[in->rd] = core->job) \
    X(GET_CORE,  0xfffff07f, 0xcc102073, R, ALU, x[in->rd] = core->index) \
    X(SET_LOCAL, 0xfff07fff, 0x80001073, R, ALU, core->local_base = a & ~3U) \
    X(SET_LIMIT, 0xfff07fff, 0x80101073, R, ALU, core->stack_limit = a)

#define SIM_INSTRUCTIONS(X) \
    SIM_LOADS(X) SIM_STORES(X) SIM_BRANCHES(X) SIM_JUMPS(X) SIM_COMPUTATIONS(X) SIM_ATOMICS(X) \
    SIM_CONTROLS(X) \
    X(CUSTOM,    0x0000007f, 0x0000000b, CUSTOM, ALU, ) \
    X(ECALL,     0xffffffff, 0x00000073, R, ALU, )

typedef enum {
#define X(name, ...) SIM_##name,
    SIM_INSTRUCTIONS(X)
#undef X
    SIM_ILLEGAL,
    SIM_UNDECODED,
} sim_operation;

/* clang-format on */

typedef enum { SIM_RNE, SIM_RTZ, SIM_RDN, SIM_RUP, SIM_RMM, SIM_DYNAMIC = 7 } sim_rounding;

/* Results for x0 go to this register, which is never read. */
enum { SIM_SINK = 32 };
enum { SIM_SP = 2 };

/* Where a wide core executes an instruction. */
typedef enum {
    SIM_ARITHMETIC,
    SIM_MULTIPLIER,
    SIM_FLOAT,
    SIM_LOAD_STORE,
    SIM_DIVIDER,
    SIM_FLOAT_DIVIDER,
    SIM_SPILL, /* a move to or from a spill register, which needs no unit */
    SIM_UNIT_COUNT,
} sim_unit;

/* What an instruction needs of a dual-issue core. One that needs neither lane takes either. */
enum { SIM_ACCESS_LANE = 1, SIM_FLOAT_LANE = 2, SIM_BOTH_LANES = 3 };

/* One word of an instruction cache. It is decoded when it first runs. A source that it does not
 * have is x0, and a destination SIM_SINK. */
typedef struct {
    uint32_t pc;  /* its address; odd if there is none */
    uint32_t imm; /* a conversion's rounding; the word itself if custom, undecoded or illegal */
    uint8_t operation;
    uint8_t rd, rs1, rs2, rs3;
    uint8_t cycles; /* of a branch, when it is taken; of a load, from local memory */
    uint8_t unit;
    uint8_t lanes;
} sim_instruction;

static inline bool sim_is_atomic(const sim_instruction *in)
{
    return in->operation >= SIM_LR && in->operation <= SIM_AMOMAXU;
}

void sim_decode(sim_instruction *instruction, const machine_description *description);
