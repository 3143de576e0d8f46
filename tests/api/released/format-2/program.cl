/* The source of program.bin, a binary of format 2 from a build that no longer exists. Never rebuild
 * it. */
typedef struct {
    char step;
    int start;
} ramp;

kernel void fill_ramp(global int *out, local int *staging, ramp shape)
{
    size_t i = get_local_id(0);
    staging[i] = mad24((int)i, (int)shape.step, shape.start);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = convert_int_rte(sqrt((float)staging[get_local_size(0) - 1 - i]));
}
