// The tests find a line by the name in its comment. Each kernel takes a buffer and the number 3.
typedef struct {
    int count;
    float4 colour;
} record;

constant int primes[3] = {2, 3, 5};
constant float ratio = 0.5f;

int square(int side)
{
    int area = side * side;
    return area; // square-return
}

int weigh(record entry, int factor)
{
    return entry.count * factor + (int)entry.colour.w;
}

kernel void plain(global int *out, int scale)
{
    int i = get_global_id(0); // plain-first
    int unused = i + 100;
    global int *own = out + i;
    int list[3] = {i, i + 1, primes[i % 3]};
    record entry = {scale, (float4)(1, 2, 3, i * ratio)};
    if (i == 41)
        return;                                          // plain-return
    int area = square(i);                                // plain-call
    *own = area * scale + list[i % 3] + weigh(entry, 2); // plain-store
}

kernel void reduce(global int *out, int scale)
{
    local int sums[8];
    int me = get_local_id(0); // reduce-first
    int kept[2] = {me * scale, get_group_id(0)};
    sums[me] = kept[0];
    for (int step = 4; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < step)
            sums[me] += sums[me + step]; // reduce-add
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sums[0] + kept[me & 1]; // reduce-store
}

// The code at the head of the loop follows both the start and the barrier.
kernel void rounds(global int *out, int scale)
{
    for (int round = 0; round < scale; round++) {
        out[get_global_id(0)] += round; // rounds-add
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Its bits tell whether the product was rounded before the subtraction.
kernel void rounding(global float *out, float scale)
{
    float x = 1.0f / (get_global_id(0) + 3);
    float product = x * 0.3f;
    float rest = product - 0.1f;
    out[get_global_id(0)] = rest + sin(x) * x; // rounding-store
}

// Likewise, for a multiply-add that the compiler can work out.
kernel void folding(global float *out, float scale)
{
    float third = 1.0f / 3;
    out[get_global_id(0)] = third * 3 - 1;
}

#ifdef __opencl_c_program_scope_global_variables
global long unrelated = 11;
global int counts[2] = {7, 8};

kernel void counting(global int *out, int scale)
{
    out[get_global_id(0)] = square(counts[1]);
}

kernel void together(global int *out, int scale)
{
    int i = get_global_id(0);
    int sum = sub_group_reduce_add(i * scale); // together-sum
    out[i] = sum;                              // together-store
}
#endif
