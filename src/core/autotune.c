#include "core/autotune.h"

#include "core/background.h"
#include "util/cache.h"
#include "util/log.h"

/* How long a kernel runs before its first trial. The gain must be likely to repay a compilation. */
enum { GRAVE_DOUBT_NS = 20000000, SLIGHT_DOUBT_NS = 500000000, REMEMBERED_NS = 2000000000 };

/* ---- The disk cache ---- */

typedef struct {
    GChecksum *key;
    uint8_t winner;
} verdict;

static GChecksum *key_of(const socl_device_kernel *device_kernel, const socl_variant *variant)
{
    GChecksum *key = socl_cache_key_new("winner");
    socl_cache_key_add(key, device_kernel->digest, sizeof device_kernel->digest);
    socl_cache_key_add(key, variant, sizeof *variant);
    return key;
}

static int remembered_winner(const socl_device_kernel *device_kernel, const socl_variant *variant)
{
    g_autoptr(GChecksum) key = key_of(device_kernel, variant);
    g_autoptr(GBytes) entry = socl_cache_load(key);
    return entry && g_bytes_get_size(entry) == 1 ? *(const uint8_t *)g_bytes_get_data(entry, NULL)
                                                 : -1;
}

static void store_verdict(void *data)
{
    g_autofree verdict *found = data;
    g_autoptr(GChecksum) key = found->key;
    g_autoptr(GBytes) entry = g_bytes_new(&found->winner, 1);
    socl_cache_store(key, entry);
}

static void remember_winner(const socl_device_kernel *device_kernel, const socl_variant *variant,
                            int winner)
{
    socl_log(SOCL_LOG_INFO, "kernel %s: its %s choice of code has won a trial",
             device_kernel->info->name, winner ? "second" : "first");
    verdict *found = g_memdup2(&(verdict){key_of(device_kernel, variant), winner}, sizeof *found);
    if (socl_run_in_background(store_verdict, found))
        return;
    g_checksum_free(found->key);
    g_free(found);
}

/* ---- A launch's turn ---- */

static socl_trial *trial_of(const socl_device_kernel *device_kernel, const socl_loaded_code *loaded)
{
    socl_trial **trial = (socl_trial **)&loaded->trial;
    if (g_once_init_enter(trial)) {
        int winner = remembered_winner(device_kernel, &loaded->variant);
        uint64_t doubt_ns =
            loaded->code->doubt == SOCL_DOUBT_GRAVE ? GRAVE_DOUBT_NS : SLIGHT_DOUBT_NS;
        g_once_init_leave(trial,
                          socl_trial_new(winner == 1, winner < 0 ? doubt_ns : REMEMBERED_NS));
    }
    return *trial;
}

gboolean socl_autotune_set_up(socl_autotune *part, socl_kernel_call *call,
                              const socl_loaded_code *first_choice, GError **error)
{
    if (first_choice->code->doubt == SOCL_DOUBT_NONE)
        return socl_kernel_call_set_up(call, first_choice, error);
    socl_device_kernel *device_kernel = call->device_kernel;
    socl_trial *trial = trial_of(device_kernel, first_choice);
    socl_variant variant = first_choice->variant;
    variant.flags |= SOCL_VARIANT_SECOND_CHOICE;
    /* A part of a replay keeps its code. */
    gboolean may_count = !call->traits.hot && socl_trial_is_due(trial) &&
                         socl_device_kernel_code_if_ready(device_kernel, &variant, 1);
    *part = (socl_autotune){first_choice, socl_trial_begin_turn(trial, may_count)};
    if (part->turn.side == 1) {
        const socl_loaded_code *rival = socl_device_kernel_compile(device_kernel, &variant, NULL);
        if (rival && socl_kernel_call_set_up(call, rival, NULL))
            return TRUE;
        socl_autotune_end(part, call, 0);
    }
    return socl_kernel_call_set_up(call, first_choice, error);
}

/* Wide vectors may leave clusters without work, so the cost is the least time that the launch could
 * have taken, for each work-item. */
static double cost_of(const socl_kernel_call *call, uint64_t busy_ns)
{
    const uint64_t *size = call->range.global_size;
    double items = (double)size[0] * (double)size[1] * (double)size[2];
    double vectors = call->work.whole_groups ? items : items / MAX(call->work.lanes, 1);
    return (double)busy_ns / items / CLAMP(vectors, 1, call->device_kernel->device->info.clusters);
}

void socl_autotune_end(socl_autotune *part, const socl_kernel_call *call, uint64_t busy_ns)
{
    const socl_loaded_code *first_choice = g_steal_pointer(&part->first_choice);
    if (!first_choice)
        return;
    int winner =
        socl_trial_end_turn(first_choice->trial, part->turn, busy_ns, cost_of(call, busy_ns));
    if (winner >= 0)
        remember_winner(call->device_kernel, &first_choice->variant, winner);
}
