/* Each sum rounds 3 away, unless the compiler cancels the large terms across the statement. */
#define ROUNDED(type, constraint)                                                                  \
    ({                                                                                             \
        type sum = (type)(small) + 1e9f;                                                           \
        __asm__("" : constraint(sum));                                                             \
        sum - 1e9f;                                                                                \
    })

kernel void compensated(global int *out)
{
    const float small = 3 + *out;
    *out = 1000 + ROUNDED(float, "+r") + 2 * ROUNDED(float, "+m") + 4 * ROUNDED(float, "+g") +
           8 * ROUNDED(float2, "+r").y;
}
