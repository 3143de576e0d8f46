#include "util/isolated.h"
#include "util/settings.h"

#include <glib/gstdio.h>
#include <sys/auxv.h>

static void use_file(const char *name)
{
    g_setenv("STREAMOCL_CONFIG", g_test_get_filename(G_TEST_DIST, "util/settings", name, NULL),
             TRUE);
}

static void assert_list(char **list, const char *expected)
{
    g_autofree char *joined = g_strjoinv("|", list);
    g_assert_cmpstr(joined, ==, expected);
}

static void test_defaults(const void *unused G_GNUC_UNUSED)
{
    set_variables("XDG_CACHE_HOME=/somewhere;STREAMOCL_MODE= ");
    const socl_settings *settings = socl_settings_get();
    g_assert_no_error(socl_settings_error());
    g_assert_cmpint(settings->mode, ==, SOCL_MODE_STREAM);
    assert_list(settings->devices, "cpu");
    assert_list(settings->driver_path, "");
    g_assert_null(settings->lldg);
    g_assert_cmpstr(settings->cache_dir, ==, "/somewhere/streamocl");
    g_assert_true(settings->vectorize);
    socl_log(SOCL_LOG_ERROR, "the log is silent");
}

static void assert_full_file_was_read(void)
{
    const socl_settings *settings = socl_settings_get();
    g_assert_no_error(socl_settings_error());
    g_assert_cmpint(settings->mode, ==, SOCL_MODE_NORMAL);
    assert_list(settings->devices, "cpu|other");
    g_assert_true(settings->pose_as_gpu);
    g_assert_true(settings->check);
    g_assert_cmpuint(settings->cache_size, ==, 3 << 29);
    g_assert_cmpuint(settings->tile_size, ==, 65536);
    g_assert_cmpstr(socl_settings_driver_value("cpu", "workers"), ==, "7");
    g_assert_null(socl_settings_driver_value("other", "workers"));
}

static void test_file(const void *unused G_GNUC_UNUSED)
{
    use_file("full.yaml");
    assert_full_file_was_read();

    const socl_settings *settings = socl_settings_get();
    g_assert_cmpstr(settings->driver_path[0], ==, "/opt/drivers");
    g_assert_true(g_str_has_suffix(settings->driver_path[1], "/util/settings/more drivers"));
    g_assert_true(g_str_has_suffix(settings->stats, "/util/settings/out/stats.json"));
}

/* With a byte-order mark and Windows's line ends. */
static void test_encoding(const void *encoding)
{
    g_autofree char *original = NULL;
    g_assert_true(g_file_get_contents(
        g_test_get_filename(G_TEST_DIST, "util/settings/full.yaml", NULL), &original, NULL, NULL));
    g_autoptr(GString) text = g_string_new(original);
    g_string_replace(g_string_prepend(text, "\ufeff"), "\n", "\r\n", 0);
    gsize size = 0;
    g_autofree char *bytes = g_convert(text->str, -1, encoding, "UTF-8", NULL, &size, NULL);
    g_assert_true(g_file_set_contents("saved.yaml", bytes, (gssize)size, NULL));

    set_variables("STREAMOCL_CONFIG=saved.yaml");
    assert_full_file_was_read();
}

static void test_no_break_space_stays_only_in_paths(const void *unused G_GNUC_UNUSED)
{
    use_file("pasted.yaml");
    const socl_settings *settings = socl_settings_get();
    g_assert_no_error(socl_settings_error());
    g_assert_cmpint(settings->mode, ==, SOCL_MODE_NORMAL);
    assert_list(settings->devices, "cpu|other");
    g_assert_cmpuint(settings->cache_size, ==, 3 << 29);
    g_assert_cmpstr(settings->stats, ==, "/my\u00a0folder/stats.json");
    g_assert_cmpstr(socl_settings_driver_value("cpu", "workers"), ==, "7");
}

static void test_variables_win(const void *unused G_GNUC_UNUSED)
{
    use_file("full.yaml");
    set_variables("STREAMOCL_MODE=Lazy;STREAMOCL_CHECK=0;STREAMOCL_DEVICES=b, a,b;"
                  "STREAMOCL_CPU_WORKERS=3;STREAMOCL_LLDG=graph.dot");
    const socl_settings *settings = socl_settings_get();
    g_assert_cmpint(settings->mode, ==, SOCL_MODE_LAZY);
    g_assert_false(settings->check);
    assert_list(settings->devices, "b|a");
    g_assert_cmpstr(socl_settings_driver_value("cpu", "workers"), ==, "3");
    g_assert_true(settings->pose_as_gpu);

    g_autofree char *graph = g_canonicalize_filename("graph.dot", NULL);
    g_assert_cmpstr(settings->lldg, ==, graph);
}

static void test_log_level(const void *unused G_GNUC_UNUSED)
{
    set_variables("STREAMOCL_LOG=warning");
    socl_log(SOCL_LOG_WARNING, "shown %d", 1);
    socl_log(SOCL_LOG_INFO, "hidden");
}

static void test_unknown_driver_key(const void *unused G_GNUC_UNUSED)
{
    use_file("unknown-driver-key.yaml");
    g_assert_null(socl_settings_driver_value("cpu", "workers"));
    g_autoptr(GError) error = NULL;
    g_assert_false(socl_settings_check_driver("cpu", &error));
    g_printerr("%s", error->message);
}

