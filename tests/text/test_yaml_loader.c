#include "text/yaml_loader.h"

static const socl_yaml_limits limits = {"it", .bytes = 1024, .depth = 3, .aliases = 2,
                                        .leaves = 12};

static void print_node(GString *out, const socl_yaml *node)
{
    if (node->kind == SOCL_YAML_SCALAR) {
        g_string_append(out, node->text);
        return;
    }
    g_string_append_c(out, '(');
    for (size_t i = 0; i < node->count; i++) {
        g_string_append(out, i > 0 ? "|" : "");
        if (node->kind == SOCL_YAML_MAPPING)
            g_string_append_printf(out, "%s=", node->keys[i]->text);
        print_node(out, node->values[i]);
    }
    g_string_append_c(out, ')');
}

/* `expected` is the documents as "((KEY=VALUE|...)|...)", or an error. In both texts "~" stands for
 * a no-break space. */
static void assert_loads(const char *text, const char *expected)
{
    g_autoptr(GString) written = g_string_new(text);
    g_string_replace(written, "~", "\u00a0", 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(socl_yaml) documents = socl_yaml_parse("f", written->str, &limits, &error);
    g_autoptr(GString) found = g_string_new(error ? error->message : NULL);
    if (documents)
        print_node(found, documents);
    g_string_replace(found, "\u00a0", "~", 0);
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_documents_keep_their_order_and_aliases(void)
{
    assert_loads("# nothing", "()");
    assert_loads("b: &x [1, 2]\na: *x\n---\n{}", "((b=(1|2)|a=(1|2))|())");
}

static void test_each_limit_is_exact(void)
{
    assert_loads("[[[a]]]", "((((a))))");
    assert_loads("\n[[[[a]]]]", "f:2: more than 3 levels of nesting");
    assert_loads("[&x a, *x, *x]", "((a|a|a))");
    assert_loads("[&x a, *x, *x, *x]", "f:1: more than 2 aliases");
    assert_loads("[a, b, c, d, e, f, g, h, i, j, k, []]", "((a|b|c|d|e|f|g|h|i|j|k|()))");
    assert_loads("[a, b, c, d, e, f, g, h, i, j, k, [], {}]", "f:1: more than 12 keys and values");
}

static void test_alias_counts_as_what_it_stands_for(void)
{
    assert_loads("[&x [a, b, c, d, e], *x, *x]", "f:1: more than 12 keys and values");
    assert_loads("[&x [[a]], [*x]]", "f:1: more than 3 levels of nesting");
    assert_loads("&x [a, *x]", "f:1: expected keys or values, not an alias of what contains it");
    assert_loads("&x a\n--- *x", "f:2: not valid YAML: the alias *x has no anchor before it");
}

/* To the end, libyaml would take minutes. */
static void test_deep_nesting_is_refused_at_once(void)
{
    g_autofree char *brackets = g_strnfill(1 << 20, '[');
    assert_loads(brackets, "f:1: more than 3 levels of nesting");
}

static void test_syntax_error_names_its_line(void)
{
    assert_loads("a:\n\tb: 1", "f:2: not valid YAML: indent with spaces, not with tabs");
    assert_loads("a: 1\nb: 2\nc: \1\n", "f:3: not valid YAML: control characters are not allowed");
}

static void test_no_break_space_is_kept_in_a_value(void)
{
    assert_loads("größe: €~a\nb: ['c:~d~', e~f]", "((größe=€~a|b=(c:~d~|e~f)))");
    assert_loads("a: |\n  b~c\n  ~~d\n", "((a=b~c\n~~d\n))");
}

static void test_no_break_space_is_a_space_elsewhere(void)
{
    assert_loads("a~b:\n~~c:~&x~1~#~d\n~ e:~[*x,~3]~\n~", "((a b=(c=1|e=(1|3))))");
    assert_loads("a:\n~~b:~|\n~~~~c~d\n~ ~ ~e\n~~f:~g", "((a=(b=c~d\n e\n|f=g)))");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yaml/documents-keep-their-order-and-aliases",
                    test_documents_keep_their_order_and_aliases);
    g_test_add_func("/yaml/each-limit-is-exact", test_each_limit_is_exact);
    g_test_add_func("/yaml/alias-counts-as-what-it-stands-for",
                    test_alias_counts_as_what_it_stands_for);
    g_test_add_func("/yaml/deep-nesting-is-refused-at-once", test_deep_nesting_is_refused_at_once);
    g_test_add_func("/yaml/syntax-error-names-its-line", test_syntax_error_names_its_line);
    g_test_add_func("/yaml/no-break-space-is-kept-in-a-value",
                    test_no_break_space_is_kept_in_a_value);
    g_test_add_func("/yaml/no-break-space-is-a-space-elsewhere",
                    test_no_break_space_is_a_space_elsewhere);
    return g_test_run();
}
