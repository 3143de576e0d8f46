/* What a service manager may forbid. Each lasts for the rest of the process, and across execve.
 * FALSE means that this kernel, or an emulator, cannot do it. */
#pragma once

#include <glib.h>

/* The two forms of systemd's MemoryDenyWriteExecute: a seccomp filter, and PR_SET_MDWE. */
gboolean deny_write_execute_by_filter(void);
gboolean deny_write_execute_by_prctl(void);

/* The call fails with EPERM. */
gboolean deny_system_call(unsigned number);
