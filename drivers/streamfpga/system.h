/* What the back ends ask of Linux. Errors name the file and give the system's reason. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    const char *key; /* the setting that named it */
    char *path;      /* NULL unless it is open */
    int fd;
} fpga_file;

gboolean fpga_file_open(fpga_file *file, const char *key, const char *path, int flags,
                        GError **error);
void fpga_file_close(fpga_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fpga_file, fpga_file_close)

/* Sets an error from errno, and returns FALSE. `action` completes "cannot ...". */
gboolean fpga_file_fail(const fpga_file *file, const char *action, GError **error);

/* Keeps other processes from the device until the file is closed. */
gboolean fpga_file_claim(const fpga_file *file, GError **error);

/* These move all of the bytes or fail. After ETIMEDOUT they try again a few times, since that is
 * also how XDMA's driver reports a transfer that it gave up when the process was stopped. */
gboolean fpga_file_read(const fpga_file *file, void *to, size_t bytes, uint64_t offset,
                        GError **error);
gboolean fpga_file_write(const fpga_file *file, const void *from, size_t bytes, uint64_t offset,
                         GError **error);

/* Waits a few milliseconds at most for an interrupt, which the file reports as four bytes. */
gboolean fpga_file_await(const fpga_file *file, GError **error);

/* The beginning of a file, or zeros if `file` is NULL. NULL on failure. */
void *fpga_map(const fpga_file *file, size_t bytes, GError **error);
void fpga_unmap(void *mapping, size_t bytes);

/* A machine_transport's clock, for a machine that runs in real time. */
uint64_t fpga_wall_clock(void *unused);
