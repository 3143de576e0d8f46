/* Signed arithmetic that overflows. Compile with -fwrapv. */
#include "show.h"

#include <limits.h>

static int a[16], b[16][7];

int main(void)
{
    for (int i = 0; i < 16; i++)
        a[i] = INT_MAX - 3 + i;
#pragma streamocl kernel
    for (int i = 0; i < 16; i++) {
        int more = a[i];
        int less = a[i];
        long product = a[i] * 0x100000000L;
        b[i][0] = a[i] + 1 > a[i];
        b[i][1] = a[i] * 4 / 2;
        b[i][2] = -a[i] < 0;
        b[i][3] = more++ < 0;
        b[i][4] = more > a[i];
        b[i][5] = --less < a[i];
        product *= 4;
        b[i][6] = (int)(product / 2 >> 40);
    }
    SHOW(b);
}
