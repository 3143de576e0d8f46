#include "sweep/space.h"

#include "compiler/operations.h"
#include "device.h"
#include "stream_machine/description.h"
#include "sweep/area.h"
#include "text/yaml_loader.h"

#include <string.h>

enum {
    ID_DIGITS = 12,
    TRIES_FOR_EACH = 50, /* machine of a sample, since a draw may repeat an earlier one */
};

/* There is room to spell out each key of more machines than a sweep takes. */
static const socl_yaml_limits limits = {
    .what = "the space",
    .bytes = 64 << 20,
    .depth = 8,
    .aliases = 1000000,
    .leaves = 1000000,
};

static const char base_key[] = "base";

/* A key, and the values that it takes. */
typedef struct {
    char *key;
    GPtrArray *values; /* of text */
} axis;

/* A grid is an array of axes, and stands for all combinations of their values. */
typedef GPtrArray grid;

struct space {
    GPtrArray *grids;
    GHashTable *bases; /* as the file spells them, or "" for none -> machine_description */
    json_t *keys;
};

static void axis_clear(void *data)
{
    g_free(((axis *)data)->key);
    g_ptr_array_unref(((axis *)data)->values);
}

static void axis_release(void *data)
{
    g_rc_box_release_full(data, axis_clear);
}

static void base_free(void *base)
{
    machine_description_clear(base);
    g_free(base);
}

static grid *grid_new(void)
{
    return g_ptr_array_new_with_free_func(axis_release);
}

static gboolean has_axis(const grid *axes, const char *key)
{
    for (guint i = 0; i < axes->len; i++)
        if (g_str_equal(((const axis *)axes->pdata[i])->key, key))
            return TRUE;
    return FALSE;
}

/* ---- Reading ---- */

typedef struct {
    const char *path;
    space *result;
    GError **error;
} reader;

/* NULL for anything but text. */
static const char *scalar_of(const socl_yaml *node)
{
    return node->kind == SOCL_YAML_SCALAR && strlen(node->text) == node->length ? node->text : NULL;
}

/* A device would compile their bodies only once the program opens it. */
static gboolean check_operations(const char *path, const machine_description *base, GError **error)
{
    if (!base->operations)
        return TRUE;
    g_autoptr(GPtrArray) devices = open_devices("simdev", error);
    if (!devices)
        return FALSE;
    socl_target target = ((const socl_device *)devices->pdata[0])->target;
    target.core.operations = machine_custom_operation(base, 0);
    target.core.operation_count = machine_operation_count(base);
    g_autoptr(GPtrArray) objects = socl_target_offer_operations(&target, error);
    g_prefix_error(error, "%s: ", path);
    return objects != NULL;
}

/* An empty `spelling` stands for the defaults of version 1. */
static gboolean load_base(const reader *self, const char *spelling, GError **error)
{
    if (g_hash_table_contains(self->result->bases, spelling))
        return TRUE;
    g_autofree char *folder = g_path_get_dirname(self->path);
    g_autofree char *path = g_path_is_absolute(spelling) || g_str_equal(folder, ".")
                                ? g_strdup(spelling)
                                : g_build_filename(folder, spelling, NULL);
    machine_description *base = g_new0(machine_description, 1);
    g_hash_table_insert(self->result->bases, g_strdup(spelling), base);
    if (*spelling)
        return machine_description_read(path, base, error) && check_operations(path, base, error);
    *base = machine_description_defaults(1);
    return machine_description_set(base, "name", NO_NAME, error);
}

static gboolean add_value(const reader *self, axis *to, GHashTable *seen, const socl_yaml *node)
{
    const char *text = scalar_of(node);
    if (!text || !*text)
        return socl_yaml_reject(node, self->error, "%s: expected a value, or a list of values",
                                to->key);
    if (!g_hash_table_add(seen, (char *)text))
        return socl_yaml_reject(node, self->error, "%s: '%s' is listed twice", to->key, text);

    g_autoptr(GError) cause = NULL;
    machine_description trial =
        *(machine_description *)g_hash_table_lookup(self->result->bases, "");
    if (g_str_equal(to->key, base_key)) {
        if (!load_base(self, text, &cause))
            return socl_yaml_reject(node, self->error, "base: %s", cause->message);
    } else if (!machine_description_set(&trial, to->key, text, &cause)) {
        gboolean is_several = g_ascii_isdigit(*text) && strpbrk(text, ",- .");
        return socl_yaml_reject(node, self->error, "%s%s", cause->message,
                                is_several ? "; a list is written as in [1, 2, 4]" : "");
    }
    g_ptr_array_add(to->values, g_strdup(text));
    return TRUE;
}

