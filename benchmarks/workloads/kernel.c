/* Single kernels of different kinds, which measure the generated code. */
#include "workload.h"

#include <math.h>
#include <string.h>

enum { GROUP = 256 };

/* ---- convolution: a filter whose size is an argument ---- */

enum { RADIUS = 3, TAPS = (2 * RADIUS) + 1 };

static void convolution_prepare(problem *p)
{
    size_t n = p->size, padded = n + TAPS - 1;
    add_arrays(p, 1, FLOATS, padded * padded);
    add_arrays(p, 1, FLOATS, n * n);
    add_arrays(p, 1, FLOATS, (size_t)TAPS * TAPS);
}

static void convolution_enqueue(problem *p)
{
    host_launch(p->cl, "convolve", GRID(p->size, p->size, 16, 16), ARRAY(p, 0), ARRAY(p, 1),
                ARRAY(p, 2), INT(p->size), INT(RADIUS));
}

static void convolution_compute(problem *p)
{
    size_t n = p->size, padded = n + TAPS - 1;
    for (size_t y = 0; y < n; y++) {
        float *row = memset(&p->arrays[1].floats[y * n], 0, n * sizeof(float));
        for (size_t tap = 0; tap < p->arrays[2].count; tap++) {
            const float *in = &p->arrays[0].floats[((y + (tap / TAPS)) * padded) + (tap % TAPS)];
            for (size_t x = 0; x < n; x++)
                row[x] += p->arrays[2].floats[tap] * in[x];
        }
    }
}

/* ---- scan: barriers in a loop ---- */

static void scan_prepare(problem *p)
{
    add_arrays(p, 2, WORDS, p->size);
}

static void scan_enqueue(problem *p)
{
    host_launch(p->cl, "scan", LINE(p->size, GROUP), ARRAY(p, 0), ARRAY(p, 1), INT(p->size));
}

static void scan_compute(problem *p)
{
    cl_uint *sums = p->arrays[1].words;
    for (int i = 0; i < p->size; i++)
        sums[i] = p->arrays[0].words[i] + (i % GROUP ? sums[i - 1] : 0);
}

/* ---- transpose: through local memory ---- */

static void transpose_prepare(problem *p)
{
    add_arrays(p, 2, FLOATS, (size_t)p->size * p->size);
}

static void transpose_enqueue(problem *p)
{
    host_launch(p->cl, "transpose", GRID(p->size, p->size, 16, 16), ARRAY(p, 0), ARRAY(p, 1),
                INT(p->size));
}

static void transpose_compute(problem *p)
{
    size_t n = p->size;
    for (size_t y = 0; y < n; y++)
        for (size_t x = 0; x < n; x++)
            p->arrays[1].floats[(y * n) + x] = p->arrays[0].floats[(x * n) + y];
}

/* ---- histogram: a grid-stride loop, with local and global atomics ---- */

static void histogram_prepare(problem *p)
{
    add_arrays(p, 1, BYTES, p->size);
    add_arrays(p, 1, WORDS, GROUP);
}

static void histogram_enqueue(problem *p)
{
    host_launch(p->cl, "histogram", LINE((size_t)64 * GROUP, GROUP), ARRAY(p, 0), ARRAY(p, 1),
                INT(p->size));
}

static void histogram_compute(problem *p)
{
    for (int i = 0; i < p->size; i++)
        p->arrays[1].words[p->arrays[0].bytes[i]]++;
}

/* ---- clustering: nested loops with a running minimum ---- */

enum { CENTRES = 32, FEATURES = 16 };

static void clustering_prepare(problem *p)
{
    add_arrays(p, 1, FLOATS, (size_t)p->size * FEATURES);
    add_arrays(p, 1, FLOATS, (size_t)CENTRES * FEATURES);
    add_arrays(p, 1, WORDS, p->size);
    /* Whole numbers make the distances exact, so that rounding cannot decide a near tie. */
    for (const array *a = p->arrays; a < p->arrays + 2; a++)
        for (size_t i = 0; i < a->count; i++)
            a->floats[i] = floorf(a->floats[i] * 256);
}

static void clustering_enqueue(problem *p)
{
    host_launch(p->cl, "assign", LINE(p->size, GROUP), ARRAY(p, 0), ARRAY(p, 1), ARRAY(p, 2),
                INT(p->size), INT(CENTRES), INT(FEATURES));
}

static void clustering_compute(problem *p)
{
    const float *points = p->arrays[0].floats, *centres = p->arrays[1].floats;
    for (size_t i = 0; i < p->arrays[2].count; i++) {
        float least = INFINITY;
        for (size_t c = 0; c < CENTRES; c++) {
            float squares = 0;
            for (size_t f = 0; f < FEATURES; f++) {
                float difference = points[(f * p->size) + i] - centres[(c * FEATURES) + f];
                squares += difference * difference;
            }
            if (squares < least) {
                least = squares;
                p->arrays[2].words[i] = c;
            }
        }
    }
}

/* ---- options: single-precision maths functions ---- */

static const float rate = 0.02F, volatility = 0.3F;

