// Steps over a grid of w x h. Each reads `in`, and writes its own cell of `out`.
#define STEP(name)                                                                                 \
    kernel void name(global float *out, global const float *in, global const float *weights,       \
                     int w, int h, int t)
#define PLACE int x = get_global_id(0), y = get_global_id(1), c = (y * w) + x

STEP(guarded)
{
    PLACE;
    if (x > 0 && y > 0 && x < w - 1 && y < h - 1)
        out[c] = 0.2f * (in[c] + in[c - 1] + in[c + 1] + in[c - w] + in[c + w]);
}

// Its range leaves the border out.
STEP(unguarded)
{
    PLACE;
    out[c] = (in[c - w - 1] * weights[c]) + (in[c + w + 1] * (1 - weights[c]));
}

STEP(clamped)
{
    PLACE;
    out[c] = 0.4f * (in[(max(y - 1, 0) * w) + x] + in[(y * w) + min(x + 1, w - 1)]);
}

// At the ends of a row, its neighbours lie in other rows.
STEP(wrapping)
{
    PLACE;
    if (y > 0 && y < h - 1)
        out[c] = 0.5f * (in[c - 2] + in[c + 1]);
}

STEP(forwards)
{
    PLACE;
    if (x < w - 1 && y < h - 1)
        out[c] -= 0.3f * (in[c + 1] + in[c + w] - in[c]);
}

STEP(backwards)
{
    PLACE;
    out[c] = y == 0 ? (float)t : out[c] + (0.3f * (in[c] - in[c - w]));
}

STEP(sometimes)
{
    PLACE;
    if (x > 0 && in[c - 1] > out[c])
        out[c] = 0.9f * in[c - 1];
}

STEP(in_groups)
{
    int x = (get_group_id(0) * get_local_size(0)) + get_local_id(0), y = get_global_id(1);
    if (x > 0)
        out[(y * w) + x] = (0.5f * in[(y * w) + x - 1]) + get_local_id(1);
}

STEP(along_a_line)
{
    int i = get_global_id(0);
    if (i > 2 && i < (w * h) - 1)
        out[i] = 0.5f * (in[i - 3] + in[i + 1]);
}

// The two indices of `out` are equal, but only for the ids of the launch.
STEP(naming_its_cell_twice)
{
    uint i = get_global_id(0), wrapped = i % (w * h);
    if (i == 0)
        return;
    float left = in[i - 1], before = out[wrapped];
    out[i] = left;
    out[i] = (0.25f * out[wrapped]) + (0.5f * before);
}

STEP(periodic)
{
    PLACE;
    out[c] = 0.5f * (in[c] + in[(((y + 1) % h) * w) + x]);
}

STEP(far)
{
    PLACE;
    if (x >= 9)
        out[c] = 0.5f * (in[c] + in[c - 9]);
}

STEP(shifted)
{
    PLACE;
    if (x < w - 1)
        out[c + 1] = 0.5f * (in[c] + in[c + 1]);
}

STEP(looping)
{
    PLACE;
    float value = x > 0 ? in[c - 1] + 1 : 1;
    while (value > 0.5f)
        value *= 0.7f;
    out[c] = value;
}

STEP(looking_up)
{
    PLACE;
    if (x > 0)
        out[c] = weights[(int)(in[c - 1] * 255) & 255];
}
