// What passes over the socket between a host and one of its compiler processes.
//
// The compiler greets with its build ID in hexadecimal and a zero byte. Until then the socket is
// its standard error too, so what comes in place of the greeting says why it could not start. Then
// it answers one request at a time.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>

namespace socl {

// Followed by the inputs. The host's working folder comes with it, as a descriptor.
struct RequestHeader {
    char service[16];
    uint64_t memoryLimit; // the settings compile_memory and compile_seconds
    uint64_t secondsLimit;
    uint64_t inputBytes;
};

// Followed by the build log, and then by the result or the error's message.
struct ReplyHeader {
    static constexpr int32_t noError = -1;

    int32_t error;   // or a socl_error_code
    uint32_t isLast; // the process ends now
    uint64_t logBytes;
    uint64_t bodyBytes;
};

// The argument of a process that is to end once it has been idle for a while.
inline constexpr const char *spareArgument = "--spare";

// These move all of the bytes, or fail because the other side has gone. They raise no signal, and
// are safe in a signal handler. A descriptor of -1 stands for none.
bool sendBytes(int socket, llvm::StringRef bytes, int descriptor = -1);
bool receiveBytes(int socket, void *bytes, size_t size, int *descriptor = nullptr);

template <class Header> llvm::StringRef bytesOf(const Header &header)
{
    return {reinterpret_cast<const char *>(&header), sizeof header};
}

} // namespace socl
