/* Short as it is written, and long once it is unrolled. */
#define LOOP _Pragma("unroll") for (int i = 0; i < 1000; i++) out[out[1]] += i;
#define TIMES_4(text) text text text text

kernel void costly(global const uint *in, global uint *out, int n)
{
    TIMES_4(TIMES_4(TIMES_4(TIMES_4(LOOP))))
}
