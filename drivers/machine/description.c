#include "machine/description.h"

#include "machine/architecture.h"
#include "machine/embedded.h"
#include "machine/error.h"
#include "text/file.h"

#include <stddef.h>
#include <string.h>
#include <yaml.h>

typedef enum { NUMBER, POWER_OF_TWO, NAME } value_kind;

typedef struct {
    const char *section; /* empty at the top level */
    const char *name;
    size_t offset;
    value_kind kind;
    uint32_t least, most;
} key;

#define OPERATIONS "operations"

enum { MAX_OPERATION_NAME = 40, MAX_LATENCY = 255, MAX_BODY_KIB = 256 };

#define AT(member) offsetof(machine_description, member)

/* The keys of a section stand together. Every combination of allowed values is a valid machine. */
static const key keys[] = {
    {"", "name", AT(name), NAME, 1, G_SIZEOF_MEMBER(machine_description, name) - 1},
    {"", "clock_mhz", AT(clock_mhz), NUMBER, 1, 5000},
    {"", "clusters", AT(clusters), NUMBER, 1, MACHINE_MAX_CLUSTERS},
    {"", "cores", AT(cores), NUMBER, 1, MACHINE_MAX_CORES},
    {"", "issue_width", AT(issue_width), NUMBER, 1, MACHINE_MAX_ISSUE_WIDTH},
    {"", "spill_registers", AT(spill_registers), NUMBER, 0, MACHINE_MAX_SPILL_REGISTERS},
    {"", "chaining", AT(chaining), NUMBER, 1, 16},
    {"", "unroll_budget", AT(unroll_budget), NUMBER, 0, 16384},
    {"", "local_memory_kib", AT(local_memory_kib), POWER_OF_TWO, 1, 64},
    {"", "instruction_cache_kib", AT(instruction_cache_kib), POWER_OF_TWO, 1, 64},
    {"", "watchdog_cycles", AT(watchdog_cycles), NUMBER, 1000, UINT32_MAX},
    {"srf", "kib", AT(srf.kib), POWER_OF_TWO, 4, 16384},
    {"srf", "ways", AT(srf.ways), POWER_OF_TWO, 1, MACHINE_MAX_WAYS},
    {"srf", "banks", AT(srf.banks), POWER_OF_TWO, 1, 64},
    {"dram", "mib", AT(dram.mib), NUMBER, 16, 2048},
    {"dram", "megabytes_per_second", AT(dram.megabytes_per_second), NUMBER, 1, 1000000},
    {"dram", "latency_cycles", AT(dram.latency_cycles), NUMBER, 1, 10000},
    {"dram", "burst_overhead_cycles", AT(dram.burst_overhead_cycles), NUMBER, 0, 1000},
    {"dram", "outstanding_bursts", AT(dram.outstanding_bursts), NUMBER, 1, 64},
    {"units", "arithmetic", AT(units.arithmetic), NUMBER, 1, MACHINE_MAX_ISSUE_WIDTH},
    {"units", "multiply", AT(units.multiply), NUMBER, 1, MACHINE_MAX_ISSUE_WIDTH},
    {"units", "float", AT(units.floating), NUMBER, 1, MACHINE_MAX_ISSUE_WIDTH},
    {"units", "load_store", AT(units.load_store), NUMBER, 1, MACHINE_MAX_ISSUE_WIDTH},
    {"cycles", "arithmetic", AT(cycles.arithmetic), NUMBER, 1, 255},
    {"cycles", "jump", AT(cycles.jump), NUMBER, 1, 255},
    {"cycles", "multiply", AT(cycles.multiply), NUMBER, 1, 255},
    {"cycles", "divide", AT(cycles.divide), NUMBER, 1, 255},
    {"cycles", "float", AT(cycles.floating), NUMBER, 1, 255},
    {"cycles", "float_divide", AT(cycles.float_divide), NUMBER, 1, 255},
    {"cycles", "local_load", AT(cycles.local_load), NUMBER, 1, 255},
    {"cycles", "srf_load", AT(cycles.srf_load), NUMBER, 1, 255},
};

