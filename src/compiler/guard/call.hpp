// One call of runGuarded(), as the parts of this folder share it.
#pragma once

#include "compiler/guard/block_set.hpp"
#include "compiler/guard/guard.hpp"

#include <atomic>
#include <csetjmp>

namespace socl::guard {

enum class Ending { Returned, Refused, Crashed, OutOfStack, OverMemory, OutOfMemory, Overdue };

// Until its thread ends, others touch only `overdue`.
struct Call {
    llvm::function_ref<void()> work;
    int64_t memoryLimit = 0;
    uintptr_t stackLimit = 0; // below this address the stack is all but used up

    std::atomic<bool> overdue = false;
    // How many locks, once-only initialisations and allocations are under way. Shared state may be
    // half changed then, so the work is not stopped, and what it allocates is never taken back.
    volatile int sections = 0;
    GMutex *lock = nullptr; // of a GuardedLock

    int64_t heapBytes = 0;
    bool denied = false; // an allocation has failed, however the work then ended
    BlockSet blocks;     // what to free if the work is abandoned

    std::jmp_buf escape = {};
    Ending ending = Ending::Returned;
    int signal = 0;        // that crashed it
    char reason[512] = {}; // for which it was refused
};

// The call that this thread serves, or null. These two are safe in a signal handler.
Call *currentCall();
[[noreturn]] void end(Call &call, Ending ending);

} // namespace socl::guard
