/* Entries are files named by their key, in a folder that only their user can write. Each ends with
 * a digest of its name and contents, and appears by an atomic rename.
 *
 * No lock is taken, since a stopped process could hold one for ever. Instead, each store appends a
 * byte per block to a tally file. The tally's length thus estimates the folder's size, and whoever
 * takes it past the bound evicts the least recently used entries and corrects it. */
#include "util/cache.h"

#include "text/embedded.h"
#include "util/build_id.h"
#include "util/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, DIGEST_BYTES = 16 };

static const char tally_name[] = "tally";

/* ---- Keys ---- */

GChecksum *socl_cache_key_new(const char *kind)
{
    GChecksum *key = g_checksum_new(G_CHECKSUM_SHA256);
    socl_cache_key_add(key, kind, strlen(kind));
    return key;
}

void socl_cache_key_add(GChecksum *key, const void *data, size_t size)
{
    uint64_t length = size;
    g_checksum_update(key, (const guchar *)&length, sizeof length);
    if (size > 0)
        g_checksum_update(key, data, (gssize)size);
}

char *socl_cache_key_text(const GChecksum *key)
{
    g_autoptr(GChecksum) closed = g_checksum_copy(key);
    return g_strdup(g_checksum_get_string(closed));
}

char *socl_cache_file_name(const GChecksum *key)
{
    g_autoptr(GChecksum) longer = g_checksum_copy(key);
    GBytes *build = socl_build_id();
    if (build)
        socl_cache_key_add(longer, g_bytes_get_data(build, NULL), g_bytes_get_size(build));
    return socl_cache_key_text(longer);
}

/* Detects damage. It is the folder's permissions that keep forgeries out. */
static void compute_digest(const char *name, const void *data, size_t size,
                           guint8 digest[DIGEST_BYTES])
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    socl_cache_key_add(sum, name, strlen(name));
    socl_cache_key_add(sum, data, size);
    gsize length = DIGEST_BYTES;
    g_checksum_get_digest(sum, digest, &length);
}

/* ---- The folder ---- */

/* Entries hold code that will run, so nobody else may have had a hand in them. */
static gboolean is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* A subfolder, so that eviction never meets other files. NULL if there is no place for it. */
static char *own_folder(void)
{
    const char *parent = socl_settings_get()->cache_dir;
    return parent ? g_strdup_printf("%s/kernels-%u", parent, (unsigned)geteuid()) : NULL;
}

/* NULL if the cache is off. */
static char *folder_path(void)
{
    gboolean is_on = socl_settings_get()->cache_size > 0 && socl_build_id() && !socl_is_embedded();
    return is_on ? own_folder() : NULL;
}

static gboolean prepare_folder(const char *folder)
{
    struct stat status;
    if (g_mkdir_with_parents(folder, 0700) != 0 || lstat(folder, &status) != 0) {
        socl_log(SOCL_LOG_INFO, "cannot create the cache %s: %s", folder, g_strerror(errno));
        return FALSE;
    }
    if (!S_ISDIR(status.st_mode) || !is_private(&status)) {
        socl_log(SOCL_LOG_WARNING, "not using the cache %s: it is not a private folder", folder);
        return FALSE;
    }
    return TRUE;
}

/* ---- Eviction ---- */

typedef struct {
    char *path;
    struct timespec used;
    uint64_t blocks;
} stored_file;

