/* The firmware stays at the reset address, and kernels are linked against its symbols. */
ENTRY(_start)

/* What LLVM may call of libgcc. */
EXTERN(__ashldi3 __ashrdi3 __lshrdi3 __muldi3 __divdi3 __moddi3 __udivdi3 __umoddi3
       __adddf3 __subdf3 __muldf3 __divdf3 __negdf2 __powisf2 __powidf2
       __eqdf2 __nedf2 __gedf2 __gtdf2 __ledf2 __ltdf2 __unorddf2
       __fixdfsi __fixunsdfsi __fixdfdi __fixunsdfdi __fixsfdi __fixunssfdi
       __floatsidf __floatunsidf __floatdidf __floatundidf __floatdisf __floatundisf
       __extendsfdf2 __truncdfsf2)

SECTIONS
{
    . = 0x1000;
    .text : { *(.text.start) *(.text .text.*) }
    .rodata : ALIGN(64) { *(.rodata .rodata.* .srodata .srodata.*) }
    /DISCARD/ : { *(.eh_frame .comment) }
    .writable (NOLOAD) : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.*) }
}

ASSERT(SIZEOF(.writable) == 0, "cores cannot write to the firmware")

__gnu_h2f_ieee = __extendhfsf2;
__gnu_f2h_ieee = __truncsfhf2;
