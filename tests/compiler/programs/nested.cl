/* nested.format1.bin is this, compiled with LLVM 19, which gave the call a kernel's convention. */
kernel void inner(global int *out)
{
    *out += 40;
}

kernel void outer(global int *out)
{
    inner(out);
    *out += 2;
}
