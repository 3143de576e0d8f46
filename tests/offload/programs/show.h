/* Fills arrays, and prints digests of their bytes. */
#pragma once

#include <stdio.h>

#define FILL(array, count)                                                                         \
    for (int filled = 0; filled < (int)(count); filled++)                                          \
    (array)[filled] = (filled * 37 + __COUNTER__ * 11) % 101 - 50
#define SHOW(array) show(#array, array, sizeof(array))

static void show(const char *name, const void *data, size_t size)
{
    unsigned digest = 0;
    for (size_t i = 0; i < size; i++)
        digest = digest * 16777619 + ((const unsigned char *)data)[i];
    printf("%s %08x\n", name, digest);
}
