#include "util/cache.h"
#include "util/isolated.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENTRY_BYTES = 10000, CACHE_BYTES = 256 * 1024 };

static GChecksum *key_of(int number)
{
    GChecksum *key = socl_cache_key_new("test");
    socl_cache_key_add(key, &number, sizeof number);
    return key;
}

static GBytes *entry_of(int number)
{
    return g_bytes_new_take(memset(g_malloc(ENTRY_BYTES), number, ENTRY_BYTES), ENTRY_BYTES);
}

static void store(int number)
{
    g_autoptr(GChecksum) key = key_of(number);
    g_autoptr(GBytes) entry = entry_of(number);
    socl_cache_store(key, entry);
}

/* Whatever is found must be what was stored. */
static gboolean is_stored(int number)
{
    g_autoptr(GChecksum) key = key_of(number);
    g_autoptr(GBytes) found = socl_cache_load(key);
    g_autoptr(GBytes) expected = entry_of(number);
    g_assert_true(!found || g_bytes_equal(found, expected));
    return found != NULL;
}

static char *path_of(int number)
{
    g_autoptr(GChecksum) key = key_of(number);
    g_autofree char *name = socl_cache_file_name(key);
    return g_strdup_printf("kernels-%u/%s", geteuid(), name);
}

static void test_round_trip(void)
{
    g_assert_false(is_stored(1));
    store(1);
    g_assert_true(is_stored(1));
    g_assert_false(is_stored(2));
}

static void test_fields_stay_apart(void)
{
    g_autoptr(GChecksum) first = socl_cache_key_new("ab");
    socl_cache_key_add(first, "c", 1);
    g_autoptr(GChecksum) second = socl_cache_key_new("a");
    socl_cache_key_add(second, "bc", 2);
    g_assert_cmpstr(g_checksum_get_string(first), !=, g_checksum_get_string(second));
}

static void test_damage_is_a_miss(void)
{
    g_autofree char *path = path_of(1);
    const off_t lengths[] = {0, ENTRY_BYTES / 2, ENTRY_BYTES + 100};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        store(1);
        g_assert_true(is_stored(1));
        g_assert_no_errno(truncate(path, lengths[i]));
        g_assert_false(is_stored(1));
    }

    g_autofree char *other = path_of(2);
    store(2);
    g_assert_no_errno(g_rename(other, path));
    g_assert_false(is_stored(1));
}

static void test_shared_entry_is_a_miss(void)
{
    g_autofree char *path = path_of(1);
    store(1);
    g_assert_no_errno(g_chmod(path, 0666));
    g_assert_false(is_stored(1));
}

static void test_bounded(void)
{
    enum { COUNT = 100, FAVOURITE = 0 };
    for (int i = 0; i < COUNT; i++) {
        store(i);
        g_usleep(2000); /* files' times are coarse */
        g_assert_true(is_stored(FAVOURITE));
    }
    g_assert_true(is_stored(COUNT - 1));

    int kept = 0;
    for (int i = 0; i < COUNT; i++)
        kept += is_stored(i);
    g_assert_cmpint(kept, <=, CACHE_BYTES / ENTRY_BYTES);
    g_assert_cmpint(kept, >=, CACHE_BYTES / ENTRY_BYTES / 2);
}

static void test_processes_share(void)
{
    enum { PROCESSES = 8, KEYS = 40 };
    for (int child = 0; child < PROCESSES; child++) {
        if (fork() == 0) {
            int hits = 0;
            for (int i = 0; i < 200; i++) {
                store((i + child) % KEYS);
                hits += is_stored(i % KEYS);
            }
            _exit(hits > 0 ? 0 : 1);
        }
    }
    for (int child = 0; child < PROCESSES; child++) {
        int status = -1;
        g_assert_no_errno(wait(&status));
        g_assert_cmpint(status, ==, 0);
    }
}

static void test_killed_writers(void)
{
    enum { KEYS = 8 };
    for (int round = 0; round < 40; round++) {
        pid_t writer = fork();
        g_assert_no_errno(writer);
        if (writer == 0) {
            for (int i = 0; i < 100000; i++)
                store(i % KEYS);
            _exit(0);
        }
        g_usleep(g_test_rand_int_range(100, 3000));
        g_assert_no_errno(kill(writer, SIGKILL));
        g_assert_no_errno(waitpid(writer, NULL, 0));
        for (int i = 0; i < KEYS; i++)
            is_stored(i);
    }
    store(KEYS);
    g_assert_true(is_stored(KEYS));
}

static void test_read_only(void)
{
    /* Root may write anywhere, so it becomes somebody else. */
    enum { NOBODY = 65534 };
    if (geteuid() == 0) {
        g_assert_no_errno(chown(".", NOBODY, -1));
        g_assert_no_errno(seteuid(NOBODY));
    }
    store(1);
    g_autofree char *path = path_of(1);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_no_errno(g_chmod(folder, 0500));
    store(2);
    g_assert_true(is_stored(1));
    g_assert_false(is_stored(2));
    g_assert_no_errno(g_chmod(folder, 0700));
    g_assert_no_errno(seteuid(getuid())); /* or the leak checker could not look at the process */
}

static void test_file_size_limit(void)
{
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}));
    store(1);
    g_assert_false(is_stored(1));
}

static void test_keeps_nothing(void)
{
    g_assert_true(g_file_set_contents("file", "", 0, NULL));
    store(1);
    g_assert_false(is_stored(1));
}

typedef struct {
    const char *path;
    void (*test)(void);
    const char *variables;
} cache_test;

static const cache_test tests[] = {
    {"/cache/round-trip", test_round_trip, NULL},
    {"/cache/fields-stay-apart", test_fields_stay_apart, NULL},
    {"/cache/damage-is-a-miss", test_damage_is_a_miss, NULL},
    {"/cache/entry-that-others-may-write-is-a-miss", test_shared_entry_is_a_miss, NULL},
    {"/cache/evicts-the-least-recently-used", test_bounded, NULL},
    {"/cache/processes-share", test_processes_share, NULL},
    {"/cache/harmless/when-writers-are-killed", test_killed_writers, NULL},
    {"/cache/harmless/when-read-only", test_read_only, NULL},
    {"/cache/harmless/when-full", test_file_size_limit, NULL},
    {"/cache/harmless/when-unwritable", test_keeps_nothing, "STREAMOCL_CACHE_DIR=file/cache"},
    {"/cache/harmless/when-too-small", test_keeps_nothing, "STREAMOCL_CACHE_SIZE=4K"},
    {"/cache/harmless/when-off", test_keeps_nothing, "STREAMOCL_CACHE_SIZE=0"},
};

static void run(const void *data)
{
    const cache_test *t = data;
    set_variables("STREAMOCL_CACHE_DIR=.;STREAMOCL_CACHE_SIZE=256K");
    set_variables(t->variables);
    t->test();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        add_isolated_test(tests[i].path, run, &tests[i], "");
    return g_test_run();
}
