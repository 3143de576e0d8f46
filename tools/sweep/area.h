/* Estimates what a machine takes of a Xilinx 7-series FPGA. docs/codesign.md explains the model. */
#pragma once

#include "stream_machine/description.h"
#include "tool.h"

/* An object with "luts", "flip_flops", "block_rams" and "dsps"; "area", their sum in LUT
 * equivalents; and "extrapolated", the keys in which the machine is unlike all that were
 * synthesised. */
json_t *area_estimate(const machine_description *machine);

/* An object with the "mean_error" and "worst_error" of "area" on held-out machines. */
json_t *area_model_describe(void);
