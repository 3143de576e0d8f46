/* Keeps the host's copy of a machine's DRAM in step with the DRAM, where the host cannot simply map
 * that: on a PCIe card, or behind caches that the machine does not snoop.
 *
 *     host's copy  <-- exact bytes -->  staging  <-- whole lines -->  DRAM
 *
 * The application may write beside a window while its job runs, so nothing but the window's own
 * bytes may be read from the host's copy or written to it. Staging belongs to the mirror alone. It
 * holds what the DRAM holds, so a line that the host has not changed is never sent again.
 *
 * Not thread-safe. The functions that take windows do nothing for a NULL mirror. */
#pragma once

#include "stream_machine/transport.h"

#include <streamocl/driver.h>

typedef enum { MACHINE_TO_DRAM, MACHINE_FROM_DRAM } machine_direction;

/* Moves whole lines between staging and the DRAM. */
typedef gboolean machine_move_fn(void *data, machine_direction direction, uint32_t address,
                                 uint32_t bytes, GError **error);

/* Borrows `host` and `staging`, which have `bytes` each. */
machine_mirror *machine_mirror_new(uint8_t *host, uint8_t *staging, uint32_t bytes,
                                   machine_move_fn *move, void *data);
void machine_mirror_free(machine_mirror *self);

/* Before the machine reads the windows, or writes some of their bytes. */
gboolean machine_mirror_send(machine_mirror *self, const streamocl_window *windows, size_t count,
                             GError **error);
/* Afterwards, for those that have STREAMOCL_WINDOW_WRITE. */
gboolean machine_mirror_fetch(machine_mirror *self, const streamocl_window *windows, size_t count,
                              GError **error);
/* The machine may have written here, and the host does not care what. */
void machine_mirror_forget(machine_mirror *self, uint32_t address, uint32_t bytes);