static uint64_t blocks_of(uint64_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

static void stored_file_clear(gpointer file)
{
    g_free(((stored_file *)file)->path);
}

static int newest_first(gconstpointer left, gconstpointer right)
{
    const struct timespec *a = &((const stored_file *)left)->used;
    const struct timespec *b = &((const stored_file *)right)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec > b->tv_sec ? -1 : 1;
    return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

/* Includes the temporary files of writers that were killed. */
static GArray *list_files(const char *folder)
{
    GArray *files = g_array_new(FALSE, FALSE, sizeof(stored_file));
    g_array_set_clear_func(files, stored_file_clear);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (g_str_equal(name, tally_name) || lstat(path, &status) != 0)
            continue;
        stored_file file = {g_steal_pointer(&path), status.st_mtim, blocks_of(status.st_size)};
        g_array_append_val(files, file);
    }
    return files;
}

/* Keeps the most recently used entries that fit in `budget` blocks, and returns their blocks. */
static uint64_t evict(const char *folder, uint64_t budget)
{
    g_autoptr(GArray) files = list_files(folder);
    g_array_sort(files, newest_first);

    uint64_t kept = 0;
    for (guint i = 0; i < files->len; i++) {
        const stored_file *file = &g_array_index(files, stored_file, i);
        if (kept + file->blocks <= budget)
            kept += file->blocks;
        else
            g_unlink(file->path);
    }
    return kept;
}

/* Writing past RLIMIT_FSIZE would kill the application with SIGXFSZ. */
static gboolean may_write(uint64_t file_bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_bytes <= limit.rlim_cur;
}

static gboolean reserve_in(int tally, const char *folder, uint64_t blocks)
{
    uint64_t bound = socl_settings_get()->cache_size / BLOCK_BYTES;
    struct stat status;
    if (blocks > bound || !may_write(bound) || fstat(tally, &status) != 0)
        return FALSE;

    /* An empty tally is new, and may stand beside old entries. Evicting a quarter more than needed
     * makes the next scan a long way off. */
    if (status.st_size == 0 || status.st_size + blocks > bound) {
        uint64_t kept = evict(folder, MIN(bound - blocks, bound - (bound / 4)));
        if (ftruncate(tally, (off_t)kept) != 0)
            return FALSE;
    }
    g_autofree char *marks = g_malloc0(blocks);
    return write(tally, marks, blocks) == (ssize_t)blocks;
}

/* Makes room for an entry, and counts it. */
static gboolean reserve(const char *folder, uint64_t bytes)
{
    g_autofree char *path = g_build_filename(folder, tally_name, NULL);
    int tally = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
    if (tally < 0)
        return FALSE;
    gboolean reserved = reserve_in(tally, folder, blocks_of(bytes));
    close(tally);
    return reserved;
}

/* NULL unless it is one that entries would be stored in: a link could lead anywhere. */
static char *existing_folder(void)
{
    g_autofree char *folder = own_folder();
    struct stat status;
    if (!folder || lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || !is_private(&status))
        return NULL;
    return g_steal_pointer(&folder);
}

socl_cache_usage socl_cache_measure(void)
{
    socl_cache_usage usage = {0};
    g_autofree char *folder = existing_folder();
    g_autoptr(GArray) files = folder ? list_files(folder) : NULL;
    for (; files && usage.entries < files->len; usage.entries++)
        usage.bytes += g_array_index(files, stored_file, usage.entries).blocks * BLOCK_BYTES;
    return usage;
}

void socl_cache_clear(void)
{
    g_autofree char *folder = existing_folder();
    if (!folder)
        return;
    evict(folder, 0);
    g_autofree char *tally = g_build_filename(folder, tally_name, NULL);
    g_unlink(tally);
}

/* ---- Entries ---- */

static GBytes *read_entry(int fd, const char *name)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        status.st_size < DIGEST_BYTES || (uint64_t)status.st_size > socl_settings_get()->cache_size)
        return NULL;

    g_autofree char *contents = g_try_malloc(status.st_size);
    if (!contents || read(fd, contents, status.st_size) != status.st_size)
        return NULL;

    size_t size = status.st_size - DIGEST_BYTES;
    guint8 digest[DIGEST_BYTES];
    compute_digest(name, contents, size, digest);
    if (memcmp(digest, contents + size, DIGEST_BYTES) != 0) {
        socl_log(SOCL_LOG_WARNING, "ignoring the damaged cache entry %s", name);
        return NULL;
    }
    futimens(fd, NULL); /* marks it as recently used, unless the cache is read-only */
    return g_bytes_new_take(g_steal_pointer(&contents), size);
}

static GBytes *find_embedded_entry(const GChecksum *key)
{
    g_autofree char *name = socl_cache_key_text(key);
    const socl_embedded_item *entry = socl_embedded_find(SOCL_ITEM_ENTRY, name);
    return entry ? g_bytes_new_static(entry->data, entry->size) : NULL;
}

GBytes *socl_cache_load(const GChecksum *key)
{
    if (socl_is_embedded())
        return find_embedded_entry(key);
    g_autofree char *folder = folder_path();
    if (!folder)
        return NULL;

    g_autofree char *name = socl_cache_file_name(key);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    GBytes *entry = read_entry(fd, name);
    close(fd);
    return entry;
}

void socl_cache_store(const GChecksum *key, GBytes *entry)
{
    size_t size = 0;
    const void *data = g_bytes_get_data(entry, &size);
    size_t file_bytes = size + DIGEST_BYTES;
    g_autofree char *folder = folder_path();
    if (!folder || !may_write(file_bytes) || !prepare_folder(folder) ||
        !reserve(folder, file_bytes))
        return;

    g_autofree guint8 *contents = g_try_malloc(file_bytes);
    if (!contents)
        return;
    g_autofree char *name = socl_cache_file_name(key);
    if (size > 0)
        memcpy(contents, data, size);
    compute_digest(name, data, size, contents + size);

    /* New files skip fsync: after a crash, the digest rejects what did not reach the disk. */
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents_full(
            path, (const char *)contents, (gssize)file_bytes,
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, &error))
        socl_log(SOCL_LOG_INFO, "cannot write to the cache: %s", error->message);
}