enum { KEY_COUNT = G_N_ELEMENTS(keys) };

typedef struct {
    const char *path;
    yaml_document_t document;
    machine_description *description;
    gboolean given[KEY_COUNT];
    GError **error;
} reader;

G_GNUC_PRINTF(3, 4)
static gboolean reject(const reader *self, const yaml_node_t *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return machine_fail(self->error, STREAMOCL_ERROR_INVALID, "%s:%zu: %s", self->path,
                        node->start_mark.line + 1, reason);
}

/* Empty for anything but a scalar. */
static const char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* 0 for anything but a mapping. */
static size_t pair_count(const yaml_node_t *node)
{
    return node->type == YAML_MAPPING_NODE
               ? node->data.mapping.pairs.top - node->data.mapping.pairs.start
               : 0;
}

static const yaml_node_t *name_at(reader *self, const yaml_node_t *mapping, size_t index)
{
    return yaml_document_get_node(&self->document, mapping->data.mapping.pairs.start[index].key);
}

static const yaml_node_t *value_at(reader *self, const yaml_node_t *mapping, size_t index)
{
    return yaml_document_get_node(&self->document, mapping->data.mapping.pairs.start[index].value);
}

/* ---- Keys ---- */

static gboolean is_section(const char *name)
{
    for (const key *k = keys; k < keys + KEY_COUNT; k++) {
        if (*name && g_str_equal(k->section, name))
            return TRUE;
    }
    return FALSE;
}

static char *list_keys(const char *section)
{
    GString *list = g_string_new(NULL);
    for (const key *k = keys; k < keys + KEY_COUNT; k++) {
        const char *separator = list->len ? ", " : "";
        if (g_str_equal(k->section, section))
            g_string_append_printf(list, "%s%s", separator, k->name);
        else if (!*section && !g_str_equal(k->section, k[-1].section))
            g_string_append_printf(list, "%s%s", separator, k->section);
    }
    if (!*section)
        g_string_append(list, ", " OPERATIONS);
    return g_string_free(list, FALSE);
}

static char *full_name(const char *section, const char *name)
{
    return g_strdup_printf("%s%s%.40s", section, *section ? "." : "", name);
}

static const key *find_key(const char *section, const char *name, GError **error)
{
    for (const key *k = keys; k < keys + KEY_COUNT; k++) {
        if (g_str_equal(k->section, section) && g_str_equal(k->name, name))
            return k;
    }
    g_autofree char *full = full_name(section, name);
    g_autofree char *allowed = list_keys(section);
    g_set_error(error, MACHINE_ERROR, STREAMOCL_ERROR_INVALID, "%s: no such key; there are %s",
                full, allowed);
    return NULL;
}

static const key *find_full_key(const char *name, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 2);
    if (parts[0] && is_section(parts[0]))
        return find_key(parts[0], parts[1] ? parts[1] : "", error);
    return find_key("", name, error);
}

static gboolean store_value(const key *k, const char *text, machine_description *description,
                            GError **error)
{
    static const char *const kinds[] = {
        [NUMBER] = "a whole number",
        [POWER_OF_TWO] = "a power of two",
        [NAME] = "text with a length",
    };
    char *member = (char *)description + k->offset;
    if (k->kind == NAME && *text && strlen(text) <= k->most && g_utf8_validate(text, -1, NULL)) {
        g_strlcpy(member, text, k->most + 1);
        return TRUE;
    }
    guint64 value = 0;
    if (k->kind != NAME && g_ascii_string_to_unsigned(text, 10, k->least, k->most, &value, NULL) &&
        (k->kind != POWER_OF_TWO || (value & (value - 1)) == 0)) {
        *(uint32_t *)member = value;
        return TRUE;
    }
    g_autofree char *full = full_name(k->section, k->name);
    return machine_fail(error, STREAMOCL_ERROR_INVALID, "%s: '%.40s' is not %s from %u to %u", full,
                        text, kinds[k->kind], k->least, k->most);
}

