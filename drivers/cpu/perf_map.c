#include "perf_map.h"

#include "failure.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Anyone can foresee the name, and put something else there. */
static bool is_own_file(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           status.st_nlink == 1;
}

/* Other compilers in the process share the file, so each line is appended in one call. */
streamocl_status cpu_perf_map_add(const cpu_image *image, streamocl_error *error)
{
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
    g_autofree char *line = g_strdup_printf("%" PRIxPTR " %zx %s\n", (uintptr_t)image->entry,
                                            image->entry_bytes, image->name);
    int file =
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    const char *problem = NULL;
    if (file >= 0 && !is_own_file(file))
        problem = "it is not a file of this user's";
    else if (file < 0 || TEMP_FAILURE_RETRY(write(file, line, strlen(line))) < 0)
        problem = g_strerror(errno);
    if (file >= 0)
        close(file);
    return problem ? cpu_fail(error, STREAMOCL_ERROR_DEVICE, "cannot write %s: %s", path, problem)
                   : STREAMOCL_OK;
}