static void note_key(json_t *keys, const char *key)
{
    FOR_EACH (known, keys)
        if (g_str_equal(json_string_value(known), key))
            return;
    if (!g_str_equal(key, "name"))
        json_array_append_new(keys, text_value(key));
}

static gboolean read_axis(const reader *self, const char *key, const socl_yaml *name,
                          const socl_yaml *value, grid *axes)
{
    if (has_axis(axes, key))
        return socl_yaml_reject(name, self->error, "%s: given twice", key);
    axis *added = g_rc_box_new(axis);
    *added = (axis){g_strdup(key), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(axes, added);
    note_key(self->result->keys, key);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (value->kind != SOCL_YAML_LIST)
        return add_value(self, added, seen, value);

    for (size_t i = 0; i < value->count; i++)
        if (!add_value(self, added, seen, value->values[i]))
            return FALSE;
    return added->values->len > 0 ||
           socl_yaml_reject(name, self->error, "%s: the list is empty", key);
}

/* `section` is NULL at the top. `machines` gets the value of that key, where it is allowed. */
static gboolean read_grid(const reader *self, const socl_yaml *node, const char *section,
                          grid *axes, const socl_yaml **machines)
{
    if (node->kind != SOCL_YAML_MAPPING)
        return socl_yaml_reject(node, self->error,
                                "expected keys of a machine, as in 'cores: [1, 2, 4]'");
    for (size_t i = 0; i < node->count; i++) {
        const socl_yaml *name = node->keys[i], *value = node->values[i];
        if (!scalar_of(name))
            return socl_yaml_reject(name, self->error, "expected the name of a key");
        g_autofree char *key =
            section ? g_strconcat(section, ".", scalar_of(name), NULL) : g_strdup(scalar_of(name));
        if (g_str_equal(key, "operations"))
            return socl_yaml_reject(name, self->error,
                                    "operations: declare them in a machine's file, under base");
        if (g_str_equal(key, "machines")) {
            if (!machines || *machines)
                return socl_yaml_reject(name, self->error,
                                        "machines: a space has only one such list");
            *machines = value;
        } else if (value->kind == SOCL_YAML_MAPPING && value->count > 0) {
            if (!read_grid(self, value, key, axes, NULL))
                return FALSE;
        } else if (!read_axis(self, key, name, value, axes)) {
            return FALSE;
        }
    }
    return TRUE;
}

/* Adds the grid of `own` axes, and of those `common` ones whose keys it lacks. */
static void add_grid(space *self, const grid *common, const grid *own)
{
    grid *axes = grid_new();
    for (guint i = 0; i < common->len; i++)
        if (!has_axis(own, ((const axis *)common->pdata[i])->key))
            g_ptr_array_add(axes, g_rc_box_acquire(common->pdata[i]));
    for (guint i = 0; i < own->len; i++)
        g_ptr_array_add(axes, g_rc_box_acquire(own->pdata[i]));
    g_ptr_array_add(self->grids, axes);
}

static gboolean read_root(const reader *self, const socl_yaml *root)
{
    g_autoptr(GPtrArray) common = grid_new();
    const socl_yaml *machines = NULL;
    if (!read_grid(self, root, NULL, common, &machines))
        return FALSE;
    if (!machines) {
        g_ptr_array_add(self->result->grids, g_steal_pointer(&common));
        return TRUE;
    }

    if (machines->kind != SOCL_YAML_LIST || machines->count == 0)
        return socl_yaml_reject(machines, self->error,
                                "machines: expected a list, as in '- {cores: 2}'");
    for (size_t i = 0; i < machines->count; i++) {
        g_autoptr(GPtrArray) own = grid_new();
        if (!read_grid(self, machines->values[i], NULL, own, NULL))
            return FALSE;
        add_grid(self->result, common, own);
    }
    return TRUE;
}

static gboolean read_file(const reader *self)
{
    g_autoptr(socl_yaml) documents = socl_yaml_read(self->path, &limits, self->error);
    if (!documents)
        return FALSE;
    const socl_yaml *extra = socl_yaml_extra_document(documents);
    if (extra)
        return socl_yaml_reject(extra, self->error,
                                "a second document; list alternatives under 'machines'");
    if (documents->count == 0)
        return socl_yaml_reject(documents, self->error, "empty; try 'cores: [1, 2, 4]'");
    return read_root(self, documents->values[0]);
}

space *space_read(const char *path, GError **error)
{
    g_autoptr(space) self = g_new(space, 1);
    *self = (space){
        .grids = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .bases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, base_free),
        .keys = json_array(),
    };
    g_autoptr(GError) cause = NULL;
    const reader from = {path, self, &cause};
    if (load_base(&from, "", &cause) && read_file(&from))
        return g_steal_pointer(&self);
    fail(error, EXIT_USAGE, "%s", cause->message);
    return NULL;
}

