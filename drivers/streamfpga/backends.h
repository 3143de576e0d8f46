/* The ways to reach the machine. Each opens only the paths that the settings name. */
#pragma once

#include "stream_machine/description.h"
#include "stream_machine/transport.h"
#include "streamfpga/settings.h"

/* What the machine's registers take up on the host's bus. */
enum { FPGA_REGISTER_BYTES = 4096 };

typedef gboolean fpga_open_fn(const fpga_settings *settings, const machine_description *description,
                              machine_transport *transport, GError **error);

/* The RTL in simulation, with a DRAM that the description times. It runs on the caller's thread,
 * and only during calls. `rtl_model` must be set. */
fpga_open_fn fpga_open_rtl;

/* Whether the file is a model of a machine of version 1. */
gboolean fpga_is_version_1(const char *path);

/* An SoC: registers and interrupt through Linux's UIO, and memory from u-dma-buf. */
fpga_open_fn fpga_open_uio;

/* A PCIe card, through the character devices of AMD's XDMA driver. */
fpga_open_fn fpga_open_xdma;

/* For those who put the simulation in a board's place: moves its DRAM to another bus address, and
 * reads its interrupt pin. */
void fpga_rtl_place(machine_transport *transport, uint64_t bus_address);
gboolean fpga_rtl_interrupts(const machine_transport *transport);
