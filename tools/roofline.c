#include "roofline.h"

#include "bandwidth.h"
#include "text.h"

enum {
    /* Data of this many times the caches' size comes from memory. */
    CACHE_MULTIPLE = 4,
    LEAST_LARGE_BYTES = 128 << 20,
    /* A footprint that would take this many times the kernel's own time is far too large. */
    IMPLAUSIBLE_MULTIPLE = 3,
    /* On a busy machine a kernel's time includes others', so it must be this much longer than
     * memory explains before arithmetic is blamed. */
    BUSY_MARGIN = 16,
};

static const double small_gain = 1.1;
static const double least_running = 0.7; /* on a quiet machine */

/* In milliseconds, summed over the clusters. */
typedef struct {
    double busy;
    double least;      /* if streaming kept in the cache all that it could */
    double unstreamed; /* at most, if it had kept nothing there */
} times;

static const json_t *traffic_on(const json_t *device, const json_t *kernel)
{
    return g_strcmp0(text_of(kernel, "device"), text_of(device, "name")) == 0 &&
                   number_of(kernel, "busy_ms") > 0
               ? json_object_get(kernel, "traffic")
               : NULL;
}

/* On as much data as the program had, since a small program's lies in the last cache. */
static gboolean measure_like(const json_t *statistics, const json_t *device, bandwidths *measured)
{
    double held = number_of(statistics, "peak_memory_bytes");
    gboolean has_traffic = FALSE;
    FOR_EACH (kernel, json_object_get(statistics, "kernels")) {
        const json_t *traffic = traffic_on(device, kernel);
        has_traffic |= traffic != NULL;
        held = MAX(held, number_of(traffic, "touched") / MAX(number_of(kernel, "launches"), 1));
    }
    double clusters = CLAMP(number_of(device, "clusters"), 1, g_get_num_processors());
    double own = MAX(number_of(device, "cluster_cache_bytes"), 64 << 10);
    double caches = number_of(device, "shared_cache_bytes") + (clusters * own);
    double large = MAX(CACHE_MULTIPLE * caches, LEAST_LARGE_BYTES);
    return has_traffic &&
           measure_bandwidths((guint)clusters, (size_t)MIN(held, large), (size_t)own / 2, measured);
}

/* A scattered footprint does not say how often a line is fetched, if at all. And whether memory
 * that no kernel had touched needed new pages is not known. */
static const char *find_bottleneck(const json_t *traffic, double busy_ms, const bandwidths *rates)
{
    double memory_ms = number_of(traffic, "moved") / rates->memory;
    double fresh_ms = number_of(traffic, "fresh") / rates->fresh;
    gboolean is_scattered = number_of(traffic, "scattered") > 0;
    if (2 * memory_ms >= busy_ms)
        return is_scattered && memory_ms > IMPLAUSIBLE_MULTIPLE * busy_ms ? "either" : "memory";
    int margin = rates->running < least_running ? BUSY_MARGIN : 2;
    gboolean is_unclear = is_scattered || fresh_ms > memory_ms;
    return is_unclear || margin * (memory_ms + fresh_ms) >= busy_ms ? "either" : "arithmetic";
}

/* At best, none of the time for memory overlaps with arithmetic, and all of it goes. But the bytes
 * still have to come from somewhere. */
static times bound_times(const json_t *traffic, double busy_ms, const bandwidths *rates)
{
    double shared = number_of(traffic, "shared");
    double rest = number_of(traffic, "moved") - shared;
    double floor_ms = (rest / rates->memory) + (shared / MAX(rates->cache, rates->memory));
    double saved_ms = shared / rates->memory;
    /* A kernel that beats the measured bandwidth would beat that floor too. */
    if (shared + rest > 0)
        floor_ms *= MIN(busy_ms * rates->memory / (shared + rest), 1);
    return (times){busy_ms, MAX(busy_ms - saved_ms, floor_ms),
                   busy_ms + (number_of(traffic, "streamed") / rates->memory)};
}

static json_t *describe_gains(times bounds)
{
    return json_pack("{sf sf}", "gained_at_most", bounds.unstreamed / bounds.busy,
                     "could_gain_at_most", bounds.busy / bounds.least);
}

void roofline_estimate(json_t *statistics)
{
    const json_t *device = json_object_get(statistics, "host_device");
    bandwidths rates;
    if (!device || !measure_like(statistics, device, &rates))
        return;

    times sum = {0};
    FOR_EACH (kernel, json_object_get(statistics, "kernels")) {
        const json_t *traffic = traffic_on(device, kernel);
        if (!traffic)
            continue;
        times own = bound_times(traffic, number_of(kernel, "busy_ms"), &rates);
        json_t *roofline = describe_gains(own);
        json_object_set_new(roofline, "memory_ms",
                            json_real(number_of(traffic, "moved") / rates.memory));
        json_object_set_new(roofline, "limited_by",
                            json_string(find_bottleneck(traffic, own.busy, &rates)));
        json_object_set_new(kernel, "roofline", roofline);
        sum = (times){sum.busy + own.busy, sum.least + own.least, sum.unstreamed + own.unstreamed};
    }
    json_t *whole = describe_gains(sum);
    json_object_set_new(whole, "memory_gb_per_s", json_real(rates.memory / 1e6));
    json_object_set_new(whole, "cache_gb_per_s", json_real(rates.cache / 1e6));
    json_object_set_new(whole, "machine_was_busy", json_boolean(rates.running < least_running));
    json_object_set_new(statistics, "roofline", whole);
}

void roofline_print(const json_t *statistics, GString *out)
{
    const json_t *whole = json_object_get(statistics, "roofline");
    if (!whole)
        return;
    double gained = number_of(whole, "gained_at_most");
    double left = number_of(whole, "could_gain_at_most");
    const char *verdict = " So streaming can do little for these kernels.";
    if (json_is_true(json_object_get(whole, "machine_was_busy")))
        verdict = " But other work took the processors meanwhile, so measure on a quiet machine.";
    else if (left >= small_gain)
        verdict = "";
    else if (gained >= small_gain)
        verdict = " So there is little left to gain.";
    g_autofree char *text = g_strdup_printf(
        "Each cluster gets %.1f GB/s from memory, and %.0f GB/s from its cache. Over all kernels, "
        "streaming gained at most %.1fx, and could gain at most %.1fx more.%s",
        number_of(whole, "memory_gb_per_s"), number_of(whole, "cache_gb_per_s"), gained, left,
        verdict);
    g_string_append_c(out, '\n');
    print_wrapped(out, 0, text);
}
