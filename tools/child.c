#include "child.h"

#include "core/opencl.h"
#include "statistics.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* ---- The scratch folder ---- */

static void remove_tree(const char *path)
{
    g_autoptr(GDir) folder =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_remove(path);
}

scratch_folder *scratch_new(GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("streamocl-XXXXXX", error);
    return folder ? g_canonicalize_filename(folder, NULL) : NULL;
}

void scratch_free(scratch_folder *folder)
{
    remove_tree(folder);
    g_free(folder);
}

char *scratch_subfolder(const scratch_folder *scratch, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    remove_tree(path);
    if (g_mkdir(path, 0700) == 0)
        return g_steal_pointer(&path);
    fail(error, EXIT_FAILED, "cannot create %s: %s", path, g_strerror(errno));
    return NULL;
}

/* ---- The environment ---- */

char *own_library(void)
{
    Dl_info library = {0};
    dladdr((void *)clGetPlatformIDs, &library);
    return realpath(library.dli_fname, NULL);
}

/* The archive brings an ICD loader, for systems that have none. */
static void offer_loader(char ***environment)
{
    g_autofree char *library = own_library();
    g_autofree char *home = g_path_get_dirname(library);
    g_autofree char *folder = g_build_filename(home, "streamocl", "loader", NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR) || dlopen("libOpenCL.so.1", RTLD_LAZY))
        return;
    const char *before = g_environ_getenv(*environment, "LD_LIBRARY_PATH");
    g_autofree char *path =
        before && *before ? g_strconcat(before, ":", folder, NULL) : g_strdup(folder);
    *environment = g_environ_setenv(*environment, "LD_LIBRARY_PATH", path, TRUE);
}

gboolean prepare_environment(char ***environment, const scratch_folder *scratch,
                             const char *library, GError **error)
{
    g_autofree char *vendors = scratch_subfolder(scratch, "vendors", error);
    g_autofree char *statistics = vendors ? scratch_subfolder(scratch, "stats", error) : NULL;
    if (!statistics)
        return FALSE;
    /* Some versions of Khronos's loader need the final slash. */
    g_autofree char *with_slash = g_strconcat(vendors, "/", NULL);
    *environment = g_environ_setenv(*environment, "OCL_ICD_VENDORS", with_slash, TRUE);
    *environment = g_environ_unsetenv(*environment, "OCL_ICD_FILENAMES");
    /* Without a list of its user's, DPC++ hides all devices but Intel's. */
    *environment = g_environ_setenv(*environment, "SYCL_DEVICE_ALLOWLIST", "", FALSE);
    /* DPC++ wraps kernels of awkward sizes in loops, which hide their accesses and gain us nothing.
     */
    g_autofree char *own = own_library();
    if (g_strcmp0(library, own) == 0)
        *environment =
            g_environ_setenv(*environment, "SYCL_DISABLE_PARALLEL_FOR_RANGE_ROUNDING", "1", FALSE);
    *environment = g_environ_setenv(*environment, "STREAMOCL_STATS", statistics, TRUE);
    offer_loader(environment);

    g_autofree char *file = g_build_filename(vendors, "platform.icd", NULL);
    g_autofree char *line = g_strconcat(library, "\n", NULL);
    return write_file(file, line, strlen(line), error);
}

json_t *collect_statistics(const scratch_folder *scratch)
{
    g_autofree char *path = g_build_filename(scratch, "stats", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    json_t *sum = NULL;
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_autoptr(json_t) part = json_load_file(file, 0, NULL);
        if (!part)
            continue;
        sum = sum ? sum : json_object();
        statistics_add(sum, part);
    }
    return sum;
}

/* ---- The process ---- */

static volatile sig_atomic_t running;
static volatile sig_atomic_t interrupted; /* by this signal */

/* The tool outlives its child, to report and to clean up. A terminal's signals reach both. */
static void pass_on(int number, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    interrupted = number;
    if (running && info->si_code != SI_KERNEL)
        kill(running, number);
}

gboolean is_ignored(int signal_number)
{
    struct sigaction present;
    return sigaction(signal_number, NULL, &present) == 0 && present.sa_handler == SIG_IGN;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    const struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!is_ignored(numbers[i]))
            sigaction(numbers[i], &action, NULL);
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
}

/* Returns 0 or an errno. */
static int spawn(char **arguments, char **environment, const int streams[3], pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int target = 0; target < 3; target++)
        if (streams[target] != target)
            posix_spawn_file_actions_adddup2(&actions, streams[target], target);
    int cause = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static gboolean cannot_run(const char *program, int cause, GError **error)
{
    if (cause == ENOENT && !strchr(program, '/') && g_file_test(program, G_FILE_TEST_IS_REGULAR))
        return fail(error, EXIT_NOT_FOUND, "%s is not on the PATH; did you mean ./%s?", program,
                    program);
    return fail(error, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                program, g_strerror(cause));
}

char *find_program(const char *program, GError **error)
{
    char *path = g_find_program_in_path(program);
    gboolean exists = strchr(program, '/') && g_file_test(program, G_FILE_TEST_EXISTS);
    if (!path)
        cannot_run(program, exists ? EACCES : ENOENT, error);
    return path;
}

int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? EXIT_SIGNALLED + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

gboolean child_run(char **arguments, char **environment, const int streams[3], child_result *result,
                   GError **error)
{
    catch_signals();
    pid_t child = 0;
    gint64 start = g_get_monotonic_time();
    int cause = spawn(arguments, environment, streams, &child);
    if (cause != 0)
        return cannot_run(arguments[0], cause, error);

    running = child;
    if (interrupted) /* before there was a child to tell */
        kill(child, interrupted);
    int status = 0;
    waitpid(child, &status, 0);
    running = 0;
    *result = (child_result){
        .status = shell_status(status),
        .wall_ms = (double)(g_get_monotonic_time() - start) / 1e3,
        .interrupted = interrupted != 0,
    };
    return TRUE;
}

char *describe_status(int status)
{
    if (status > EXIT_SIGNALLED && status < EXIT_SIGNALLED + SIGRTMIN)
        return g_strdup_printf("was ended by a signal (%s)", g_strsignal(status - EXIT_SIGNALLED));
    return g_strdup_printf("exited with status %d", status);
}
