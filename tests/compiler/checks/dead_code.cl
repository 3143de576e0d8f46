/* What would fail the build if it could run, and assembly without instructions. */
#include "check.cl"

int nowhere(int x);
extern constant int missing[];
constant int *constant near_missing = &missing[1];

__asm__(".error \"outside any function\"");

int never_called(int x)
{
    __asm__ volatile("mov.u32 %0, %%laneid;" : "=r"(x));
    return nowhere(x) + missing[x];
}

int add_one(int x, int way)
{
    switch (way) {
    case 1:
        __asm__ volatile("add.s32 %0, %0, 1;" : "+r"(x));
        return x;
    case 2:
        return nowhere(x);
    case 3:
        return near_missing[x];
    case 4:
        return __nvvm_read_ptx_sreg_tid_x();
    case 5:
        __asm__ goto("bra %l0;" : : : : done);
    }
done:
    return x + 1;
}

TEST(faults_behind_constant_conditions)
{
    const int x = HIDE(int, 4);
    if (0)
        __asm__("trap;");
    int enabled = 0;
    for (int i = 0; i < x; i++)
        if (enabled)
            enabled = nowhere(i);
    CHECK(add_one(x, 0) == 5 && !enabled);
}

TEST(empty_assembly_keeps_values)
{
    int x = get_global_id(0), y = HIDE(int, 9), copy;
    float real = x;
    short narrow = -3;
    global ulong *place = &r->memory[x];
    __asm__ volatile("" : : : "memory");
    __asm__ volatile("" : "+r"(x));
    __asm__(" \n\t" : "+m"(*place), "+r"(y), "+f"(real), "+r"(place) : "r"(x));
    __asm__("" : "=r"(copy) : "0"(y + 1));
    __asm__ volatile("" : "+h"(narrow), "+m"(y));
    CHECK(x == get_global_id(0) && y == 9 && copy == 10 && real == x && narrow == -3);
    CHECK(place == &r->memory[get_global_id(0)] && *place == 0);
}

TEST(empty_assembly_copies_tied_operands)
{
    const int x = HIDE(int, 5);
    int anywhere = 0, either = 0, alternatives = 0;
    __asm__("" : "=g"(anywhere) : "0"(x));
    __asm__("" : "=rm"(either) : "0"(x + 1));
    __asm__("" : "=r,r"(alternatives) : "0,0"(x + 2));
    CHECK(anywhere == 5 && either == 6 && alternatives == 7);
}

TEST(empty_assembly_does_not_jump)
{
    int x = HIDE(int, 5);
    __asm__ goto("" : : : : done);
    x++;
done:
    CHECK(x == 6);
}
