/* There are two ways, and some systems deny either.
 *
 * Mapping a copy from a file that exists only in memory gives the code a name, which profilers
 * show. It needs the system call, a free descriptor, and room under RLIMIT_FSIZE.
 *
 * mprotect needs none of those. But systemd's MemoryDenyWriteExecute, as a seccomp filter or as
 * PR_SET_MDWE, forbids making a mapping executable afterwards. */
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

enum { MAX_NAME_BYTES = 249 }; /* of a memfd */

/* vm.memfd_noexec may insist on the seal, which forbids execve but not mmap. */
static int create_file(const char *kernel)
{
    char name[MAX_NAME_BYTES + 1];
    g_snprintf(name, sizeof name, "streamocl:%s", kernel);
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
static int replace_with_file(void *pages, size_t bytes, const char *name)
{
    int file = create_file(name);
    if (file < 0)
        return errno;
    bool mapped =
        write_all(file, pages, bytes) &&
        mmap(pages, bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
    int cause = mapped ? 0 : errno;
    close(file);
    return cause;
}

streamocl_status cpu_make_executable(void *pages, size_t bytes, const char *name, bool prefer_file,
                                     streamocl_error *error)
{
    bool in_file = prefer_file && replace_with_file(pages, bytes, name) == 0;
    if (!in_file && mprotect(pages, bytes, PROT_READ | PROT_EXEC) != 0) {
        int refusal = errno;
        int cause = replace_with_file(pages, bytes, name);
        if (cause != 0)
            return cpu_fail(error, STREAMOCL_ERROR_DEVICE,
                            "the system does not let this process run generated code, through "
                            "mprotect (%s) or from a memfd (%s)",
                            g_strerror(refusal), g_strerror(cause));
    }
    __builtin___clear_cache(pages, (char *)pages + bytes);
    return STREAMOCL_OK;
}