static char *value_of(const key *k, const machine_description *description)
{
    const char *member = (const char *)description + k->offset;
    if (k->kind == NAME)
        return g_strdup(member);
    return g_strdup_printf("%u", k->offset == AT(units.arithmetic)
                                     ? machine_arithmetic_units(description)
                                     : *(const uint32_t *)member);
}

/* ---- Reading custom operations ---- */

static void clear_operation(void *operation)
{
    g_free((char *)((streamocl_operation *)operation)->name);
    g_free((char *)((streamocl_operation *)operation)->body);
}

static gboolean is_operation_name(const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return g_ascii_isalpha(*name) && !name[length] && length <= MAX_OPERATION_NAME;
}

/* Binaries know an operation by its text, which must not depend on the editor that saved it. */
static gboolean store_body(const reader *self, const yaml_node_t *node, const char *text,
                           size_t length, streamocl_operation *operation)
{
    if (length <= (size_t)MAX_BODY_KIB << 10 && g_utf8_validate_len(text, length, NULL))
        operation->body = socl_text_decode(text, length);
    return (operation->body && *operation->body) ||
           reject(self, node, OPERATIONS ".%s: the body must be UTF-8 text of up to %d KiB",
                  operation->name, MAX_BODY_KIB);
}

static gboolean read_body_file(const reader *self, const yaml_node_t *node,
                               streamocl_operation *operation)
{
    g_autofree char *description = g_canonicalize_filename(self->path, NULL);
    g_autofree char *folder = g_path_get_dirname(description);
    g_autofree char *path = g_canonicalize_filename(text_of(node), folder);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return reject(self, node, OPERATIONS ".%s.file: '%s' is not a file that can be read",
                      operation->name, path);
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = socl_text_read(path, "the body", MAX_BODY_KIB << 10, &cause);
    return text ? store_body(self, node, text, strlen(text), operation)
                : reject(self, node, OPERATIONS ".%s.file: %s", operation->name, cause->message);
}

static gboolean read_operation_key(const reader *self, const yaml_node_t *name,
                                   const yaml_node_t *value, streamocl_operation *operation)
{
    g_autofree char *full = g_strdup_printf(OPERATIONS ".%s.%.40s", operation->name, text_of(name));
    if (g_str_equal(text_of(name), "latency")) {
        guint64 latency = 0;
        if (operation->latency)
            return reject(self, name, "%s: given twice", full);
        if (!g_ascii_string_to_unsigned(text_of(value), 10, 1, MAX_LATENCY, &latency, NULL))
            return reject(self, name, "%s: '%.40s' is not a whole number from 1 to %d", full,
                          text_of(value), MAX_LATENCY);
        operation->latency = latency;
        return TRUE;
    }
    gboolean in_file = g_str_equal(text_of(name), "file");
    if (!in_file && !g_str_equal(text_of(name), "body"))
        return reject(self, name, "%s: no such key; there are latency, body, file", full);
    if (operation->body)
        return reject(self, name, "%s: the operation has a body already", full);
    if (in_file)
        return read_body_file(self, value, operation);
    size_t length = value->type == YAML_SCALAR_NODE ? value->data.scalar.length : 0;
    return store_body(self, name, text_of(value), length, operation);
}

/* Null if the name is refused. */
static streamocl_operation *add_operation(const reader *self, const yaml_node_t *name)
{
    GArray **all = &self->description->operations;
    uint32_t count = machine_operation_count(self->description);
    if (!is_operation_name(text_of(name))) {
        reject(
            self, name,
            OPERATIONS
            ": '%.50s' is not a name: a letter, and then up to %d letters, digits and underscores",
            text_of(name), MAX_OPERATION_NAME - 1);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (g_str_equal(machine_custom_operation(self->description, i)->name, text_of(name))) {
            reject(self, name, OPERATIONS ".%s: given twice", text_of(name));
            return NULL;
        }
    }
    if (count == MACHINE_MAX_OPERATIONS) {
        reject(self, name, OPERATIONS ".%s: a machine has at most %d operations", text_of(name),
               MACHINE_MAX_OPERATIONS);
        return NULL;
    }
    if (!*all) {
        *all = g_array_new(FALSE, FALSE, sizeof(streamocl_operation));
        g_array_set_clear_func(*all, clear_operation);
    }
    streamocl_operation added = {.name = g_strdup(text_of(name)),
                                 .encoding = machine_operation_encoding(count)};
    return &g_array_index(g_array_append_val(*all, added), streamocl_operation, count);
}

