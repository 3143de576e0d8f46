#include "short_names.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CHARACTERS = 40, MOST_DEPTH = 3, DIGEST_CHARACTERS = 4 };

/* From the C++ ABI. The result is NULL for a name that is not mangled, and otherwise for g_free. */
char *demangle(const char *name, char *buffer, size_t *length,
               int *status) __asm__("__cxa_demangle");

/* Leaves out parameters, and the arguments of templates that lie deeper than `most_depth`. */
static GString *prune(const char *name, int most_depth)
{
    static const char *const noise[] = {
        "typeinfo name for ", "sycl::_V1::", "detail::", "::operator", " const", "{", "}"};
    GString *pruned = g_string_new(NULL);
    int parentheses = 0;
    int depth = 0;
    for (const char *c = name; *c; c++) {
        parentheses += *c == '(';
        depth += *c == '<' && parentheses == 0;
        if (parentheses == 0 && depth <= most_depth)
            g_string_append_c(pruned, *c);
        depth -= *c == '>' && parentheses == 0 && depth > 0;
        parentheses -= *c == ')' && parentheses > 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        g_string_replace(pruned, noise[i], "", 0);
    g_string_replace(pruned, "lambda#", "#", 0);
    g_string_replace(pruned, "::#", "#", 0);
    return pruned;
}

static gboolean fits(const char *name)
{
    return g_utf8_strlen(name, -1) <= MOST_CHARACTERS;
}

/* The demangler refuses very long names, but their first identifiers are easy to find. */
static char *read_identifiers(const char *name)
{
    GString *found = g_string_new(NULL);
    const char *next = name + strspn(name, "_KNSTZ");
    while (g_ascii_isdigit(*next)) {
        char *start;
        size_t length = strtoul(next, &start, 10);
        length = strnlen(start, length);
        g_string_append_printf(found, "%s%.*s", found->len ? "::" : "", (int)length, start);
        next = start + length;
    }
    return g_string_free(found, FALSE);
}

/* As much of the C++ name as fits, or else the name itself. */
static char *simplify(const char *name)
{
    if (!g_str_has_prefix(name, "_Z"))
        return g_strdup(name);
    g_autofree char *whole = demangle(name, NULL, NULL, NULL);
    if (!whole)
        whole = read_identifiers(name);
    g_autofree char *valid = g_utf8_make_valid(whole, -1);
    for (int depth = MOST_DEPTH;; depth--) {
        g_autoptr(GString) pruned = prune(valid, depth);
        if (depth == 0 || fits(pruned->str))
            return g_strdup(pruned->len > 0 ? pruned->str : name);
    }
}

static char *cut_to_fit(const char *name)
{
    if (fits(name))
        return g_strdup(name);
    g_autofree char *head = g_utf8_substring(name, 0, (MOST_CHARACTERS / 2) - 1);
    const char *tail = g_utf8_offset_to_pointer(name + strlen(name), 2 - (MOST_CHARACTERS / 2));
    return g_strconcat(head, "...", tail, NULL);
}

static char *propose_for_kernel(G_GNUC_UNUSED const json_t *statistics, const char *name)
{
    g_autofree char *simple = simplify(name);
    return cut_to_fit(simple);
}

/* A fused kernel's name joins those of its members. As many as fit are kept, and at least one. */
static char *propose_for_fused(const json_t *statistics, const char *name)
{
    g_auto(GStrv) members = g_strsplit(name, "+", -1);
    GString *joined = g_string_new(NULL);
    for (char **member = members; *member; member++) {
        g_autofree char *shown = propose_for_kernel(statistics, shown_name(statistics, *member));
        if (member != members && joined->len + strlen(shown) > MOST_CHARACTERS * 3 / 2) {
            g_string_append(joined, "+...");
            break;
        }
        const char *known = text_of(json_object_get(statistics, "short_names"), *member);
        g_string_append_printf(joined, "%s%s", member == members ? "" : "+", known ? known : shown);
    }
    return g_string_free(joined, FALSE);
}

/* A piece of the name's digest sets it apart, and stays the same from run to run. */
static char *set_apart(const char *proposal, const char *name, GHashTable *owners)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    for (int length = DIGEST_CHARACTERS;; length++) {
        char *longer = g_strdup_printf("%s~%.*s", proposal, length, digest);
        if (!g_hash_table_contains(owners, longer) || !digest[length]) {
            g_hash_table_insert(owners, g_strdup(longer), NULL);
            return longer;
        }
        g_free(longer);
    }
}

static void shorten_all(json_t *statistics, const char *list,
                        char *(*propose)(const json_t *statistics, const char *name))
{
    g_autoptr(json_t) proposals = json_object();
    /* The one name that each proposal stands for, or NULL if there are several. */
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (kernel, json_object_get(statistics, list)) {
        const char *name = text_of(kernel, "name");
        if (!name || json_object_get(proposals, name))
            continue;
        char *proposal = propose(statistics, name);
        json_object_set_new(proposals, name, json_string(proposal));
        g_hash_table_insert(owners, proposal,
                            g_hash_table_contains(owners, proposal) ? NULL : (void *)name);
    }

    const char *name;
    json_t *value;
    json_object_foreach (proposals, name, value) {
        const char *proposal = json_string_value(value);
        if (g_str_equal(proposal, name))
            continue;
        g_autofree char *shown = g_hash_table_lookup(owners, proposal)
                                     ? g_strdup(proposal)
                                     : set_apart(proposal, name, owners);
        json_object_set_new(json_object_get(statistics, "short_names"), name, json_string(shown));
    }
}

void short_names_add(json_t *statistics)
{
    json_object_set_new(statistics, "short_names", json_object());
    shorten_all(statistics, "kernels", propose_for_kernel);
    shorten_all(statistics, "fused_kernels", propose_for_fused);
}

const char *shown_name(const json_t *statistics, const char *name)
{
    const char *shorter = name ? text_of(json_object_get(statistics, "short_names"), name) : "";
    return shorter ? shorter : name;
}
