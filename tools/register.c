/* streamocl register
 *
 * An ICD loader reads a folder of files, each of which names a library. Ours is called after a
 * digest of its own text. That tells it from a package's or a user's file without any record, and
 * lets two installations stay out of each other's way. */
#include "child.h"
#include "platforms.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean undoes;

static const GOptionEntry options[] = {
    {"undo", 0, 0, G_OPTION_ARG_NONE, &undoes, "Remove what registering wrote", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
    const char *library;
    json_t *steps;
    gboolean has_failed;
} registration;

/* `path` and `reason` may be NULL. */
static void record(registration *work, const char *loader, const char *outcome, const char *path,
                   const char *reason)
{
    json_array_append_new(work->steps,
                          json_pack("{ss ss so so}", "loader", loader, "outcome", outcome, "path",
                                    text_value(path), "reason", text_value(reason)));
    work->has_failed |= g_str_equal(outcome, "failed");
}

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

/* ---- One folder ---- */

static char *file_name_for(const char *library)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, library, -1);
    return g_strdup_printf("streamocl-%.8s.icd", digest);
}

/* The library that an ICD file names, or NULL. */
static char *library_in(const char *path)
{
    char *text = NULL;
    if (!g_str_has_suffix(path, ".icd") || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    return g_strchomp(text);
}

/* Removes this installation's file if it undoes, and in any case the files that this user
 * registered for libraries that have since moved or gone. Returns whether a file names ours. */
static gboolean survey(registration *work, const char *loader, const char *folder)
{
    gboolean is_named = FALSE;
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *library = library_in(path);
        GStatBuf status;
        if (!library || g_lstat(path, &status) != 0)
            continue;
        g_autofree char *registered_name = file_name_for(library);
        gboolean is_registered = S_ISREG(status.st_mode) && g_str_equal(name, registered_name);
        gboolean is_ours = g_str_equal(library, work->library);
        gboolean is_stale =
            status.st_uid == geteuid() && access(library, F_OK) != 0 && errno == ENOENT;

        if (is_registered && (is_ours ? undoes : is_stale)) {
            if (g_unlink(path) == 0)
                record(work, loader, "removed", path, is_ours ? NULL : "its library is gone");
            else
                record(work, loader, "failed", path, g_strerror(errno));
        } else if (is_ours) {
            is_named = TRUE;
            record(work, loader, "present", path, undoes ? "register did not write it" : NULL);
        } else if (!undoes && strstr(library, "libstreamocl.so") && S_ISREG(status.st_mode)) {
            record(work, loader, "left", path, "it names another StreamOCL");
        }
    }
    return is_named;
}

/* Returns 0 or an errno. It replaces nothing, and follows no link in the file's place. */
static int create(const char *folder, const char *path, const char *library)
{
    if (g_mkdir_with_parents(folder, 0755) != 0)
        return errno;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (file < 0)
        return errno;
    int cause = dprintf(file, "%s\n", library) < 0 ? errno : 0;
    if (close(file) != 0 && cause == 0)
        cause = errno;
    if (cause != 0)
        g_unlink(path);
    return cause;
}

/* Registers, or undoes that. Returns whether a file in the folder names our library. A folder that
 * `may_be_locked` is no failure if the user cannot write to it. */
static gboolean visit(registration *work, const char *loader, const char *folder,
                      gboolean may_be_locked)
{
    gboolean is_named = survey(work, loader, folder);
    if (is_named || undoes)
        return is_named;

    g_autofree char *name = file_name_for(work->library);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int cause = create(folder, path, work->library);
    if (cause == 0)
        record(work, loader, "written", path, NULL);
    else if (may_be_locked && (cause == EACCES || cause == EPERM || cause == EROFS))
        record(work, loader, "skipped", folder, g_strerror(cause));
    else
        record(work, loader, "failed", path, g_strerror(cause));
    return cause == 0;
}

/* ---- The system's loader ---- */

/* OCL_ICD_VENDORS hides the folder that the loader has read so far, so the user's has links to the
 * platforms there. */
static void link_other_platforms(const char *hidden, const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(hidden, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *target = g_canonicalize_filename(name, hidden);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".icd") && symlink(target, path) != 0 && errno != EEXIST)
            g_printerr("streamocl: cannot link %s: %s\n", path, g_strerror(errno));
    }
}

/* The links go with the last file of ours, and the folder with them if nothing else is in it. */
static void remove_user_folder(const char *folder)
{
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *target = g_file_read_link(path, NULL);
        g_autofree char *original = target ? g_path_get_basename(target) : NULL;
        if (g_strcmp0(name, original) != 0)
            return;
        g_ptr_array_add(links, g_steal_pointer(&path));
    }
    for (guint i = 0; i < links->len; i++)
        g_unlink(links->pdata[i]);
    g_rmdir(folder);
}

