/* The description of a RISC-V core, to which a driver's streamocl_target may point. */
#ifndef STREAMOCL_CORE_H
#define STREAMOCL_CORE_H

#include <stddef.h>
#include <stdint.h>

/* An instruction of a RISC-V core's own, which kernels call as streamocl_op_NAME(). */
typedef struct streamocl_operation {
    const char *name;
    const char *body;  /* OpenCL C that defines a function of that name */
    uint32_t encoding; /* the instruction, in the R4 format, with x0 for all four registers */
    uint32_t latency;
} streamocl_operation;

/* A core that issues in order, of which LLVM knows nothing: the compiler schedules for it. */
typedef struct streamocl_core {
    size_t size;
    uint32_t issue_width;     /* 1: an instruction ends before the next starts */
    uint32_t spill_registers; /* words from `sp` up that cost only an issue slot to reach */
    uint32_t chaining;        /* how many work-items to interleave */
    uint32_t unroll_budget;   /* the instructions to which a loop may grow */

    uint32_t arithmetic_units, multiply_units, float_units, load_store_units;

    /* The cycles from an instruction to the first that can use its result. */
    uint32_t arithmetic_latency, multiply_latency, float_latency;
    uint32_t divide_latency, float_divide_latency;
    uint32_t local_load_latency; /* of local and private memory */
    uint32_t global_load_latency;
    uint32_t jump_latency;

    const streamocl_operation *operations;
    uint32_t operation_count;
} streamocl_core;

#endif
