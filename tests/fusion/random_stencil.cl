// A step that its options configure. It reads two neighbours, and may update the weights too.
kernel void configured(global REAL *out, global const REAL *in, global float *weights, int w, int h,
                       int t)
{
    int x = get_global_id(0), y = get_global_id(1), c = (y * w) + x;
    if (y < 5 || y >= h - 5 || x < LEFT || x >= w)
        return;
    out[c] =
        (in[c + (FIRST_Y * w) + FIRST_X] / (REAL)2) + (in[c + (SECOND_Y * w) + SECOND_X] / (REAL)2);
    if (WEIGHS)
        weights[c] += t;
}
