#include "value.h"

kernel void store(global int *out)
{
    *out = VALUE;
}
