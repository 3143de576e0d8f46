#ifndef FACTOR
#include "factor.h"
#endif

kernel void scale(global int *numbers)
{
    numbers[get_global_id(0)] *= FACTOR;
}
