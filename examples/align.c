/* Scores the best alignment of two DNA sequences, as a wavefront of blocks.
 *
 * A block needs only the blocks above it and to its left, not the whole of the previous launch.
 * Run this with STREAMOCL_LLDG=FILE to see that StreamOCL finds just those dependences. */
#include "host.h"

#include <stdio.h>

enum { BLOCK = 16, MAX_BLOCKS = 1024, MATCH = 2, MISMATCH = -1, GAP = -2 };

static char *random_sequence(GRand *random, int length)
{
    char *bases = g_malloc(length);
    for (int i = 0; i < length; i++)
        bases[i] = "ACGT"[g_rand_int_range(random, 0, 4)];
    return bases;
}

static int score_on_host(const char *across, const char *down, int length)
{
    g_autofree int *row = g_new(int, length + 1);
    for (int x = 0; x <= length; x++)
        row[x] = x * GAP;
    for (int y = 1; y <= length; y++) {
        int upper_left = row[0];
        row[0] = y * GAP;
        for (int x = 1; x <= length; x++) {
            int paired = upper_left + (across[x - 1] == down[y - 1] ? MATCH : MISMATCH);
            upper_left = row[x];
            row[x] = MAX(paired, MAX(row[x], row[x - 1]) + GAP);
        }
    }
    return row[length];
}

static int score_on_device(const char *across, const char *down, int length)
{
    size_t pitch = (size_t)length + 1;
    size_t bytes = pitch * pitch * sizeof(cl_int);
    g_autofree cl_int *matrix = g_malloc0(bytes);
    for (int i = 0; i <= length; i++)
        matrix[i] = matrix[i * pitch] = i * GAP;

    g_autoptr(host) cl = host_open_own("align.cl");
    cl_mem buffers[] = {host_buffer(cl, bytes, matrix), host_buffer(cl, length, across),
                        host_buffer(cl, length, down)};
    int blocks = length / BLOCK;
    for (int diagonal = 0; diagonal < (2 * blocks) - 1; diagonal++) {
        int first = MAX(0, diagonal - blocks + 1);
        size_t count = MIN(diagonal + 1, blocks) - first;
        host_range range = {.global = {count * BLOCK}, .local = {BLOCK}};
        host_launch(cl, "align", range, BUFFER(buffers[0]), BUFFER(buffers[1]), BUFFER(buffers[2]),
                    INT(pitch), INT(diagonal), INT(first), INT(MATCH), INT(MISMATCH), INT(GAP));
    }

    cl_int score = 0;
    host_read(cl, buffers[0], bytes - sizeof score, sizeof score, &score);
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        host_check(clReleaseMemObject(buffers[i]));
    return score;
}

int main(int argc, char **argv)
{
    guint64 blocks = 0;
    if (argc != 2 || !g_ascii_string_to_unsigned(argv[1], 10, 1, MAX_BLOCKS, &blocks, NULL))
        host_fail("usage: align BLOCKS (from 1 to %d, of %d bases each)", MAX_BLOCKS, BLOCK);

    int length = (int)blocks * BLOCK;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree char *across = random_sequence(random, length);
    g_autofree char *down = random_sequence(random, length);
    int score = score_on_device(across, down, length);
    int expected = score_on_host(across, down, length);
    if (score != expected)
        host_fail("the device found the score %d, but the host %d", score, expected);
    printf("Two sequences of %d bases score %d, as they do on the host.\n", length, score);
    return 0;
}
