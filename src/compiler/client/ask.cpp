#include "compiler/client/ask.hpp"

#include "compiler/client/pool.hpp"
#include "compiler/protocol/channel.hpp"
#include "util/error.h"
#include "util/settings.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

namespace socl {
namespace {

// A process that ends without a reply was killed, or was a spare one whose time was up. The request
// then goes to another, until so many new ones have failed too.
constexpr int mostStarts = 4;

struct Answer {
    ReplyHeader header = {};
    std::string log;
    std::string body;
};

std::optional<Answer> converse(int socket, const char *service, llvm::StringRef inputs)
{
    const socl_settings &settings = *socl_settings_get();
    RequestHeader request = {{}, settings.compile_memory, settings.compile_seconds, inputs.size()};
    g_strlcpy(request.service, service, sizeof request.service);
    const int folder = open(".", O_PATH | O_CLOEXEC);
    const bool sent = sendBytes(socket, bytesOf(request), folder);
    if (folder >= 0)
        close(folder);
    if (!sent)
        return std::nullopt;
    // A process that has no room for the inputs says so without reading them.
    if (!sendBytes(socket, inputs))
        shutdown(socket, SHUT_WR);

    Answer answer;
    if (!receiveBytes(socket, &answer.header, sizeof answer.header))
        return std::nullopt;
    answer.log.resize(answer.header.logBytes);
    answer.body.resize(answer.header.bodyBytes);
    for (std::string *part : {&answer.log, &answer.body})
        if (!receiveBytes(socket, part->data(), part->size()))
            return std::nullopt;
    return answer;
}

std::optional<Answer> findAnswer(const char *service, llvm::StringRef inputs, GError **error)
{
    g_autoptr(GError) failure = nullptr;
    for (int starts = 0; starts < mostStarts;) {
        g_clear_error(&failure);
        Lease lease(&failure);
        starts += lease.isNew;
        if (!lease.process || (lease.isNew && !lease.process->awaitGreeting(&failure)))
            continue;
        if (std::optional<Answer> answer = converse(lease.process->socket, service, inputs)) {
            lease.keep = !answer->header.isLast;
            return answer;
        }
    }
    g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_NO_COMPILER,
                        failure ? failure->message
                                : "the compiler was killed each time that it was started");
    return std::nullopt;
}

} // namespace

std::optional<std::string> exchange(const char *service, llvm::StringRef inputs, GString *log,
                                    GError **error)
{
    // A thread that is cancelled here would keep its lease, and its callers' locks.
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    std::optional<Answer> answer = findAnswer(service, inputs, error);
    pthread_setcancelstate(cancellation, nullptr);
    if (!answer)
        return std::nullopt;
    if (log)
        g_string_append(log, answer->log.c_str());
    if (answer->header.error == ReplyHeader::noError)
        return std::move(answer->body);
    g_set_error_literal(error, SOCL_ERROR, answer->header.error, answer->body.c_str());
    return std::nullopt;
}

} // namespace socl
