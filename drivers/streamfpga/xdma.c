/* The machine on a PCIe card, behind AMD's XDMA bridge in its memory-mapped mode.
 *
 * The driver's `user` device reads or writes one register in each call. Its `h2c` and `c2h` devices
 * move bytes to and from the card's bus, where the file offset is the address, and need both sides
 * to be aligned alike. An `events` device becomes readable after an interrupt. */
#include "stream_machine/controller.h"
#include "stream_machine/error.h"
#include "stream_machine/mirror.h"
#include "streamfpga/backends.h"
#include "streamfpga/system.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>

enum { POLL_US = 100, LINE = MACHINE_LINE_BYTES };

typedef struct {
    fpga_file user, h2c, c2h, events;
    uint64_t register_offset;
    uint64_t dram_address;
    uint8_t *copy;
    uint8_t *staging;
    uint32_t bytes;
    machine_mirror *mirror;
    GError *failure; /* of a register access */
} card;

static uint32_t read_register(void *data, uint32_t offset)
{
    card *self = data;
    uint32_t value = 0;
    if (self->failure || !fpga_file_read(&self->user, &value, sizeof value,
                                         self->register_offset + offset, &self->failure))
        return UINT32_MAX;
    return value;
}

static void write_register(void *data, uint32_t offset, uint32_t value)
{
    card *self = data;
    if (!self->failure)
        fpga_file_write(&self->user, &value, sizeof value, self->register_offset + offset,
                        &self->failure);
}

static gboolean wait_for_interrupt(void *data, GError **error)
{
    const card *self = data;
    if (self->failure)
        return machine_fail(error, STREAMOCL_ERROR_DEVICE, "%s", self->failure->message);
    if (self->events.path)
        return fpga_file_await(&self->events, error);
    g_usleep(POLL_US);
    return TRUE;
}

/* A signal makes the kernel's driver abort the transfer, so signals wait until it has ended. */
static gboolean move(void *data, machine_direction direction, uint32_t address, uint32_t bytes,
                     GError **error)
{
    const card *self = data;
    uint8_t *here = self->staging + address;
    uint64_t there = self->dram_address + address;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    gboolean moved = direction == MACHINE_TO_DRAM
                         ? fpga_file_write(&self->h2c, here, bytes, there, error)
                         : fpga_file_read(&self->c2h, here, bytes, there, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return moved;
}

static void close_card(void *data)
{
    card *self = data;
    g_clear_pointer(&self->mirror, machine_mirror_free);
    fpga_unmap(self->copy, self->bytes);
    fpga_unmap(self->staging, self->bytes);
    fpga_file_close(&self->events);
    fpga_file_close(&self->c2h);
    fpga_file_close(&self->h2c);
    fpga_file_close(&self->user);
    g_clear_error(&self->failure);
    g_free(self);
}

/* The kernel's driver reads and writes at any offset, even beyond the BAR, and checks only a
 * mapping's length. That check wraps around unless the mapping begins within the BAR, so this one
 * begins at 0. */
static gboolean check_register_offset(const card *self, GError **error)
{
    size_t end = self->register_offset + FPGA_REGISTER_BYTES;
    void *bar = fpga_map(&self->user, end, error);
    if (!bar)
        g_prefix_error(
            error, "xdma_register_offset: the BAR has no registers at 0x%" G_GINT64_MODIFIER "x: ",
            self->register_offset);
    fpga_unmap(bar, end);
    return bar != NULL;
}

static gboolean open_files(card *self, const fpga_settings *settings, GError **error)
{
    return fpga_file_open(&self->user, "xdma_user", settings->xdma_user, O_RDWR, error) &&
           fpga_file_claim(&self->user, error) &&
           fpga_file_open(&self->h2c, "xdma_h2c", settings->xdma_h2c, O_WRONLY, error) &&
           fpga_file_open(&self->c2h, "xdma_c2h", settings->xdma_c2h, O_RDONLY, error) &&
           (!settings->xdma_events ||
            fpga_file_open(&self->events, "xdma_events", settings->xdma_events, O_RDONLY, error));
}

/* Line 0, each line at a power of two, and the last. */
static uint32_t next_probe(uint32_t address, uint32_t bytes)
{
    return address == bytes - LINE ? bytes : MIN(MAX(2 * address, LINE), bytes - LINE);
}

/* Nothing tells how much DRAM a card has. If it has less than the description says, addresses wrap
 * around and buffers would overwrite each other. */
static gboolean probe_dram(card *self, uint32_t bytes, GError **error)
{
    for (uint32_t at = 0; at < bytes; at = next_probe(at, bytes)) {
        *(uint32_t *)(self->staging + at) = at ^ MACHINE_IDENTITY;
        if (!move(self, MACHINE_TO_DRAM, at, LINE, error))
            return FALSE;
    }
    for (uint32_t at = 0; at < bytes; at = next_probe(at, bytes)) {
        if (!move(self, MACHINE_FROM_DRAM, at, LINE, error))
            return FALSE;
        if (*(uint32_t *)(self->staging + at) != (at ^ MACHINE_IDENTITY))
            return machine_fail(error, STREAMOCL_ERROR_DEVICE,
                                "the card has no %u MiB of DRAM at 0x%" G_GINT64_MODIFIER
                                "x: check xdma_dram_address, and dram.mib in the description",
                                bytes >> 20, self->dram_address);
    }
    return TRUE;
}

/* Nothing is written to a card before it has shown itself to be a stream machine. */
static gboolean examine(card *self, const machine_transport *transport, GError **error)
{
    machine_controller controller;
    if (machine_controller_open(&controller, transport, error))
        return probe_dram(self, controller.transport.memory_bytes, error);
    if (self->failure) {
        g_clear_error(error);
        g_propagate_error(error, g_steal_pointer(&self->failure));
    }
    return FALSE;
}

static gboolean add_mirror(card *self, GError **error)
{
    self->copy = fpga_map(NULL, self->bytes, error);
    self->staging = self->copy ? fpga_map(NULL, self->bytes, error) : NULL;
    if (self->staging)
        self->mirror = machine_mirror_new(self->copy, self->staging, self->bytes, move, self);
    return self->mirror != NULL;
}

gboolean fpga_open_xdma(const fpga_settings *settings, const machine_description *description,
                        machine_transport *transport, GError **error)
{
    card *self = g_new0(card, 1);
    self->register_offset = settings->xdma_register_offset;
    self->dram_address = settings->xdma_dram_address;
    self->bytes = description->dram.mib << 20;
    if (open_files(self, settings, error) && check_register_offset(self, error) &&
        add_mirror(self, error)) {
        *transport = (machine_transport){
            .self = self,
            .read = read_register,
            .write = write_register,
            .wait = wait_for_interrupt,
            .close = close_card,
            .memory = self->copy,
            .memory_bytes = self->bytes,
            .bus_address = self->dram_address,
            .mirror = self->mirror,
            .clock = fpga_wall_clock,
        };
        if (examine(self, transport, error))
            return TRUE;
    }
    close_card(self);
    return FALSE;
}
