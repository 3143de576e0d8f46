// Memory and time are sampled, by a timer that runs only while the process does. A limit that made
// allocations fail would be exact, but ISL goes on after some of those.
#include "compiler/server/limits.hpp"

#include "compiler/abandon.hpp"
#include "util/error.h"

#include <llvm/Support/ErrorHandling.h>

#include <cerrno>
#include <cinttypes>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <fcntl.h>
#include <new>
#include <sys/time.h>

namespace socl {
namespace {

constexpr suseconds_t samplePeriodUs = 4000;
constexpr size_t handlerStackBytes = size_t{64} << 10;

int memoryFigures = -1; // /proc/self/statm
uintptr_t stackEnd;

// Of the request at hand.
const GString *buildLog;
RequestHeader limits;
uint64_t residentAtStart;
double secondsAtStart;

// The processor's time, so that a busy or suspended machine fails no build.
double secondsUsed()
{
    timespec used = {};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
}

void setTimer(suseconds_t periodUs)
{
    const itimerval timer = {{0, periodUs}, {0, periodUs}};
    setitimer(ITIMER_PROF, &timer, nullptr);
}

[[noreturn]] void end(socl_error_code code, const char *reason)
{
    setTimer(0);
    sendReply(code, true, buildLog ? llvm::StringRef(buildLog->str, buildLog->len) : "", reason);
    _exit(1);
}

void onSample(int /*signal*/)
{
    const int interrupted = errno;
    const uint64_t resident = std::max(residentBytes(), residentAtStart);
    if (limits.memoryLimit != 0 && resident - residentAtStart > limits.memoryLimit)
        abandon("the compiler needs more than %" PRIu64
                " MiB of memory, which is the setting compile_memory",
                limits.memoryLimit >> 20);
    if (limits.secondsLimit != 0 &&
        secondsUsed() - secondsAtStart >= static_cast<double>(limits.secondsLimit))
        abandon("the compiler needs more than %" PRIu64 " s, which is the setting compile_seconds",
                limits.secondsLimit);
    errno = interrupted;
}

void onFault(int signal, siginfo_t *fault, void * /*context*/)
{
    if (fault->si_code <= 0 && fault->si_pid != getpid())
        _exit(1); // another process sent it, so it says nothing about the request
    if (signal == SIGABRT)
        abandon("the compiler met an internal error");
    const auto address = reinterpret_cast<uintptr_t>(fault->si_addr);
    if (signal == SIGSEGV && address - (stackEnd - stackGuardBytes) < 2 * stackGuardBytes)
        abandon("the program is nested too deeply for the compiler's stack of %zu MiB",
                stackBytes >> 20);
    abandon("the compiler crashed: %s", sigdescr_np(signal));
}

// GLib reports an error only when an allocation has failed.
void onGLibError(const char * /*domain*/, GLogLevelFlags /*level*/, const char * /*message*/,
                 void * /*data*/)
{
    abandonForLackOfMemory();
}

} // namespace

void catchFailures()
{
    memoryFigures = open("/proc/self/statm", O_RDONLY);
    stackEnd = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stackBytes;

    static char handlerStack[handlerStackBytes];
    const stack_t alternative = {handlerStack, 0, sizeof handlerStack};
    sigaltstack(&alternative, nullptr);
    struct sigaction action = {};
    sigfillset(&action.sa_mask);
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    action.sa_handler = onSample;
    sigaction(SIGPROF, &action, nullptr);
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = onFault;
    for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
        sigaction(signal, &action, nullptr);

    std::set_new_handler(abandonForLackOfMemory);
    g_log_set_handler("GLib", static_cast<GLogLevelFlags>(G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL),
                      onGLibError, nullptr);
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { abandonForLackOfMemory(); });
    llvm::install_fatal_error_handler(
        [](void *, const char *reason, bool) { abandon("LLVM failed: %s", reason); });
}

Limits::Limits(const RequestHeader &request, const GString &log)
{
    buildLog = &log;
    limits = request;
    residentAtStart = residentBytes();
    secondsAtStart = secondsUsed();
    setTimer(samplePeriodUs);
}

Limits::~Limits()
{
    setTimer(0);
    buildLog = nullptr;
}

uint64_t residentBytes()
{
    char figures[128] = {}; // in pages: all, resident, those of them that files hold, ...
    if (pread(memoryFigures, figures, sizeof figures - 1, 0) <= 0)
        return 0;
    char *rest = nullptr;
    std::strtoull(figures, &rest, 10);
    const uint64_t resident = std::strtoull(rest, &rest, 10);
    return (resident - std::strtoull(rest, nullptr, 10)) * getpagesize();
}

bool sendReply(int32_t error, bool isLast, llvm::StringRef log, llvm::StringRef body)
{
    const ReplyHeader header = {error, isLast, log.size(), body.size()};
    return sendBytes(hostSocket, bytesOf(header)) && sendBytes(hostSocket, log) &&
           sendBytes(hostSocket, body);
}

void abandon(const char *format, ...)
{
    char reason[1024];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    end(SOCL_ERROR_CODEGEN, reason);
}

void abandonForLackOfMemory()
{
    end(SOCL_ERROR_NO_COMPILER, "the compiler ran out of memory");
}

} // namespace socl

// The linker routes these calls here. NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)

extern "C" void __wrap___assert_fail(const char *claim, const char * /*file*/, unsigned /*line*/,
                                     const char *function)
{
    socl::abandon("the compiler met an internal error: '%s' is false in %s", claim, function);
}

// clang::isStackNearlyExhausted(). Clang expects 8 MiB, and would go on in a thread with no more.
extern "C" bool __wrap__ZN5clang22isStackNearlyExhaustedEv()
{
    return false;
}

// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)
