// The linker routes this library's calls of these functions here, those of LLVM and libstdc++
// included; meson.build has the list. The host's calls are not affected. Outside runGuarded() they
// only pass the call on.
#include "compiler/guard/call.hpp"

#include <malloc.h>
#include <pthread.h>

using namespace socl::guard;

namespace {

// Ordinary kernels stay below this, and so do not pay for a record of their blocks. It is also
// about the most that abandoned work leaks.
constexpr int64_t unrecordedBytes = int64_t{16} << 20;

void countSection(int change)
{
    if (Call *call = currentCall())
        call->sections += change;
}

void forget(Call &call, void *block)
{
    call.heapBytes -= static_cast<int64_t>(malloc_usable_size(block));
    call.blocks.erase(block);
}

// Compilers allocate all the time, which makes this the place to check their limits.
void checkLimits(Call &call, size_t wanted)
{
    if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < call.stackLimit)
        end(call, Ending::OutOfStack);
    if (call.heapBytes > call.memoryLimit ||
        wanted > static_cast<size_t>(call.memoryLimit - call.heapBytes))
        end(call, Ending::OverMemory);
    if (call.overdue.load(std::memory_order_relaxed))
        end(call, Ending::Overdue);
}

// `obtain` gives a block of `size` bytes, which takes the place of `replaced` if that is not null.
template <class Obtain> void *allocate(size_t size, void *replaced, Obtain obtain)
{
    Call *call = currentCall();
    if (!call)
        return obtain();
    const bool isPrivate = call->sections == 0;
    if (isPrivate)
        checkLimits(*call, size);

    call->sections += 1;
    if (replaced)
        forget(*call, replaced);
    void *block = obtain();
    call->heapBytes += static_cast<int64_t>(malloc_usable_size(block));
    if (block && isPrivate && !call->lock && call->heapBytes > unrecordedBytes)
        call->blocks.insert(block);
    call->sections -= 1;

    if (!block && size != 0) {
        call->denied = true;
        if (isPrivate)
            end(*call, Ending::OutOfMemory);
    }
    return block;
}

} // namespace

#define WRAP(result, name, ...)                                                                    \
    extern "C" result __real_##name(__VA_ARGS__);                                                  \
    extern "C" result __wrap_##name(__VA_ARGS__)

// ---- Memory ----

WRAP(void *, malloc, size_t size)
{
    return allocate(size, nullptr, [=] { return __real_malloc(size); });
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return allocate(count * size, nullptr, [=] { return __real_calloc(count, size); });
}

WRAP(void *, aligned_alloc, size_t alignment, size_t size)
{
    return allocate(size, nullptr, [=] { return __real_aligned_alloc(alignment, size); });
}

WRAP(void *, realloc, void *block, size_t size)
{
    return allocate(size, block, [=] { return __real_realloc(block, size); });
}

WRAP(void, free, void *block)
{
    if (Call *call = block ? currentCall() : nullptr)
        forget(*call, block);
    __real_free(block);
}

// ---- State that threads share ----

WRAP(int, pthread_mutex_lock, pthread_mutex_t *mutex)
{
    countSection(+1);
    return __real_pthread_mutex_lock(mutex);
}

WRAP(int, pthread_mutex_unlock, pthread_mutex_t *mutex)
{
    const int status = __real_pthread_mutex_unlock(mutex);
    countSection(-1);
    return status;
}

WRAP(int, pthread_rwlock_rdlock, pthread_rwlock_t *lock)
{
    countSection(+1);
    return __real_pthread_rwlock_rdlock(lock);
}

WRAP(int, pthread_rwlock_wrlock, pthread_rwlock_t *lock)
{
    countSection(+1);
    return __real_pthread_rwlock_wrlock(lock);
}

WRAP(int, pthread_rwlock_unlock, pthread_rwlock_t *lock)
{
    const int status = __real_pthread_rwlock_unlock(lock);
    countSection(-1);
    return status;
}

WRAP(int, pthread_once, pthread_once_t *once, void (*initialise)())
{
    countSection(+1);
    const int status = __real_pthread_once(once, initialise);
    countSection(-1);
    return status;
}

// These two stand around the initialisation of a function's static variable.
WRAP(int, __cxa_guard_acquire, void *flag)
{
    countSection(+1);
    const int mustInitialise = __real___cxa_guard_acquire(flag);
    if (!mustInitialise)
        countSection(-1);
    return mustInitialise;
}

WRAP(void, __cxa_guard_release, void *flag)
{
    __real___cxa_guard_release(flag);
    countSection(-1);
}

// ---- The stack ----

// clang::isStackNearlyExhausted(). Clang expects 8 MiB, and would go on in a thread of its own,
// which nothing guards.
WRAP(bool, _ZN5clang22isStackNearlyExhaustedEv)
{
    return false;
}

// ---- Giving up ----

WRAP(void, abort)
{
    if (currentCall())
        socl::abandon("the compiler met an internal error");
    __real_abort();
}

WRAP(void, __assert_fail, const char *claim, const char *file, unsigned line, const char *function)
{
    if (currentCall())
        socl::abandon("the compiler met an internal error: '%s' is false in %s", claim, function);
    __real___assert_fail(claim, file, line, function);
}
