/* From a machine description to the parameters of hw/stream_machine.sv. */
#pragma once

#include "stream_machine/description.h"

/* A line "NAME=VALUE" for each parameter. Fails, naming the key, if the RTL cannot be built so. */
char *fpga_parameters(const machine_description *description, GError **error);
