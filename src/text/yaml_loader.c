/* Builds the tree from libyaml's events. Its own loader cannot be stopped at a limit, and takes
 * quadratic time over deep nesting and over many anchors. */
#include "text/yaml_loader.h"

#include "text/file.h"

#include <string.h>
#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_token_t, yaml_token_delete)

/* ---- Nodes ---- */

static void clear_node(void *data)
{
    socl_yaml *node = data;
    for (size_t i = 0; i < node->count; i++) {
        if (node->keys)
            socl_yaml_unref(node->keys[i]);
        socl_yaml_unref(node->values[i]);
    }
    g_free(node->keys);
    g_free(node->values);
    g_free(node->text);
}

void socl_yaml_unref(socl_yaml *node)
{
    g_rc_box_release_full(node, clear_node);
}

static GPtrArray *new_nodes(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)socl_yaml_unref);
}

const socl_yaml *socl_yaml_extra_document(const socl_yaml *documents)
{
    for (size_t i = 1; i < documents->count; i++) {
        if (documents->values[i]->kind != SOCL_YAML_SCALAR || documents->values[i]->length > 0)
            return documents->values[i];
    }
    return NULL;
}

gboolean socl_yaml_reject(const socl_yaml *node, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, SOCL_TEXT_ERROR, 0, "%s:%zu: %s", node->path, node->line, reason);
    return FALSE;
}

/* ---- Events to nodes ---- */

typedef struct {
    const char *path;
    const char *text;
    const socl_yaml_limits *limits;
    GError **error;

    yaml_parser_t parser;
    yaml_event_t event;
    GHashTable *anchors; /* of this document: name -> node */
    size_t aliases, leaves;
} loader;

static void start_parser(yaml_parser_t *parser, const char *text)
{
    if (!yaml_parser_initialize(parser))
        g_error("out of memory"); /* as GLib's own allocations do */
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

/* At the line of the current event. */
#define REJECT(self, ...)                                                                          \
    socl_yaml_reject(                                                                              \
        &(socl_yaml){.path = (self)->path, .line = (self)->event.start_mark.line + 1},             \
        (self)->error, __VA_ARGS__)

static gboolean reject_syntax(const loader *self)
{
    /* A forbidden character comes with an offset instead of a mark. */
    const yaml_parser_t *parser = &self->parser;
    gboolean has_mark = parser->error != YAML_READER_ERROR;
    size_t line = 0;
    const char *start = self->text;
    for (const char *end; (end = strchr(start, '\n')); start = end + 1, line++) {
        if (has_mark ? line == parser->problem_mark.line
                     : (size_t)(end - self->text) >= parser->problem_offset)
            break;
    }
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (has_mark && start[strspn(start, " ")] == '\t')
        problem = "indent with spaces, not with tabs";
    socl_yaml place = {.path = self->path,
                       .line = (has_mark ? parser->problem_mark.line : line) + 1};
    return socl_yaml_reject(&place, self->error, "not valid YAML: %s", problem);
}

static gboolean next_event(loader *self)
{
    yaml_event_delete(&self->event);
    return yaml_parser_parse(&self->parser, &self->event) || reject_syntax(self);
}

/* Counts `leaves` more, of which the deepest lies in `depth` lists and mappings. */
static gboolean stays_within_limits(loader *self, size_t depth, size_t leaves)
{
    const socl_yaml_limits *limits = self->limits;
    self->leaves += leaves;
    if (depth > limits->depth)
        return REJECT(self, "more than %zu levels of nesting", limits->depth);
    if (self->aliases > limits->aliases)
        return REJECT(self, "more than %zu aliases", limits->aliases);
    if (self->leaves > limits->leaves)
        return REJECT(self, "more than %zu keys and values", limits->leaves);
    return TRUE;
}

static socl_yaml *new_node(const loader *self, socl_yaml_kind kind, const yaml_char_t *anchor)
{
    socl_yaml *node = g_rc_box_new(socl_yaml);
    *node = (socl_yaml){.kind = kind, .path = self->path, .line = self->event.start_mark.line + 1};
    if (kind == SOCL_YAML_SCALAR) {
        node->length = self->event.data.scalar.length;
        node->text = g_memdup2(self->event.data.scalar.value, node->length + 1);
        node->is_plain = self->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        node->leaves = 1;
    } else {
        node->text = g_strdup("");
    }
    if (anchor)
        g_hash_table_insert(self->anchors, g_strdup((const char *)anchor), g_rc_box_acquire(node));
    return node;
}

static socl_yaml *load_alias(loader *self, size_t depth)
{
    const char *name = (const char *)self->event.data.alias.anchor;
    socl_yaml *node = g_hash_table_lookup(self->anchors, name);
    self->aliases++;
    if (!node)
        REJECT(self, "not valid YAML: the alias *%.40s has no anchor before it", name);
    else if (node->leaves == 0) /* it has not ended */
        REJECT(self, "expected keys or values, not an alias of what contains it");
    else if (stays_within_limits(self, depth + node->depth, node->leaves))
        return g_rc_box_acquire(node);
    return NULL;
}

static socl_yaml *load_node(loader *self, size_t depth);

static socl_yaml *load_collection(loader *self, size_t depth, socl_yaml_kind kind,
                                  const yaml_char_t *anchor)
{
    if (!stays_within_limits(self, depth + 1, 0))
        return NULL;
    g_autoptr(socl_yaml) node = new_node(self, kind, anchor);
    g_autoptr(GPtrArray) keys = new_nodes();
    g_autoptr(GPtrArray) values = new_nodes();
    size_t leaves_before = self->leaves, deepest = 0;
    for (;;) {
        if (!next_event(self))
            return NULL;
        if (self->event.type == YAML_SEQUENCE_END_EVENT ||
            self->event.type == YAML_MAPPING_END_EVENT)
            break;
        socl_yaml *child = load_node(self, depth + 1);
        if (!child)
            return NULL;
        deepest = MAX(deepest, child->depth);
        g_ptr_array_add(kind == SOCL_YAML_MAPPING && keys->len == values->len ? keys : values,
                        child);
    }
    if (!stays_within_limits(self, depth + 1, values->len == 0))
        return NULL;

    node->keys = (socl_yaml **)g_ptr_array_steal(keys, NULL);
    node->values = (socl_yaml **)g_ptr_array_steal(values, &node->count);
    node->depth = deepest + 1;
    node->leaves = self->leaves - leaves_before;
    return g_steal_pointer(&node);
}

/* The node that the current event begins, inside `depth` lists and mappings. */
static socl_yaml *load_node(loader *self, size_t depth)
{
    const yaml_event_t *event = &self->event;
    switch (event->type) {
    case YAML_ALIAS_EVENT:
        return load_alias(self, depth);
    case YAML_SEQUENCE_START_EVENT:
        return load_collection(self, depth, SOCL_YAML_LIST, event->data.sequence_start.anchor);
    case YAML_MAPPING_START_EVENT:
        return load_collection(self, depth, SOCL_YAML_MAPPING, event->data.mapping_start.anchor);
    default:
        return stays_within_limits(self, depth, 1)
                   ? new_node(self, SOCL_YAML_SCALAR, event->data.scalar.anchor)
                   : NULL;
    }
}

static socl_yaml *load_documents(loader *self)
{
    g_autoptr(GPtrArray) roots = new_nodes();
    while (next_event(self)) {
        if (self->event.type == YAML_DOCUMENT_START_EVENT) {
            g_hash_table_remove_all(self->anchors);
            socl_yaml *root = next_event(self) ? load_node(self, 0) : NULL;
            if (!root)
                return NULL;
            g_ptr_array_add(roots, root);
        } else if (self->event.type == YAML_STREAM_END_EVENT) {
            socl_yaml *documents = new_node(self, SOCL_YAML_LIST, NULL);
            documents->line = 1;
            documents->values = (socl_yaml **)g_ptr_array_steal(roots, &documents->count);
            return documents;
        }
    }
    return NULL;
}

static socl_yaml *load(const char *path, const char *text, const socl_yaml_limits *limits,
                       GError **error)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)socl_yaml_unref);
    loader self = {path, text, limits, error, .anchors = anchors};
    start_parser(&self.parser, text);
    socl_yaml *documents = load_documents(&self);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.parser);
    return documents;
}

