// Keeps the host alive whatever Clang, LLVM, Polly or ISL make of a kernel. Work that crashes,
// aborts, overflows its stack, or passes `compile_memory` or `compile_seconds` is abandoned, and
// becomes an error.
#pragma once

#include <glib.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <new>
#include <utility>

namespace socl {
namespace guard {
bool run(llvm::function_ref<void()> work, GError **error, bool *hostRanShort);
} // namespace guard

// Runs `work` on a very large stack, in the default floating-point environment, and returns its
// result. If it is abandoned, the result is an empty one, with SOCL_ERROR_CODEGEN in place of any
// error that `work` has set. `hostRanShort`, unless null, tells whether the host denied it memory
// or a thread, so that the same work may succeed another time.
//
// No destructor runs then, and what `work` took from malloc or new is freed. So it must own its
// LLVMContext, and hand nothing out but through its result or in GLib's memory.
template <class Work> auto runGuarded(Work work, GError **error, bool *hostRanShort = nullptr)
{
    using Result = decltype(work());
    alignas(Result) char storage[sizeof(Result)];
    Result *made = nullptr;
    if (!guard::run([&] { made = new (storage) Result(work()); }, error, hostRanShort))
        return Result{};
    Result result = std::move(*made);
    made->~Result();
    return result;
}

// The rest is for use inside runGuarded().

// Ends the work, with this message.
[[noreturn]] void abandon(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Holds a lock around long work, and lets go of it even if the work is abandoned. One at a time.
class GuardedLock {
public:
    explicit GuardedLock(GMutex &mutex);
    GuardedLock(const GuardedLock &) = delete;
    GuardedLock &operator=(const GuardedLock &) = delete;
    ~GuardedLock();
};

} // namespace socl
