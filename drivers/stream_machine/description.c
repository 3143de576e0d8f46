#include "stream_machine/description.h"

#include "stream_machine/architecture.h"
#include "stream_machine/embedded.h"
#include "stream_machine/error.h"
#include "text/file.h"
#include "text/yaml_loader.h"

#include <stddef.h>
#include <string.h>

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
    {"", "version", AT(version), NUMBER, 1, MACHINE_VERSION},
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
    {"dram", "port_bits", AT(dram.port_bits), POWER_OF_TWO, 32, 128},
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

/* There is room for what machine_description_to_yaml() makes of the most and largest bodies. */
static const socl_yaml_limits limits = {
    .what = "the machine's description",
    .bytes = 128 << 20,
    .depth = 8,
    .aliases = 2048,
    .leaves = 2048,
};

typedef struct {
    machine_description *description;
    gboolean given[KEY_COUNT];
    GError **error;
} reader;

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
static gboolean store_body(const reader *self, const socl_yaml *node, const char *text,
                           size_t length, streamocl_operation *operation)
{
    if (length <= (size_t)MAX_BODY_KIB << 10 && g_utf8_validate_len(text, length, NULL))
        operation->body = socl_text_decode(text, length);
    return (operation->body && *operation->body) ||
           socl_yaml_reject(node, self->error,
                            OPERATIONS ".%s: the body must be UTF-8 text of up to %d KiB",
                            operation->name, MAX_BODY_KIB);
}

static gboolean read_body_file(const reader *self, const socl_yaml *node,
                               streamocl_operation *operation)
{
    g_autofree char *description = g_canonicalize_filename(node->path, NULL);
    g_autofree char *folder = g_path_get_dirname(description);
    g_autofree char *path = g_canonicalize_filename(node->text, folder);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return socl_yaml_reject(node, self->error,
                                OPERATIONS ".%s.file: '%s' is not a file that can be read",
                                operation->name, path);
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = socl_text_read(path, "the body", MAX_BODY_KIB << 10, &cause);
    return text ? store_body(self, node, text, strlen(text), operation)
                : socl_yaml_reject(node, self->error, OPERATIONS ".%s.file: %s", operation->name,
                                   cause->message);
}

static gboolean read_operation_key(const reader *self, const socl_yaml *name,
                                   const socl_yaml *value, streamocl_operation *operation)
{
    g_autofree char *full = g_strdup_printf(OPERATIONS ".%s.%.40s", operation->name, name->text);
    if (g_str_equal(name->text, "latency")) {
        guint64 latency = 0;
        if (operation->latency)
            return socl_yaml_reject(name, self->error, "%s: given twice", full);
        if (!g_ascii_string_to_unsigned(value->text, 10, 1, MAX_LATENCY, &latency, NULL))
            return socl_yaml_reject(name, self->error,
                                    "%s: '%.40s' is not a whole number from 1 to %d", full,
                                    value->text, MAX_LATENCY);
        operation->latency = latency;
        return TRUE;
    }
    gboolean in_file = g_str_equal(name->text, "file");
    if (!in_file && !g_str_equal(name->text, "body"))
        return socl_yaml_reject(name, self->error, "%s: no such key; there are latency, body, file",
                                full);
    if (operation->body)
        return socl_yaml_reject(name, self->error, "%s: the operation has a body already", full);
    if (in_file)
        return read_body_file(self, value, operation);
    return store_body(self, name, value->text, value->length, operation);
}

/* Null if the name is refused. */
static streamocl_operation *add_operation(const reader *self, const socl_yaml *name)
{
    GArray **all = &self->description->operations;
    uint32_t count = machine_operation_count(self->description);
    if (!is_operation_name(name->text)) {
        socl_yaml_reject(
            name, self->error,
            OPERATIONS
            ": '%.50s' is not a name: a letter, and then up to %d letters, digits and underscores",
            name->text, MAX_OPERATION_NAME - 1);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (g_str_equal(machine_custom_operation(self->description, i)->name, name->text)) {
            socl_yaml_reject(name, self->error, OPERATIONS ".%s: given twice", name->text);
            return NULL;
        }
    }
    if (count == MACHINE_MAX_OPERATIONS) {
        socl_yaml_reject(name, self->error, OPERATIONS ".%s: a machine has at most %d operations",
                         name->text, MACHINE_MAX_OPERATIONS);
        return NULL;
    }
    if (!*all) {
        *all = g_array_new(FALSE, FALSE, sizeof(streamocl_operation));
        g_array_set_clear_func(*all, clear_operation);
    }
    streamocl_operation added = {.name = g_strdup(name->text),
                                 .encoding = machine_operation_encoding(count)};
    return &g_array_index(g_array_append_val(*all, added), streamocl_operation, count);
}

static gboolean read_operation(reader *self, const socl_yaml *name, const socl_yaml *node)
{
    streamocl_operation *operation = add_operation(self, name);
    if (!operation)
        return FALSE;
    for (size_t i = 0; node->kind == SOCL_YAML_MAPPING && i < node->count; i++) {
        if (!read_operation_key(self, node->keys[i], node->values[i], operation))
            return FALSE;
    }
    return (operation->latency && operation->body) ||
           socl_yaml_reject(name, self->error,
                            OPERATIONS ".%s: expected a mapping with latency, and body or file",
                            operation->name);
}

