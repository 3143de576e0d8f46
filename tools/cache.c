/* streamocl cache */
#include "util/cache.h"
#include "text.h"
#include "tool.h"
#include "util/settings.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Sources of programs that were built with -g ---- */

/* What nftw() has found, since it passes nothing to its callback. */
static struct {
    gboolean removes;
    socl_cache_usage left;
} walk;

static int visit(const char *path, const struct stat *status, int type,
                 G_GNUC_UNUSED struct FTW *place)
{
    if (!(walk.removes && remove(path) == 0) && (type == FTW_F || type == FTW_SL)) {
        walk.left.entries++;
        walk.left.bytes += (uint64_t)status->st_size;
    }
    return 0;
}

/* Returns the files that are there afterwards. Links are not followed, and a folder that the
 * library would not write to is left alone. */
static socl_cache_usage walk_sources(const char *folder, gboolean removes)
{
    enum { OPEN_FOLDERS = 16 };
    walk.removes = removes;
    walk.left = (socl_cache_usage){0};
    struct stat status;
    if (folder && lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
        status.st_uid == geteuid())
        nftw(folder, visit, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return walk.left;
}

static json_t *report_sources(const char *cache_dir, gboolean clears)
{
    g_autofree char *folder =
        cache_dir ? g_strdup_printf("%s/" SOCL_SOURCES_PREFIX "%u", cache_dir, (unsigned)geteuid())
                  : NULL;
    socl_cache_usage before = walk_sources(folder, FALSE);
    socl_cache_usage now = clears ? walk_sources(folder, TRUE) : before;
    json_t *report = json_pack("{so sI sI}", "folder", text_value(folder), "files",
                               (json_int_t)now.entries, "bytes", (json_int_t)now.bytes);
    if (clears)
        json_object_set_new(report, "removed",
                            json_integer((json_int_t)(before.entries - now.entries)));
    return report;
}

/* ---- The command ---- */

static gboolean execute(char **operands, json_t **result, GError **error)
{
    gboolean clears = g_strcmp0(operands[0], "clear") == 0;
    if (operands[0] && !clears && !g_str_equal(operands[0], "size"))
        return fail(error, EXIT_USAGE, "expected size or clear, not '%s'", operands[0]);
    if (!check_settings(error))
        return FALSE;

    const socl_settings *settings = socl_settings_get();
    socl_cache_usage before = socl_cache_measure();
    if (clears)
        socl_cache_clear();
    socl_cache_usage now = clears ? socl_cache_measure() : before;
    *result = json_pack("{so sI sI sI}", "folder", text_value(settings->cache_dir), "entries",
                        (json_int_t)now.entries, "bytes", (json_int_t)now.bytes, "limit_bytes",
                        (json_int_t)settings->cache_size);
    if (clears)
        json_object_set_new(*result, "removed",
                            json_integer((json_int_t)(before.entries - now.entries)));
    json_t *sources = report_sources(settings->cache_dir, clears);
    json_object_set_new(*result, "sources", sources);
    return !clears || (now.entries == 0 && number_of(sources, "files") == 0) ||
           fail(error, EXIT_FAILED, "some entries remain");
}

static void print(const json_t *result, GString *out)
{
    const json_t *sources = json_object_get(result, "sources");
    if (json_object_get(result, "removed")) {
        g_string_append(out, "Removed ");
        print_count(out, number_of(result, "removed"), "entry", "entries");
        if (number_of(sources, "removed") > 0) {
            g_string_append(out, " and ");
            print_count(out, number_of(sources, "removed"), "source file", "source files");
        }
        g_string_append_c(out, '\n');
    }
    if (!text_of(result, "folder")) {
        g_string_append(out, "There is no folder for the cache; set STREAMOCL_CACHE_DIR\n");
        return;
    }
    g_autofree char *used = format_bytes(number_of(result, "bytes"));
    g_autofree char *limit = format_bytes(number_of(result, "limit_bytes"));
    g_string_append_printf(out, "%s: ", text_of(result, "folder"));
    print_count(out, number_of(result, "entries"), "entry", "entries");
    g_string_append_printf(out, ", %s of %s\n", used, limit);
    if (number_of(sources, "files") > 0) {
        g_autofree char *size = format_bytes(number_of(sources, "bytes"));
        g_string_append_printf(out, "%s: ", text_of(sources, "folder"));
        print_count(out, number_of(sources, "files"), "source file", "source files");
        g_string_append_printf(out, " for debuggers, %s\n", size);
    }
}

const command cache_command = {
    .name = "cache",
    .operands = "[size|clear]",
    .summary = "Show the size of the kernel cache, or clear it",
    .examples = "  streamocl cache\n"
                "  streamocl cache clear\n",
    .most_operands = 1,
    .execute = execute,
    .print = print,
};