void space_free(space *self)
{
    g_ptr_array_unref(self->grids);
    g_hash_table_unref(self->bases);
    json_decref(self->keys);
    g_free(self);
}

json_t *space_keys(const space *self)
{
    return self->keys;
}

/* ---- Machines ---- */

static guint axis_length(const grid *axes, guint index)
{
    return ((const axis *)axes->pdata[index])->values->len;
}

static double grid_size(const grid *axes)
{
    double size = 1;
    for (guint i = 0; i < axes->len; i++)
        size *= axis_length(axes, i);
    return size;
}

double space_size(const space *self)
{
    double size = 0;
    for (guint g = 0; g < self->grids->len; g++)
        size += grid_size(self->grids->pdata[g]);
    return size;
}

static json_t *list_values(const space *self, const machine_description *machine, const char *base)
{
    json_t *values = json_object();
    FOR_EACH (entry, self->keys) {
        const char *key = json_string_value(entry);
        g_autofree char *number = machine_description_get(machine, key);
        json_object_set_new(values, key,
                            number ? json_integer(g_ascii_strtoll(number, NULL, 10))
                                   : text_value(base));
    }
    return values;
}

/* `choices` has the index of a value for each axis. The result is empty if there is no such axis.
 */
static const char *choice_of(const grid *axes, const guint *choices, const char *key)
{
    for (guint i = 0; i < axes->len; i++) {
        const axis *chosen = axes->pdata[i];
        if (g_str_equal(chosen->key, key))
            return chosen->values->pdata[choices[i]];
    }
    return "";
}

/* `machines` is an object, by id. */
static void add_machine(const space *self, const grid *axes, const guint *choices, json_t *machines)
{
    const char *base = choice_of(axes, choices, base_key);
    machine_description machine = *(machine_description *)g_hash_table_lookup(self->bases, base);
    const char *version = choice_of(axes, choices, "version");
    if (!*base && *version) {
        machine = machine_description_defaults(g_ascii_strtoull(version, NULL, 10));
        machine_description_set(&machine, "name", NO_NAME, NULL);
    }
    for (guint i = 0; i < axes->len; i++) {
        const axis *chosen = axes->pdata[i];
        if (!g_str_equal(chosen->key, base_key))
            machine_description_set(&machine, chosen->key, chosen->values->pdata[choices[i]], NULL);
    }

    g_autofree char *yaml = machine_description_to_yaml(&machine);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, yaml, -1);
    /* The letter keeps a spreadsheet from reading it as a number. */
    g_autofree char *id = g_strdup_printf("m%.*s", ID_DIGITS, digest);
    if (json_object_get(machines, id))
        return;
    json_t *added = json_pack("{ss so so so}", "id", id, "name", text_value(machine.name), "values",
                              list_values(self, &machine, base), "description", text_value(yaml));
    json_object_update_new(added, area_estimate(&machine));
    json_object_set_new(machines, id, added);
}

/* The last axis changes fastest. */
static void add_all(const space *self, const grid *axes, json_t *machines)
{
    g_autofree guint *choices = g_new0(guint, axes->len + 1);
    for (guint wheel = 1; wheel > 0;) {
        add_machine(self, axes, choices, machines);
        for (wheel = axes->len; wheel > 0 && ++choices[wheel - 1] == axis_length(axes, wheel - 1);)
            choices[--wheel] = 0;
    }
}

static void add_any(const space *self, GRand *dice, json_t *machines)
{
    double place = g_rand_double(dice) * space_size(self);
    guint g = 0;
    for (; g + 1 < self->grids->len && place >= grid_size(self->grids->pdata[g]); g++)
        place -= grid_size(self->grids->pdata[g]);

    const grid *axes = self->grids->pdata[g];
    g_autofree guint *choices = g_new0(guint, axes->len + 1);
    for (guint i = 0; i < axes->len; i++)
        choices[i] = g_rand_int_range(dice, 0, (gint32)axis_length(axes, i));
    add_machine(self, axes, choices, machines);
}

json_t *space_machines(const space *self, guint sample)
{
    g_autoptr(json_t) machines = json_object();
    if (sample == 0 || sample >= space_size(self)) {
        for (guint g = 0; g < self->grids->len; g++)
            add_all(self, self->grids->pdata[g], machines);
    } else {
        g_autoptr(GRand) dice = g_rand_new_with_seed(1);
        for (guint n = 0; n < sample * TRIES_FOR_EACH && json_object_size(machines) < sample; n++)
            add_any(self, dice, machines);
    }

    json_t *list = json_array();
    const char *id;
    json_t *machine;
    json_object_foreach (machines, id, machine)
        json_array_append(list, machine);
    return list;
}
