/* Tiles a chain in a second dimension, when its slices (rows or planes) are so large that the data
 * between its first and last stage would not stay in the cluster's cache.
 *
 *     column   0         8        16
 *     stage 1  a a a a a a a b b b b b c c c      a task runs once for each of the blocks a, b and
 *     stage 2  a a a a a a b b b b b c c c c      c; a block ends where it would touch what an
 *     stage 3  a a a a a b b b b b c c c c c      earlier stage has left for later blocks */
#include "scheduler/builder/builder.h"
#include "scheduler/tuning.h"

/* A buffer that the chain writes, and the hulls of the columns still to be touched in it. */
typedef struct {
    socl_interval binding;
    int64_t pitch;
    socl_interval reads;
    socl_interval writes;
} written_buffer;

typedef struct {
    int count;
    written_buffer at[SOCL_MAX_BATCH];
} buffer_list;

#define FOR_EACH_ACCESS(access, command)                                                           \
    for (const socl_access *(access) = (command)->accesses.at;                                     \
         (access) < (command)->accesses.at + (command)->accesses.len; (access)++)

static int64_t column_count(const socl_sliced_command *command)
{
    return command->sweep.axis > 0 ? command->sweep.grid[command->sweep.axis - 1] : 1;
}

static written_buffer *find_buffer(buffer_list *buffers, const socl_access *access)
{
    for (int b = 0; b < buffers->count; b++)
        if (socl_overlap(buffers->at[b].binding, access->binding))
            return &buffers->at[b];
    return NULL;
}

static gboolean list_written(const socl_draft *draft, buffer_list *buffers)
{
    buffers->count = 0;
    for (uint32_t s = 0; s < draft->count; s++) {
        FOR_EACH_ACCESS (access, draft->stages[s]->command) {
            if (!(access->mode & SOCL_WRITE) || find_buffer(buffers, access) != NULL)
                continue;
            if (buffers->count == G_N_ELEMENTS(buffers->at))
                return FALSE;
            buffers->at[buffers->count++] =
                (written_buffer){.binding = access->binding, .pitch = access->pitch};
        }
    }
    return TRUE;
}

/* Columns compare only if all accesses to a written buffer count them in the same way. */
static gboolean has_common_columns(const socl_sliced_command *command, buffer_list *buffers)
{
    FOR_EACH_ACCESS (access, command) {
        const written_buffer *buffer = find_buffer(buffers, access);
        if (buffer != NULL && (access->pitch == 0 || access->pitch != buffer->pitch ||
                               access->binding.begin != buffer->binding.begin ||
                               access->binding.end != buffer->binding.end))
            return FALSE;
    }
    return TRUE;
}

static int64_t count_blocks(const socl_policy *policy, const socl_draft *draft,
                            buffer_list *buffers)
{
    if (draft->front_bytes <= (double)policy->cluster_bytes || !list_written(draft, buffers))
        return 1;
    /* The skew widens a block, so aim at half of the cache. */
    int64_t blocks = (int64_t)MIN(2 * draft->front_bytes / (double)policy->cluster_bytes, 0x1p12);
    for (int b = 0; b < buffers->count; b++)
        blocks =
            MIN(blocks, buffers->at[b].pitch / MAX(2 * policy->tile_bytes / SOCL_RUNS_PER_TILE, 1));
    for (uint32_t s = 0; s < draft->count; s++) {
        const socl_sliced_command *command = draft->stages[s]->command;
        blocks = MIN(blocks, has_common_columns(command, buffers) ? column_count(command) : 1);
    }
    return MAX(blocks, 1);
}

/* The first of `columns` that must wait for an earlier stage's later blocks, or their end. */
static int64_t first_blocked(const socl_sliced_command *command, buffer_list *buffers,
                             socl_interval columns)
{
    FOR_EACH_ACCESS (access, command) {
        const written_buffer *buffer = find_buffer(buffers, access);
        if (buffer == NULL)
            continue;
        socl_interval taken = {0, 0};
        if (socl_hazards(SOCL_READ, access->mode) != 0)
            taken = buffer->reads;
        if (socl_hazards(SOCL_WRITE, access->mode) != 0)
            taken = socl_hull(taken, buffer->writes);
        socl_interval blocked =
            socl_intersect(columns, socl_bound_indices(&access->columns, taken));
        if (!socl_is_empty(blocked))
            columns.end = blocked.begin;
    }
    return columns.end;
}

static void leave_for_later(const socl_sliced_command *command, buffer_list *buffers,
                            socl_interval columns)
{
    FOR_EACH_ACCESS (access, command) {
        written_buffer *buffer = find_buffer(buffers, access);
        if (buffer == NULL)
            continue;
        socl_interval *hull = access->mode & SOCL_WRITE ? &buffer->writes : &buffer->reads;
        *hull = socl_hull(*hull, socl_bound_bytes(&access->columns, columns));
    }
}

void socl_choose_blocks(const socl_policy *policy, const socl_draft *draft, socl_chain *chain)
{
    buffer_list buffers;
    chain->blocks = count_blocks(policy, draft, &buffers);
    if (chain->blocks == 1)
        return;
    chain->columns = g_new0(int64_t, (chain->blocks + 1) * draft->count);
    for (int64_t block = 0; block < chain->blocks; block++) {
        const int64_t *begins = &chain->columns[block * draft->count];
        int64_t *ends = &chain->columns[(block + 1) * draft->count];
        list_written(draft, &buffers);
        for (uint32_t s = 0; s < draft->count; s++) {
            const socl_sliced_command *command = draft->stages[s]->command;
            int64_t count = column_count(command);
            socl_interval columns = {begins[s], count * (block + 1) / chain->blocks};
            ends[s] = first_blocked(command, &buffers, columns);
            leave_for_later(command, &buffers, (socl_interval){ends[s], count});
        }
    }
}