static gboolean read_operation(reader *self, const yaml_node_t *name, const yaml_node_t *node)
{
    streamocl_operation *operation = add_operation(self, name);
    if (!operation)
        return FALSE;
    for (size_t i = 0; i < pair_count(node); i++) {
        if (!read_operation_key(self, name_at(self, node, i), value_at(self, node, i), operation))
            return FALSE;
    }
    return (operation->latency && operation->body) ||
           reject(self, name, OPERATIONS ".%s: expected a mapping with latency, and body or file",
                  operation->name);
}

static gboolean read_operations(reader *self, const yaml_node_t *node)
{
    if (node->type != YAML_MAPPING_NODE)
        return reject(self, node, OPERATIONS ": expected a mapping from names to operations");
    for (size_t i = 0; i < pair_count(node); i++) {
        if (!read_operation(self, name_at(self, node, i), value_at(self, node, i)))
            return FALSE;
    }
    return TRUE;
}

/* ---- Reading ---- */

static gboolean read_key(reader *self, const char *section, const yaml_node_t *name,
                         const yaml_node_t *value)
{
    if (!*section && g_str_equal(text_of(name), OPERATIONS))
        return read_operations(self, value);

    g_autoptr(GError) failure = NULL;
    const key *k = *section ? find_key(section, text_of(name), &failure)
                            : find_full_key(text_of(name), &failure);
    if (!k)
        return reject(self, name, "%s", failure->message);
    g_autofree char *full = full_name(k->section, k->name);
    if (self->given[k - keys])
        return reject(self, name, "%s: given twice", full);
    if (value->type == YAML_SEQUENCE_NODE)
        return reject(self, name, "%s: expected one value; lists are for streamocl sweep", full);
    if (!store_value(k, text_of(value), self->description, &failure))
        return reject(self, name, "%s", failure->message);
    self->given[k - keys] = TRUE;
    return TRUE;
}

static gboolean read_section(reader *self, const char *section, const yaml_node_t *node)
{
    if (node->type != YAML_MAPPING_NODE) {
        g_autofree char *allowed = list_keys(section);
        return reject(self, node, "%s%sexpected a mapping with the keys %s", section,
                      *section ? ": " : "", allowed);
    }
    for (size_t i = 0; i < pair_count(node); i++) {
        const yaml_node_t *name = name_at(self, node, i);
        const yaml_node_t *value = value_at(self, node, i);
        gboolean nested = !*section && is_section(text_of(name));
        if (!(nested ? read_section(self, text_of(name), value)
                     : read_key(self, section, name, value)))
            return FALSE;
    }
    return TRUE;
}

static gboolean load_document(reader *self, yaml_parser_t *parser)
{
    return yaml_parser_load(parser, &self->document) ||
           machine_fail(self->error, STREAMOCL_ERROR_INVALID, "%s:%zu: not valid YAML: %s",
                        self->path, parser->problem_mark.line + 1,
                        parser->problem ? parser->problem : "out of memory");
}

static gboolean read_document(reader *self, yaml_parser_t *parser)
{
    if (!load_document(self, parser))
        return FALSE;
    const yaml_node_t *root = yaml_document_get_root_node(&self->document);
    gboolean valid = !root || read_section(self, "", root);
    yaml_document_delete(&self->document);
    return valid;
}