static void test_unknown_driver(const void *unused G_GNUC_UNUSED)
{
    use_file("unknown-driver.yaml");
    g_autoptr(GError) error = NULL;
    g_assert_false(socl_settings_check_sections((const char *const[]){"cpu", NULL}, &error));
    g_printerr("%s", error->message);
}

/* What the set-gid copy of this program does. */
static int report_paths(void)
{
    const socl_settings *settings = socl_settings_get();
    gboolean has_paths = settings->stats || settings->cache_dir || settings->driver_path[0];
    g_print("%s", !getauxval(AT_SECURE) ? "ordinary" : has_paths ? "paths" : "no paths");
    return 0;
}

static void test_privileged_process(void)
{
    g_autofree char *folder = g_dir_make_tmp("streamocl-test-XXXXXX", NULL);
    g_autofree char *copy = g_build_filename(folder, "copy", NULL);
    g_autofree char *program = NULL, *output = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents("/proc/self/exe", &program, &size, NULL));
    g_assert_true(g_file_set_contents(copy, program, (gssize)size, NULL));

    char *command[] = {copy, "report-paths", NULL};
    char *variables[] = {"STREAMOCL_STATS=/a", "STREAMOCL_CACHE_DIR=/b", "STREAMOCL_DRIVER_PATH=/c",
                         NULL};
    if (chown(copy, -1, getgid() + 1) == 0 && g_chmod(copy, 02710) == 0)
        g_spawn_sync(NULL, command, variables, 0, NULL, NULL, &output, NULL, NULL, NULL);
    g_assert_no_errno(g_unlink(copy));
    g_assert_no_errno(g_rmdir(folder));

    if (!output || !g_str_has_suffix(output, "paths"))
        g_test_skip("a set-gid program cannot be made here");
    else
        g_assert_cmpstr(output, ==, "no paths");
}

typedef struct {
    const char *name;
    const char *variable; /* NULL: use the file NAME.yaml */
    const char *message;
} bad_input;

static const bad_input bad_inputs[] = {
    {"choice", "STREAMOCL_MODE=steam", "*STREAMOCL_MODE: 'steam' *did you mean 'stream'?\n"},
    {"flag", "STREAMOCL_CHECK=2", "*STREAMOCL_CHECK: '2' is not one of*"},
    {"negative-size", "STREAMOCL_TILE_SIZE=-1", "*'-1' is not a size*"},
    {"huge-size", "STREAMOCL_TILE_SIZE=1e30", "*'1e30' is not a size*"},
    {"ambiguous-size", "STREAMOCL_CACHE_SIZE=65.536", "*'65.536' is not a size*"},
    {"path-for-name", "STREAMOCL_DEVICES=../cpu", "*'../cpu' is not a name*"},
    {"folder-for-file", "STREAMOCL_CONFIG=.", "*cannot read the settings: Is a directory\n"},
    {"missing", NULL, "*missing.yaml: cannot read the settings: No such file*"},
    {"tab", NULL, "*tab.yaml:2: not valid YAML*indent with spaces*"},
    {"unknown-key", NULL, "*:2: unknown setting 'cache_sise'; did you mean 'cache_size'?\n"},
    {"repeated-key", NULL, "*:3: 'mode' is already set at *:1\n"},
    {"list-for-value", NULL, "*:1: mode: expected one value, not a list\n"},
    {"deep", NULL, "*:1: more than 8 levels of nesting*"},
    {"aliases", NULL, "*:2: more than *8 aliases*"},
    {"not-a-mapping", NULL, "*:1: expected lines of the form 'key: value'\n"},
};

static void test_bad_input(const void *data)
{
    const bad_input *input = data;
    g_autofree char *file = g_strconcat(input->name, ".yaml", NULL);
    if (input->variable)
        set_variables(input->variable);
    else
        use_file(file);
    g_assert_nonnull(socl_settings_error());
    assert_list(socl_settings_get()->devices, "cpu");
}

int main(int argc, char **argv)
{
    if (g_strcmp0(argv[1], "report-paths") == 0)
        return report_paths();

    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/privileged-process-ignores-paths", test_privileged_process);
    add_isolated_test("/settings/defaults", test_defaults, NULL, "");
    add_isolated_test("/settings/file", test_file, NULL, "");
    add_isolated_test("/settings/encoding/utf-8", test_encoding, "UTF-8", "");
    add_isolated_test("/settings/encoding/utf-16le", test_encoding, "UTF-16LE", "");
    add_isolated_test("/settings/encoding/utf-16be", test_encoding, "UTF-16BE", "");
    add_isolated_test("/settings/no-break-space-stays-only-in-paths",
                      test_no_break_space_stays_only_in_paths, NULL, "");
    add_isolated_test("/settings/variables-win", test_variables_win, NULL, "");
    add_isolated_test("/settings/log-level", test_log_level, NULL, "streamocl: warning: shown 1\n");
    add_isolated_test("/settings/rejects/unknown-driver-key", test_unknown_driver_key, NULL,
                      "*:2: unknown cpu setting 'wrokers'; did you mean 'workers'?");
    add_isolated_test("/settings/rejects/unknown-driver", test_unknown_driver, NULL,
                      "*:2: unknown driver 'cpus'; did you mean 'cpu'?");
    for (size_t i = 0; i < G_N_ELEMENTS(bad_inputs); i++) {
        g_autofree char *path = g_strconcat("/settings/rejects/", bad_inputs[i].name, NULL);
        add_isolated_test(path, test_bad_input, &bad_inputs[i], bad_inputs[i].message);
    }
    return g_test_run();
}
