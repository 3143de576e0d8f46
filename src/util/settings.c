#include "util/settings.h"

#include "text/embedded.h"
#include "util/config_file.h"
#include "util/error.h"
#include "util/settings_parse.h"
#include "util/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

typedef struct {
    const char *key;
    size_t offset;
    socl_parse_fn *parse;
    const char *initial;        /* NULL: zero, or no path */
    const char *const *choices; /* in the order of the field's values */
} setting;

#define FIELD(name) offsetof(socl_settings, name)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* docs/settings.md describes each of these. */
static const setting table[] = {
    {"mode", FIELD(mode), socl_parse_choice, "stream", WORDS("stream", "normal", "lazy")},
    {"lazy_host_pointers", FIELD(lazy_host_pointers), socl_parse_flag, "false", NULL},
    {"devices", FIELD(devices), socl_parse_names, "cpu", NULL},
    {"device_type", FIELD(pose_as_gpu), socl_parse_choice, "cpu", WORDS("cpu", "gpu")},
    {"driver_path", FIELD(driver_path), socl_parse_paths, "", NULL},
    {"lldg", FIELD(lldg), socl_parse_path, NULL, NULL},
    {"trace", FIELD(trace), socl_parse_path, NULL, NULL},
    {"record", FIELD(record), socl_parse_path, NULL, NULL},
    {"lldg_width", FIELD(lldg_width), socl_parse_count, "0", NULL},
    {"lldg_commands", FIELD(lldg_commands), socl_parse_count, "100000", NULL},
    {"stats", FIELD(stats), socl_parse_path, NULL, NULL},
    {"stats_traffic", FIELD(stats_traffic), socl_parse_flag, "false", NULL},
    {"check", FIELD(check), socl_parse_flag, "false", NULL},
    {"fuse", FIELD(fuse), socl_parse_flag, "true", NULL},
    {"fuse_after", FIELD(fuse_after), socl_parse_size, "256M", NULL},
    {"cache_dir", FIELD(cache_dir), socl_parse_path, NULL, NULL},
    {"cache_size", FIELD(cache_size), socl_parse_size, "256M", NULL},
    {"log", FIELD(log), socl_parse_choice, "off",
     WORDS("off", "error", "warning", "info", "debug")},
    {"tile_size", FIELD(tile_size), socl_parse_size, "0", NULL},
    {"vectorize", FIELD(vectorize), socl_parse_flag, "true", NULL},
    {"debug", FIELD(debug), socl_parse_flag, "false", NULL},
    {"print_after", FIELD(print_after), socl_parse_names, NULL,
     WORDS("all", "frontend", "maths", "bind", "division", "arithmetic", "optimise", "positions",
           "scratch", "barriers", "rows", "nest", "machine")},
    {"verify_each", FIELD(verify_each), socl_parse_flag, "false", NULL},
    {"compiler", FIELD(compiler), socl_parse_path, NULL, NULL},
    {"spirv_translator", FIELD(spirv_translator), socl_parse_path, NULL, NULL},
    {"compile_memory", FIELD(compile_memory), socl_parse_size, "2G", NULL},
    {"compile_seconds", FIELD(compile_seconds), socl_parse_count, "60", NULL},
};

/* Constant once loaded. */
static socl_settings settings;
static GError *first_error;
static GPtrArray *file_entries;

/* "driver.key" for each key that a driver has asked for -> its value or NULL. */
static GHashTable *driver_values;
G_LOCK_DEFINE_STATIC(driver_values);

/* ---- Loading ---- */

/* Takes `error`. */
static void note_error(GError *error)
{
    fprintf(stderr, "streamocl: error: %s\n", error->message);
    if (first_error)
        g_error_free(error);
    else
        first_error = error;
}

static char *variable_name(const char *key)
{
    g_autofree char *upper = g_ascii_strup(key, -1);
    return g_strconcat("STREAMOCL_", g_strdelimit(upper, ".-", '_'), NULL);
}

/* NULL if unset or empty, and always in a set-uid process: its caller must not choose which
 * modules it loads or which files it writes. */
static char *variable_value(const char *key)
{
    g_autofree char *name = variable_name(key);
    g_autofree char *value = g_strdup(secure_getenv(name));
    return value && *g_strstrip(value) ? g_steal_pointer(&value) : NULL;
}