/* The keys of a second document would otherwise be lost without a word. */
static gboolean expect_end(reader *self, yaml_parser_t *parser)
{
    if (!load_document(self, parser))
        return FALSE;
    const yaml_node_t *root = yaml_document_get_root_node(&self->document);
    gboolean valid = !root || (root->type == YAML_SCALAR_NODE && !*text_of(root)) ||
                     reject(self, root, "a second document; a file describes one machine");
    yaml_document_delete(&self->document);
    return valid;
}

static gboolean read_text(const char *path, const uint8_t *text, size_t length,
                          machine_description *description, GError **error)
{
    reader self = {.path = path, .description = description, .error = error};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return machine_fail(error, STREAMOCL_ERROR_MEMORY, "out of host memory");
    yaml_parser_set_input_string(&parser, text, length);
    gboolean valid = read_document(&self, &parser) && expect_end(&self, &parser);
    yaml_parser_delete(&parser);
    return valid;
}

static gboolean read_file(const char *path, machine_description *description, GError **error)
{
    g_strlcpy(description->name, "unnamed", sizeof description->name);
    g_autofree char *text = NULL;
    size_t length = 0;
    return g_file_get_contents(path, &text, &length, error) &&
           read_text(path, (const uint8_t *)text, length, description, error);
}

gboolean machine_description_read(const char *path, machine_description *description,
                                  GError **error)
{
    *description = (machine_description){0};
    if (!read_text("default.yaml", machine_default_yaml,
                   machine_default_yaml_end - machine_default_yaml, description, error))
        return FALSE;
    if (path && !read_file(path, description, error)) {
        machine_description_clear(description);
        return FALSE;
    }
    return TRUE;
}

void machine_description_clear(machine_description *description)
{
    g_clear_pointer(&description->operations, g_array_unref);
}

machine_description machine_description_share(const machine_description *description)
{
    if (description->operations)
        g_array_ref(description->operations);
    return *description;
}

/* ---- Keys by name ---- */

gboolean machine_description_set(machine_description *description, const char *name,
                                 const char *text, GError **error)
{
    if (g_str_has_prefix(name, OPERATIONS))
        return machine_fail(error, STREAMOCL_ERROR_INVALID,
                            "%.60s: only a description can set this", name);
    const key *k = find_full_key(name, error);
    return k && store_value(k, text, description, error);
}

char *machine_description_get(const machine_description *description, const char *name)
{
    const key *k = find_full_key(name, NULL);
    return k ? value_of(k, description) : NULL;
}

/* ---- Writing ---- */

static void append_quoted(GString *yaml, const char *text)
{
    g_string_append_c(yaml, '"');
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (c == '"' || c == '\\' || c == '\n')
            g_string_append_printf(yaml, "\\%c", c == '\n' ? 'n' : *text);
        else if (c < 0x80 && g_ascii_isprint(c))
            g_string_append_c(yaml, *text);
        else
            g_string_append_printf(yaml, "\\U%08x", c);
    }
    g_string_append(yaml, "\"\n");
}

char *machine_description_to_yaml(const machine_description *description)
{
    GString *yaml = g_string_new(NULL);
    for (const key *k = keys; k < keys + KEY_COUNT; k++) {
        g_autofree char *value = value_of(k, description);
        if (*k->section && !g_str_equal(k->section, k[-1].section))
            g_string_append_printf(yaml, "%s:\n", k->section);
        g_string_append_printf(yaml, "%s%s: ", *k->section ? "  " : "", k->name);
        if (k->kind == NAME)
            append_quoted(yaml, value);
        else
            g_string_append_printf(yaml, "%s\n", value);
    }
    for (uint32_t i = 0; i < machine_operation_count(description); i++) {
        const streamocl_operation *operation = machine_custom_operation(description, i);
        g_string_append_printf(yaml, "%s  %s:\n    latency: %u\n    body: ",
                               i == 0 ? OPERATIONS ":\n" : "", operation->name, operation->latency);
        append_quoted(yaml, operation->body);
    }
    return g_string_free(yaml, FALSE);
}
