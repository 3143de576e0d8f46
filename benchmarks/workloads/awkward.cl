/* Ordinary integer kernels that suit vectors of work-items badly. All take `n` random words, the
 * starts of segments whose lengths follow a power law, and room for `n` results. This file is C
 * too, and awkward.c includes it to check them. */
#define AWKWARD(name)                                                                              \
    kernel void name(global const uint *in, global const uint *starts, global uint *out, uint n)

/* ---- A contiguous chunk for each work-item ---- */

#define FOR_OWN_CHUNK(j)                                                                           \
    for (size_t j = n * get_global_id(0) / get_global_size(0),                                     \
                end = n * (get_global_id(0) + 1) / get_global_size(0);                             \
         (j) < end; (j)++)

AWKWARD(chunk_sums)
{
    uint sum = 0;
    FOR_OWN_CHUNK (j)
        sum += in[j];
    out[get_global_id(0)] = sum;
}

AWKWARD(chunk_maps)
{
    FOR_OWN_CHUNK (j)
        out[j] = (in[j] ^ in[j] >> 15) * 0x2c1b3c6dU;
}

AWKWARD(chunk_scans)
{
    uint sum = 0;
    FOR_OWN_CHUNK (j)
        out[j] = sum += in[j];
}

AWKWARD(chunk_histograms)
{
    uint counts[256] = {0};
    FOR_OWN_CHUNK (j)
        counts[in[j] >> 24]++;
    for (int bin = 0; bin < 256; bin++)
        out[(256 * get_global_id(0)) + bin] = counts[bin];
}

AWKWARD(byte_rows)
{
    global const uchar *row = (global const uchar *)in + (1024 * get_global_id(0));
    uint bright = 0;
    for (uint x = 0; x < 4 * n / get_global_size(0); x++)
        bright += row[x] > 200;
    out[get_global_id(0)] = bright;
}

/* ---- Loops of uneven length ---- */

AWKWARD(segments)
{
    uint sum = 0;
    for (uint j = starts[get_global_id(0)]; j < starts[get_global_id(0) + 1]; j++)
        sum += in[j];
    out[get_global_id(0)] = sum;
}

AWKWARD(rare_loops)
{
    uint x = in[get_global_id(0)];
    if (x % 64 == 0)
        for (uint j = 0; j < 256; j++)
            x += in[(get_global_id(0) + j) & 0xffff] ^ j;
    out[get_global_id(0)] = x;
}

AWKWARD(terminators)
{
    global const uchar *text = (global const uchar *)in;
    uint j = 64 * get_global_id(0);
    while (j < 4 * n && text[j] != 0)
        j++;
    out[get_global_id(0)] = j;
}

AWKWARD(collatz)
{
    uint steps = 0;
    for (ulong x = (in[get_global_id(0)] >> 12) + 1; x != 1; steps++)
        x = x % 2 ? (3 * x) + 1 : x / 2;
    out[get_global_id(0)] = steps;
}

AWKWARD(bisections)
{
    uint key = in[get_global_id(0)] % n, low = 0, high = n / 32;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (starts[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[get_global_id(0)] = low;
}

/* ---- One work-item leads ---- */

AWKWARD(leader)
{
    if (get_global_id(0) != 0)
        return;
    uint largest = 0;
    for (uint j = 0; j < n; j++)
        largest = in[j] > largest ? in[j] : largest;
    out[0] = largest;
}

AWKWARD(group_leaders)
{
    if (get_local_id(0) != 0)
        return;
    uint sum = 0;
    for (size_t j = 0; j < get_local_size(0); j++)
        sum += in[get_global_id(0) + j];
    out[get_group_id(0)] = sum;
}

AWKWARD(narrow_groups)
{
    uint x = in[get_group_id(0)];
    for (int round = 0; round < 8; round++)
        x = (x ^ x >> 13) * 0x5bd1e995U;
    out[get_group_id(0)] = x;
}

/* ---- Interpreters ---- */

#define FOUR_CASES(k)                                                                              \
    case (k):                                                                                      \
        x += y * ((k) + 3);                                                                        \
        break;                                                                                     \
    case (k) + 1:                                                                                  \
        y ^= x >> ((k) % 13 + 1);                                                                  \
        break;                                                                                     \
    case (k) + 2:                                                                                  \
        x = (x << ((k) % 7 + 1)) - y + (k);                                                        \
        break;                                                                                     \
    case (k) + 3:                                                                                  \
        y += in[(x + (k)) & 1023];                                                                 \
        break;
#define SIXTEEN_CASES(k) FOUR_CASES(k) FOUR_CASES((k) + 4) FOUR_CASES((k) + 8) FOUR_CASES((k) + 12)

/* Each work-item has a program of its own. */
AWKWARD(switches)
{
    uint x = 1, y = 2;
    for (size_t at = 16 * get_global_id(0); at < 16 * (get_global_id(0) + 1); at++) {
        switch (in[at] % 64) {
            SIXTEEN_CASES(0)
            SIXTEEN_CASES(16)
            SIXTEEN_CASES(32)
            SIXTEEN_CASES(48)
        default:
            break;
        }
    }
    out[get_global_id(0)] = x + y;
}

/* All run the same program, on a stack. */
AWKWARD(stack_machines)
{
    uint stack[16] = {in[get_global_id(0)]};
    uint top = 0;
    for (int at = 0; at < 64; at++) {
        uint operation = in[at] % 4, last = stack[top];
        if (operation == 0 && top < 15)
            stack[++top] = last + in[at];
        else if (operation == 1 && top > 0)
            stack[--top] *= last | 1;
        else
            stack[top] = last ^ last >> (operation + 4);
    }
    out[get_global_id(0)] = stack[0] + stack[top];
}

/* ---- Tables ---- */

AWKWARD(private_sorts)
{
    uint keys[32];
    for (int i = 0; i < 32; i++) {
        uint key = in[(32 * get_global_id(0)) + i];
        int j = i;
        for (; j > 0 && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
    out[get_global_id(0)] = keys[16] - keys[8];
}

/* The key schedule of RC4. */
AWKWARD(private_tables)
{
    uchar table[256];
    for (int i = 0; i < 256; i++)
        table[i] = i;
    uint key = in[get_global_id(0)], j = 0;
    for (int i = 0; i < 256; i++) {
        uchar held = table[i];
        j = (j + held + (key >> i % 4 * 8)) % 256;
        table[i] = table[j];
        table[j] = held;
    }
    out[get_global_id(0)] = table[key % 256] + (256 * table[j]);
}

AWKWARD(global_histogram)
{
    atomic_inc(&out[in[get_global_id(0)] >> 24]);
}

AWKWARD(linked_lists)
{
    uint at = get_global_id(0);
    for (int hop = 0; hop < 32; hop++)
        at = in[at & 0xffff] + hop;
    out[get_global_id(0)] = at;
}

/* ---- Division ---- */

AWKWARD(modular_powers)
{
    ulong modulus = in[get_global_id(0)] | 0x80000001U, power = 3;
    for (int i = 0; i < 16; i++)
        power = (power * power + i) % modulus;
    out[get_global_id(0)] = power;
}

AWKWARD(common_divisors)
{
    uint a = in[2 * get_global_id(0)], b = in[(2 * get_global_id(0)) + 1];
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    out[get_global_id(0)] = a;
}
