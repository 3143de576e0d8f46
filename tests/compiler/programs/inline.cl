/* Each kind of inline function. UNIT, from 1 to 3, makes units that can be linked. */
#define NAMED(unit) NAME(unit)
#define NAME(unit) unit_##unit

inline kernel void shared(global int *out)
{
    local int staging[1];
    staging[0] = 7;
    barrier(CLK_LOCAL_MEM_FENCE);
    *out = staging[0];
}

#if UNIT == 3
/* This unit has an external definition of one, and borrows another. */
int plain(void)
{
    return 9;
}

int same_everywhere(void);

kernel void unit_3(global int *out)
{
    *out = plain() + same_everywhere() / 1000;
}
#else
inline int plain(void)
{
    return UNIT;
}

__attribute__((noinline)) inline int kept_apart(void)
{
    return 10 * plain();
}

__attribute__((noinline)) static inline int internal(void)
{
    return 100 * UNIT;
}

/* Clang takes this for a function that calls itself. */
inline float fabsf(float x)
{
    return __builtin_fabsf(x) * UNIT;
}

#if UNIT == 1
__attribute__((noinline)) extern inline int external(void)
{
    return 1;
}
#else
int external(void);
#endif

inline int same_everywhere(void)
{
    return 10000 * external();
}

kernel void NAMED(UNIT)(global int *out)
{
    *out = plain() + kept_apart() + internal() + (int)fabsf(-1000) + same_everywhere();
}
#endif
