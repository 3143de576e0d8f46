// Kernels that would take exponential or quadratic time to analyse in full.
#define TIMES4(code) code code code code
#define TIMES64(code) TIMES4(TIMES4(TIMES4(code)))

kernel void many_forks(global int *data, int n)
{
    int i = get_global_id(0);
    TIMES64(i = i > n / 2 ? 2 * (n - i) : 2 * i + 1;)
    data[i & 1023] = 0;
}

kernel void deep_expression(global int *data, int n)
{
    uint i = get_global_id(0);
    TIMES64(TIMES4(TIMES4(i = (i ^ i >> 7) * 31 + n;)))
    data[i & 1023] = 0;
}

kernel void deep_real(global int *data, int n)
{
    float x = get_global_id(0);
    TIMES64(x = x * 0.5f + x * 0.5f;)
    data[(int)x & 1023] = 0;
}

kernel void many_accesses(global int *data, int n)
{
    int i = get_global_id(0), k = 0;
    TIMES64(TIMES4(TIMES4(data[clamp(i * ++k, 0, 1023)] = 0;)))
}

kernel void many_guards(global int *data, int n)
{
    int i = get_global_id(0), k = 2000;
    TIMES64(TIMES4(if (i * n == ++k) return; data[i] = k;))
}

kernel void many_loops(global int *data, int n)
{
    int i = get_global_id(0);
    TIMES64(for (int a = 0; a < n || a < i; a++) for (int b = a; b < n && b < 9; b++) data[b] = 0;)
    data[i] = 0;
}

kernel void irreducible(global int *data, int n)
{
    int i = get_global_id(0);
    if (n & 1)
        goto inside;
    while (i < 1000) {
        data[i] = 0;
    inside:
        i += 100;
    }
}

kernel void costly_for_polly(global int *data, int n)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), sum = 0;
    for (int i = n; i < 3 * x + y || 5 * i < z; i += 7)
        for (int j = x - i; 7 * j < 3 * y + i || j + z < n; j += 26)
            for (int k = j; 2 * k < 9 * i - z || 11 * k < j + x; k += 3)
                if (k != y && j != z)
                    sum += data[(j + k) & 1023];
    data[x] = sum;
}
