/* Element-wise nests, one behind the other. */
#include "show.h"

enum { COUNT = 1 << 13 };

static float a[COUNT], b[COUNT], c[COUNT];

int main(void)
{
    FILL(a, COUNT);
    for (int t = 0; t < 3; t++) {
#pragma streamocl kernel
        for (int i = 0; i < COUNT; i++)
            b[i] = a[i] * 0.3f;
#pragma streamocl kernel
        for (int i = 0; i < COUNT; i++)
            c[i] += b[i];
    }
    SHOW(b), SHOW(c);
}
