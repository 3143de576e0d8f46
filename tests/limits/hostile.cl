/* Programs that would take a compiler down. A build option chooses one. */
// clang-format off
#define TWICE(...) __VA_ARGS__ __VA_ARGS__
#define TIMES_16(...) TWICE(TWICE(TWICE(TWICE(__VA_ARGS__))))
#define TIMES_256(...) TIMES_16(TIMES_16(__VA_ARGS__))
#define TIMES_64K(...) TIMES_256(TIMES_256(__VA_ARGS__))
#define TIMES_1M(...) TIMES_16(TIMES_64K(__VA_ARGS__))

/* Each level expands the one below sixteen times. */
#define LEVEL_1 LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF LEAF
#define LEVEL_2 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1 LEVEL_1
#define LEVEL_3 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2 LEVEL_2
#define LEVEL_4 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3 LEVEL_3
#define LEVEL_5 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4 LEVEL_4
#define LEVEL_6 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5 LEVEL_5

#if defined(deep_operators)
#define BODY out[0] = TIMES_1M(!) out[1];

#elif defined(deep_declarator)
#define BODY int TIMES_64K(*) array[TIMES_1M(!) 1];

#elif defined(deep_brackets)
#define LEAF (
#define BODY out[0] = LEVEL_3

#elif defined(deep_statements)
#define BODY TIMES_64K(switch (0));

#elif defined(deep_condition)
#if TIMES_1M(- - - -) 1
#endif

#elif defined(deep_types)
#define BODY int array TIMES_64K([1][1]);

#elif defined(macro_bomb)
#define LEAF
LEVEL_6

#elif defined(token_bomb)
#define LEAF ; ; ; ; ; ; ; ; ; ; ; ; ; ; ; ; ;
LEVEL_5

#elif defined(argument_bomb)
TIMES_1M(TIMES_1M(;))

#elif defined(include_bomb)
#include "twice.h"

#elif defined(include_pipe)
#include "pipe"

#elif defined(include_large)
#include "large"

#elif defined(warning_flood)
#define BODY TIMES_64K(1;) out[0] = 42;

#elif defined(debug_pragmas)
#pragma clang __debug crash
#pragma clang __debug parser_crash
#pragma clang __debug assert
#pragma clang __debug llvm_fatal_error
#pragma clang __debug llvm_unreachable
#pragma clang __debug overflow_stack
#pragma clang __debug macro TWICE
#pragma clang module build other

#elif defined(huge_initialiser)
constant int table[] = {[0 ... 1 << 30] = 1};

#elif defined(huge_constant)
constant int table[1L << 32] = {1};
#define BODY out[0] = table[out[1]];

#elif defined(huge_private)
#define BODY int array[1L << 40]; array[out[0]] = 1; out[0] = array[out[1]];

#elif defined(huge_local)
#define BODY local int array[1L << 58]; array[out[0]] = 1; out[0] = array[out[1]];

#elif defined(huge_argument)
typedef struct { char bytes[(1L << 32) - 64]; } large;
kernel void other(large value) {}

#elif defined(huge_unrolling)
#define BODY                                                                                       \
    _Pragma("unroll 100000") for (int i = 0; i < out[1]; i++)                                      \
        _Pragma("clang loop unroll(full)") for (int j = 0; j < 900000; j++)                        \
            out[i & 7] += out[j & 7] * j;                                                          \
    out[0] = 42;

#elif defined(inlining_bomb)
#define FOUR(f, x) f(f(f(f(x))))
#define LAYER(name, below) int name(int x) { return FOUR(below, x); }
#define WIDE(name, below) int name(int x) { TIMES_256(x = FOUR(below, x);) return x; }
int square(int x) { return x * x + 1; }
LAYER(first, square) WIDE(second, first) WIDE(third, second) WIDE(fourth, third)
#define BODY out[0] = fourth(out[0]);

#elif defined(recursion)
int down(int x) { return x ? down(x - 1) : 0; }
#define BODY out[0] = down(out[1]);

#elif defined(assembly)
#define BODY __asm__("nop");

#elif defined(stack_walk)
#define BODY out[0] = (long)__builtin_return_address(5);

#elif defined(false_intrinsic)
int fuse(int) __asm__("llvm.fma");
#define BODY out[0] = fuse(1);

#elif defined(costly_to_optimise)
#define LOOP _Pragma("unroll") for (int i = 0; i < 1000; i++) out[out[1]] += i;
#define BODY TIMES_256(LOOP) out[0] = 42;
#endif

#ifndef BODY
#define BODY out[0] = 42;
#endif

kernel void hostile(global int *out)
{
    BODY
}
