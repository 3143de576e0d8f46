#include "util/config_file.h"

#include "text/file.h"
#include "util/error.h"

#include <string.h>
#include <yaml.h>

enum { MAX_FILE_BYTES = 64 * 1024, MAX_DEPTH = 8, MAX_ALIASES = 8, MAX_SCALARS = 2048 };

typedef struct {
    const char *path;
    yaml_document_t document;
    GPtrArray *entries;
} reader;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)

/* ---- Bytes to text ---- */

static char *read_text(const char *path, GError **error)
{
    g_autofree char *decoded = socl_text_read(path, "the settings", MAX_FILE_BYTES, error);
    if (!decoded)
        return NULL;
    GString *text = g_string_new(decoded);
    g_string_replace(text, "\u00a0", " ", 0); /* no-break space */
    return g_string_free(text, FALSE);
}

/* ---- Nodes to entries ---- */

static void entry_free(gpointer data)
{
    socl_config_entry *entry = data;
    g_free(entry->section);
    g_free(entry->key);
    g_strfreev(entry->values);
    g_free(entry->place);
    g_free(entry);
}

static gboolean reject(const reader *r, const yaml_node_t *node, const char *why, GError **error)
{
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "%s:%zu: %s", r->path,
                node->start_mark.line + 1, why);
    return FALSE;
}

static char *scalar_text(const yaml_node_t *node)
{
    return g_strstrip(g_strndup((const char *)node->data.scalar.value, node->data.scalar.length));
}

static gboolean is_empty(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return FALSE;
    g_autofree char *text = scalar_text(node);
    gboolean plain = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return !*text || (plain && (g_str_equal(text, "~") || g_ascii_strcasecmp(text, "null") == 0));
}

static gboolean add_value(const reader *r, const yaml_node_t *node, GStrvBuilder *values,
                          GError **error)
{
    if (node->type != YAML_SCALAR_NODE)
        return reject(r, node, "expected a value or a list of values", error);
    if (!is_empty(node)) {
        g_autofree char *text = scalar_text(node);
        g_strv_builder_add(values, text);
    }
    return TRUE;
}

static char **read_values(reader *r, const yaml_node_t *node, GError **error)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    if (node->type != YAML_SEQUENCE_NODE)
        return add_value(r, node, values, error) ? g_strv_builder_end(values) : NULL;

    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        if (!add_value(r, yaml_document_get_node(&r->document, *item), values, error))
            return NULL;
    return g_strv_builder_end(values);
}

static gboolean check_unique(const reader *r, const socl_config_entry *entry, GError **error)
{
    for (guint i = 0; i < r->entries->len; i++) {
        const socl_config_entry *other = r->entries->pdata[i];
        if (other != entry && g_strcmp0(other->section, entry->section) == 0 &&
            g_str_equal(other->key, entry->key)) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "%s: '%s' is already set at %s",
                        entry->place, entry->key, other->place);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean read_mapping(reader *r, const yaml_node_t *mapping, const char *section,
                             GError **error)
{
    for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
         pair < mapping->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&r->document, pair->key);
        const yaml_node_t *value = yaml_document_get_node(&r->document, pair->value);
        if (key->type != YAML_SCALAR_NODE)
            return reject(r, key, "expected the name of a setting", error);

        g_autofree char *written = scalar_text(key);
        g_autofree char *name = g_ascii_strdown(written, -1);
        if (value->type == YAML_MAPPING_NODE && !section) {
            if (!read_mapping(r, value, name, error))
                return FALSE;
            continue;
        }

        socl_config_entry *entry = g_new0(socl_config_entry, 1);
        g_ptr_array_add(r->entries, entry);
        entry->section = g_strdup(section);
        entry->key = g_strdelimit(g_strdup(name), "- ", '_');
        entry->place = g_strdup_printf("%s:%zu", r->path, key->start_mark.line + 1);
        entry->values = read_values(r, value, error);
        if (!entry->values || !check_unique(r, entry, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_document(reader *r, const yaml_node_t *root, GError **error)
{
    if (is_empty(root))
        return TRUE;
    if (root->type != YAML_MAPPING_NODE)
        return reject(r, root, "expected lines of the form 'key: value'", error);
    return read_mapping(r, root, NULL, error);
}

static void set_syntax_error(const char *path, const char *text, const yaml_parser_t *parser,
                             GError **error)
{
    size_t line = parser->problem_mark.line;
    if (parser->error == YAML_READER_ERROR) /* gives an offset instead of a mark */
        for (size_t i = 0; i < parser->problem_offset && text[i]; i++)
            line += text[i] == '\n';
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "%s:%zu: not valid YAML: %s%s", path,
                line + 1, parser->problem ? parser->problem : "out of memory",
                strchr(text, '\t') ? " (indent with spaces, not tabs)" : "");
}

static gboolean start_parser(yaml_parser_t *parser, const char *path, const char *text,
                             GError **error)
{
    if (!yaml_parser_initialize(parser)) {
        set_syntax_error(path, "", parser, error);
        return FALSE;
    }
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
    return TRUE;
}

/* Even in a small file, deep nesting takes libyaml quadratic time and aliases multiply the entries.
 * Syntax errors are left for the second pass. */
static gboolean check_limits(const char *path, const char *text, GError **error)
{
    g_auto(yaml_parser_t) parser = {0};
    if (!start_parser(&parser, path, text, error))
        return FALSE;

    int depth = 0, aliases = 0, scalars = 0;
    yaml_event_t event;
    while (yaml_parser_parse(&parser, &event) && event.type != YAML_STREAM_END_EVENT) {
        depth += event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT;
        depth -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT;
        aliases += event.type == YAML_ALIAS_EVENT;
        scalars += event.type == YAML_SCALAR_EVENT;
        size_t line = event.start_mark.line + 1;
        yaml_event_delete(&event);
        if (depth > MAX_DEPTH || aliases > MAX_ALIASES || scalars > MAX_SCALARS) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS,
                        "%s:%zu: more than %d levels of nesting, %d aliases or %d keys and values",
                        path, line, MAX_DEPTH, MAX_ALIASES, MAX_SCALARS);
            return FALSE;
        }
    }
    return TRUE;
}

GPtrArray *socl_config_file_read(const char *path, GError **error)
{
    g_autofree char *text = read_text(path, error);
    g_auto(yaml_parser_t) parser = {0};
    if (!text || !check_limits(path, text, error) || !start_parser(&parser, path, text, error))
        return NULL;

    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(entry_free);
    for (;;) {
        reader r = {.path = path, .entries = entries};
        if (!yaml_parser_load(&parser, &r.document)) {
            set_syntax_error(path, text, &parser, error);
            return NULL;
        }
        const yaml_node_t *root = yaml_document_get_root_node(&r.document);
        gboolean at_end = root == NULL;
        gboolean ok = at_end || read_document(&r, root, error);
        yaml_document_delete(&r.document);
        if (!ok)
            return NULL;
        if (at_end)
            return g_steal_pointer(&entries);
    }
}