/* ---- No-break spaces ----
 *
 * To YAML they are letters, so a file that was pasted from a web page has lost its structure. It is
 * read with spaces in their place, which shows where the values are, and then again with the values
 * as they were written. */

typedef struct {
    GString *out;
    const char *next;
    size_t index; /* of `next`, in characters, as libyaml's marks count */
} copier;

/* In a value, a line that is no deeper than its key without them is indented with them. */
static void copy_until(copier *self, size_t index, gboolean is_value, size_t key_column)
{
    for (gboolean in_indent = FALSE; self->index < index && *self->next; self->index++) {
        const char *c = self->next;
        self->next = g_utf8_next_char(c);
        if (socl_is_no_break_space(c) && (!is_value || in_indent)) {
            g_string_append_c(self->out, ' ');
            continue;
        }
        g_string_append_len(self->out, c, self->next - c);
        in_indent = *c == '\n' ? strspn(self->next, " ") <= key_column : in_indent && *c == ' ';
    }
}

/* `plain`, which must be valid YAML, with the values of `written`. */
static char *restore_values(const char *plain, const char *written)
{
    g_auto(yaml_parser_t) parser = {0};
    start_parser(&parser, plain);
    copier copy = {g_string_new(NULL), written, 0};
    size_t key_column = 0;
    for (yaml_token_type_t last = YAML_STREAM_START_TOKEN; last != YAML_STREAM_END_TOKEN;) {
        g_auto(yaml_token_t) token = {0};
        if (!yaml_parser_scan(&parser, &token))
            break;
        if (token.type == YAML_KEY_TOKEN)
            key_column = token.start_mark.column;
        if (token.type == YAML_SCALAR_TOKEN && last != YAML_KEY_TOKEN) {
            copy_until(&copy, token.start_mark.index, FALSE, key_column);
            copy_until(&copy, token.end_mark.index, TRUE, key_column);
        }
        last = token.type;
    }
    copy_until(&copy, G_MAXSIZE, FALSE, key_column);
    return g_string_free(copy.out, FALSE);
}

socl_yaml *socl_yaml_parse(const char *path, const char *text, const socl_yaml_limits *limits,
                           GError **error)
{
    g_autofree char *plain = socl_text_with_plain_spaces(text);
    socl_yaml *documents = load(path, plain, limits, error);
    if (!documents || g_str_equal(plain, text))
        return documents;
    socl_yaml_unref(documents);
    g_autofree char *restored = restore_values(plain, text);
    return load(path, restored, limits, error);
}

socl_yaml *socl_yaml_read(const char *path, const socl_yaml_limits *limits, GError **error)
{
    g_autofree char *text = socl_text_read(path, limits->what, limits->bytes, error);
    return text ? socl_yaml_parse(path, text, limits, error) : NULL;
}
