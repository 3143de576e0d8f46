#include "platforms.h"

#include "child.h"

#include <string.h>

const char *system_vendors(void)
{
    const char *folder = g_getenv("OPENCL_VENDOR_PATH");
    return folder && *folder ? folder : "/etc/OpenCL/vendors";
}

static void clear_platform(void *data)
{
    g_free(((platform *)data)->name);
    g_free(((platform *)data)->library);
}

static gboolean is_listed(const GArray *platforms, const char *library)
{
    for (guint i = 0; i < platforms->len; i++)
        if (g_str_equal(g_array_index(platforms, platform, i).library, library))
            return TRUE;
    return FALSE;
}

/* Without a `name`, it is named after its file, and left out if it is a copy of StreamOCL.
 * Returns whether the file names a library. */
static gboolean add_file(GArray *platforms, const char *path, const char *name)
{
    g_autofree char *library = NULL;
    if (!g_str_has_suffix(path, ".icd") || !g_file_get_contents(path, &library, NULL, NULL))
        return FALSE;
    library[strcspn(library, "\r\n")] = '\0';
    if (!*g_strstrip(library))
        return FALSE;
    if (!name && (strstr(library, "libstreamocl.so") || is_listed(platforms, library)))
        return TRUE;

    g_autofree char *stem = g_path_get_basename(path);
    *strrchr(stem, '.') = '\0';
    platform added = {g_strdup(name ? name : stem), g_steal_pointer(&library), NULL};
    g_array_append_val(platforms, added);
    return TRUE;
}

/* `path` is a file or a folder. Returns whether it has an ICD file. */
static gboolean add_vendors(GArray *platforms, const char *path, const char *name)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return add_file(platforms, path, name);

    GList *sorted = NULL;
    for (const char *file; (file = g_dir_read_name(folder));)
        sorted = g_list_insert_sorted(sorted, g_build_filename(path, file, NULL),
                                      (GCompareFunc)g_strcmp0);
    gboolean found = FALSE;
    for (const GList *file = sorted; file; file = file->next)
        found |= add_file(platforms, file->data, found ? NULL : name);
    g_list_free_full(sorted, g_free);
    return found;
}

GArray *list_platforms(const char *const *modes, char **peers, gboolean installed, GError **error)
{
    g_autoptr(GArray) platforms = g_array_new(FALSE, FALSE, sizeof(platform));
    g_array_set_clear_func(platforms, clear_platform);
    for (; *modes; modes++) {
        platform own = {g_strconcat("StreamOCL ", *modes, NULL), own_library(), *modes};
        g_array_append_val(platforms, own);
    }

    for (; peers && *peers; peers++) {
        g_auto(GStrv) parts = g_strsplit(*peers, "=", 2);
        if (!parts[0] || !parts[1] || !add_vendors(platforms, parts[1], parts[0])) {
            fail(error, EXIT_USAGE,
                 "--peer %s: expected NAME=PATH, with an .icd file or a folder that has one",
                 *peers);
            return NULL;
        }
    }

    if (installed) {
        if (g_getenv("OCL_ICD_VENDORS"))
            add_vendors(platforms, g_getenv("OCL_ICD_VENDORS"), NULL);
        add_vendors(platforms, system_vendors(), NULL);
    }
    return g_steal_pointer(&platforms);
}
