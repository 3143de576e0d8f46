/* The two files that surround an offloaded program, each followed by a NUL. */

.macro embed name, file
    .globl \name
    .hidden \name
\name:
    .incbin "\file"
    .byte 0
.endm

    .section .rodata
    embed socl_offload_prologue, prologue.h
    embed socl_offload_epilogue, epilogue.c

    .section .note.GNU-stack, "", %progbits