static void options_prepare(problem *p)
{
    add_arrays(p, 5, FLOATS, p->size);
}

static void options_enqueue(problem *p)
{
    host_launch(p->cl, "price", LINE(p->size, 0), ARRAY(p, 0), ARRAY(p, 1), ARRAY(p, 2),
                ARRAY(p, 3), ARRAY(p, 4), FLOAT(rate), FLOAT(volatility));
}

static double normal_cdf(double x)
{
    return erfc(-x * M_SQRT1_2) / 2;
}

static void options_compute(problem *p)
{
    for (int i = 0; i < p->size; i++) {
        double spot = 5 + (25.0 * p->arrays[0].floats[i]);
        double strike = 5 + (25.0 * p->arrays[1].floats[i]);
        double time = 0.25 + (5.0 * p->arrays[2].floats[i]);
        double spread = volatility * sqrt(time), discounted = strike * exp(-rate * time);
        double d = (log(spot / discounted) / spread) + (spread / 2);
        double call = (spot * normal_cdf(d)) - (discounted * normal_cdf(d - spread));
        p->arrays[3].floats[i] = (float)call;
        p->arrays[4].floats[i] = (float)(call + discounted - spot);
    }
}

/* ---- hash: integer operations on a private array ---- */

enum { DIGEST_WORDS = 5 };

static void hash_prepare(problem *p)
{
    add_arrays(p, 1, WORDS, p->size);
    add_arrays(p, 1, WORDS, (size_t)p->size * DIGEST_WORDS);
}

static void hash_enqueue(problem *p)
{
    host_launch(p->cl, "sha1", LINE(p->size, 0), ARRAY(p, 0), ARRAY(p, 1));
}

static void hash_compute(problem *p)
{
    g_autoptr(GChecksum) sha1 = g_checksum_new(G_CHECKSUM_SHA1);
    for (size_t i = 0; i < p->arrays[0].count; i++) {
        cl_uint message = g_htonl(p->arrays[0].words[i]);
        cl_uint *digest = &p->arrays[1].words[i * DIGEST_WORDS];
        gsize bytes = DIGEST_WORDS * sizeof *digest;
        g_checksum_reset(sha1);
        g_checksum_update(sha1, (const guchar *)&message, sizeof message);
        g_checksum_get_digest(sha1, (guint8 *)digest, &bytes);
        for (int k = 0; k < DIGEST_WORDS; k++)
            digest[k] = g_ntohl(digest[k]);
    }
}

/* ---- sort: one merge of a bitonic network, with data-dependent stores ---- */

enum { RUN = 1024 };

static void sort_prepare(problem *p)
{
    add_arrays(p, 1, WORDS, (size_t)MAX(p->size / RUN, 1) * RUN);
}

static void sort_enqueue(problem *p)
{
    for (int distance = RUN / 2; distance > 0; distance /= 2)
        host_launch(p->cl, "exchange", LINE(p->arrays[0].count / 2, GROUP), ARRAY(p, 0), INT(RUN),
                    INT(distance));
}

static void sort_compute(problem *p)
{
    cl_uint *keys = p->arrays[0].words;
    for (size_t distance = RUN / 2; distance > 0; distance /= 2) {
        for (size_t i = 0; i < p->arrays[0].count; i++) {
            if (i & distance)
                continue;
            cl_uint least = MIN(keys[i], keys[i + distance]);
            cl_uint most = MAX(keys[i], keys[i + distance]);
            keys[i] = i & RUN ? most : least;
            keys[i + distance] = i & RUN ? least : most;
        }
    }
}

/* ---- doubles: a divergent loop around double-precision maths functions ---- */

static void doubles_prepare(problem *p)
{
    add_arrays(p, 3, DOUBLES, p->size);
}

static void doubles_enqueue(problem *p)
{
    host_launch(p->cl, "kepler", LINE(p->size, 0), ARRAY(p, 0), ARRAY(p, 1), ARRAY(p, 2));
}

static void doubles_compute(problem *p)
{
    for (int i = 0; i < p->size; i++) {
        double mean = M_PI * p->arrays[0].doubles[i], e = 0.8 * p->arrays[1].doubles[i];
        double anomaly = M_PI, step = 1;
        while (fabs(step) > 1e-10) {
            step = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
            anomaly -= step;
        }
        p->arrays[2].doubles[i] = anomaly;
    }
}

/* ---- bytes: short vectors of narrow integers ---- */

static void bytes_prepare(problem *p)
{
    add_arrays(p, 3, BYTES, (size_t)p->size * 4);
}

static void bytes_enqueue(problem *p)
{
    host_launch(p->cl, "composite", LINE(p->size, 0), ARRAY(p, 0), ARRAY(p, 1), ARRAY(p, 2));
}

static void bytes_compute(problem *p)
{
    const cl_uchar *over = p->arrays[0].bytes, *under = p->arrays[1].bytes;
    for (size_t i = 0; i < p->arrays[2].count; i++) {
        int alpha = over[i | 3];
        int mixed = (over[i] * alpha + under[i] * (255 - alpha)) / 256;
        p->arrays[2].bytes[i] = MIN(mixed + 16, 255);
    }
}

