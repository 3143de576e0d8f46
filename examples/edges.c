/* Finds the edges in a picture with a chain of six kernels, and writes them as a PGM file.
 *
 * Each intermediate image is far larger than the caches. A runtime that finishes one kernel before
 * it starts the next sends all of them through main memory. */
#include "host.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { FULL_WIDTH = 6000, RUNS = 5 };
enum { PICTURE, IMAGE_A, IMAGE_B, ACROSS, DOWN, EDGES, BUFFER_COUNT };

static int width, height;
static size_t pixels;

/* Overlapping discs of random colours. */
static cl_uint *paint_picture(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    cl_uint *picture = g_new0(cl_uint, pixels);
    for (int disc = 0; disc < 300; disc++) {
        int radius = g_rand_int_range(random, MAX(width / 150, 1), MAX(width / 15, 4));
        int centre_x = g_rand_int_range(random, radius, width - radius);
        int centre_y = g_rand_int_range(random, radius, height - radius);
        cl_uint colour = g_rand_int(random);
        for (int y = -radius; y < radius; y++) {
            int half_chord = (int)sqrt((radius * radius) - (y * y));
            for (int x = -half_chord; x < half_chord; x++)
                picture[((centre_y + y) * width) + centre_x + x] = colour;
        }
    }
    return picture;
}

static void find_edges(host *cl, const cl_mem *buffers)
{
    host_range line = {.global = {pixels}};
    host_range grid = {.global = {width, height}};
    host_argument a = BUFFER(buffers[IMAGE_A]), b = BUFFER(buffers[IMAGE_B]);
    host_argument across = BUFFER(buffers[ACROSS]), down = BUFFER(buffers[DOWN]);
    host_argument w = INT(width), h = INT(height);

    host_launch(cl, "luminance", line, BUFFER(buffers[PICTURE]), a);
    host_launch(cl, "blur_rows", grid, a, b, w, h);
    host_launch(cl, "blur_columns", grid, b, a, w, h);
    host_launch(cl, "gradient", grid, a, across, down, w, h);
    host_launch(cl, "strength", line, across, down, b);
    host_launch(cl, "ridges", grid, b, across, down, BUFFER(buffers[EDGES]), w, h, FLOAT(8));
    host_check(clFinish(cl->queue));
}

static void write_pgm(const char *path, const cl_uchar *greys)
{
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P5 %d %d 255\n", width, height) < 0 ||
        fwrite(greys, pixels, 1, file) != 1 || fclose(file) != 0)
        host_fail("cannot write %s: %s", path, g_strerror(errno));
}

int main(int argc, char **argv)
{
    guint64 given = FULL_WIDTH;
    if (argc < 2 || argc > 3 || argv[1][0] == '-' ||
        (argc == 3 && !g_ascii_string_to_unsigned(argv[2], 10, 12, 30000, &given, NULL)))
        host_fail("usage: edges OUTPUT.pgm [WIDTH], with a width from 12 to 30000");
    width = (int)given;
    height = width * 2 / 3;
    pixels = (size_t)width * height;

    g_autoptr(host) cl = host_open_own("edges.cl");
    g_autofree cl_uint *picture = paint_picture();
    cl_mem buffers[BUFFER_COUNT];
    for (int i = 0; i < BUFFER_COUNT; i++)
        buffers[i] = host_buffer(cl, pixels * (i == EDGES ? sizeof(cl_uchar) : sizeof(cl_float)),
                                 i == PICTURE ? picture : NULL);

    double best_ms = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = host_now_ms();
        find_edges(cl, buffers);
        best_ms = fmin(best_ms, host_now_ms() - start);
    }

    g_autofree cl_uchar *edges = g_malloc(pixels);
    host_read(cl, buffers[EDGES], 0, pixels, edges);
    write_pgm(argv[1], edges);
    printf("%6.1f ms (best of %d)\n", best_ms, RUNS);
    for (int i = 0; i < BUFFER_COUNT; i++)
        host_check(clReleaseMemObject(buffers[i]));
    return 0;
}
