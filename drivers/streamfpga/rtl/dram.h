/* The DRAM behind the simulated machine: an AXI slave with one port, timed as simdev's is.
 *
 * With a seed it takes every liberty that AXI gives it. Each channel stalls at random, reads and
 * writes overtake each other, a write takes effect only with its response, and write data is taken
 * before, with or after its address. */
#pragma once

#include "stream_machine/description.h"
#include "streamfpga/rtl/model.h"
#include "streamfpga/settings.h"

typedef struct rtl_dram rtl_dram;

/* Borrows `bytes`, which has the description's size. */
rtl_dram *rtl_dram_new(const fpga_settings *settings, const machine_description *description,
                       uint8_t *bytes);
void rtl_dram_free(rtl_dram *self);

/* The bus address of its first byte, at first 0. Other addresses get DECERR. */
void rtl_dram_place(rtl_dram *self, uint64_t address);

/* One cycle: sets the slave's side of the bus, and acts on the handshakes that result. */
void rtl_dram_step(rtl_dram *self, axi_bus *bus);
