#include "core/fusion_stats.h"

#include "util/settings.h"

enum {
    /* A program can put one kernel into any number of groups. Later ones count only in the sums. */
    MOST_GROUPS = 64,
    /* More than can be pending, so that a consumer finds any producer that it was enqueued near. */
    RECENT_LAUNCHES = 2048,
};

typedef struct {
    char *name;
    uint64_t launches;
    uint64_t busy_ns;
    uint64_t bytes_not_stored;
} group_count;

typedef struct {
    const char *reason;
    const char *argument;
    uint64_t launches;
} store_count;

struct socl_fusion_stats {
    uint64_t launches_fused;
    uint64_t bytes_not_stored;
    GArray *groups; /* of group_count */
    GArray *stores; /* of store_count */
};

static const char *const reason_names[] = {
    [SOCL_STORED_EXPOSED] = "exposed",     [SOCL_STORED_LIVE] = "live",
    [SOCL_STORED_UNCOVERED] = "uncovered", [SOCL_STORED_IRREGULAR] = "irregular",
    [SOCL_STORED_SMALL] = "small",         [SOCL_STORED_UNFOLDED] = "unfolded",
};
static const char later_batch[] = "later_batch";

/* A launch that stored all that it wrote, and had no reader in its batch. */
typedef struct {
    socl_fusion_stats *stats; /* NULL in an empty slot */
    uint64_t launch;
    uint64_t end_ns;
} unread_launch;

static unread_launch unread[RECENT_LAUNCHES];

socl_fusion_stats *socl_fusion_stats_new(void)
{
    socl_fusion_stats *stats = g_new0(socl_fusion_stats, 1);
    stats->groups = g_array_new(FALSE, FALSE, sizeof(group_count));
    stats->stores = g_array_new(FALSE, FALSE, sizeof(store_count));
    return stats;
}

/* NULL if there is no room for another. */
static group_count *find_group(GArray *groups, const char *name)
{
    for (guint i = 0; i < groups->len; i++)
        if (g_str_equal(g_array_index(groups, group_count, i).name, name))
            return &g_array_index(groups, group_count, i);
    if (groups->len == MOST_GROUPS)
        return NULL;
    g_array_append_val(groups, ((group_count){.name = g_strdup(name)}));
    return &g_array_index(groups, group_count, groups->len - 1);
}

static void count_store(GArray *stores, const char *reason, const char *argument)
{
    for (guint i = 0; i < stores->len; i++) {
        store_count *known = &g_array_index(stores, store_count, i);
        if (known->reason == reason && known->argument == argument) {
            known->launches++;
            return;
        }
    }
    g_array_append_val(stores, ((store_count){reason, argument, 1}));
}

/* Otherwise the passes may have left its batch alone, and their silence says nothing. */
static gboolean was_open_to_passes(const socl_outcome *outcome)
{
    const socl_settings *settings = socl_settings_get();
    return settings->fuse && !settings->check && outcome->error == NULL &&
           outcome->limit != SOCL_LIMIT_SERIAL && outcome->limit != SOCL_LIMIT_SMALL;
}

void socl_fusion_stats_add(socl_fusion_stats *stats, uint64_t launch, const socl_outcome *outcome,
                           const char *stored)
{
    const socl_store_report *stores = &outcome->stores;
    stats->launches_fused += outcome->fused_as != NULL;
    stats->bytes_not_stored += stores->bytes_not_stored;
    group_count *group = outcome->fused_as ? find_group(stats->groups, outcome->fused_as) : NULL;
    if (group) {
        group->launches++;
        group->busy_ns += outcome->busy_ns;
        group->bytes_not_stored += stores->bytes_not_stored;
    }
    if (stores->reason != SOCL_STORED_NEVER)
        count_store(stats->stores, reason_names[stores->reason], stored);
    else if (stores->bytes_not_stored == 0 && was_open_to_passes(outcome))
        unread[launch % RECENT_LAUNCHES] = (unread_launch){stats, launch, outcome->end_ns};
}

void socl_fusion_stats_note_read(uint64_t producer, const char *argument,
                                 const socl_outcome *outcome)
{
    unread_launch *earlier = &unread[producer % RECENT_LAUNCHES];
    if (!earlier->stats || earlier->launch != producer || earlier->end_ns > outcome->start_ns ||
        !was_open_to_passes(outcome))
        return;
    count_store(earlier->stats->stores, later_batch, argument);
    earlier->stats = NULL; /* a launch has one reason */
}

static void print_group(socl_json *json, const group_count *group)
{
    socl_json_begin(json, NULL, '{');
    socl_json_text(json, "name", group->name);
    socl_json_count(json, "launches", group->launches);
    socl_json_ms(json, "busy_ms", group->busy_ns);
    socl_json_count(json, "bytes_not_stored", group->bytes_not_stored);
    socl_json_end(json, '}');
}

void socl_fusion_stats_print(socl_json *json, const socl_fusion_stats *stats)
{
    socl_json_count(json, "launches_fused", stats->launches_fused);
    socl_json_count(json, "bytes_not_stored", stats->bytes_not_stored);
    socl_json_begin(json, "fused_in", '[');
    for (guint i = 0; i < stats->groups->len; i++)
        print_group(json, &g_array_index(stats->groups, group_count, i));
    socl_json_end(json, ']');
    socl_json_begin(json, "stored", '[');
    for (guint i = 0; i < stats->stores->len; i++) {
        const store_count *store = &g_array_index(stats->stores, store_count, i);
        socl_json_begin(json, NULL, '{');
        socl_json_text(json, "reason", store->reason);
        socl_json_text(json, "argument", store->argument);
        socl_json_count(json, "launches", store->launches);
        socl_json_end(json, '}');
    }
    socl_json_end(json, ']');
}
