#include "sweep/space.h"

#include "compiler/operations.h"
#include "device.h"
#include "machine/description.h"
#include "sweep/area.h"
#include "text/file.h"

#include <string.h>
#include <yaml.h>

enum {
    MOST_DEPTH = 3, /* of sections; an alias can make a mapping contain itself */
    ID_DIGITS = 12,
    TRIES_FOR_EACH = 50, /* machine of a sample, since a draw may repeat an earlier one */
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
    yaml_document_t *document;
    space *result;
    GError **error;
} reader;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

G_GNUC_PRINTF(3, 4)
static gboolean reject(const reader *self, const yaml_node_t *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(self->error, EXIT_USAGE, "%s:%zu: %s", self->path, node->start_mark.line + 1,
                reason);
}

static const yaml_node_t *node_at(const reader *self, int index)
{
    return yaml_document_get_node(self->document, index);
}

/* NULL for anything but text. */
static const char *scalar_of(const yaml_node_t *node)
{
    const char *text = node->type == YAML_SCALAR_NODE ? (char *)node->data.scalar.value : NULL;
    return text && strlen(text) == node->data.scalar.length ? text : NULL;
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

/* An empty `spelling` stands for the built-in machine. */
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
    return machine_description_read(NULL, base, error) &&
           machine_description_set(base, "name", NO_NAME, error);
}

static gboolean add_value(const reader *self, axis *to, const yaml_node_t *node)
{
    const char *text = scalar_of(node);
    if (!text || !*text)
        return reject(self, node, "%s: expected a value, or a list of values", to->key);
    if (g_ptr_array_find_with_equal_func(to->values, text, g_str_equal, NULL))
        return reject(self, node, "%s: '%s' is listed twice", to->key, text);

    g_autoptr(GError) cause = NULL;
    machine_description trial =
        *(machine_description *)g_hash_table_lookup(self->result->bases, "");
    if (g_str_equal(to->key, base_key)) {
        if (!load_base(self, text, &cause))
            return reject(self, node, "base: %s", cause->message);
    } else if (!machine_description_set(&trial, to->key, text, &cause)) {
        gboolean is_several = g_ascii_isdigit(*text) && strpbrk(text, ",- .");
        return reject(self, node, "%s%s", cause->message,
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

static gboolean read_axis(const reader *self, const char *key, const yaml_node_t *name,
                          const yaml_node_t *value, grid *axes)
{
    if (has_axis(axes, key))
        return reject(self, name, "%s: given twice", key);
    axis *added = g_rc_box_new(axis);
    *added = (axis){g_strdup(key), g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(axes, added);
    note_key(self->result->keys, key);
    if (value->type != YAML_SEQUENCE_NODE)
        return add_value(self, added, value);

    for (const yaml_node_item_t *item = value->data.sequence.items.start;
         item < value->data.sequence.items.top; item++)
        if (!add_value(self, added, node_at(self, *item)))
            return FALSE;
    return added->values->len > 0 || reject(self, name, "%s: the list is empty", key);
}

/* `section` is NULL at the top. `machines` gets the value of that key, where it is allowed. */
static gboolean read_grid(const reader *self, const yaml_node_t *node, const char *section,
                          int depth, grid *axes, const yaml_node_t **machines)
{
    if (node->type != YAML_MAPPING_NODE || depth == MOST_DEPTH)
        return reject(self, node, "expected keys of a machine, as in 'cores: [1, 2, 4]'");
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *name = node_at(self, pair->key), *value = node_at(self, pair->value);
        if (!scalar_of(name))
            return reject(self, name, "expected the name of a key");
        g_autofree char *key =
            section ? g_strconcat(section, ".", scalar_of(name), NULL) : g_strdup(scalar_of(name));
        if (g_str_equal(key, "operations"))
            return reject(self, name, "operations: declare them in a machine's file, under base");
        if (g_str_equal(key, "machines")) {
            if (!machines || *machines)
                return reject(self, name, "machines: a space has only one such list");
            *machines = value;
        } else if (value->type == YAML_MAPPING_NODE &&
                   value->data.mapping.pairs.top > value->data.mapping.pairs.start) {
            if (!read_grid(self, value, key, depth + 1, axes, NULL))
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

static gboolean read_root(const reader *self, const yaml_node_t *root)
{
    g_autoptr(GPtrArray) common = grid_new();
    const yaml_node_t *machines = NULL;
    if (!read_grid(self, root, NULL, 0, common, &machines))
        return FALSE;
    if (!machines) {
        g_ptr_array_add(self->result->grids, g_steal_pointer(&common));
        return TRUE;
    }

    if (machines->type != YAML_SEQUENCE_NODE ||
        machines->data.sequence.items.top == machines->data.sequence.items.start)
        return reject(self, machines, "machines: expected a list, as in '- {cores: 2}'");
    for (const yaml_node_item_t *item = machines->data.sequence.items.start;
         item < machines->data.sequence.items.top; item++) {
        g_autoptr(GPtrArray) own = grid_new();
        if (!read_grid(self, node_at(self, *item), NULL, 0, own, NULL))
            return FALSE;
        add_grid(self->result, common, own);
    }
    return TRUE;
}

static gboolean reject_syntax(const reader *self, const yaml_parser_t *parser, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size_t line = parser->problem_mark.line;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (line < g_strv_length(lines) && lines[line][strspn(lines[line], " ")] == '\t')
        problem = "indent with spaces, not with tabs";
    return fail(self->error, EXIT_USAGE, "%s:%zu: not valid YAML: %s", self->path, line + 1,
                problem);
}

static gboolean parse(const reader *self, const char *text)
{
    g_auto(yaml_parser_t) parser = {0};
    g_auto(yaml_document_t) second = {0};
    if (!yaml_parser_initialize(&parser))
        return fail(self->error, EXIT_FAILED, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    if (!yaml_parser_load(&parser, self->document) || !yaml_parser_load(&parser, &second))
        return reject_syntax(self, &parser, text);

    const yaml_node_t *root = yaml_document_get_root_node(self->document);
    const yaml_node_t *extra = yaml_document_get_root_node(&second);
    if (extra && g_strcmp0(scalar_of(extra), "") != 0)
        return reject(self, extra, "a second document; list alternatives under 'machines'");
    if (!root)
        return fail(self->error, EXIT_USAGE, "%s:1: empty; try 'cores: [1, 2, 4]'", self->path);
    return read_root(self, root);
}

space *space_read(const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = socl_text_read(path, "the space", 64 << 20, &cause);
    if (!text) {
        fail(error, EXIT_USAGE, "%s", cause->message);
        return NULL;
    }
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0); /* the no-break spaces of a web page */

    g_autoptr(space) self = g_new(space, 1);
    *self = (space){
        .grids = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .bases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, base_free),
        .keys = json_array(),
    };
    g_auto(yaml_document_t) document = {0};
    const reader from = {path, &document, self, error};
    return load_base(&from, "", error) && parse(&from, plain->str) ? g_steal_pointer(&self) : NULL;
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

/* `choices` has the index of a value for each axis. `machines` is an object, by id. */
static void add_machine(const space *self, const grid *axes, const guint *choices, json_t *machines)
{
    const char *base = "";
    for (guint i = 0; i < axes->len; i++) {
        const axis *chosen = axes->pdata[i];
        if (g_str_equal(chosen->key, base_key))
            base = chosen->values->pdata[choices[i]];
    }
    machine_description machine = *(machine_description *)g_hash_table_lookup(self->bases, base);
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
