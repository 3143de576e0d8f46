#include "compiler/protocol/channel.hpp"

#include <cerrno>
#include <cstring>
#include <sys/socket.h>

namespace socl {
namespace {

// One call's bytes, with room for a descriptor.
struct Message {
    Message(void *bytes, size_t size, bool hasDescriptor) : part{bytes, size}
    {
        header.msg_iov = &part;
        header.msg_iovlen = 1;
        header.msg_control = hasDescriptor ? control : nullptr;
        header.msg_controllen = hasDescriptor ? sizeof control : 0;
    }

    iovec part;
    msghdr header = {};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
};

} // namespace

bool sendBytes(int socket, llvm::StringRef bytes, int descriptor)
{
    while (!bytes.empty()) {
        Message message(const_cast<char *>(bytes.data()), bytes.size(), descriptor >= 0);
        if (cmsghdr *rights = CMSG_FIRSTHDR(&message.header)) {
            rights->cmsg_len = CMSG_LEN(sizeof descriptor);
            rights->cmsg_level = SOL_SOCKET;
            rights->cmsg_type = SCM_RIGHTS;
            std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
        }
        const ssize_t sent = sendmsg(socket, &message.header, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        bytes = bytes.drop_front(sent);
        descriptor = -1;
    }
    return true;
}

bool receiveBytes(int socket, void *bytes, size_t size, int *descriptor)
{
    for (size_t done = 0; done < size;) {
        Message message(static_cast<char *>(bytes) + done, size - done, descriptor != nullptr);
        const ssize_t received = recvmsg(socket, &message.header, MSG_CMSG_CLOEXEC);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        if (const cmsghdr *rights = CMSG_FIRSTHDR(&message.header); rights && descriptor)
            std::memcpy(descriptor, CMSG_DATA(rights), sizeof *descriptor);
        done += received;
    }
    return true;
}

} // namespace socl
