#include "show.h"

#ifndef COUNT
#define COUNT 4
#endif

int main(void)
{
    int a[16] = {0};
#pragma streamocl kernel
    for (int i = 0; i < COUNT; i++)
        a[i] = COUNT;
    SHOW(a);
}
