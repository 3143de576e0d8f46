/* Faults in words. */
#pragma once

#include "stream_machine/architecture.h"

#include <streamocl/core.h>

/* What the registers CAUSE and VALUE say. The caller frees it. */
char *machine_explain_fault(machine_fault_cause cause, uint32_t value, const streamocl_core *core);