/* Embedded kernels come with defaults of their own. */
static const char *default_value(const char *key, const char *initial)
{
    const socl_embedded_item *embedded = socl_embedded_find(SOCL_ITEM_SETTING, key);
    return embedded ? embedded->data : initial;
}

static void assign(const setting *s, const char *const *items, const char *folder,
                   const char *place)
{
    if (!items[0])
        return;

    GError *error = NULL;
    gboolean is_list = s->parse == socl_parse_names || s->parse == socl_parse_paths;
    socl_setting_text text = {.items = items, .choices = s->choices, .folder = folder};
    if (items[1] && !is_list)
        error = g_error_new(SOCL_ERROR, SOCL_ERROR_SETTINGS, "expected one value, not a list");
    else if (s->parse(&text, G_STRUCT_MEMBER_P(&settings, s->offset), &error))
        return;
    g_prefix_error(&error, "%s: ", place);
    note_error(error);
}

static const setting *find_setting(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (g_str_equal(table[i].key, key))
            return &table[i];
    return NULL;
}

static GError *unknown_name(const socl_config_entry *entry, const char *what, const char *name,
                            const char *const *valid)
{
    const char *nearest = socl_nearest_name(name, valid);
    g_autofree char *hint = nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : NULL;
    return g_error_new(SOCL_ERROR, SOCL_ERROR_SETTINGS, "%s: unknown %s '%s'%s", entry->place, what,
                       name, hint ? hint : "");
}

static gboolean is_empty_section(const socl_config_entry *entry)
{
    return !entry->values[0] && g_strv_contains((const char *const *)settings.devices, entry->key);
}

/* The entries of drivers' sections are left for the drivers to ask for. */
static void apply_entry(const socl_config_entry *entry, const char *folder)
{
    const setting *s = find_setting(entry->section ? entry->section : entry->key);
    if (s && entry->section) {
        note_error(g_error_new(SOCL_ERROR, SOCL_ERROR_SETTINGS,
                               "%s: '%s' takes a value, not a section", entry->place, s->key));
    } else if (s) {
        g_autofree char *place = g_strdup_printf("%s: %s", entry->place, s->key);
        assign(s, (const char *const *)entry->values, folder, place);
    } else if (!entry->section && !is_empty_section(entry)) {
        const char *keys[G_N_ELEMENTS(table) + 1] = {NULL};
        for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
            keys[i] = table[i].key;
        note_error(unknown_name(entry, "setting", entry->key, keys));
    }
}

static void apply_file(const char *path)
{
    GError *error = NULL;
    GPtrArray *entries = socl_config_file_read(path, &error);
    if (!entries) {
        note_error(error);
        return;
    }
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    for (guint i = 0; i < entries->len; i++)
        apply_entry(entries->pdata[i], folder);
    g_ptr_array_extend_and_steal(file_entries, entries);
}

static char *default_cache_dir(void)
{
    if (getauxval(AT_SECURE) || socl_is_embedded())
        return NULL;
    const char *base = g_get_user_cache_dir();
    return g_path_is_absolute(base) ? g_build_filename(base, "streamocl", NULL) : NULL;
}

static void check_embedded_kernels(void)
{
    GError *error = NULL;
    if (!socl_embedded_check(&error))
        note_error(error);
    if (settings.check || settings.debug)
        note_error(g_error_new(SOCL_ERROR, SOCL_ERROR_SETTINGS,
                               "%s needs the compiler, and this executable has embedded kernels",
                               settings.check ? "check" : "debug"));
}

static gpointer load(gpointer unused G_GNUC_UNUSED)
{
    file_entries = g_ptr_array_new();
    driver_values = g_hash_table_new(g_str_hash, g_str_equal);

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        assign(&table[i], WORDS(default_value(table[i].key, table[i].initial)), NULL, table[i].key);

    g_autofree char *path = variable_value("config");
    if (path)
        apply_file(path);

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        g_autofree char *name = variable_name(table[i].key);
        g_autofree char *value = variable_value(table[i].key);
        assign(&table[i], WORDS(value), NULL, name);
    }
    if (!settings.cache_dir)
        settings.cache_dir = default_cache_dir();
    if (socl_is_embedded())
        check_embedded_kernels();
    return &settings;
}

const socl_settings *socl_settings_get(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, load, NULL);
}

const GError *socl_settings_error(void)
{
    socl_settings_get();
    return first_error;
}

