#include "text/file.h"

#include <glib/gstdio.h>

static void assert_decodes(const char *text, const char *encoding, const char *expected)
{
    size_t size = 0;
    g_autofree char *bytes = g_convert(text, -1, encoding, "UTF-8", NULL, &size, NULL);
    g_autofree char *decoded = socl_text_decode(bytes, size);
    g_assert_cmpstr(decoded, ==, expected);
}

static void test_each_encoding_gives_the_same_text(void)
{
    static const char text[] = "größe:\u00a0“5 €”\n";
    static const char *const unicode[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    g_autofree char *marked = g_strconcat("\ufeff", text, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(unicode); i++) {
        assert_decodes(marked, unicode[i], text);
        assert_decodes(text, unicode[i], text);
    }
    assert_decodes(text, "WINDOWS-1252", text);
    assert_decodes("größe \xc2\x81", "ISO-8859-1", "größe \xc2\x81");
    assert_decodes("", "UTF-8", "");
}

static void test_line_ends_and_joined_files_are_cleaned(void)
{
    assert_decodes("\ufeffa\r\n\ufeffb\rc\n\r\n\r", "UTF-8", "a\nb\nc\n\n\n");
}

static char *read_saved(const char *bytes, size_t size, GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("text-XXXXXX", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, bytes, (gssize)size, NULL));
    char *text = socl_text_read(path, "it", 1024, error);
    g_unlink(path);
    return text;
}

static void assert_refused(const char *bytes, size_t size, const char *ending)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(read_saved(bytes, size, &error));
    g_assert_true(g_str_has_suffix(error->message, ending));
}

static void test_file_is_read_up_to_its_limit(void)
{
    g_autofree char *bytes = g_strnfill(1025, 'x');
    g_autofree char *text = read_saved(bytes, 1024, NULL);
    g_assert_cmpstr(text, ==, bytes + 1);
    assert_refused(bytes, 1025, ": cannot read it: too large (over 1 KiB)");
}

static void test_binary_file_is_refused(void)
{
    assert_refused("\177ELF\2\1\1\0", 8, "not a text file in UTF-8, UTF-16 or Windows-1252");
    assert_refused("\xff\xfex", 3, "not a text file in UTF-8, UTF-16 or Windows-1252");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/each-encoding-gives-the-same-text",
                    test_each_encoding_gives_the_same_text);
    g_test_add_func("/text/line-ends-and-joined-files-are-cleaned",
                    test_line_ends_and_joined_files_are_cleaned);
    g_test_add_func("/text/file-is-read-up-to-its-limit", test_file_is_read_up_to_its_limit);
    g_test_add_func("/text/binary-file-is-refused", test_binary_file_is_refused);
    return g_test_run();
}
