#include "subject.h"

#include <string.h>

static const socl_target host = {
    .triple = TEST_HOST_TRIPLE,
    .cpu = "generic",
    .features = "",
    .pointer_bits = 64,
    .vector_bits = 128,
    .capabilities = UINT32_MAX,
};

char *subject_read(const char *folder, const char *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "analysis", folder, name, NULL);
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

static socl_module *build(const socl_target *target, const char *source, const char *options)
{
    g_autoptr(GString) log = g_string_new(NULL);
    socl_module *module = socl_build(target, source, options, log, NULL);
    if (module == NULL)
        g_error("%s", log->str);
    return module;
}

socl_module *subject_build(const char *source, const char *options)
{
    return build(&host, source, options);
}

socl_module *subject_build_narrow(const char *source)
{
    static const socl_target narrow = {
        .triple = "riscv32-unknown-elf", .cpu = "generic-rv32", .features = "", .pointer_bits = 32};
    return build(&narrow, source, NULL);
}

socl_module *subject_load(const void *binary, size_t size)
{
    g_autoptr(GError) error = NULL;
    return socl_module_from_binary(&host, binary, size, &error);
}

subject *subject_new(socl_module *module, const char *kernel)
{
    uint32_t index = 0;
    while (strcmp(socl_module_kernel(module, index)->name, kernel) != 0)
        g_assert_cmpuint(++index, <, socl_module_kernel_count(module));

    g_autoptr(GError) error = NULL;
    subject *self = g_new0(subject, 1);
    self->ir = socl_kernel_ir_new(module, index, &error);
    g_assert_no_error(error);
    self->info = socl_kernel_ir_info(self->ir);
    self->relations = socl_relations_new(self->ir);
    self->arguments = g_malloc0(self->info->argument_bytes);
    return self;
}

void subject_free(subject *self)
{
    socl_footprint_clear(&self->footprint);
    socl_relations_free(self->relations);
    socl_kernel_ir_free(self->ir);
    g_free(self->arguments);
    g_free(self);
}

void subject_set_range(subject *self, const uint64_t global[3], const uint64_t local[3])
{
    self->range = (streamocl_range){.dimensions = 3};
    for (int d = 0; d < 3; d++) {
        g_assert_cmpuint(global[d] % local[d], ==, 0);
        self->range.global_size[d] = global[d];
        self->range.local_size[d] = local[d];
        self->range.group_count[d] = global[d] / local[d];
    }
}

static const socl_arg_info *find_argument(const subject *self, const char *name)
{
    uint32_t index = 0;
    while (strcmp(self->info->args[index].name, name) != 0)
        g_assert_cmpuint(++index, <, self->info->arg_count);
    return &self->info->args[index];
}

void subject_set_integer(subject *self, const char *name, int64_t value)
{
    const socl_arg_info *arg = find_argument(self, name);
    memcpy(self->arguments + arg->offset, &value, MIN(arg->size, sizeof value));
}

/* Returns how many there were. */
static size_t parse_list(const char *text, const char *separator, int64_t *out, size_t capacity)
{
    g_auto(GStrv) items = g_strsplit(text, separator, 0);
    g_assert_cmpuint(g_strv_length(items), <=, capacity);
    for (size_t i = 0; items[i] != NULL; i++)
        g_assert_true(g_ascii_string_to_signed(items[i], 10, INT64_MIN, INT64_MAX, &out[i], NULL));
    return g_strv_length(items);
}

static void parse_argument(subject *self, const char *name, const char *text)
{
    const socl_arg_info *arg = find_argument(self, name);
    char *place = self->arguments + arg->offset;
    if (strchr(text, '.') != NULL) {
        const float value = (float)g_ascii_strtod(text, NULL);
        memcpy(place, &value, sizeof value);
        return;
    }
    int64_t list[8] = {0};
    const size_t count = parse_list(text, ",", list, G_N_ELEMENTS(list));
    if (arg->kind == SOCL_ARG_IMAGE) {
        const streamocl_image image = {
            .width = (int32_t)list[0],
            .height = (int32_t)list[1],
            .depth = (int32_t)list[2],
            .pixel_size = (uint32_t)list[3],
            .row_pitch = (uint64_t)(list[0] * list[3]),
            .slice_pitch = (uint64_t)(list[0] * list[1] * list[3]),
        };
        memcpy(place, &image, sizeof image);
    } else if (count == 1) {
        subject_set_integer(self, name, list[0]);
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(place + (i * sizeof(int32_t)), &(int32_t){(int32_t)list[i]}, sizeof(int32_t));
    }
}

void subject_parse_launch(subject *self, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    g_assert_cmpuint(g_strv_length(words), >=, 2);
    int64_t sizes[2][3] = {{1, 1, 1}, {1, 1, 1}};
    for (int i = 0; i < 2; i++)
        parse_list(words[i], "x", sizes[i], 3);
    subject_set_range(self, (const uint64_t *)sizes[0], (const uint64_t *)sizes[1]);
    for (char **word = words + 2; *word != NULL; word++) {
        g_auto(GStrv) sides = g_strsplit(*word, "=", 2);
        parse_argument(self, sides[0], sides[1]);
    }
}

void subject_specialise(subject *self)
{
    socl_relations_specialise(self->relations, &self->range, self->arguments, &self->footprint);
}

char *subject_describe(const subject *self, const char *prefix)
{
    GString *text = g_string_new(NULL);
    for (uint32_t i = 0; i < self->footprint.region_count; i++) {
        const socl_region *region = &self->footprint.regions[i];
        g_string_append_printf(text, "%s%s: ", prefix, self->info->args[region->arg].name);
        socl_region_describe(region, text);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}
