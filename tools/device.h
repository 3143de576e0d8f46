/* Devices and kernel files, for the commands that work without a program. */
#pragma once

#include "core/platform.h"
#include "tool.h"

/* The devices of the `drivers` (a list as in STREAMOCL_DEVICES, or NULL for the settings' own), at
 * least one, in an array of socl_device. Only the first call's `drivers` count. */
GPtrArray *open_devices(const char *drivers, GError **error);

/* Once the devices are open. The library owns the list. */
char **installed_drivers(void);

/* What `explain` and `compile` are told about a build. */
typedef struct {
    char *device;
    char *options;
    char **definitions;
    char **includes;
} build_options;

/* clang-format off */
#define BUILD_OPTION_ENTRIES(given)                                                                \
    {"device", 'd', 0, G_OPTION_ARG_STRING, &(given).device, "The driver to compile for",          \
     "DRIVER"},                                                                                    \
    {"define", 'D', 0, G_OPTION_ARG_FILENAME_ARRAY, &(given).definitions, "Define a macro",        \
     "NAME[=VALUE]"},                                                                              \
    {"include", 'I', 0, G_OPTION_ARG_FILENAME_ARRAY, &(given).includes,                            \
     "Search a folder for headers", "FOLDER"},                                                     \
    {"options", 0, 0, G_OPTION_ARG_FILENAME, &(given).options, "More options of clBuildProgram",   \
     "TEXT"}
/* clang-format on */

/* The two halves of the options that those come to, for g_free. The second begins with a space,
 * and with the folder of the file at `path`, unless that is NULL. */
char *options_with_definitions(const build_options *given);
char *include_options(const char *path, const build_options *given);

typedef struct {
    const socl_device *device;
    char *source; /* in UTF-8; NULL for SPIR-V */
    socl_module *module;
} built_file;

/* Prints the compiler's diagnostics on standard error. */
gboolean build_file(const char *path, const build_options *given, built_file *built,
                    GError **error);
void built_file_clear(built_file *built);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(built_file, built_file_clear)
