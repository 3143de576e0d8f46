/* FAULT chooses what is wrong. */
int elsewhere(int x);
extern constant int table[];

int ping(int x);

int pong(int x)
{
    return ping(x - 1);
}

int ping(int x)
{
    return x ? pong(x) : 0;
}

typedef struct {
    int x;
} pair;

#if FAULT == 7
__attribute__((overloadable)) pair min(pair a);
#endif

kernel void faulty(global int *out)
{
#if FAULT == 1
    *out = undeclared;
#elif FAULT == 2
    *out = elsewhere(1);
#elif FAULT == 3
    *out = table[1];
#elif FAULT == 4
    *out = ping(*out);
#elif FAULT == 5
    __asm__("nop");
#elif FAULT == 6
    *out = __nvvm_read_ptx_sreg_tid_x();
#elif FAULT == 7
    *out = min((pair){1}).x;
#elif FAULT == 8
#warning a mere warning
#elif FAULT == 9
#pragma clang __debug parser_crash
#pragma clang __debug llvm_fatal_error
#elif FAULT == 10
    void maybe_assembly(int on);
    maybe_assembly(0);
    maybe_assembly(*out);
#elif FAULT == 11
    extern constant int *constant in_table;
    *out = *out ? in_table[*out] : 0;
#elif FAULT == 12
    __asm__ goto("bra %l0;" : : : : done);
    *out = 1;
done:;
#endif
}

void maybe_assembly(int on)
{
    if (on)
        __asm__("nop");
}

constant int *constant in_table = &table[1];

#if FAULT == 13
static kernel void hidden(void) {}
#endif
