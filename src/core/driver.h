/* Finding driver modules, and refusing those that break the interface. */
#pragma once

#include <glib.h>
#include <streamocl/driver.h>

/* The names of all drivers that could be loaded, for g_strfreev. */
char **socl_installed_drivers(void);

/* Loads a driver for good. Returns a copy of its table with all of today's members, for g_free. */
streamocl_driver *socl_driver_load(const char *name, GError **error);

/* Whether `open` has filled in all that the runtime relies on. */
gboolean socl_driver_check_info(const streamocl_device_info *info, GError **error);

/* Whether a hook succeeded. If not, turns its `failure` into `error`. */
gboolean socl_driver_check_status(const streamocl_driver *driver, streamocl_status status,
                                  const streamocl_error *failure, GError **error);
