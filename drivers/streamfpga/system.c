#include "streamfpga/system.h"

#include "stream_machine/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AWAIT_MS = 10, /* all that a lost interrupt costs */
    /* The XDMA driver pins the pages of a transfer, and gives it a limited time. */
    MOST_BYTES_AT_ONCE = 8 << 20,
    MOST_TIMEOUTS = 3, /* in a row, of one transfer */
};

static gboolean fail_because(const fpga_file *file, const char *action, const char *reason,
                             GError **error)
{
    return machine_fail(error, STREAMOCL_ERROR_DEVICE, "%s: cannot %s %s: %s", file->key, action,
                        file->path, reason);
}

gboolean fpga_file_fail(const fpga_file *file, const char *action, GError **error)
{
    return fail_because(file, action, g_strerror(errno), error);
}

gboolean fpga_file_open(fpga_file *file, const char *key, const char *path, int flags,
                        GError **error)
{
    /* Whatever a wrong path names, neither opening nor reading it may block. */
    *file = (fpga_file){key, g_strdup(path), -1};
    file->fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->fd >= 0)
        return TRUE;
    fpga_file_fail(file, "open", error);
    g_clear_pointer(&file->path, g_free);
    return FALSE;
}

void fpga_file_close(fpga_file *file)
{
    if (file->path)
        close(file->fd);
    g_clear_pointer(&file->path, g_free);
}

gboolean fpga_file_claim(const fpga_file *file, GError **error)
{
    if (flock(file->fd, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    return errno == EWOULDBLOCK ? fail_because(file, "use", "another process has it", error)
                                : fpga_file_fail(file, "lock", error);
}

static gboolean transfer(const fpga_file *file, gboolean writes, char *data, size_t bytes,
                         uint64_t offset, GError **error)
{
    const char *action = writes ? "write to" : "read from";
    int timeouts = 0;
    for (size_t done = 0; done < bytes;) {
        size_t count = MIN(bytes - done, MOST_BYTES_AT_ONCE);
        off_t place = (off_t)(offset + done);
        ssize_t moved = TEMP_FAILURE_RETRY(writes ? pwrite(file->fd, data + done, count, place)
                                                  : pread(file->fd, data + done, count, place));
        if (moved < 0 && errno == ETIMEDOUT && ++timeouts < MOST_TIMEOUTS)
            continue;
        if (moved < 0)
            return fpga_file_fail(file, action, error);
        if (moved == 0)
            return fail_because(file, action, "it ends too soon", error);
        done += moved;
        timeouts = 0;
    }
    return TRUE;
}

gboolean fpga_file_read(const fpga_file *file, void *to, size_t bytes, uint64_t offset,
                        GError **error)
{
    return transfer(file, FALSE, to, bytes, offset, error);
}

gboolean fpga_file_write(const fpga_file *file, const void *from, size_t bytes, uint64_t offset,
                         GError **error)
{
    return transfer(file, TRUE, (char *)from, bytes, offset, error);
}

gboolean fpga_file_await(const fpga_file *file, GError **error)
{
    struct pollfd request = {file->fd, POLLIN, 0};
    uint32_t events = 0;
    int ready = poll(&request, 1, AWAIT_MS);
    if (ready == 0 || (ready > 0 && read(file->fd, &events, sizeof events) >= 0))
        return TRUE;
    return errno == EINTR || errno == EAGAIN ||
           fpga_file_fail(file, "wait for an interrupt from", error);
}

/* A device refuses a mapping that is too long, but an ordinary file would raise SIGBUS later. */
static gboolean is_shorter(const fpga_file *file, size_t bytes)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode) &&
           (size_t)status.st_size < bytes;
}

void *fpga_map(const fpga_file *file, size_t bytes, GError **error)
{
    if (file && is_shorter(file, bytes)) {
        fail_because(file, "map", "it ends too soon", error);
        return NULL;
    }
    int flags = file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file ? file->fd : -1, 0);
    if (mapping != MAP_FAILED)
        return mapping;
    if (file)
        fpga_file_fail(file, "map", error);
    else
        g_set_error(error, MACHINE_ERROR, STREAMOCL_ERROR_MEMORY,
                    "cannot reserve %zu MiB of the host's memory: %s", bytes >> 20,
                    g_strerror(errno));
    return NULL;
}

void fpga_unmap(void *mapping, size_t bytes)
{
    if (mapping)
        munmap(mapping, bytes);
}

uint64_t fpga_wall_clock(void *unused G_GNUC_UNUSED)
{
    return g_get_monotonic_time();
}
