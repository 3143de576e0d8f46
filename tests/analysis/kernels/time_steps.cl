// Each periodic neighbour brings quotients of the range, and the step's parity comes after them.
kernel void many_quotients(global int *data, uint step)
{
    const uint n = get_global_id(0), x = n % 96, y = n / 96 % 80, z = n / (96 * 80);
#pragma unroll
    for (uint k = 0; k < 27; k++)
        data[(x + 95 + k % 3) % 96 + (y + 79 + k / 3 % 3) % 80 * 96 +
             (z + 71 + k / 9) % 72 * 96 * 80] = 0;
    data[step % 2 == 0 ? n : n + 1] = 1;
}
