#include "util/config_file.h"

#include "text/file.h"
#include "text/yaml_loader.h"

static const socl_yaml_limits limits = {
    .what = "the settings",
    .bytes = 64 << 10,
    .depth = 8,
    .aliases = 8,
    .leaves = 2048,
};

static void entry_free(gpointer data)
{
    socl_config_entry *entry = data;
    g_free(entry->section);
    g_free(entry->key);
    g_strfreev(entry->values);
    g_free(entry->place);
    g_free(entry);
}

/* Without the blanks at its ends, which only quotes can have kept. */
static char *scalar_text(const socl_yaml *node)
{
    g_autofree char *plain = socl_text_with_plain_spaces(node->text);
    glong first = 0;
    while (g_ascii_isspace(plain[first]))
        first++;
    return g_utf8_substring(node->text, first, first + g_utf8_strlen(g_strstrip(plain), -1));
}

static gboolean is_empty(const socl_yaml *node)
{
    if (node->kind != SOCL_YAML_SCALAR)
        return FALSE;
    g_autofree char *text = scalar_text(node);
    return !*text ||
           (node->is_plain && (g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0));
}

static gboolean add_value(const socl_yaml *node, GStrvBuilder *values, GError **error)
{
    if (node->kind != SOCL_YAML_SCALAR)
        return socl_yaml_reject(node, error, "expected a value or a list of values");
    if (!is_empty(node)) {
        g_autofree char *text = scalar_text(node);
        g_strv_builder_add(values, text);
    }
    return TRUE;
}

static char **read_values(const socl_yaml *node, GError **error)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    if (node->kind != SOCL_YAML_LIST)
        return add_value(node, values, error) ? g_strv_builder_end(values) : NULL;

    for (size_t i = 0; i < node->count; i++)
        if (!add_value(node->values[i], values, error))
            return NULL;
    return g_strv_builder_end(values);
}

static gboolean check_unique(const GPtrArray *entries, const socl_config_entry *entry,
                             const socl_yaml *key, GError **error)
{
    for (guint i = 0; i < entries->len; i++) {
        const socl_config_entry *other = entries->pdata[i];
        if (other != entry && g_strcmp0(other->section, entry->section) == 0 &&
            g_str_equal(other->key, entry->key))
            return socl_yaml_reject(key, error, "'%s' is already set at %s", entry->key,
                                    other->place);
    }
    return TRUE;
}

static gboolean read_mapping(GPtrArray *entries, const socl_yaml *mapping, const char *section,
                             GError **error)
{
    for (size_t i = 0; i < mapping->count; i++) {
        const socl_yaml *key = mapping->keys[i], *value = mapping->values[i];
        if (key->kind != SOCL_YAML_SCALAR)
            return socl_yaml_reject(key, error, "expected the name of a setting");

        g_autofree char *written = scalar_text(key);
        g_autofree char *name = g_ascii_strdown(written, -1);
        if (value->kind == SOCL_YAML_MAPPING && !section) {
            if (!read_mapping(entries, value, name, error))
                return FALSE;
            continue;
        }

        socl_config_entry *entry = g_new0(socl_config_entry, 1);
        g_ptr_array_add(entries, entry);
        entry->section = g_strdup(section);
        entry->key = g_strdelimit(g_strdup(name), "- ", '_');
        entry->place = g_strdup_printf("%s:%zu", key->path, key->line);
        entry->values = read_values(value, error);
        if (!entry->values || !check_unique(entries, entry, key, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_document(GPtrArray *entries, const socl_yaml *root, GError **error)
{
    if (is_empty(root))
        return TRUE;
    if (root->kind != SOCL_YAML_MAPPING)
        return socl_yaml_reject(root, error, "expected lines of the form 'key: value'");
    return read_mapping(entries, root, NULL, error);
}

GPtrArray *socl_config_file_read(const char *path, GError **error)
{
    g_autoptr(socl_yaml) documents = socl_yaml_read(path, &limits, error);
    if (!documents)
        return NULL;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    for (size_t i = 0; i < documents->count; i++)
        if (!read_document(entries, documents->values[i], error))
            return NULL;
    return g_steal_pointer(&entries);
}
