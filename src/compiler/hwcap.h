/* What Linux lets a process use of an AArch64 processor. */
#pragma once

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

/* LLVM's names for the features that generated code must do without, given the values of AT_HWCAP
 * and AT_HWCAP2. The caller frees the list with g_strfreev. A pure function, on any host. */
char **socl_absent_arm_features(uint64_t hwcap, uint64_t hwcap2);

G_END_DECLS
