/* Heat spreads over a plate. This is plain C, and `streamocl offload` turns it into OpenCL:
 *
 *     streamocl offload offload.c -o heat.c
 *     cc -O2 heat.c -o heat -lOpenCL
 *     streamocl run -- ./heat 4096 100
 */
#include <stdio.h>
#include <stdlib.h>

/* The grids stay on the device for all steps, so each step streams behind the one before. */
static float *spread(int size, int steps, float *now, float *next)
{
    for (int step = 0; step < steps; step++) {
#pragma streamocl kernel
        for (int y = 1; y < size - 1; y++)
            for (int x = 1; x < size - 1; x++) {
                int at = y * size + x;
                next[at] = 0.25f * (now[at - size] + now[at - 1] + now[at + 1] + now[at + size]);
            }
        float *old = now;
        now = next;
        next = old;
    }
    return now;
}

int main(int argc, char **argv)
{
    int size = argc > 1 ? atoi(argv[1]) : 1024;
    int steps = argc > 2 ? atoi(argv[2]) : 100;
    size_t cells = (size_t)size * (size_t)size;
    float *grids = size >= 1 && size <= 32768 ? calloc(2 * cells, sizeof *grids) : NULL;
    if (!grids) {
        fprintf(stderr,
                "usage: %s [SIZE [STEPS]], where the size is 1 to 32768 and fits in memory\n",
                argv[0]);
        return 2;
    }
    for (int x = 0; x < size; x++) /* the top edge is hot */
        grids[x] = grids[cells + x] = 100;

    const float *plate = spread(size, steps, grids, grids + cells);
    double heat = 0;
    for (size_t i = 0; i < cells; i++)
        heat += plate[i];
    printf("heat after %d steps: %.6f\n", steps, heat);
    free(grids);
    return 0;
}
