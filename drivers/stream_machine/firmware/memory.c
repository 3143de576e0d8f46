/* The C library's memory functions, which LLVM calls to copy and clear large objects. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;

void *memcpy(void *to, const void *from, size_t size)
{
    uint8_t *target = to;
    const uint8_t *source = from;
    if (((uintptr_t)to | (uintptr_t)from) % 4 == 0) {
        for (; size >= 4; size -= 4, target += 4, source += 4)
            *(word *)target = *(const word *)source;
    }
    while (size-- > 0)
        *target++ = *source++;
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from >= size)
        return memcpy(to, from, size); /* which copies upwards */
    while (size-- > 0)
        ((uint8_t *)to)[size] = ((const uint8_t *)from)[size];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    uint8_t *target = to;
    if ((uintptr_t)to % 4 == 0) {
        for (; size >= 4; size -= 4, target += 4)
            *(word *)target = (uint8_t)value * 0x01010101U;
    }
    while (size-- > 0)
        *target++ = value;
    return to;
}
