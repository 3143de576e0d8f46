/* Every core of a cluster starts here for every job, and makes its own call of the entry point. */
#include "records.h"

#define CSR_LOCAL 0x800
#define CSR_STACK_LIMIT 0x801
#define CSR_JOB 0xcc0
#define CSR_CORE 0xcc1

    .section .text.start, "ax"
    .globl _start
_start:
    csrr a2, CSR_JOB
    csrr t0, CSR_CORE
    slli t0, t0, MACHINE_CALL_SHIFT
    add a2, a2, t0                      /* the call, which starts with its tile */
    lw a1, MACHINE_CALL_LAUNCH(a2)      /* the launch, which starts with its range */
    beqz a1, 1f
    lw sp, MACHINE_CALL_SCRATCH(a2)
    lw t0, MACHINE_CALL_LOCAL(a2)
    lw t1, MACHINE_CALL_STACK_LIMIT(a2)
    lw t2, MACHINE_LAUNCH_ENTRY(a1)
    csrw CSR_LOCAL, t0
    csrw CSR_STACK_LIMIT, t1
    addi a0, a1, MACHINE_LAUNCH_ARGUMENTS
    mv a3, sp
    jalr t2
1:  ecall
