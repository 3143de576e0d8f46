/* The files that the compiler carries inside it. Each is followed by a NUL and has a size. */

.macro embed name, file
    .globl socl_embedded_\name, socl_embedded_\name\()_size
    .hidden socl_embedded_\name, socl_embedded_\name\()_size
    .balign 16
socl_embedded_\name:
    .incbin "\file"
1:  .byte 0
    .balign 8
socl_embedded_\name\()_size:
    .quad 1b - socl_embedded_\name
.endm

    .section .rodata
    embed base_header, opencl-c-base.h
    embed full_header, opencl-c.h
    embed prelude, library/prelude.cl
    embed maths, maths.bc
    embed wrapped_maths, wrapped_maths.bc
    embed fused_maths, fused_maths.bc
    embed mended_maths, mended_maths.bc
    embed image, image.bc
    embed libclc, libclc.bc

    .section .note.GNU-stack, "", %progbits
