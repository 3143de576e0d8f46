// Images. A sampler's addressing and filtering are followed like any other arithmetic.

constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void neighbours(read_only image2d_t in, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            sum += read_imagef(in, edge, at + (int2)(i, j));
    write_imagef(out, at, sum);
}
// launch neighbours 104x64 8x8 in=100,60,1,4 out=100,60,1,16
//   in: read box [1,99)x[0,61)x[0,1): -404 + 4*x + 400*y + 400*(0..2), 12 bytes, in [0,24000)
//   in: read exact [1,99)x[59,64)x[0,1): 23596 + 4*x, 12 bytes, in [23600,24000)
//   in: read exact [99,104)x[0,61)x[0,1): -4 + 400*y + 400*(0..2), 4 bytes, in [396,24000)
//   in: read box [99,101)x[0,61)x[0,1): -8 + 400*y + 400*(0..2), 8 bytes, in [392,24000)
//   in: read box [0,1)x[0,61)x[0,1): -400 + 400*y + 400*(0..2), 8 bytes, in [0,23608)
//   in: read exact [99,104)x[59,64)x[0,1): 23996, 4 bytes, in [23996,24000)
//   in: read interval [99,101)x[59,64)x[0,1): 23992, 8 bytes, in [23992,24000)
//   in: read exact [0,1)x[59,64)x[0,1): 23600, 8 bytes, in [23600,23608)
//   out: write exact [0,100)x[0,60)x[0,1): 0 + 16*x + 1600*y, 16 bytes, in [0,96000)

// Sampler 35 is normalised, clamped to the edge and linear.
kernel void shrink(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 place = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(out));
    write_imagef(out, at, read_imagef(in, sampler, place));
}
// launch shrink 100x60 4x4 in=200,120,1,4 sampler=35 out=100,60,1,4
//   in: read box [1,100)x[0,60)x[0,1): -804 + 8*x + 1600*y + 800*(0..3), 12 bytes, in [4,96000)
//   in: read box [0,99)x[0,60)x[0,1): -800 + 8*x + 1600*y + 800*(0..3), 12 bytes, in [0,95996)
//   out: write exact [0,100)x[0,60)x[0,1): 0 + 4*x + 400*y, 4 bytes, in [0,24000)

kernel void look_up(read_only image2d_t index, read_only image3d_t table, global float4 *out)
{
    int4 at = read_imagei(index, (int2)(get_global_id(0), 7));
    out[get_global_id(0)] = read_imagef(table, edge, at);
}
// launch look_up 100 4 index=100,60,1,16 table=8,8,8,4
//   index: read exact [0,100)x[0,1)x[0,1): 11200 + 16*x, 16 bytes, in [11200,12800)
//   table: read interval [0,100)x[0,1)x[0,1): 0, 2048 bytes, in [0,2048)
//   out: write exact [0,100)x[0,1)x[0,1): 0 + 16*x, 16 bytes, in [0,1600)
