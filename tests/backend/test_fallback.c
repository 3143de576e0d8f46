/* A variant that cannot be compiled gives way to quick code, aloud, and the disk cache remembers
 * that for as long as it would happen again. Each attempt is a process of its own. */
#include "rig.h"

#include <glib/gstdio.h>
#include <sys/resource.h>

/* The child's part. It prints the remark, or the error. */
static void generate(void)
{
    const rlim_t room = g_ascii_strtoull(g_getenv("TEST_ROOM_MIB"), NULL, 10) << 20;
    if (room != 0) /* the compiler inherits it */
        g_assert_no_errno(setrlimit(RLIMIT_DATA, &(struct rlimit){room, room}));
    g_autoptr(rig_program) program = rig_build_file("native", "costly.cl", NULL);
    const socl_kernel_ir *ir = rig_kernel(program, "costly");
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_code) code = socl_generate(ir, &(socl_variant){0}, &error);
    g_print("%s\n", code ? code->remark : error->message);
}

/* `room` is how many MiB the system grants a process, or "0" for any number. */
static void attempt(const char *memory, const char *seconds, const char *room, const char *outcome)
{
    g_setenv("STREAMOCL_COMPILE_MEMORY", memory, TRUE);
    g_setenv("STREAMOCL_COMPILE_SECONDS", seconds, TRUE);
    g_setenv("TEST_ROOM_MIB", room, TRUE);
    g_test_trap_subprocess("/fallback/subprocess/generate", 0, G_TEST_SUBPROCESS_DEFAULT);
    g_test_trap_assert_passed();
    g_test_trap_assert_stdout(outcome);
}

static void remove_tree(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        remove_tree(inner);
    }
    g_assert_no_errno(g_remove(path));
}

static void with_empty_cache(const void *steps)
{
    g_autofree char *folder = g_dir_make_tmp("streamocl-fallback-XXXXXX", NULL);
    g_setenv("STREAMOCL_CACHE_DIR", folder, TRUE);
    ((GTestFunc)steps)();
    remove_tree(folder);
}

static void memory_limit_is_remembered(void)
{
    attempt("32M", "60", "0", "not optimised: *32 MiB*compile_memory\n");
    g_test_trap_assert_stderr("streamocl: warning: kernel costly is not optimised: *32 MiB*");
    attempt("32M", "60", "0", "not optimised: *32 MiB*compile_memory (remembered*");
    g_test_trap_assert_stderr("streamocl: warning: kernel costly is not optimised: *32 MiB*");
    attempt("40M", "60", "0", "not optimised: *40 MiB*compile_memory\n");
}

static void time_limit_is_remembered(void)
{
    attempt("2G", "1", "0", "not optimised: *1 s*compile_seconds\n");
    attempt("2G", "1", "0", "not optimised: *1 s*compile_seconds (remembered*");
    attempt("2G", "2", "0", "not optimised: *2 s*compile_seconds\n");
}

/* The compiler has a stack of 256 MiB. The first attempt leaves the quick code in the cache. */
static void shortage_is_forgotten(void)
{
#if g_macro__has_feature(address_sanitizer) || g_macro__has_feature(thread_sanitizer)
    g_test_skip("a sanitizer cannot live within the limit");
    return;
#endif
    attempt("32M", "60", "0", "not optimised: *32 MiB*compile_memory\n");
    attempt("64M", "60", "128", "not optimised: cannot start the compiler*no room for a stack*");
    attempt("64M", "60", "280", "not optimised: the compiler ran out of memory\n");
    attempt("64M", "60", "0", "not optimised: *64 MiB*compile_memory\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_unsetenv("STREAMOCL_LOG");
    g_unsetenv("STREAMOCL_CACHE_SIZE");
    g_test_add_func("/fallback/subprocess/generate", generate);
    g_test_add_data_func("/fallback/memory-limit-is-remembered", memory_limit_is_remembered,
                         with_empty_cache);
    g_test_add_data_func("/fallback/time-limit-is-remembered", time_limit_is_remembered,
                         with_empty_cache);
    g_test_add_data_func("/fallback/shortage-is-forgotten", shortage_is_forgotten,
                         with_empty_cache);
    return g_test_run();
}
