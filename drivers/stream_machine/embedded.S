/* The files that embedded.h declares. */

.macro embed name, file
    .globl \name, \name\()_end
    .hidden \name, \name\()_end
    .balign 16
\name:
    .incbin "\file"
\name\()_end:
.endm

    .section .rodata
    embed machine_default_yaml, machines/default.yaml
    embed machine_version_1_yaml, machines/version-1.yaml
    embed machine_firmware, firmware.elf

    .section .note.GNU-stack, "", %progbits
