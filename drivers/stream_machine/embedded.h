/* The files that embedded.S carries inside the driver. */
#pragma once

#include <stdint.h>

extern const uint8_t machine_default_yaml[], machine_default_yaml_end[];
extern const uint8_t machine_version_1_yaml[], machine_version_1_yaml_end[];
extern const uint8_t machine_firmware[], machine_firmware_end[];