/* ---- Drivers' sections ---- */

/* `section` is NULL for the top level. An empty value counts as none. */
static const socl_config_entry *find_entry(const char *section, const char *key)
{
    for (guint i = 0; i < file_entries->len; i++) {
        const socl_config_entry *entry = file_entries->pdata[i];
        if (g_strcmp0(entry->section, section) == 0 && g_str_equal(entry->key, key))
            return entry->values[0] ? entry : NULL;
    }
    return NULL;
}

static char *section_value(const char *driver, const char *key)
{
    const socl_config_entry *entry = find_entry(driver, key);
    return entry ? g_strjoinv(",", entry->values) : NULL;
}

const char *socl_settings_driver_value(const char *driver, const char *key)
{
    socl_settings_get();
    g_autofree char *name = g_strconcat(driver, ".", key, NULL);
    gpointer value = NULL;

    G_LOCK(driver_values);
    if (!g_hash_table_lookup_extended(driver_values, name, NULL, &value)) {
        value = variable_value(name);
        if (!value)
            value = section_value(driver, key);
        if (!value)
            value = (char *)default_value(name, NULL);
        g_hash_table_insert(driver_values, g_steal_pointer(&name), value);
    }
    G_UNLOCK(driver_values);
    return value;
}

static char **keys_asked_for(const char *driver)
{
    g_autofree char *prefix = g_strconcat(driver, ".", NULL);
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    GHashTableIter iter;
    gpointer name = NULL;

    G_LOCK(driver_values);
    g_hash_table_iter_init(&iter, driver_values);
    while (g_hash_table_iter_next(&iter, &name, NULL))
        if (g_str_has_prefix(name, prefix))
            g_strv_builder_add(keys, (const char *)name + strlen(prefix));
    G_UNLOCK(driver_values);
    return g_strv_builder_end(keys);
}

gboolean socl_settings_check_driver(const char *driver, GError **error)
{
    socl_settings_get();
    g_auto(GStrv) asked = keys_asked_for(driver);
    const char *const *keys = (const char *const *)asked;
    for (guint i = 0; i < file_entries->len; i++) {
        const socl_config_entry *entry = file_entries->pdata[i];
        if (g_strcmp0(entry->section, driver) == 0 && !g_strv_contains(keys, entry->key)) {
            g_autofree char *what = g_strconcat(driver, " setting", NULL);
            g_propagate_error(error, unknown_name(entry, what, entry->key, keys));
            return FALSE;
        }
    }
    return TRUE;
}

gboolean socl_settings_check_sections(const char *const *installed, GError **error)
{
    socl_settings_get();
    for (guint i = 0; i < file_entries->len; i++) {
        const socl_config_entry *entry = file_entries->pdata[i];
        if (entry->section && !g_strv_contains(installed, entry->section)) {
            g_propagate_error(error, unknown_name(entry, "driver", entry->section, installed));
            return FALSE;
        }
    }
    return TRUE;
}

/* ---- Listing ---- */

/* `name` is the key, after the section and a dot if there is one. */
static void list_one(const char *name, const char *initial, socl_setting_fn *visit, void *data)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 2);
    const socl_config_entry *entry =
        parts[1] ? find_entry(parts[0], parts[1]) : find_entry(NULL, name);
    g_autofree char *variable = variable_name(name);
    g_autofree char *from_variable = variable_value(name);
    g_autofree char *from_file = entry ? g_strjoinv(",", entry->values) : NULL;
    if (from_variable)
        visit(data, name, from_variable, variable);
    else if (entry)
        visit(data, name, from_file, entry->place);
    else
        visit(data, name, initial && *initial ? initial : NULL, "default");
}

void socl_settings_list(socl_setting_fn *visit, void *data)
{
    socl_settings_get();
    list_one("config", NULL, visit, data);
    for (const setting *s = table; s < table + G_N_ELEMENTS(table); s++)
        list_one(s->key, s->offset == FIELD(cache_dir) ? settings.cache_dir : s->initial, visit,
                 data);

    G_LOCK(driver_values);
    g_autoptr(GList) names = g_hash_table_get_keys(driver_values);
    G_UNLOCK(driver_values);
    names = g_list_sort(names, (GCompareFunc)g_strcmp0);
    for (const GList *name = names; name; name = name->next)
        list_one(name->data, NULL, visit, data);
}
