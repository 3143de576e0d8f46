/* systemd's MemoryDenyWriteExecute, as a seccomp filter or as PR_SET_MDWE, forbids making a mapping
 * executable afterwards. It allows mapping a file so from the start, even one that exists only in
 * memory. That is the second choice, since it needs what other systems deny: the system call, a
 * free descriptor, and room under RLIMIT_FSIZE. */
#include "executable.h"

#include "failure.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifndef MFD_NOEXEC_SEAL
#define MFD_NOEXEC_SEAL 8U /* from Linux 6.3 */
#endif

/* vm.memfd_noexec may insist on the seal, which forbids execve but not mmap. */
static int create_file(void)
{
    static const char name[] = "streamocl-kernel";
    int file = memfd_create(name, MFD_CLOEXEC | MFD_NOEXEC_SEAL);
    return file < 0 && errno == EINVAL ? memfd_create(name, MFD_CLOEXEC) : file;
}

static bool write_all(int file, const char *data, size_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
        errno = EFBIG; /* without the SIGXFSZ that would end the process */
        return false;
    }
    for (size_t done = 0; done < bytes;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(file, data + done, bytes - done));
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

/* Returns 0, or a value of errno. */
static int replace_with_file(void *pages, size_t bytes)
{
    int file = create_file();
    if (file < 0)
        return errno;
    bool mapped =
        write_all(file, pages, bytes) &&
        mmap(pages, bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
    int cause = mapped ? 0 : errno;
    close(file);
    return cause;
}

streamocl_status cpu_make_executable(void *pages, size_t bytes, streamocl_error *error)
{
    if (mprotect(pages, bytes, PROT_READ | PROT_EXEC) != 0) {
        int refusal = errno;
        int cause = replace_with_file(pages, bytes);
        if (cause != 0)
            return cpu_fail(error, STREAMOCL_ERROR_DEVICE,
                            "the system does not let this process run generated code, through "
                            "mprotect (%s) or from a memfd (%s)",
                            g_strerror(refusal), g_strerror(cause));
    }
    __builtin___clear_cache(pages, (char *)pages + bytes);
    return STREAMOCL_OK;
}
