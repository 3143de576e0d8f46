/* Programs as array and imaging libraries issue them: each operation writes a new buffer, which is
 * released after its last use.
 *
 * Every function here that is given a buffer takes over that reference, and releases it once its
 * command is enqueued. A buffer that is needed again is passed through share(). */
#include "workload.h"

#include <math.h>

/* GROUP and TILE are also in library.cl. */
enum { GROUP = 256, TILE = 16, GROUPS = 128, WIDEST_VECTOR = 8 };

/* The range of a grid-stride loop, which does not depend on the size of the data. */
#define STRIDED LINE((size_t)GROUPS *GROUP, GROUP)

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, AVERAGE, GAP, SCREEN, GREATER } operation;

static const struct {
    const char *kernel;
    int width; /* of its vectors */
} operations[] = {
    [ADD] = {"add", 1},       [SUBTRACT] = {"subtract", 2}, [MULTIPLY] = {"multiply", 4},
    [DIVIDE] = {"divide", 8}, [AVERAGE] = {"average", 1},   [GAP] = {"gap", 2},
    [SCREEN] = {"screen", 4}, [GREATER] = {"greater", 8},
};

/* The elements of each input. */
static int length(const problem *p)
{
    return (int)p->arrays[0].count;
}

static cl_mem new_floats(const problem *p, size_t count)
{
    return host_buffer(p->cl, count * sizeof(cl_float), NULL);
}

static cl_mem share(cl_mem buffer)
{
    host_check(clRetainMemObject(buffer));
    return buffer;
}

static void release(cl_mem buffer)
{
    host_check(clReleaseMemObject(buffer));
}

static cl_mem input(const problem *p, int index)
{
    return share(p->arrays[index].buffer);
}

/* Makes `buffer` the last array's, as assigning to a variable does. */
static void set_result(problem *p, cl_mem buffer)
{
    array *result = &p->arrays[p->array_count - 1];
    release(result->buffer);
    result->buffer = buffer;
}

static cl_mem apply(problem *p, operation op, cl_mem x, cl_mem y)
{
    cl_mem out = new_floats(p, length(p));
    host_launch(p->cl, operations[op].kernel, STRIDED, BUFFER(x), BUFFER(y), BUFFER(out),
                INT(length(p) / operations[op].width));
    release(x);
    release(y);
    return out;
}

static cl_mem filled(const problem *p, cl_float value)
{
    cl_mem out = new_floats(p, length(p));
    host_check(clEnqueueFillBuffer(p->cl->queue, out, &value, sizeof value, 0,
                                   length(p) * sizeof value, 0, NULL, NULL));
    return out;
}

enum { INPUTS = 3 };

static void add_inputs(problem *p)
{
    add_arrays(p, INPUTS, FLOATS, (size_t)MAX(p->size / WIDEST_VECTOR, 1) * WIDEST_VECTOR);
}

static void elementwise_prepare(problem *p)
{
    add_inputs(p);
    add_arrays(p, 1, FLOATS, length(p));
}

/* ---- formula: kernels of four vector widths, a fill and a copy ---- */

/* A library that can only rescale in place copies first. */
static cl_mem rescaled(problem *p, cl_mem x, float factor, float offset)
{
    cl_mem out = new_floats(p, length(p));
    host_check(clEnqueueCopyBuffer(p->cl->queue, x, out, 0, 0, length(p) * sizeof(cl_float), 0,
                                   NULL, NULL));
    release(x);
    host_launch(p->cl, "rescale", STRIDED, BUFFER(out), FLOAT(factor), FLOAT(offset),
                INT(length(p) / 4));
    return out;
}

static void formula_enqueue(problem *p)
{
    cl_mem product = apply(p, MULTIPLY, input(p, 0), input(p, 1));
    cl_mem numerator = rescaled(p, share(product), 3, 1);
    cl_mem denominator = apply(p, ADD, input(p, 2), filled(p, 2));
    cl_mem ratio = apply(p, DIVIDE, numerator, denominator);
    set_result(p, apply(p, SUBTRACT, ratio, product));
}

static void formula_compute(problem *p)
{
    for (int i = 0; i < length(p); i++) {
        float product = p->arrays[0].floats[i] * p->arrays[1].floats[i];
        p->arrays[INPUTS].floats[i] = (3 * product + 1) / (p->arrays[2].floats[i] + 2) - product;
    }
}

/* ---- misfit: a weighted sum of squared differences, added up in two stages ---- */

static void misfit_prepare(problem *p)
{
    add_inputs(p);
    add_arrays(p, 1, FLOATS, 1);
}

static cl_mem partial_sums(problem *p, cl_mem x, int count, size_t groups)
{
    cl_mem out = new_floats(p, groups);
    host_launch(p->cl, "sum", LINE(groups * GROUP, GROUP), BUFFER(x), BUFFER(out), INT(count));
    release(x);
    return out;
}

static void misfit_enqueue(problem *p)
{
    cl_mem difference = apply(p, SUBTRACT, input(p, 0), input(p, 1));
    cl_mem square = apply(p, MULTIPLY, share(difference), difference);
    cl_mem weighted = apply(p, MULTIPLY, square, input(p, 2));
    cl_mem sums = partial_sums(p, weighted, length(p), GROUPS);
    set_result(p, partial_sums(p, sums, GROUPS, 1));
}

