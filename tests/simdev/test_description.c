/* Descriptions of cores and their operations, and keys that are set and written by name. */
#include "stream_machine/description.h"

#include <glib/gstdio.h>

static gboolean read_yaml(const char *text, machine_description *description, GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("machine-XXXXXX.yaml", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    gboolean read = machine_description_read(path, description, error);
    g_unlink(path);
    return read;
}

static void assert_matches(const GError *error, const char *pattern)
{
    g_assert_nonnull(error);
    if (!g_pattern_match_simple(pattern, error->message))
        g_error("\"%s\" does not match \"%s\"", error->message, pattern);
}

static void assert_refused(const char *text, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    machine_description description;
    g_assert_false(read_yaml(text, &description, &error));
    g_assert_null(description.operations);
    assert_matches(error, pattern);
}

static void assert_value(const machine_description *description, const char *key, const char *value)
{
    g_autofree char *found = machine_description_get(description, key);
    g_assert_cmpstr(found, ==, value);
}

static void test_wrong_operation_is_explained(void)
{
    static const char *const cases[][2] = {
        {"[f]", "*:1: operations: expected a mapping from names to operations"},
        {"{f: 3}", "*operations.f: expected a mapping with latency, and body or file"},
        {"{f: [x]}", "*operations.f: expected a mapping with latency, and body or file"},
        {"{f: {body: x}}", "*operations.f: expected a mapping with latency, and body or file"},
        {"{f: {latency: 1}}", "*operations.f: expected a mapping with latency, and body or file"},
        {"{f: {latency: 0}}", "*operations.f.latency: '0' is not a whole number from 1 to 255"},
        {"{f: {latency: 256}}", "*operations.f.latency: '256' is not a whole number*"},
        {"{f: {latency: 1, latency: 1}}", "*operations.f.latency: given twice"},
        {"{f: {cycles: 1}}", "*operations.f.cycles: no such key; there are latency, body, file"},
        {"{f: {body: x, file: y}}", "*operations.f.file: the operation has a body already"},
        {"{f: {body: [x]}}", "*operations.f: the body must be UTF-8 text of up to 256 KiB"},
        {"{f: {body: \"x\\0y\"}}", "*operations.f: the body must be UTF-8 text*"},
        {"{f: {file: absent/f.cl}}", "*operations.f.file: '*/absent/f.cl' is not a file*"},
        {"{f: {file: .}}", "*operations.f.file: '*' is not a file that can be read"},
        {"{gf-mul: {}}", "*operations: 'gf-mul' is not a name: *"},
        {"{2f: {}}", "*operations: '2f' is not a name: *"},
        {"{a2345678901234567890123456789012345678901: {}}", "*is not a name: *up to 39*"},
        {"{f: {latency: 1, body: x}, f: {}}", "*operations.f: given twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("operations: ", cases[i][0], NULL);
        assert_refused(text, cases[i][1]);
    }

    g_autoptr(GString) many = g_string_new("operations:\n");
    for (int i = 0; i <= MACHINE_MAX_OPERATIONS; i++)
        g_string_append_printf(many, "  f%d: {latency: 1, body: x}\n", i);
    assert_refused(many->str, "*:34: operations.f32: a machine has at most 32 operations");
}

static void test_body_is_the_same_from_any_editor(void)
{
    g_auto(machine_description) description = {0};
    g_assert_true(
        read_yaml("operations: {f: {latency: 1, body: \"\\uFEFFa\\r\\nb\"}}", &description, NULL));
    g_assert_cmpstr(machine_custom_operation(&description, 0)->body, ==, "a\nb");
}

static void test_keys_are_set_by_name(void)
{
    g_auto(machine_description) description = {0};
    g_assert_true(machine_description_read(NULL, &description, NULL));
    g_assert_true(machine_description_set(&description, "issue_width", "4", NULL));
    assert_value(&description, "units.arithmetic", "4");
    g_assert_true(machine_description_set(&description, "units.arithmetic", "2", NULL));
    g_assert_cmpuint(machine_arithmetic_units(&description), ==, 2);
    assert_value(&description, "srf.size", NULL);

    static const char *const cases[][3] = {
        {"srf.kib", "96", "srf.kib: '96' is not a power of two from 4 to 16384"},
        {"srf", "1", "srf.: no such key; there are kib, ways, banks"},
        {"", "1", ": no such key; there are version, *"},
        {"operations.f.latency", "1", "operations.f.latency: only a description can set this"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(machine_description_set(&description, cases[i][0], cases[i][1], &error));
        assert_matches(error, cases[i][2]);
    }
    assert_value(&description, "srf.kib", "128");
}

static void test_key_may_be_written_in_full(void)
{
    g_auto(machine_description) description = {0};
    g_assert_true(read_yaml("srf.kib: 64\nsrf: {ways: 2}", &description, NULL));
    assert_value(&description, "srf.kib", "64");
    assert_value(&description, "srf.ways", "2");
    assert_refused("srf: {kib: 32}\nsrf.kib: 64", "*:2: srf.kib: given twice");
    assert_refused("srf.size: 64", "*:1: srf.size: no such key; there are kib, ways, banks");
}

static void test_second_document_is_refused(void)
{
    g_auto(machine_description) description = {0};
    g_assert_true(read_yaml("---\ncores: 2\n---\n", &description, NULL));
    assert_refused("cores: 2\n---\nclusters: 1", "*:3: a second document*");
}

static void test_description_may_be_in_windows_1252(void)
{
    g_auto(machine_description) description = {0};
    g_assert_true(read_yaml("name:\xa0\x80\xa0z\r\nsrf:\r\n\xa0 kib: 64", &description, NULL));
    assert_value(&description, "name", "\u20ac\u00a0z");
    assert_value(&description, "srf.kib", "64");
}

static void test_written_description_reads_back(void)
{
    g_auto(machine_description) first = {0};
    g_auto(machine_description) second = {0};
    const char *path = g_test_get_filename(G_TEST_DIST, "simdev/machines/operations.yaml", NULL);
    g_assert_true(machine_description_read(path, &first, NULL));
    g_assert_true(machine_description_set(&first, "name", "\"a\": #\\\t\xc3\xa9\n", NULL));
    g_assert_true(machine_description_set(&first, "cycles.float", "9", NULL));

    g_autofree char *text = machine_description_to_yaml(&first);
    g_assert_true(read_yaml(text, &second, NULL));
    g_assert_cmpstr(second.name, ==, first.name);
    g_assert_cmpuint(second.cycles.floating, ==, 9);
    g_assert_cmpuint(machine_operation_count(&second), ==, 3);
    for (uint32_t i = 0; i < 3; i++) {
        const streamocl_operation *read = machine_custom_operation(&second, i);
        g_assert_cmpstr(read->body, ==, machine_custom_operation(&first, i)->body);
        g_assert_cmpuint(read->latency, ==, machine_custom_operation(&first, i)->latency);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/description/wrong-operation-is-explained", test_wrong_operation_is_explained);
    g_test_add_func("/description/body-is-the-same-from-any-editor",
                    test_body_is_the_same_from_any_editor);
    g_test_add_func("/description/keys-are-set-by-name", test_keys_are_set_by_name);
    g_test_add_func("/description/key-may-be-written-in-full", test_key_may_be_written_in_full);
    g_test_add_func("/description/second-document-is-refused", test_second_document_is_refused);
    g_test_add_func("/description/written-one-reads-back", test_written_description_reads_back);
    g_test_add_func("/description/may-be-in-windows-1252", test_description_may_be_in_windows_1252);
    return g_test_run();
}