/* ---- shuffles and networks: vector types of eight ---- */

static void shuffles_prepare(problem *p)
{
    add_arrays(p, 1, FLOATS, (size_t)8 * p->size);
    add_arrays(p, 1, WORDS, (size_t)8 * p->size);
    add_arrays(p, 1, FLOATS, (size_t)8 * p->size);
}

static void shuffles_enqueue(problem *p)
{
    host_launch(p->cl, "permute", LINE(p->size, 0), ARRAY(p, 0), ARRAY(p, 1), ARRAY(p, 2));
}

static void shuffles_compute(problem *p)
{
    for (size_t i = 0; i < p->arrays[2].count; i++)
        p->arrays[2].floats[i] = p->arrays[0].floats[(i / 8 * 8) + (p->arrays[1].words[i] % 8)];
}

static void networks_prepare(problem *p)
{
    add_arrays(p, 1, FLOATS, (size_t)8 * p->size);
    add_arrays(p, 1, FLOATS, (size_t)2 * p->size);
}

static void networks_enqueue(problem *p)
{
    host_launch(p->cl, "two_least", LINE(p->size, 0), ARRAY(p, 0), ARRAY(p, 1));
}

static void networks_compute(problem *p)
{
    for (size_t i = 0; i < p->arrays[0].count; i++) {
        float *least = &p->arrays[1].floats[i / 8 * 2], value = p->arrays[0].floats[i];
        least[1] = i % 8 ? fminf(least[1], fmaxf(least[0], value)) : INFINITY;
        least[0] = i % 8 ? fminf(least[0], value) : value;
    }
}

/* ---- filtering: an image with a linear filter ---- */

enum { ANGLES = 16 };

static void filtering_prepare(problem *p)
{
    add_arrays(p, 1, FLOATS, (size_t)p->size * (ANGLES + 1));
    add_arrays(p, 1, FLOATS, (size_t)p->size * p->size);
}

static void filtering_enqueue(problem *p)
{
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = p->size, .image_height = ANGLES + 1};
    cl_int status;
    cl_mem image =
        clCreateImage(p->cl->context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_FLOAT},
                      &shape, p->arrays[0].data, &status);
    host_check(status);
    host_launch(p->cl, "project", GRID(p->size, p->size, 16, 16), BUFFER(image), ARRAY(p, 1),
                INT(p->size), INT(ANGLES));
    host_check(clReleaseMemObject(image));
}

static void filtering_compute(problem *p)
{
    size_t n = p->size;
    for (size_t i = 0; i < n * n; i++) {
        float sum = 0;
        for (size_t a = 0; a < ANGLES; a++) {
            size_t sixteenths = (i % n * a) + (i / n * (ANGLES - a));
            float x = fmaxf(((float)sixteenths / 16) - 0.5F, 0), beyond = x - floorf(x);
            const float *left = &p->arrays[0].floats[(a * n) + (size_t)x];
            sum += ((1 - beyond) * (0.75F * left[0] + 0.25F * left[n])) +
                   (beyond * (0.75F * left[1] + 0.25F * left[n + 1]));
        }
        p->arrays[1].floats[i] = sum;
    }
}

/* ---- strides: a transpose without local memory, whose side is a power of two ---- */

static void strides_enqueue(problem *p)
{
    host_launch(p->cl, "transpose_directly", GRID(p->size, p->size, 16, 16), ARRAY(p, 0),
                ARRAY(p, 1), INT(p->size));
}

const workload kernel_workloads[] = {
    {"convolution", 3000, 1, 200, convolution_prepare, convolution_enqueue, convolution_compute},
    {"scan", 12000000, 1, 100000, scan_prepare, scan_enqueue, scan_compute},
    {"transpose", 4000, 1, 300, transpose_prepare, transpose_enqueue, transpose_compute},
    {"histogram", 24000000, 1, 100000, histogram_prepare, histogram_enqueue, histogram_compute},
    {"clustering", 500000, 1, 10000, clustering_prepare, clustering_enqueue, clustering_compute},
    {"options", 4096000, 1, 10000, options_prepare, options_enqueue, options_compute},
    {"hash", 1024000, 1, 10000, hash_prepare, hash_enqueue, hash_compute},
    {"sort", 4096000, 1, 102400, sort_prepare, sort_enqueue, sort_compute},
    {"doubles", 1024000, 1, 10000, doubles_prepare, doubles_enqueue, doubles_compute},
    {"bytes", 12288000, 1, 100000, bytes_prepare, bytes_enqueue, bytes_compute},
    {"shuffles", 1024000, 1, 10000, shuffles_prepare, shuffles_enqueue, shuffles_compute},
    {"networks", 2048000, 1, 10000, networks_prepare, networks_enqueue, networks_compute},
    {"filtering", 1024, 1, 100, filtering_prepare, filtering_enqueue, filtering_compute},
    {"strides", 4096, 1, 256, transpose_prepare, strides_enqueue, transpose_compute},
    {0},
};