static gboolean read_operations(reader *self, const socl_yaml *node)
{
    if (node->kind != SOCL_YAML_MAPPING)
        return socl_yaml_reject(node, self->error,
                                OPERATIONS ": expected a mapping from names to operations");
    for (size_t i = 0; i < node->count; i++) {
        if (!read_operation(self, node->keys[i], node->values[i]))
            return FALSE;
    }
    return TRUE;
}

/* ---- Reading ---- */

static gboolean read_key(reader *self, const char *section, const socl_yaml *name,
                         const socl_yaml *value)
{
    if (!*section && g_str_equal(name->text, OPERATIONS))
        return read_operations(self, value);

    g_autoptr(GError) failure = NULL;
    const key *k =
        *section ? find_key(section, name->text, &failure) : find_full_key(name->text, &failure);
    if (!k)
        return socl_yaml_reject(name, self->error, "%s", failure->message);
    g_autofree char *full = full_name(k->section, k->name);
    if (self->given[k - keys])
        return socl_yaml_reject(name, self->error, "%s: given twice", full);
    if (value->kind == SOCL_YAML_LIST)
        return socl_yaml_reject(name, self->error,
                                "%s: expected one value; lists are for streamocl sweep", full);
    if (!store_value(k, value->text, self->description, &failure))
        return socl_yaml_reject(name, self->error, "%s", failure->message);
    self->given[k - keys] = TRUE;
    return TRUE;
}

static gboolean read_section(reader *self, const char *section, const socl_yaml *node)
{
    if (node->kind != SOCL_YAML_MAPPING) {
        g_autofree char *allowed = list_keys(section);
        return socl_yaml_reject(node, self->error, "%s%sexpected a mapping with the keys %s",
                                section, *section ? ": " : "", allowed);
    }
    for (size_t i = 0; i < node->count; i++) {
        const socl_yaml *name = node->keys[i];
        const socl_yaml *value = node->values[i];
        gboolean nested = !*section && is_section(name->text);
        if (!(nested ? read_section(self, name->text, value)
                     : read_key(self, section, name, value)))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_documents(const socl_yaml *documents, machine_description *description,
                               GError **error)
{
    reader self = {.description = description, .error = error};
    if (documents->count > 0 && !read_section(&self, "", documents->values[0]))
        return FALSE;
    /* Its keys would otherwise be lost without a word. */
    const socl_yaml *extra = socl_yaml_extra_document(documents);
    return !extra ||
           socl_yaml_reject(extra, error, "a second document; a file describes one machine");
}

machine_description machine_description_defaults(uint32_t version)
{
    const uint8_t *begin = version == 1 ? machine_version_1_yaml : machine_default_yaml;
    const uint8_t *end = version == 1 ? machine_version_1_yaml_end : machine_default_yaml_end;
    g_autofree char *text = g_strndup((const char *)begin, end - begin);
    g_autoptr(socl_yaml) documents = socl_yaml_parse("built in", text, &limits, NULL);
    machine_description defaults = {0};
    read_documents(documents, &defaults, NULL);
    return defaults;
}

/* On top of the defaults of `version`. */
static gboolean read_as_version(const socl_yaml *documents, uint32_t version,
                                machine_description *description, GError **error)
{
    *description = machine_description_defaults(version);
    g_strlcpy(description->name, "unnamed", sizeof description->name);
    if (read_documents(documents, description, error))
        return TRUE;
    machine_description_clear(description);
    return FALSE;
}

gboolean machine_description_read(const char *path, machine_description *description,
                                  GError **error)
{
    *description = machine_description_defaults(MACHINE_VERSION);
    if (!path)
        return TRUE;
    /* The version may stand anywhere in the file, so a first reading finds it. */
    g_autoptr(socl_yaml) documents = socl_yaml_read(path, &limits, error);
    if (!documents || !read_as_version(documents, 1, description, error))
        return FALSE;
    if (description->version == 1)
        return TRUE;
    machine_description_clear(description);
    return read_as_version(documents, description->version, description, error);
}

void machine_description_clear(machine_description *description)
{
    g_clear_pointer(&description->operations, g_array_unref);
}

machine_description machine_description_in_effect(const machine_description *description)
{
    machine_description result = *description;
    if (machine_is_dual_issue(description)) {
        result.units.arithmetic = 2;
        result.units.multiply = result.units.floating = result.units.load_store = 1;
    }
    if (result.issue_width == 1 || machine_is_dual_issue(description))
        result.spill_registers = 0;
    return result;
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

/* A sweep knows a machine by its text, which for version 1 lacks the keys that came later. */
static gboolean is_implied(const key *k, const machine_description *description)
{
    return description->version == 1 &&
           (k->offset == AT(version) ||
            (k->offset == AT(dram.port_bits) && description->dram.port_bits == 32));
}

char *machine_description_to_yaml(const machine_description *description)
{
    GString *yaml = g_string_new(NULL);
    for (const key *k = keys; k < keys + KEY_COUNT; k++) {
        if (is_implied(k, description))
            continue;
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
