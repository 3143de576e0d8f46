// Ends the process, with a reply that says why, if its work crashes, aborts, overflows the stack or
// passes a limit. LLVM is built without exceptions, so nothing less would be a clean end.
#pragma once

#include "compiler/protocol/channel.hpp"

#include <glib.h>
#include <unistd.h>

namespace socl {

inline constexpr int hostSocket = STDIN_FILENO;

// Only the pages in use take up memory.
inline constexpr size_t stackBytes = size_t{256} << 20;
inline constexpr size_t stackGuardBytes = size_t{1} << 20;

// Once, at the top of the thread that works, whose stack has those sizes.
void catchFailures();

// The limits of one request, while this lives. A last reply carries what `log` holds by then.
class Limits {
public:
    Limits(const RequestHeader &request, const GString &log);
    Limits(const Limits &) = delete;
    Limits &operator=(const Limits &) = delete;
    ~Limits();
};

// The resident memory that is the process's own, or 0 where /proc is not mounted.
uint64_t residentBytes();

// Safe in a signal handler.
bool sendReply(int32_t error, bool isLast, llvm::StringRef log, llvm::StringRef body);

} // namespace socl
