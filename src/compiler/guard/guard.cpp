// The work gets a thread, and the caller watches that thread's clock. The other limits are checked
// in wrappers.cpp, and faults arrive in signals.cpp. All of them leave the work by longjmp, since
// LLVM is built without exceptions.
#include "compiler/guard/call.hpp"
#include "compiler/guard/signals.hpp"
#include "util/error.h"
#include "util/settings.h"

#include <llvm/Support/ErrorHandling.h>

#include <cerrno>
#include <cfenv>
#include <cstdarg>
#include <cstdio>
#include <malloc.h>
#include <mutex>

namespace socl {
namespace guard {
namespace {

// Only the pages in use take up memory.
constexpr size_t stackBytes = size_t{256} << 20;
// Kept for the C library, which must not run out of stack while it holds a lock.
constexpr size_t stackReserve = size_t{1} << 20;
constexpr size_t stackGuardBytes = size_t{1} << 20;
constexpr long watchPeriodNs = 100'000'000;
constexpr long interruptPeriodNs = 1'000'000;

// Not thread_local, whose first use in a thread allocates.
pthread_key_t callKey;
std::atomic<bool> hasCallKey;

void onFatalError(void * /*data*/, const char *reason, bool /*crashDiagnostics*/)
{
    if (currentCall())
        abandon("LLVM failed: %s", reason);
    g_printerr("streamocl: LLVM failed: %s\n", reason);
}

void onBadAlloc(void *data, const char *reason, bool crashDiagnostics)
{
    if (Call *call = currentCall())
        call->denied = true;
    onFatalError(data, reason, crashDiagnostics);
}

void initialise()
{
    hasCallKey = pthread_key_create(&callKey, nullptr) == 0;
    llvm::install_fatal_error_handler(onFatalError);
    llvm::install_bad_alloc_error_handler(onBadAlloc);
}

void *serve(void *data)
{
    Call &call = *static_cast<Call *>(data);
    call.stackLimit =
        reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stackBytes + stackReserve;
    std::fesetenv(FE_DFL_ENV);
    const FaultStack faultStack;
    if (setjmp(call.escape) == 0) { // NOLINT(cert-err52-cpp)
        pthread_setspecific(callKey, &call);
        call.work();
    }
    pthread_setspecific(callKey, nullptr);
    if (call.lock)
        g_mutex_unlock(call.lock);
    return nullptr;
}

// GThread cannot be given a stack size.
int start(Call &call, pthread_t &thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stackBytes);
    pthread_attr_setguardsize(&attributes, stackGuardBytes);
    const int status = hasCallKey ? pthread_create(&thread, &attributes, serve, &call) : EAGAIN;
    pthread_attr_destroy(&attributes);
    return status;
}

bool joinWithin(pthread_t thread, long periodNs)
{
    timespec deadline = {};
    clock_gettime(CLOCK_REALTIME, &deadline);
    const long nanoseconds = deadline.tv_nsec + periodNs;
    deadline = {deadline.tv_sec + (nanoseconds / 1'000'000'000), nanoseconds % 1'000'000'000};
    return pthread_timedjoin_np(thread, nullptr, &deadline) != ETIMEDOUT;
}

// The processor's time, so that a busy or suspended machine fails no build.
uint64_t secondsUsedBy(pthread_t thread)
{
    clockid_t clock = 0;
    timespec used = {};
    if (pthread_getcpuclockid(thread, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec;
}

void watch(Call &call, pthread_t thread, uint64_t seconds)
{
    while (!joinWithin(thread, call.overdue ? interruptPeriodNs : watchPeriodNs)) {
        if (call.overdue) // and it has not allocated since
            FaultHandlers::interrupt(thread);
        else if (seconds != 0 && secondsUsedBy(thread) >= seconds)
            call.overdue = true;
    }
}

std::string explain(const Call &call, const socl_settings &settings)
{
    switch (call.ending) {
    case Ending::Crashed:
        return std::string("the compiler crashed: ") + g_strsignal(call.signal);
    case Ending::OutOfStack:
        return "the program is nested too deeply for the compiler's stack of " +
               std::to_string(stackBytes >> 20) + " MiB";
    case Ending::OverMemory:
        return "the compiler needs more than " + std::to_string(settings.compile_memory >> 20) +
               " MiB of memory, which is the setting compile_memory";
    case Ending::OutOfMemory:
        return "the compiler ran out of memory";
    case Ending::Overdue:
        return "the compiler needs more than " + std::to_string(settings.compile_seconds) +
               " s, which is the setting compile_seconds";
    default:
        return call.reason;
    }
}

} // namespace

Call *currentCall()
{
    return hasCallKey ? static_cast<Call *>(pthread_getspecific(callKey)) : nullptr;
}

void end(Call &call, Ending ending)
{
    pthread_setspecific(callKey, nullptr);
    call.ending = ending;
    std::longjmp(call.escape, 1); // NOLINT(cert-err52-cpp)
}

bool run(llvm::function_ref<void()> work, GError **error, bool *hostRanShort)
{
    static std::once_flag once;
    std::call_once(once, initialise);
    const socl_settings &settings = *socl_settings_get();
    Call call;
    call.work = work;
    // Half the range leaves room for what the work frees of others' memory.
    call.memoryLimit =
        static_cast<int64_t>(std::min<uint64_t>(settings.compile_memory - 1, INT64_MAX / 2) + 1);

    const FaultHandlers handlers;
    pthread_t thread{};
    const int status = start(call, thread);
    if (status == 0)
        watch(call, thread, settings.compile_seconds);
    if (hostRanShort)
        *hostRanShort = status != 0 || call.denied;
    if (status != 0) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_HOST_MEMORY,
                    "cannot start the compiler's thread: %s", g_strerror(status));
        return false;
    }
    if (call.ending == Ending::Returned)
        return true;

    call.blocks.freeBlocks();
    if (call.blocks.everUsed())
        malloc_trim(0);
    g_clear_error(error);
    g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, explain(call, settings).c_str());
    return false;
}

} // namespace guard

void abandon(const char *format, ...)
{
    guard::Call &call = *guard::currentCall();
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(call.reason, sizeof call.reason, format, arguments);
    va_end(arguments);
    end(call, guard::Ending::Refused);
}

GuardedLock::GuardedLock(GMutex &mutex)
{
    guard::Call &call = *guard::currentCall();
    call.sections += 1;
    g_mutex_lock(&mutex);
    call.lock = &mutex;
    call.sections -= 1;
}

GuardedLock::~GuardedLock()
{
    guard::Call &call = *guard::currentCall();
    call.sections += 1;
    g_mutex_unlock(std::exchange(call.lock, nullptr));
    call.sections -= 1;
}

} // namespace socl
