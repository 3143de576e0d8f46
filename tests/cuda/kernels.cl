/* The first ones take the arguments of a generated kernel. Most are simple enough for a thread to
 * run several of their work-items. */
#define PLACE                                                                                      \
    const int x = get_global_id(0) - get_global_offset(0), w = get_global_size(0);                 \
    const int y = get_global_id(1) - get_global_offset(1), h = get_global_size(1);                 \
    const int i = ((get_global_id(2) - get_global_offset(2)) * h + y) * w + x

kernel void guarded(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (i < n - 5 && in[i] % 7 != 0)
        out[i] += in[i] + get_global_id(0) + 3 * get_global_id(1);
}

kernel void stencil(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (x < 1 || x >= w - 1 || i < w || i >= n - w)
        return;
    out[i] += in[i - 1] + 2 * in[i + 1] + 3 * in[i - w] + 4 * in[i + w];
}

kernel void reads_its_own_store(global const uint *in, global uint *out, int n)
{
    PLACE;
    out[i] += in[i];
    out[n + i] += out[i + n * (in[i] & 1)];
}

kernel void looping(constant uint *in, global uint *out, int n)
{
    PLACE;
    for (int k = 0; k < in[0] % 4 + 3; k++)
        out[i] += in[k] * in[(i + k) % 1000];
}

kernel void unaligned(global const uchar *in, global uint *out, int n)
{
    PLACE;
    const uint4 bytes = as_uint4(vload16(0, in + i % 1000));
    const uint4 shorts = as_uint4(vload8(0, (global const ushort *)in + i % 1000));
    out[i] += bytes.x + 3 * bytes.y + 5 * bytes.z + 7 * bytes.w + 9 * shorts.x + shorts.w;
}

kernel void counts_its_own_place(global const uint *in, global uint *out, int n)
{
    const size_t x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (get_global_id(1) == get_global_offset(1) && get_global_id(2) == get_global_offset(2))
        out[x] += in[x] + get_num_groups(0);
}

kernel void in_groups(global const uint *in, global uint *out, int n)
{
    PLACE;
    out[i] += get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2) +
              1000 * (get_group_id(0) + 3 * get_group_id(1) + 5 * get_group_id(2));
}

kernel void in_blocks(global const uint *in, global uint *out, int n)
{
    PLACE;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] += get_local_id(0) + 10 * get_local_id(1) + 100 * get_local_id(2) +
              1000 * (get_group_id(0) + 3 * get_group_id(1) + 5 * get_group_id(2));
}

kernel void guards_in_turn(global const uint *in, global uint *out, int n)
{
    PLACE;
    if (i % 1000 == 999)
        return;
    const uint first = in[i];
    if (i >= n - 77 || first % 5 == 0)
        return;
    out[i] += first;
}

/* Its loop has a guard that fails late, and a count that takes a division. */
kernel void sums(global const uint *in, global uint *out, int n)
{
    uint sum = 0;
    if (get_global_id(0) < 300 && get_global_id(1) == 0 && get_global_id(2) == 0) {
        for (int i = get_global_id(0); i < n; i += 300 + (n & 1))
            if (i < n - 9000)
                sum = 3 * sum + in[i];
        out[get_global_id(0)] = sum;
    }
}

uint sum_in_tree(local uint *part, uint own)
{
    const int t = get_local_id(0);
    part[t] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int active = 128; active > 0; active /= 2) {
        if (t < active)
            part[t] += 3 * part[t + active];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return part[0];
}

/* These two do nothing unless their groups are lines of 256. */
kernel void halves_its_group(global const uint *in, global uint *out, int n)
{
    local uint part[256];
    if (get_local_size(0) != 256 || get_work_dim() != 1)
        return;
    const uint sum = sum_in_tree(part, in[get_global_id(0)]);
    if (get_local_id(0) == 0)
        out[get_group_id(0)] = sum;
}

kernel void needs_idle_items_again(global const uint *in, global uint *out, int n)
{
    local uint part[256];
    if (get_local_size(0) != 256 || get_work_dim() != 1)
        return;
    const uint sum = sum_in_tree(part, in[get_global_id(0)]);
    if (get_local_id(0) == 0 || get_local_id(0) > 200)
        out[get_global_id(0)] = sum;
}

#if __OPENCL_C_VERSION__ >= 200
kernel void collects(global const uint *in, global uint *out, int n)
{
    PLACE;
    out[i] = work_group_scan_exclusive_add(in[i]) ^ work_group_reduce_min(in[i]);
    out[n + i] = work_group_scan_inclusive_max(in[i]) + work_group_any(in[i] % 64 == 0);
}
#endif

/* ---- The rest ---- */

kernel void stray(global uint *out)
{
    out[get_global_id(0) + ((size_t)1 << 40)] = 1;
}

kernel void beyond_32_bits(global uint *found)
{
    if ((get_global_id(0) & 0x3fffffff) == 5)
        found[get_global_id(0) >> 30]++;
}

kernel void pads_local_memory(global uint *out, local uchar *first, local uchar *second, int last)
{
    first[0] = 1;
    second[last] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = first[0] + second[last];
}

kernel void rounds_twice(global float *a)
{
    const float product = a[0] * a[1];
    a[3] = product + a[2];
}

kernel void copies_unaligned(global const uchar *in, global uchar16 *out)
{
    *out = vload16(0, in + 1);
}

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void adds_halves(global half *a)
{
    a[2] = a[0] + a[1];
}

kernel void polls_plainly(global uint *flags)
{
    while (flags[get_group_id(0)] == 0)
        barrier(CLK_GLOBAL_MEM_FENCE);
    flags[get_group_id(0) + 1] = 1;
}

kernel void counts_in_old_style(global uint *counts)
{
    atomic_inc(&counts[get_global_id(0) % 4]);
}

#if __OPENCL_C_VERSION__ >= 200
kernel void counts_in_order(global atomic_uint *counts)
{
    atomic_fetch_add(&counts[get_global_id(0) % 4], 1);
}
#endif

kernel void approximates_a_constant(global float *out)
{
    out[get_global_id(0)] = native_sin(0.7313f);
}

kernel void approximates_what_it_loads(global float *out, global const float *in)
{
    out[get_global_id(0)] = native_sin(in[get_global_id(0)] + 1);
}