static void misfit_compute(problem *p)
{
    double total = 0;
    for (int i = 0; i < length(p); i++) {
        double difference = p->arrays[0].floats[i] - p->arrays[1].floats[i];
        total += difference * difference * p->arrays[2].floats[i];
    }
    p->arrays[INPUTS].floats[0] = (float)total;
}

/* ---- bloom: an image's highlights, blurred at half the size and added back ---- */

static void bloom_prepare(problem *p)
{
    p->size += p->size % 2; /* so that it can be halved */
    add_arrays(p, 2, FLOATS, (size_t)p->size * p->size);
}

static cl_mem filter(problem *p, const char *kernel, cl_mem image, int new_side)
{
    cl_mem out = new_floats(p, (size_t)new_side * new_side);
    host_launch(p->cl, kernel, GRID(new_side, new_side, TILE, TILE), BUFFER(image), BUFFER(out),
                INT(new_side));
    release(image);
    return out;
}

static void bloom_enqueue(problem *p)
{
    cl_mem glow = filter(p, "highlights", input(p, 0), p->size);
    glow = filter(p, "halve", glow, p->size / 2);
    glow = filter(p, "blur", glow, p->size / 2);
    glow = filter(p, "enlarge", glow, p->size);
    set_result(p, apply(p, ADD, input(p, 0), glow));
}

/* Beyond its borders, an image repeats their pixels. */
static float pixel(const float *image, int side, int x, int y)
{
    return image[(CLAMP(y, 0, side - 1) * side) + CLAMP(x, 0, side - 1)];
}

static float binomial_mean(const float *image, int side, int x, int y)
{
    float total = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            total += (float)((2 - ABS(dx)) * (2 - ABS(dy))) * pixel(image, side, x + dx, y + dy);
    return total / 16;
}

static void bloom_compute(problem *p)
{
    int n = p->size, half = n / 2;
    const float *image = p->arrays[0].floats;
    g_autofree float *halved = g_new0(float, (size_t)half *half);
    g_autofree float *blurred = g_new0(float, (size_t)half *half);
    for (int i = 0; i < n * n; i++)
        halved[(i / n / 2 * half) + (i % n / 2)] += MAX(image[i] - 0.5F, 0) / 4;
    for (int i = 0; i < half * half; i++)
        blurred[i] = binomial_mean(halved, half, i % half, i / half);
    for (int i = 0; i < n * n; i++) {
        float glow = 0;
        for (int k = 0; k < 4; k++)
            glow += pixel(blurred, half, (i % n + k % 2) / 2, (i / n + k / 2) / 2);
        p->arrays[1].floats[i] = image[i] + (glow / 4);
    }
}

/* ---- shuffled: the sum of random chains, which differ in every step of every run ---- */

enum { CHAIN_LENGTH = 12 };

/* One link of a chain: x = op(x, the input at `operand`). */
typedef struct {
    operation op;
    int operand;
} chain_link;

static chain_link draw_link(GRand *random)
{
    /* These keep values within [0, 1], and never magnify a rounding error. */
    static const operation choices[] = {MULTIPLY, AVERAGE, GAP, SCREEN, GREATER};
    operation op = choices[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))];
    return (chain_link){op, g_rand_int_range(random, 0, INPUTS)};
}

static void shuffled_enqueue(problem *p)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(p->run);
    cl_mem total = filled(p, 0);
    for (int step = 0; step < p->steps; step++) {
        cl_mem x = input(p, step % INPUTS);
        for (int k = 0; k < CHAIN_LENGTH; k++) {
            chain_link link = draw_link(random);
            x = apply(p, link.op, x, input(p, link.operand));
        }
        total = apply(p, ADD, total, x);
    }
    set_result(p, total);
}

static float evaluate_link(operation op, float x, float y)
{
    switch (op) {
    case MULTIPLY:
        return x * y;
    case AVERAGE:
        return (x + y) / 2;
    case GAP:
        return fabsf(x - y);
    case SCREEN:
        return x + y - (x * y);
    default:
        return MAX(x, y);
    }
}

static void shuffled_compute(problem *p)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(p->run);
    float *total = p->arrays[INPUTS].floats;
    for (int step = 0; step < p->steps; step++) {
        chain_link chain[CHAIN_LENGTH];
        for (int k = 0; k < CHAIN_LENGTH; k++)
            chain[k] = draw_link(random);
        for (int i = 0; i < length(p); i++) {
            float x = p->arrays[step % INPUTS].floats[i];
            for (int k = 0; k < CHAIN_LENGTH; k++)
                x = evaluate_link(chain[k].op, x, p->arrays[chain[k].operand].floats[i]);
            total[i] = step == 0 ? x : total[i] + x;
        }
    }
}

const workload library_workloads[] = {
    {"formula", 16000000, 1, 300008, elementwise_prepare, formula_enqueue, formula_compute},
    {"misfit", 16000000, 1, 300008, misfit_prepare, misfit_enqueue, misfit_compute},
    {"bloom", 4200, 1, 500, bloom_prepare, bloom_enqueue, bloom_compute},
    {"shuffled", 8000000, 4, 100008, elementwise_prepare, shuffled_enqueue, shuffled_compute},
    {0},
};
