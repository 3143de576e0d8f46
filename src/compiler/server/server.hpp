// The compiler process's loop: it answers its host's requests, one at a time.
#pragma once

#include "compiler/protocol/services.hpp"

#include <llvm/ADT/StringMap.h>

#include <functional>

namespace socl {

// What a service may use besides its inputs.
struct Request {
    Storage &storage; // lives until the result has been sent
    GString *log;
    GError **error;
};

class Server {
public:
    // `serve` takes a Request and then the inputs. It returns the result, or nothing on failure.
    template <class Result, class... Inputs, class Function>
    void offer(Service<Result, Inputs...> service, Function serve)
    {
        services[service.name] = [serve](llvm::StringRef bytes, const Request &request) {
            auto answer = [&](Inputs &...inputs) -> std::optional<Result> {
                Archive(bytes, request.storage).copy(inputs...);
                return serve(request, inputs...);
            };
            std::tuple<Inputs...> inputs;
            const std::optional<Result> result = std::apply(answer, inputs);
            return result ? std::optional(encode(*result)) : std::nullopt;
        };
    }

    // Serves until the host has gone, and then ends the process. It takes main()'s arguments.
    [[noreturn]] void run(int argc, char **argv);

private:
    [[noreturn]] void work() const;
    bool answerRequest() const;

    llvm::StringMap<std::function<std::optional<std::string>(llvm::StringRef, const Request &)>>
        services;
    bool isSpare = false;
};

} // namespace socl
