/* The machine in an SoC's fabric, working in a buffer of the host's own DRAM.
 *
 * uio_pdrv_genirq offers the registers as map 0. It masks the interrupt each time that it fires,
 * until a 1 is written. u-dma-buf offers a contiguous buffer, whose bus address and size stand in
 * sysfs. Unless the machine's port snoops the caches, that buffer is a mirror's staging: cleaning
 * or invalidating a line that the application was also using would lose one side's bytes. */
#include "stream_machine/error.h"
#include "stream_machine/mirror.h"
#include "streamfpga/backends.h"
#include "streamfpga/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

enum { BASE_ALIGNMENT = 4096 };

typedef struct {
    fpga_file device;
    fpga_file sync[2]; /* by machine_direction */
    volatile uint32_t *registers;
    uint8_t *buffer;
    uint8_t *copy; /* the mirror's, if there is one */
    uint32_t bytes;
    machine_mirror *mirror;
} board;

/* Orders accesses to the buffer against those to the registers. On Arm, C's fence would do so only
 * as other processors see them. */
static void order_for_device(void)
{
#if defined(__aarch64__) || defined(__arm__)
    __asm__ volatile("dsb sy" ::: "memory");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

static uint32_t read_register(void *data, uint32_t offset)
{
    const board *self = data;
    uint32_t value = self->registers[offset / 4];
    order_for_device();
    return value;
}

static void write_register(void *data, uint32_t offset, uint32_t value)
{
    const board *self = data;
    order_for_device();
    self->registers[offset / 4] = value;
}

static gboolean wait_for_interrupt(void *data, GError **error)
{
    const board *self = data;
    const uint32_t unmask = 1;
    if (TEMP_FAILURE_RETRY(write(self->device.fd, &unmask, sizeof unmask)) < 0)
        return fpga_file_fail(&self->device, "enable the interrupt of", error);
    return fpga_file_await(&self->device, error);
}

/* One number holds the offset, the size, the direction (1 to the device, 2 from it) and a 1. */
static gboolean sync_caches(void *data, machine_direction direction, uint32_t address,
                            uint32_t bytes, GError **error)
{
    const board *self = data;
    uint32_t flags = ((direction == MACHINE_TO_DRAM ? 1 : 2) << 2) | 1;
    char command[32];
    int length = g_snprintf(command, sizeof command, "0x%08X%08X", address, bytes | flags);
    return fpga_file_write(&self->sync[direction], command, length, 0, error);
}

static void close_board(void *data)
{
    board *self = data;
    g_clear_pointer(&self->mirror, machine_mirror_free);
    fpga_unmap(self->copy, self->bytes);
    fpga_unmap(self->buffer, self->bytes);
    fpga_unmap((void *)self->registers, FPGA_REGISTER_BYTES);
    fpga_file_close(&self->sync[MACHINE_TO_DRAM]);
    fpga_file_close(&self->sync[MACHINE_FROM_DRAM]);
    fpga_file_close(&self->device);
    g_free(self);
}

static gboolean open_attribute(fpga_file *file, const fpga_settings *settings, const char *name,
                               int flags, GError **error)
{
    g_autofree char *path = g_build_filename(settings->uio_buffer_sysfs, name, NULL);
    return fpga_file_open(file, "uio_buffer_sysfs", path, flags, error);
}

static gboolean read_attribute(const fpga_settings *settings, const char *name, uint64_t *value,
                               GError **error)
{
    g_auto(fpga_file) file = {0};
    char text[32] = "";
    char *end = NULL;
    if (!open_attribute(&file, settings, name, O_RDONLY, error))
        return FALSE;
    if (read(file.fd, text, sizeof text - 1) < 0)
        return fpga_file_fail(&file, "read from", error);
    *value = g_ascii_strtoull(text, &end, 0);
    return (end != text && (*end == '\n' || *end == '\0')) ||
           machine_fail(error, STREAMOCL_ERROR_DEVICE, "%s: %s holds no number", file.key,
                        file.path);
}

static gboolean map_registers(board *self, const fpga_settings *settings, GError **error)
{
    if (!fpga_file_open(&self->device, "uio_device", settings->uio_device, O_RDWR, error) ||
        !fpga_file_claim(&self->device, error))
        return FALSE;
    self->registers = fpga_map(&self->device, FPGA_REGISTER_BYTES, error);
    return self->registers != NULL;
}

static gboolean add_mirror(board *self, const fpga_settings *settings, GError **error)
{
    if (!open_attribute(&self->sync[MACHINE_TO_DRAM], settings, "sync_for_device", O_WRONLY,
                        error) ||
        !open_attribute(&self->sync[MACHINE_FROM_DRAM], settings, "sync_for_cpu", O_WRONLY, error))
        return FALSE;
    self->copy = fpga_map(NULL, self->bytes, error);
    if (!self->copy)
        return FALSE;
    self->mirror = machine_mirror_new(self->copy, self->buffer, self->bytes, sync_caches, self);
    /* A dirty line that an earlier program left could be evicted over a core's stack. */
    return sync_caches(self, MACHINE_TO_DRAM, 0, self->bytes, error);
}

static gboolean map_buffer(board *self, const fpga_settings *settings, uint64_t *address,
                           GError **error)
{
    uint64_t size = 0;
    uint64_t coherent = 0;
    if (!read_attribute(settings, "phys_addr", address, error) ||
        !read_attribute(settings, "size", &size, error) ||
        !read_attribute(settings, "dma_coherent", &coherent, error))
        return FALSE;
    if (*address % BASE_ALIGNMENT != 0)
        return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                            "uio_buffer: its address is not a multiple of %d", BASE_ALIGNMENT);

    /* The mapping outlives the file, and keeps its lock. O_SYNC would turn the caches off. */
    g_auto(fpga_file) file = {0};
    self->bytes = MIN(size, 1U << 31) / BASE_ALIGNMENT * BASE_ALIGNMENT;
    if (!fpga_file_open(&file, "uio_buffer", settings->uio_buffer, O_RDWR, error) ||
        !fpga_file_claim(&file, error))
        return FALSE;
    self->buffer = fpga_map(&file, self->bytes, error);
    return self->buffer && (coherent || add_mirror(self, settings, error));
}

gboolean fpga_open_uio(const fpga_settings *settings,
                       const machine_description *description G_GNUC_UNUSED,
                       machine_transport *transport, GError **error)
{
    board *self = g_new0(board, 1);
    uint64_t address = 0;
    if (!map_registers(self, settings, error) || !map_buffer(self, settings, &address, error)) {
        close_board(self);
        return FALSE;
    }
    *transport = (machine_transport){
        .self = self,
        .read = read_register,
        .write = write_register,
        .wait = wait_for_interrupt,
        .close = close_board,
        .memory = self->mirror ? self->copy : self->buffer,
        .memory_bytes = self->bytes,
        .bus_address = address,
        .mirror = self->mirror,
        .clock = fpga_wall_clock,
    };
    return TRUE;
}
