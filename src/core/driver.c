#include "core/driver.h"

#include "core/driver_1.h"
#include "text/embedded.h"
#include "util/error.h"
#include "util/settings.h"

#include <dlfcn.h>
#include <gmodule.h>
#include <string.h>

#define MODULE_PREFIX "streamocl-"
#define MODULE_SUFFIX ".so"

/* The user's folders come first, then the one beside an installed library, then the drivers'
 * folders of a build tree. */
static GPtrArray *driver_folders(void)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    if (socl_is_embedded())
        return folders;
    for (char **folder = socl_settings_get()->driver_path; *folder; folder++)
        g_ptr_array_add(folders, g_strdup(*folder));

    Dl_info library;
    if (!dladdr((void *)driver_folders, &library))
        return folders;
    g_autofree char *real_path = realpath(library.dli_fname, NULL);
    g_autofree char *home = g_path_get_dirname(real_path ? real_path : library.dli_fname);
    g_ptr_array_add(folders, g_build_filename(home, "streamocl", NULL));

    g_autofree char *tree = g_canonicalize_filename("../../drivers", home);
    g_autoptr(GDir) drivers = g_dir_open(tree, 0, NULL);
    for (const char *name; drivers && (name = g_dir_read_name(drivers));)
        g_ptr_array_add(folders, g_build_filename(tree, name, NULL));
    return folders;
}

char **socl_installed_drivers(void)
{
    g_autoptr(GPtrArray) folders = driver_folders();
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; socl_is_embedded() && socl_embedded_drivers[i]; i++)
        g_ptr_array_add(names, g_strdup(socl_embedded_drivers[i]->name));
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GDir) folder = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *file; folder && (file = g_dir_read_name(folder));) {
            if (g_str_has_prefix(file, MODULE_PREFIX) && g_str_has_suffix(file, MODULE_SUFFIX)) {
                const char *name = file + strlen(MODULE_PREFIX);
                g_ptr_array_add(names, g_strndup(name, strlen(name) - strlen(MODULE_SUFFIX)));
            }
        }
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

static char *find_module(const char *name, GError **error)
{
    g_autoptr(GPtrArray) folders = driver_folders();
    g_autofree char *file = g_strconcat(MODULE_PREFIX, name, MODULE_SUFFIX, NULL);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(folders->pdata[i], file, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }

    g_auto(GStrv) installed = socl_installed_drivers();
    g_autofree char *list = g_strjoinv(", ", installed);
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS,
                "%s was not found; the installed drivers are: %s", file, *list ? list : "none");
    return NULL;
}

typedef struct {
    const char *name;
    gboolean is_present;
} requirement;

static const char *first_absent(const requirement *required, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!required[i].is_present)
            return required[i].name;
    }
    return NULL;
}

/* The first required member that `driver` leaves out, or NULL. */
static const char *missing_member(const streamocl_driver *driver)
{
    gboolean is_discrete = (driver->features & STREAMOCL_DRIVER_DISCRETE_MEMORY) != 0;
#define MEMBER(name) {#name, driver->name != NULL}
    const requirement required[] = {
        MEMBER(name),
        MEMBER(open),
        MEMBER(close),
        MEMBER(allocate),
        MEMBER(release),
        MEMBER(load_kernel),
        MEMBER(unload_kernel),
        MEMBER(create_launch),
        MEMBER(destroy_launch),
        {"run", driver->run || driver->queue || driver->drain},
        {"queue", driver->queue || !(driver->drain || driver->fence)},
        {"drain", driver->drain || !driver->queue},
        {"fence", driver->fence || !(driver->poll || is_discrete)},
        {"poll", driver->poll || !driver->fence},
    };
#undef MEMBER
    return first_absent(required, G_N_ELEMENTS(required));
}

/* A full-size copy of a module's table: members that it is too old to have are NULL. */
static streamocl_driver *read_table(const streamocl_driver *table, GError **error)
{
    if (!table) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE,
                    "it does not export " STREAMOCL_DRIVER_SYMBOL);
        return NULL;
    }
    if (table->version < 1 || table->version > STREAMOCL_DRIVER_VERSION) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE,
                    "it is for version %u of the driver interface, and this runtime has 1 to %d",
                    table->version, STREAMOCL_DRIVER_VERSION);
        return NULL;
    }

    streamocl_driver driver = {0};
    memcpy(&driver, table, socl_driver_table_bytes(table));
    driver.size = sizeof driver;
    const char *missing = missing_member(&driver);
    if (missing) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE, "its table lacks `%s`", missing);
        return NULL;
    }
    return g_memdup2(&driver, sizeof driver);
}

streamocl_driver *socl_driver_load(const char *name, GError **error)
{
    for (size_t i = 0; socl_is_embedded() && socl_embedded_drivers[i]; i++)
        if (g_str_equal(socl_embedded_drivers[i]->name, name))
            return read_table(socl_embedded_drivers[i], error);

    g_autofree char *path = find_module(name, error);
    if (!path)
        return NULL;

    GModule *module = g_module_open_full(path, G_MODULE_BIND_LOCAL, error);
    if (!module)
        return NULL;

    void *table = NULL;
    g_module_symbol(module, STREAMOCL_DRIVER_SYMBOL, &table);
    streamocl_driver *driver = read_table(table, error);
    if (driver) {
        g_module_make_resident(module);
    } else {
        g_prefix_error(error, "%s cannot be used: ", path);
        g_module_close(module);
    }
    return driver;
}

gboolean socl_driver_check_info(const streamocl_device_info *info, GError **error)
{
    const streamocl_target *target = info->target ? info->target : &(streamocl_target){0};
    const requirement required[] = {
        {"description", info->description != NULL},
        {"clusters", info->clusters > 0},
        {"max_group_size", info->max_group_size > 0},
        {"memory_bytes", info->memory_bytes > 0},
        {"target.size", !info->target || target->size > offsetof(streamocl_target, core)},
        {"target", target->triple && target->cpu && target->features},
        {"target.pointer_bits", target->pointer_bits == 32 || target->pointer_bits == 64},
    };
    const char *missing = first_absent(required, G_N_ELEMENTS(required));
    if (missing)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_DEVICE, "its device has no valid `%s`", missing);
    return !missing;
}

gboolean socl_driver_check_status(const streamocl_driver *driver, streamocl_status status,
                                  const streamocl_error *failure, GError **error)
{
    if (status == STREAMOCL_OK)
        return TRUE;
    g_set_error(error, SOCL_ERROR,
                status == STREAMOCL_ERROR_MEMORY ? SOCL_ERROR_DEVICE_MEMORY : SOCL_ERROR_DEVICE,
                "driver %s: %.*s", driver->name, (int)sizeof failure->message, failure->message);
    return FALSE;
}
