// Requests to the compiler process. Thread-safe.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

// Where the parts of a reply go, besides its result.
struct Reply {
    Storage &storage;
    GError **error;
    GString *log = nullptr;
};

std::optional<std::string> exchange(const char *service, llvm::StringRef inputs, GString *log,
                                    GError **error);

// Waits for the result. Besides the service's own errors there are two: SOCL_ERROR_CODEGEN if the
// compiler crashed or passed a limit, and SOCL_ERROR_NO_COMPILER if it could not start, ran out of
// memory or was killed again and again, which may be otherwise another time.
template <class Result, class... Inputs>
std::optional<Result> ask(Service<Result, Inputs...> service, const Reply &reply,
                          const std::common_type_t<Inputs> &...inputs)
{
    const auto bytes = exchange(service.name, encode(inputs...), reply.log, reply.error);
    return bytes ? decode<Result>(*bytes, reply.storage) : std::nullopt;
}

} // namespace socl
