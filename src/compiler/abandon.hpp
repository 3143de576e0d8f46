// The way out of the compiler process, for work that must not go on.
#pragma once

#include <glib.h>

namespace socl {

// Answers the request at hand with SOCL_ERROR_CODEGEN and this message, and ends the process.
[[noreturn]] void abandon(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Likewise, with SOCL_ERROR_NO_COMPILER, since the system has denied an allocation.
[[noreturn]] void abandonForLackOfMemory();

} // namespace socl
