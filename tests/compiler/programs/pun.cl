/* Release 0.1 built pun.format1.bin from this, with -DCALLER -DCALLEE. Never rebuild it. */
void store_narrow(global ushort *place);

#ifdef CALLEE
void store_narrow(global ushort *place)
{
    *place = 0x3333;
}
#endif

#ifdef CALLER
kernel void pun(global uint *word)
{
    const uint zero = *word;
    *word = 0x11112222;
    store_narrow((global ushort *)word + zero);
    *word += 1;
}
#endif
