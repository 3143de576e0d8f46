/* The text that the host program gives to clCreateProgramWithSource. */
    .section .rodata
    .globl host_linked_source
host_linked_source:
    .incbin "edges.cl"
    .byte 0

    .section .note.GNU-stack, "", %progbits
