/* Keeps what the drawing needs to know about each command. */
#include "lldg/drawing/drawing.h"
#include "lldg/drawn.h"
#include "util/error.h"
#include "util/settings.h"

#include <errno.h>
#include <stdio.h>

enum { MAX_RECORDS = 1 << 20 }; /* allocations included */

atomic_bool socl_drawing_started;

static struct {
    GMutex lock;
    GArray *records;
    /* From a work's address to the index of its record. A later work may take the address over. */
    GHashTable *indices;
    uint64_t commands; /* among the records */
    uint64_t transfers;
    uint64_t omitted;
} history;

static void clear_record(void *data)
{
    const socl_record *record = data;
    g_free(record->regions);
    g_free(record->bindings);
    g_free(record->must_writes);
    if (record->fused_as != NULL)
        g_ref_string_release(record->fused_as);
}

void socl_drawing_start(void)
{
    g_mutex_lock(&history.lock);
    g_clear_pointer(&history.records, g_array_unref);
    history.records = g_array_new(FALSE, FALSE, sizeof(socl_record));
    g_array_set_clear_func(history.records, clear_record);
    g_clear_pointer(&history.indices, g_hash_table_unref);
    history.indices = g_hash_table_new(NULL, NULL);
    history.commands = history.omitted = 0;
    socl_drawing_started = TRUE;
    g_mutex_unlock(&history.lock);
}

/* Takes what the record owns. `work` is NULL unless it is a command. */
static void append(socl_record record, const void *work)
{
    gboolean is_command = record.kind != SOCL_RECORD_FORGET;
    g_mutex_lock(&history.lock);
    if (record.kind == SOCL_RECORD_TRANSFER)
        record.number = history.transfers++;
    if (history.commands < socl_settings_get()->lldg_commands &&
        history.records->len < MAX_RECORDS) {
        record.row = history.commands;
        g_hash_table_insert(history.indices, (void *)work, GUINT_TO_POINTER(history.records->len));
        g_array_append_val(history.records, record);
        history.commands += is_command;
    } else {
        g_hash_table_remove(history.indices, work);
        history.omitted += is_command;
        clear_record(&record);
    }
    g_mutex_unlock(&history.lock);
}

static void add_must_writes(socl_record *record, const socl_kernel_work *work)
{
    socl_footprint must = {0};
    socl_relations_must_writes(work->relations, work->range, work->arguments, &must);
    record->must_writes = g_new(socl_bound_region, must.region_count);
    for (uint32_t r = 0; r < must.region_count; r++) {
        const socl_binding *binding = socl_find_binding(work, must.regions[r].arg);
        if (binding != NULL)
            record->must_writes[record->must_write_count++] = (socl_bound_region){
                must.regions[r], (int64_t)binding->address, (int64_t)binding->size, TRUE};
    }
    socl_footprint_clear(&must);
}

void socl_drawing_add_kernel(const socl_kernel_work *work, const socl_footprint *footprint)
{
    socl_record record = {
        .kind = SOCL_RECORD_KERNEL,
        .name = g_intern_string(work->name),
        .number = work->number,
        .regions = g_new(socl_region, footprint->region_count),
        .bindings = g_new(socl_binding, footprint->region_count),
    };
    for (int d = 0; d < 3; d++) {
        record.group_count[d] = work->range->group_count[d];
        record.group_cells[d] = work->range->local_size[d] / footprint->cell_size[d];
    }
    for (uint32_t r = 0; r < footprint->region_count; r++) {
        const socl_binding *binding = socl_find_binding(work, footprint->regions[r].arg);
        if (binding == NULL)
            continue;
        record.regions[record.region_count] = footprint->regions[r];
        record.bindings[record.region_count] = *binding;
        record.bindings[record.region_count++].name = g_intern_string(binding->name);
    }
    add_must_writes(&record, work);
    append(record, work);
}

void socl_drawing_add_transfer(const socl_transfer_work *work)
{
    socl_record record = {
        .kind = SOCL_RECORD_TRANSFER,
        .name = g_intern_string(work->name),
        .group_count = {1, 1, 1},
        .group_cells = {work->size[0], work->size[1], work->size[2]},
        .regions = g_new(socl_region, 2),
        .bindings = g_new(socl_binding, 2),
    };
    record.region_count = socl_transfer_regions(work, record.regions, record.bindings);
    append(record, work);
}

void socl_drawing_add_fusion(const char *name, const socl_node *const *members, uint32_t count)
{
    g_autoptr(GRefString) shared = g_ref_string_new(name);
    g_mutex_lock(&history.lock);
    for (uint32_t m = 0; m < count; m++) {
        const socl_node *node = members[m];
        const void *work = node->kernel != NULL ? (const void *)node->kernel : node->transfer;
        void *index = NULL;
        if (g_hash_table_steal_extended(history.indices, work, NULL, &index))
            g_array_index(history.records, socl_record, GPOINTER_TO_UINT(index)).fused_as =
                g_ref_string_acquire(shared);
    }
    g_mutex_unlock(&history.lock);
}

void socl_drawing_forget(const void *address, size_t size)
{
    int64_t begin = (int64_t)(uintptr_t)address;
    append((socl_record){.kind = SOCL_RECORD_FORGET, .forgotten = {begin, begin + (int64_t)size}},
           NULL);
}

/* In place, not by renaming: the path may be a pipe or a link. */
static gboolean write_text(const char *path, const GString *text, GError **error)
{
    FILE *file = fopen(path, "we");
    gboolean written = file != NULL && fwrite(text->str, 1, text->len, file) == text->len;
    if (file != NULL && fclose(file) != 0)
        written = FALSE;
    if (!written)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_SETTINGS, "cannot write the LLDG to %s: %s", path,
                    g_strerror(errno));
    return written;
}

GString *socl_drawing_print(void)
{
    GString *text = g_string_new(NULL);
    uint64_t width = socl_settings_get()->lldg_width;
    socl_digraph graph;
    g_mutex_lock(&history.lock);
    socl_digraph_expand(&graph, history.records, width != 0 ? width : UINT64_MAX);
    socl_digraph_reduce(&graph);
    socl_digraph_find_certain(&graph);
    socl_digraph_print(&graph, history.omitted, text);
    g_mutex_unlock(&history.lock);
    socl_digraph_clear(&graph);
    return text;
}

gboolean socl_drawing_write(const char *path, GError **error)
{
    if (!socl_drawing_is_on()) /* no device could be opened */
        socl_drawing_start();
    g_autoptr(GString) text = socl_drawing_print();
    return write_text(path, text, error);
}
