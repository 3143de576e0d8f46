/* Every core of a cluster starts here for every job, and makes its own call of the entry point. */
#include "records.h"

#define CSR_LOCAL 0x800
#define CSR_STACK_LIMIT 0x801
#define CSR_JOB 0xcc0
#define CSR_CORE 0xcc1

    .section .text.start, "ax"
    .globl _start
_start:
    csrr t0, CSR_JOB
    csrr t1, CSR_CORE
    slli t1, t1, MACHINE_CALL_SHIFT
    add t0, t0, t1                      /* the call, which starts with its tile */
    lw a1, MACHINE_CALL_LAUNCH(t0)      /* the launch, which starts with its range */
    lw a3, MACHINE_CALL_SCRATCH(t0)
    .irp i, 2, 3, 4, 5, 6, 7
    lw s\i, 4 * (\i - 2)(t0)
    .endr
    beqz a1, 1f
    lw t1, MACHINE_LAUNCH_LOCAL(a1)
    lw t2, MACHINE_LAUNCH_ENTRY(a1)
    li t0, MACHINE_STACK_BYTES
    sub t0, a3, t0
    addi sp, a3, -MACHINE_BOX_BYTES
    addi a0, a1, MACHINE_LAUNCH_ARGUMENTS
    mv a2, sp
    add t1, a3, t1
    csrw CSR_STACK_LIMIT, t0
    csrw CSR_LOCAL, t1
    .irp i, 2, 3, 4, 5, 6, 7            /* the tile, as a streamocl_box */
    sw s\i, 8 * (\i - 2)(sp)
    sw zero, 8 * (\i - 2) + 4(sp)
    .endr
    jalr t2
1:  ecall
