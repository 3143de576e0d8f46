/* Pooling layers, six loops deep. */
#include "show.h"

#include <float.h>

static void pool_max(int batch, int channels, int height, int width, int window, int stride,
                     const float *in, float *out)
{
    int rows = (height - window) / stride + 1;
    int columns = (width - window) / stride + 1;
#pragma streamocl kernel
    for (int n = 0; n < batch; n++)
        for (int c = 0; c < channels; c++)
            for (int y = 0; y < rows; y++)
                for (int x = 0; x < columns; x++) {
                    float best = -FLT_MAX;
                    for (int v = 0; v < window; v++)
                        for (int u = 0; u < window; u++) {
                            float value =
                                in[((n * channels + c) * height + y * stride + v) * width +
                                   x * stride + u];
                            if (value > best)
                                best = value;
                        }
                    out[((n * channels + c) * rows + y) * columns + x] = best;
                }
}

static void pool_padded_mean(int batch, int channels, int height, int width,
                             float in[batch][channels][height][width],
                             float out[batch][channels][height / 2][width / 2])
{
#pragma tilek kernel num_threads(4)
    for (int n = 0; n < batch; n++)
        for (int c = 0; c < channels; c++)
            for (int y = 0; y < height / 2; y++)
                for (int x = 0; x < width / 2; x++) {
                    out[n][c][y][x] = 0;
                    for (int v = -1; v <= 1; v++)
                        for (int u = -1; u <= 1; u++) {
                            if (2 * y + v < 0 || 2 * x + u < 0)
                                continue;
                            out[n][c][y][x] += in[n][c][2 * y + v][2 * x + u] / 9;
                        }
                }
}

int main(void)
{
    static float in[2 * 3 * 11 * 13];
    static float out[2 * 3 * 11 * 13];
    FILL(in, sizeof in / sizeof *in);
    for (int window = 2; window <= 3; window++) {
        pool_max(2, 3, 11, 13, window, 2, in, out);
        SHOW(out);
    }
    pool_padded_mean(2, 3, 11, 13, (void *)in, (void *)out);
    SHOW(out);
}