/* Returns the value that OCL_ICD_VENDORS needs for the loader to find us, or NULL for none. */
static char *visit_system(registration *work)
{
    g_autofree char *system = g_canonicalize_filename(system_vendors(), NULL);
    g_autofree char *own = g_build_filename(g_get_user_data_dir(), "streamocl-vendors", NULL);
    const char *override = variable("OCL_ICD_VENDORS");
    g_autofree char *chosen = override ? g_canonicalize_filename(override, NULL) : NULL;
    gboolean chose_own = g_strcmp0(chosen, own) == 0;

    gboolean is_found = visit(work, "system", system, TRUE);
    gboolean chose_other = chosen && !chose_own && g_file_test(chosen, G_FILE_TEST_IS_DIR);
    if (chosen && !g_str_equal(chosen, system))
        is_found = chose_other && visit(work, "OCL_ICD_VENDORS", chosen, TRUE);

    if (undoes) {
        visit(work, "user", own, FALSE);
        remove_user_folder(own);
        if (chose_own && !g_file_test(own, G_FILE_TEST_EXISTS))
            record(work, "user", "skipped", NULL, "unset OCL_ICD_VENDORS, as its folder is gone");
    } else if (!is_found && visit(work, "user", own, FALSE)) {
        link_other_platforms(chose_other ? chosen : system, own);
        /* Some versions of Khronos's loader need the final slash. */
        return chose_own ? NULL : g_strconcat(own, "/", NULL);
    }
    return NULL;
}

/* ---- Environments with a loader of their own ---- */

/* The loader in PyOpenCL's wheels also reads pyopencl/.libs. It lies there or in pyopencl.libs.
 * Returns whether the environment has such a wheel. */
static gboolean visit_wheels(registration *work, const char *prefix)
{
    gboolean has_wheel = FALSE;
    g_autofree char *lib = g_build_filename(prefix, "lib", NULL);
    g_autoptr(GDir) pythons = g_dir_open(lib, 0, NULL);
    for (const char *name; pythons && (name = g_dir_read_name(pythons));) {
        g_autofree char *python = g_build_filename(lib, name, NULL);
        g_autofree char *inside = g_build_filename(python, "site-packages/pyopencl/.libs", NULL);
        g_autofree char *beside = g_build_filename(python, "site-packages/pyopencl.libs", NULL);
        if (!g_file_test(python, G_FILE_TEST_IS_SYMLINK) &&
            (g_file_test(inside, G_FILE_TEST_IS_DIR) || g_file_test(beside, G_FILE_TEST_IS_DIR))) {
            has_wheel = TRUE;
            visit(work, "PyOpenCL", inside, FALSE);
        }
    }
    return has_wheel;
}

static void visit_environments(registration *work)
{
    const char *conda = variable("CONDA_PREFIX");
    if (conda && !g_file_test(conda, G_FILE_TEST_IS_DIR)) {
        record(work, "conda", "skipped", conda, "CONDA_PREFIX names no folder");
    } else if (conda) {
        g_autofree char *folder = g_build_filename(conda, "etc/OpenCL/vendors", NULL);
        visit(work, "conda", folder, FALSE);
        visit_wheels(work, conda);
    }

    const char *venv = variable("VIRTUAL_ENV");
    g_autofree char *user_site = g_build_filename(g_get_home_dir(), ".local", NULL);
    if (!visit_wheels(work, venv ? venv : user_site) && venv && !undoes)
        record(work, "PyOpenCL", "skipped", venv,
               "it has no wheel of PyOpenCL; register again if you install one");
}

/* ---- The command ---- */

static gboolean execute(G_GNUC_UNUSED char **operands, json_t **result, GError **error)
{
    g_autofree char *library = own_library();
    if (strchr(library, '\n'))
        return fail(error, EXIT_FAILED, "an ICD file cannot name a path with a line break");

    umask(022); /* every user's programs read these files */
    registration work = {.library = library, .steps = json_array()};
    g_autofree char *vendors = visit_system(&work);
    visit_environments(&work);
    *result = json_pack("{so so so}", "library", text_value(library), "steps", work.steps,
                        "ocl_icd_vendors", text_value(vendors));
    return !work.has_failed ||
           fail(error, EXIT_FAILED, "not every file could be %s", undoes ? "removed" : "written");
}

static void print(const json_t *result, GString *out)
{
    const json_t *steps = json_object_get(result, "steps");
    if (json_array_size(steps) == 0)
        g_string_append(out, "Nothing was registered.\n");
    FOR_EACH (step, steps) {
        g_string_append_printf(out, "%s: %s", text_of(step, "loader"), text_of(step, "outcome"));
        if (text_of(step, "path"))
            g_string_append_printf(out, " %s", text_of(step, "path"));
        if (text_of(step, "reason"))
            g_string_append_printf(out, " (%s)", text_of(step, "reason"));
        g_string_append_c(out, '\n');
    }

    if (text_of(result, "ocl_icd_vendors")) {
        g_autofree char *folder = g_shell_quote(text_of(result, "ocl_icd_vendors"));
        g_string_append_c(out, '\n');
        print_wrapped(out, 0,
                      "The system's ICD loader will not find StreamOCL until it is sent to your "
                      "own folder. Run this, and add it to your shell's profile:");
        g_string_append_printf(out, "  export OCL_ICD_VENDORS=%s\n", folder);
    }
}

const command register_command = {
    .name = "register",
    .operands = "",
    .summary = "Make the ICD loader, and the active conda or Python environment, find StreamOCL",
    .examples = "  streamocl register\n"
                "  streamocl register --undo\n",
    .options = options,
    .execute = execute,
    .print = print,
};
