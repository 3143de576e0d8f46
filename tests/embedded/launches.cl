/* Kernels whose code depends on the launch. Built with -cl-std=CL3.0 -D FACTOR=3. */

global uint total = 7;

kernel void step_along(global const uint *in, global uint *out, global uint *other)
{
    size_t i = get_global_id(0) + get_global_id(1) * get_global_size(0);
    out[i] = in[i] * FACTOR + total;
    other[i] += in[i];
}

kernel void divide(global const uint *in, global uint *out, uint divisor)
{
    size_t i = get_global_id(0);
    out[i] = in[i] / divisor;
}

kernel void reverse_groups(global const uint *in, global uint *out)
{
    local uint group[64];
    size_t i = get_local_id(0) + get_local_id(1) * get_local_size(0);
    size_t place = get_global_id(0) + get_global_id(1) * get_global_size(0);
    group[i] = in[place];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[place] = group[get_local_size(0) * get_local_size(1) - 1 - i];
}

kernel void count_sub_group(global uint *out)
{
    out[get_global_id(0) + get_global_id(1) * get_global_size(0)] = sub_group_reduce_add(1U);
}

kernel void wave(global const uint *in, global float *out)
{
    out[get_global_id(0)] = sin((float)(in[get_global_id(0)] & 0xffff));
}

kernel void sample(read_only image2d_t image, global float *out)
{
    size_t id = get_global_id(0);
    out[id - get_global_offset(0)] = read_imagef(image, (int2)(id % 7, id / 9 % 8)).x;
}
