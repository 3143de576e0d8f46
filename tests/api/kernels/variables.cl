global int first[LENGTH], second[LENGTH];
global int stride = 3;

kernel void begin(void)
{
    first[get_global_id(0)] = get_global_id(0);
}

kernel void go_on(void)
{
    second[get_global_id(0)] = first[get_global_id(0)] + stride;
}

kernel void lengthen(void)
{
    stride++;
}

kernel void report(global int *out)
{
    out[get_global_id(0)] = second[get_global_id(0)] - get_global_id(0);
}
