/* Each work-item counts under a lock. One that cannot get it gives up, so that a lost release shows
 * in the count. The delay moves the release against the others' attempts. */
#define COUNT_UNDER_LOCK(name, type, attempt, release)                                             \
    kernel void name(global type *lock, global int *count, int rounds)                             \
    {                                                                                              \
        for (int round = 0; round < rounds; round++) {                                             \
            for (int attempts = 0; attempt; attempts++)                                            \
                if (attempts == 1000)                                                              \
                    return;                                                                        \
            ++*count;                                                                              \
            for (volatile int delay = round; delay > 0; delay--)                                   \
                ;                                                                                  \
            mem_fence(CLK_GLOBAL_MEM_FENCE);                                                       \
            release;                                                                               \
        }                                                                                          \
    }

COUNT_UNDER_LOCK(atomic_release, atomic_int, atomic_exchange(lock, 1), atomic_store(lock, 0))
COUNT_UNDER_LOCK(flag_release, atomic_flag, atomic_flag_test_and_set(lock), atomic_flag_clear(lock))
COUNT_UNDER_LOCK(volatile_release, volatile int, atomic_xchg(lock, 1), *lock = 0)
COUNT_UNDER_LOCK(plain_release, int, atomic_xchg(lock, 1), *lock = 0)

/* Nobody waits here. Work-item 0 counts the stores that the others' updates have left in place. */
kernel void store_among_updates(global atomic_int *word, global int *count, int rounds)
{
    for (int i = 1; i <= rounds * (int)get_global_size(0); i++) {
        if (get_global_id(0) == 0) {
            atomic_store(word, 2 * i);
            *count += atomic_fetch_xor(word, 1) / 2 == i;
        } else {
            atomic_fetch_xor(word, 1);
        }
    }
}
