/* The identity of this build. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The linker's hash of the calling library or program, which is never freed, or NULL if it left
 * none. */
G_GNUC_INTERNAL GBytes *socl_build_id(void);

G_END_DECLS
