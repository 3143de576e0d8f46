#include "util/settings_parse.h"

#include "text/file.h"
#include "util/error.h"
#include "util/spelling.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

static int find_word(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

static gboolean reject_word(const char *word, const char *const *words, GError **error)
{
    g_autofree char *all = g_strjoinv(", ", (char **)words);
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "'%s' is not one of %s; did you mean '%s'?",
                word, all, socl_nearest_name(word, words));
    return FALSE;
}

gboolean socl_parse_choice(const socl_setting_text *text, void *field, GError **error)
{
    int index = find_word(text->items[0], text->choices);
    if (index < 0)
        return reject_word(text->items[0], text->choices, error);
    *(int *)field = index;
    return TRUE;
}

gboolean socl_parse_flag(const socl_setting_text *text, void *field, GError **error)
{
    static const char *const pairs[] = {"0", "1", "false", "true", "no", "yes", "off", "on", NULL};
    int index = find_word(text->items[0], pairs);
    if (index < 0)
        return reject_word(text->items[0], pairs, error);
    *(gboolean *)field = index % 2;
    return TRUE;
}

gboolean socl_parse_count(const socl_setting_text *text, void *field, GError **error)
{
    if (g_ascii_string_to_unsigned(text->items[0], 10, 0, G_MAXINT64, field, NULL))
        return TRUE;
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "'%s' is not a whole number",
                text->items[0]);
    return FALSE;
}

/* The bytes in a unit such as "K", "kB" or "KiB", all of which are binary; 0 if there is none. */
static double unit_bytes(const char *unit)
{
    static const char *const plain[] = {"", "b", "byte", "bytes", NULL};
    static const char *const endings[] = {"", "b", "i", "ib", NULL};
    static const char prefixes[] = "kmgt";
    if (find_word(unit, plain) >= 0)
        return 1;
    const char *prefix = strchr(prefixes, g_ascii_tolower(*unit));
    if (!prefix || find_word(unit + 1, endings) < 0)
        return 0;
    return ldexp(1, 10 * (int)(prefix - prefixes + 1));
}

gboolean socl_parse_size(const socl_setting_text *text, void *field, GError **error)
{
    g_autofree char *written = socl_text_with_plain_spaces(text->items[0]);
    char *unit = NULL;
    double number = g_ascii_strtod(written, &unit);
    double scale = unit_bytes(unit + strspn(unit, " \t"));
    /* Without a unit, "65.536" is more likely a thousands separator than a fraction of a byte. */
    gboolean splits_a_byte = scale == 1 && number != floor(number);
    if (!g_ascii_isdigit(*written) || scale == 0 || splits_a_byte || number * scale >= 0x1p62) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS,
                    "'%s' is not a size such as 65536, 64K or 1.5 GiB", written);
        return FALSE;
    }
    *(uint64_t *)field = (uint64_t)(number * scale);
    return TRUE;
}

/* Absolute, because the application may change its folder before the path is used. */
static char *resolve_path(const char *path, const char *folder)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *current = g_get_current_dir();
    return g_build_filename(folder ? folder : current, path, NULL);
}

gboolean socl_parse_path(const socl_setting_text *text, void *field, GError **error G_GNUC_UNUSED)
{
    g_free(*(char **)field);
    *(char **)field = resolve_path(text->items[0], text->folder);
    return TRUE;
}

/* The non-empty pieces of all items. */
static GPtrArray *split_items(const char *const *items, const char *separators)
{
    GPtrArray *pieces = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit_set(*item, separators, -1);
        for (char **part = parts; *part; part++)
            if (*g_strstrip(*part))
                g_ptr_array_add(pieces, g_strdup(*part));
    }
    return pieces;
}

static void replace_list(void *field, char **list)
{
    g_strfreev(*(char ***)field);
    *(char ***)field = list;
}

gboolean socl_parse_paths(const socl_setting_text *text, void *field, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) pieces = split_items(text->items, ":");
    char **paths = g_new0(char *, pieces->len + 1);
    for (guint i = 0; i < pieces->len; i++)
        paths[i] = resolve_path(pieces->pdata[i], text->folder);
    replace_list(field, paths);
    return TRUE;
}

gboolean socl_parse_names(const socl_setting_text *text, void *field, GError **error)
{
    g_autofree char *written = g_strjoinv(",", (char **)text->items);
    g_autofree char *plain = socl_text_with_plain_spaces(written);
    g_autoptr(GPtrArray) pieces = split_items((const char *[]){plain, NULL}, ",;: \t");
    if (pieces->len == 0) {
        g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "expected at least one name");
        return FALSE;
    }

    g_auto(GStrv) names = g_new0(char *, pieces->len + 1);
    for (guint i = 0, count = 0; i < pieces->len; i++) {
        const char *name = pieces->pdata[i];
        if (text->choices && find_word(name, text->choices) < 0)
            return reject_word(name, text->choices, error);
        /* A driver's name becomes part of a file name, so it must not be able to hold a path. */
        if (name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")]) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS,
                        "'%s' is not a name made of letters, digits, '_' and '-'", name);
            return FALSE;
        }
        if (find_word(name, (const char *const *)names) < 0)
            names[count++] = g_ascii_strdown(name, -1);
    }
    replace_list(field, g_steal_pointer(&names));
    return TRUE;
}
