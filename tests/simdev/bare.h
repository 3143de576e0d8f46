/* A simulated machine without its driver: tests write code, descriptors and registers themselves.
 */
#pragma once

#include "stream_machine/controller.h"
#include "stream_machine/description.h"

enum {
    BARE_CODE = 0x10000, /* where the reset code jumps */
    BARE_RINGS = 0x80000,
    BARE_DATA = 0x100000, /* writable from here on */
};

typedef struct {
    machine_description description;
    machine_controller controller;
    uint8_t *memory;
    machine_fault fault; /* the last one */
} bare_machine;

/* `file` is under tests/, or NULL for the default machine. */
bare_machine *bare_open(const char *file);
void bare_close(bare_machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bare_machine, bare_close)

/* Runs `code` on the first cluster, after `load` unless that is NULL, and writes the SRF back. */
void bare_run(bare_machine *machine, const uint32_t *code, size_t words,
              const machine_descriptor *load);

/* Encoders. `base` has all of an instruction but its registers and its immediate. */

static inline uint32_t encode_r(uint32_t base, uint32_t rd, uint32_t rs1, uint32_t rs2)
{
    return base | (rd << 7) | (rs1 << 15) | (rs2 << 20);
}

static inline uint32_t encode_i(uint32_t base, uint32_t rd, uint32_t rs1, uint32_t imm)
{
    return encode_r(base, rd, rs1, imm & 0xfff);
}

static inline uint32_t encode_s(uint32_t base, uint32_t rs1, uint32_t rs2, uint32_t imm)
{
    return encode_r(base, imm & 31, rs1, rs2) | ((imm >> 5) << 25);
}

static inline uint32_t encode_b(uint32_t base, uint32_t rs1, uint32_t rs2, uint32_t imm)
{
    return encode_s(base, rs1, rs2, (imm & 0x7fe) | ((imm >> 11) & 1) | ((imm >> 1) & 0x800));
}

static inline uint32_t encode_u(uint32_t base, uint32_t rd, uint32_t imm)
{
    return base | (rd << 7) | (imm & 0xfffff000);
}

enum {
    RV_LUI = 0x37,
    RV_AUIPC = 0x17,
    RV_JAL = 0x6f,
    RV_JALR = 0x67,
    RV_BEQ = 0x63,
    RV_BNE = 0x1063,
    RV_LB = 0x03,
    RV_LW = 0x2003,
    RV_SB = 0x23,
    RV_SW = 0x2023,
    RV_ADDI = 0x13,
    RV_ADD = 0x33,
    RV_MUL = 0x02000033,
    RV_DIV = 0x02004033,
    RV_FADD = 0x53,
    RV_FDIV = 0x18000053,
    RV_AMOADD = 0x202f,
    RV_LR = 0x1000202f,
    RV_SC = 0x1800202f,
    RV_CSRRW = 0x1073,
    RV_ECALL = 0x73,
    RV_EBREAK = 0x00100073,
};
