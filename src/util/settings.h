/* Settings, from STREAMOCL_* variables and the YAML file. The variable wins. */
#pragma once

#include "util/export.h"
#include "util/log.h"

#include <glib.h>
#include <stdint.h>

G_BEGIN_DECLS

typedef enum { SOCL_MODE_STREAM, SOCL_MODE_NORMAL, SOCL_MODE_LAZY } socl_mode;

/* Paths are NULL when unset; lists end with NULL and are never NULL themselves. */
typedef struct {
    socl_mode mode;
    gboolean lazy_host_pointers; /* the program looks at their memory only while it is mapped */
    char **devices;
    gboolean pose_as_gpu; /* device_type: gpu */
    char **driver_path;
    char *lldg;
    char *trace;
    char *record;
    uint64_t lldg_width; /* the most nodes of one launch; 0: one for each work-group */
    uint64_t lldg_commands;
    char *stats;
    gboolean stats_traffic;
    gboolean check;
    gboolean fuse;       /* false: no pass rewrites the retained graph */
    uint64_t fuse_after; /* bytes that a chain touches before its fused code is compiled */
    char *cache_dir;     /* NULL only if there is no usable default */
    uint64_t cache_size; /* bytes; 0 turns the cache off */
    socl_log_level log;
    uint64_t tile_size; /* bytes that a tile touches; 0 derives it from the device's caches */
    gboolean vectorize; /* false compiles one work-item at a time */
    gboolean debug;     /* every program is compiled as with -g -cl-opt-disable */
    char **print_after; /* NULL if unset */
    gboolean verify_each;
    char *compiler;         /* NULL: the one beside the library */
    char *spirv_translator; /* NULL: the one beside the compiler, or on PATH */
    /* For each step of a compilation; 0: no limit. */
    uint64_t compile_memory;
    uint64_t compile_seconds;
} socl_settings;

/* The process's settings, read on first use. Never NULL: what was bad keeps its default. */
SOCL_EXPORT const socl_settings *socl_settings_get(void);

/* What was wrong with the settings, or NULL. It has been printed on standard error, whatever the
 * log level, and the platform then offers no device. */
SOCL_EXPORT const GError *socl_settings_error(void);

/* STREAMOCL_<DRIVER>_<KEY>, or `key` in the driver's section of the file, or NULL. */
SOCL_EXPORT const char *socl_settings_driver_value(const char *driver, const char *key);

/* For use once `driver` has opened: fails if its section has a key that it never asked for. */
SOCL_EXPORT gboolean socl_settings_check_driver(const char *driver, GError **error);

/* Fails if the file has a section for none of the `installed` drivers, a list that ends with NULL.
 */
SOCL_EXPORT gboolean socl_settings_check_sections(const char *const *installed, GError **error);

/* `value` is as it was written, and NULL if unset. `origin` is "default", a variable's name or
 * "FILE:LINE". */
typedef void socl_setting_fn(void *data, const char *key, const char *value, const char *origin);

/* Visits the runtime's settings, and then as "driver.key" those that open drivers asked for. */
SOCL_EXPORT void socl_settings_list(socl_setting_fn *visit, void *data);

G_END_DECLS
