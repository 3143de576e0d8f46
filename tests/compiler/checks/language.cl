#include "check.cl"

typedef struct {
    float4 parts;
} quaternion;

__attribute__((overloadable)) float dot(quaternion a, quaternion b)
{
    return dot(a.parts, b.parts);
}

TEST(programs_may_overload_builtins)
{
    const quaternion q = {(float4)(1, 2, 3, HIDE(float, 4))};
    CHECK(dot(q, q) == 30);
}

inline int successor(int x)
{
    return x + 1;
}

TEST(inline_functions_need_no_external_definition)
{
    CHECK(successor(HIDE(int, 1)) == 2);
}

TEST(callable_kernel)
{
    r->memory[get_global_id(0)]++;
    CHECK(r->memory[get_global_id(0)] > 0);
}

TEST(kernels_call_kernels)
{
    callable_kernel(r);
    callable_kernel(r);
    CHECK(r->memory[get_global_id(0)] == 2);
}

constant int primes[] = {2, 3, 5, 7};
constant int *constant last_prime = &primes[3];

TEST(constants_point_to_constants)
{
    CHECK(last_prime[HIDE(int, -1)] == 5);
}

TEST(shuffles_ignore_high_bits)
{
    const int4 a = (int4)(10, 11, 12, 13), b = a + 10;
    const uint2 mask = (uint2)(HIDE(uint, 6), 9);
    CHECK(all(shuffle(a, mask) == (int2)(12, 11)));
    CHECK(all(shuffle2(a, b, mask) == (int2)(22, 11)));
}

TEST(traps_end_only_the_work_item)
{
    if (get_global_id(0) == HIDE(int, 3))
        __builtin_trap();
    CHECK(get_global_id(0) != 3);
}

uint first_word(const uint *words)
{
    return words[0];
}

TEST(incompatible_pointers_are_only_a_warning)
{
    uint4 words = (uint4)(HIDE(uint, 7), 1, 2, 3);
    CHECK(first_word(&words) == 7);
}
