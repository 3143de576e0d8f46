#include "text/json.h"

static void test_members_are_indented_unless_on_one_line(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    socl_json json = {.text = text};
    socl_json_begin(&json, NULL, '{');
    socl_json_begin_line(&json, "line", '{');
    socl_json_begin_line(&json, "x", '[');
    socl_json_count(&json, NULL, 1);
    socl_json_end(&json, ']');
    socl_json_text(&json, "absent", NULL);
    socl_json_text(&json, "y", "z");
    socl_json_end(&json, '}');
    socl_json_begin(&json, "empty", '[');
    socl_json_end(&json, ']');
    socl_json_end(&json, '}');
    g_assert_cmpstr(text->str, ==, "{\n  \"line\": {\"x\":[1],\"y\":\"z\"},\n  \"empty\": []\n}\n");
}

static void test_numbers_are_exact(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    socl_json json = {.text = text};
    socl_json_begin_line(&json, NULL, '[');
    socl_json_count(&json, NULL, 0);
    socl_json_us(&json, NULL, 7);
    socl_json_us(&json, NULL, 12000);
    socl_json_ms(&json, NULL, 0);
    socl_json_ms(&json, NULL, UINT64_MAX);
    socl_json_end(&json, ']');
    g_assert_cmpstr(text->str, ==, "[0,0.007,12.000,0.000000,18446744073709.551615]\n");
}

static void test_any_bytes_make_a_valid_string(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    socl_json_text(&(socl_json){.text = text}, NULL, "\"\\\n\u00e9\xff");
    g_assert_cmpstr(text->str, ==, "\"\\u0022\\u005c\\u000a\u00e9\ufffd\"");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/members-are-indented-unless-on-one-line",
                    test_members_are_indented_unless_on_one_line);
    g_test_add_func("/json/numbers-are-exact", test_numbers_are_exact);
    g_test_add_func("/json/any-bytes-make-a-valid-string", test_any_bytes_make_a_valid_string);
    return g_test_run();
}
