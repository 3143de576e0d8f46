/* The operands of the instructions that OpenCL's modules may have. */
#pragma once

#include <stdint.h>

/* A letter for each operand: t is the result's type, r the result, i another id, l a literal word
 * and s a string. A last * stands for any number of ids, and a last + for any words. NULL if the
 * opcode is unknown. */
const char *socl_spirv_operands(uint32_t opcode);
