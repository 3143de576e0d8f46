/* Results that are only written, at every alignment. */
#define RESULT(name, type)                                                                         \
    kernel void name(global const uint *in, global uint *out, int n)                               \
    {                                                                                              \
        int i = get_global_id(0);                                                                  \
        if (i < n - 3)                                                                             \
            ((global type *)out)[i + n % 16] = ((global const type *)in)[i] + (type)(1);           \
    }

RESULT(words, uint)
RESULT(longs, ulong)
RESULT(quads, uint4)
