/* An embedded object in a format of which nothing else is known. */
    .data
    .balign 8
object:
    .quad 1000

    .section streamocl_embedded, "awR"
    .balign 8
    .quad object

    .section .note.GNU-stack, "", %progbits
