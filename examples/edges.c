/* Finds the edges in a picture with a chain of six kernels, and writes them as a PGM file.
 *
 * Each intermediate image is far larger than the caches. A runtime that finishes one kernel before
 * it starts the next sends all of them through main memory. */
#include "host.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { WIDTH = 6000, HEIGHT = 4000, PIXELS = WIDTH * HEIGHT, RUNS = 5 };
enum { PICTURE, IMAGE_A, IMAGE_B, ACROSS, DOWN, EDGES, BUFFER_COUNT };

/* Overlapping discs of random colours. */
static cl_uint *paint_picture(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    cl_uint *picture = g_new0(cl_uint, PIXELS);
    for (int disc = 0; disc < 300; disc++) {
        int radius = g_rand_int_range(random, 40, 400);
        int centre_x = g_rand_int_range(random, radius, WIDTH - radius);
        int centre_y = g_rand_int_range(random, radius, HEIGHT - radius);
        cl_uint colour = g_rand_int(random);
        for (int y = -radius; y < radius; y++) {
            int half_chord = (int)sqrt((radius * radius) - (y * y));
            for (int x = -half_chord; x < half_chord; x++)
                picture[((centre_y + y) * WIDTH) + centre_x + x] = colour;
        }
    }
    return picture;
}

static void find_edges(host *cl, const cl_mem *buffers)
{
    host_range pixels = {.global = {PIXELS}};
    host_range grid = {.global = {WIDTH, HEIGHT}};
    host_argument a = BUFFER(buffers[IMAGE_A]), b = BUFFER(buffers[IMAGE_B]);
    host_argument across = BUFFER(buffers[ACROSS]), down = BUFFER(buffers[DOWN]);
    host_argument width = INT(WIDTH), height = INT(HEIGHT);

    host_launch(cl, "luminance", pixels, BUFFER(buffers[PICTURE]), a);
    host_launch(cl, "blur_rows", grid, a, b, width, height);
    host_launch(cl, "blur_columns", grid, b, a, width, height);
    host_launch(cl, "gradient", grid, a, across, down, width, height);
    host_launch(cl, "strength", pixels, across, down, b);
    host_launch(cl, "ridges", grid, b, across, down, BUFFER(buffers[EDGES]), width, height,
                FLOAT(8));
    host_check(clFinish(cl->queue));
}

static void write_pgm(const char *path, const cl_uchar *pixels)
{
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P5 %d %d 255\n", WIDTH, HEIGHT) < 0 ||
        fwrite(pixels, PIXELS, 1, file) != 1 || fclose(file) != 0)
        host_fail("cannot write %s: %s", path, g_strerror(errno));
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-')
        host_fail("usage: edges OUTPUT.pgm");

    g_autoptr(host) cl = host_open_own("edges.cl");
    g_autofree cl_uint *picture = paint_picture();
    cl_mem buffers[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; i++)
        buffers[i] = host_buffer(cl, PIXELS * (i == EDGES ? sizeof(cl_uchar) : sizeof(cl_float)),
                                 i == PICTURE ? picture : NULL);

    double best_ms = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = host_now_ms();
        find_edges(cl, buffers);
        best_ms = fmin(best_ms, host_now_ms() - start);
    }

    g_autofree cl_uchar *edges = g_malloc(PIXELS);
    host_read(cl, buffers[EDGES], 0, PIXELS, edges);
    write_pgm(argv[1], edges);
    printf("%6.1f ms (best of %d)\n", best_ms, RUNS);
    for (int i = 0; i < BUFFER_COUNT; i++)
        host_check(clReleaseMemObject(buffers[i]));
    return 0;
}
