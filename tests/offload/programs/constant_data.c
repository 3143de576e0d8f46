/* A store that never happens, to memory that is read-only, and one that happens only far into it.
 */
#include "show.h"

enum { COUNT = 20000 };

static void clamp(int *values)
{
#pragma streamocl kernel
    for (int i = 0; i < COUNT; i++)
        if (values[i] < 0)
            values[i] = 0;
}

int main(void)
{
    static const int fixed[COUNT] = {1, 2, 3};
    static int late[COUNT] = {[COUNT / 2] = -1, [COUNT - 1] = -2};
    clamp((int *)fixed);
    clamp(late);
    SHOW(fixed), SHOW(late);
}
