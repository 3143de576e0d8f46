kernel void produce(global float *out)
{
    out[get_global_id(0)] = get_global_id(0) * 0.5f;
}

kernel void consume(global const float *in, global float *out)
{
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}
