/* A cache entry that the input is laid over, or that is cut to the input's length: a load gives
 * back what was stored, or nothing, unless the input is a whole forgery. */
#include "fuzz/fuzz.h"

#include "util/cache.h"
#include "util/settings.h"

#include <fcntl.h>
#include <string.h>

/* libFuzzer watches comparisons, and so learns the digest that other contents would need. Only the
 * folder's permissions keep such an entry out. */
static gboolean is_forged(const char *path, const char *name, GBytes *loaded)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    socl_cache_key_add(sum, name, strlen(name));
    socl_cache_key_add(sum, g_bytes_get_data(loaded, NULL), g_bytes_get_size(loaded));
    guint8 digest[16];
    g_checksum_get_digest(sum, digest, &(gsize){sizeof digest});

    g_autofree char *entry = NULL;
    gsize size = 0;
    return g_file_get_contents(path, &entry, &size, NULL) &&
           size == g_bytes_get_size(loaded) + sizeof digest &&
           memcmp(entry + size - sizeof digest, digest, sizeof digest) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GChecksum) key = socl_cache_key_new("fuzz");
    g_autoptr(GBytes) stored = g_bytes_new_static("what was stored", 15);
    g_autofree char *name = socl_cache_file_name(key);
    g_autofree char *path =
        g_strdup_printf("%s/kernels-%u/%s", socl_settings_get()->cache_dir, geteuid(), name);
    unlink(path);
    socl_cache_store(key, stored);

    int file = open(path, O_WRONLY);
    g_assert_no_errno(file);
    if (size > 0 && data[0] < 128)
        g_assert_no_errno(pwrite(file, data + 1, size - 1, data[0]));
    else
        g_assert_no_errno(ftruncate(file, (off_t)size));
    close(file);

    g_autoptr(GBytes) loaded = socl_cache_load(key);
    g_assert_true(!loaded || g_bytes_equal(loaded, stored) || is_forged(path, name, loaded));
    return 0;
}
