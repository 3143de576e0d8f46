#include "topology.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KIB = 1024, MIB = 1024 * KIB };

/* The file's text without surrounding space, or "" if it cannot be read. */
static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : g_strdup("");
}

/* The number that the file starts with, or 0: also for the "max" and "-1" that mean no limit. */
static uint64_t read_number(const char *folder, const char *name)
{
    g_autofree char *text = read_text(folder, name);
    return g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* ---- Control groups ---- */

/* The limit that one group sets, or 0 for none. Each understands both versions' files. */
typedef uint64_t limit_fn(const char *group);

static uint64_t processor_limit(const char *group)
{
    g_autofree char *both = read_text(group, "cpu.max");
    const char *space = strchr(both, ' ');
    uint64_t quota = read_number(group, space ? "cpu.max" : "cpu.cfs_quota_us");
    uint64_t period =
        space ? g_ascii_strtoull(space, NULL, 10) : read_number(group, "cpu.cfs_period_us");
    return period ? (quota + period - 1) / period : 0;
}

static uint64_t memory_limit(const char *group)
{
    uint64_t limit = read_number(group, "memory.max");
    return limit ? limit : read_number(group, "memory.limit_in_bytes");
}

/* A group is bound by its ancestors too. In a container, only the top one may be visible. */
static uint64_t limit_along(const char *mount, char *path, limit_fn *read_limit, uint64_t value)
{
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        g_autofree char *group = g_strconcat(mount, path, NULL);
        uint64_t limit = read_limit(group);
        if (limit)
            value = MIN(value, limit);
    }
    return value;
}

/* Lowers `value` to the tightest limit that `controller` puts on the process. */
static uint64_t apply_limits(const char *root, const char *controller, limit_fn *read_limit,
                             uint64_t value)
{
    g_autofree char *text = read_text(root, "proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* id:controllers:path */
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        gboolean unified = !controllers[0];
        if (!unified && !g_strv_contains((const char *const *)controllers, controller))
            continue;
        g_autofree char *mount =
            g_build_filename(root, "sys/fs/cgroup", unified ? NULL : controller, NULL);
        value = limit_along(mount, fields[2], read_limit, value);
    }
    return value;
}

/* ---- Caches ---- */

/* How many processors of a list such as "0-3,8" are allowed; at least one. */
static uint32_t count_allowed(const char *list, const cpu_set_t *allowed, size_t allowed_bytes)
{
    uint32_t count = 0;
    g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
    for (char **range = ranges; *range; range++) {
        char *rest = NULL;
        uint64_t first = g_ascii_strtoull(*range, &rest, 10);
        uint64_t last = *rest == '-' ? g_ascii_strtoull(rest + 1, NULL, 10) : first;
        for (uint64_t cpu = first; cpu <= last && cpu < allowed_bytes * CHAR_BIT; cpu++)
            count += CPU_ISSET_S(cpu, allowed_bytes, allowed) != 0;
    }
    return MAX(count, 1);
}

/* Linux lists a processor's caches from the innermost outwards. */
static void probe_caches(const char *processor, const cpu_set_t *allowed, size_t allowed_bytes,
                         cpu_topology *topology)
{
    for (int index = 0;; index++) {
        g_autofree char *cache = g_strdup_printf("%s/cache/index%d", processor, index);
        uint64_t level = read_number(cache, "level");
        uint64_t bytes = read_number(cache, "size") * KIB;
        if (level == 0 || bytes == 0)
            return;
        if (level == 1)
            continue;

        g_autofree char *list = read_text(cache, "shared_cpu_list");
        topology->last_cache_bytes = bytes;
        topology->last_cache_sharers = count_allowed(list, allowed, allowed_bytes);
        if (level == 2) {
            uint64_t line_bytes = read_number(cache, "coherency_line_size");
            topology->cache_line_bytes = line_bytes ? line_bytes : topology->cache_line_bytes;
            topology->private_cache_bytes = bytes / topology->last_cache_sharers;
        }
    }
}

/* ---- Places ---- */

static char *processor_folder(const char *root, size_t processor)
{
    return g_strdup_printf("%s/sys/devices/system/cpu/cpu%zu", root, processor);
}

static uint32_t node_of(const char *processor)
{
    g_autoptr(GDir) folder = g_dir_open(processor, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (g_str_has_prefix(name, "node"))
            return (uint32_t)g_ascii_strtoull(name + strlen("node"), NULL, 10);
    return 0;
}

/* Arm hosts, and hybrid x86 ones under a recent Linux, rate their cores. On other hybrids, the
 * highest clock tells the two kinds apart. */
static uint32_t capacity_of(const char *root, const char *processor)
{
    g_autofree char *small_cores = read_text(root, "sys/devices/cpu_atom/cpus");
    uint64_t rated = read_number(processor, "cpu_capacity");
    uint64_t khz = *small_cores ? read_number(processor, "cpufreq/cpuinfo_max_freq") : 0;
    return (uint32_t)MAX(khz ? khz : rated, 1);
}

/* A core or a cache is named after the first processor that has it. */
static streamocl_cluster_info place_of(const char *root, size_t number)
{
    g_autofree char *processor = processor_folder(root, number);
    g_autofree char *siblings = read_text(processor, "topology/thread_siblings_list");
    streamocl_cluster_info place = {
        .size = sizeof place,
        .processor = (int32_t)number,
        .core = (uint32_t)(*siblings ? g_ascii_strtoull(siblings, NULL, 10) : number),
        .node = node_of(processor),
        .capacity = capacity_of(root, processor),
    };
    for (int index = 0;; index++) {
        g_autofree char *cache = g_strdup_printf("%s/cache/index%d", processor, index);
        uint64_t level = read_number(cache, "level");
        if (level == 0)
            return place;
        if (level > 2)
            place.cache_domain = (uint32_t)read_number(cache, "shared_cpu_list");
    }
}

static int by_place(const void *first, const void *second)
{
    const streamocl_cluster_info *a = first;
    const streamocl_cluster_info *b = second;
    const int64_t differences[] = {(int64_t)a->node - b->node,
                                   (int64_t)a->cache_domain - b->cache_domain,
                                   (int64_t)a->core - b->core, a->processor - b->processor};
    for (size_t d = 0; d < G_N_ELEMENTS(differences); d++)
        if (differences[d] != 0)
            return differences[d] < 0 ? -1 : 1;
    return 0;
}

/* Two threads of a core together do about a quarter more than one alone. */
static void slow_down_siblings(streamocl_cluster_info *places, uint32_t count)
{
    for (uint32_t p = 0; p < count; p++)
        if ((p > 0 && places[p - 1].core == places[p].core) ||
            (p + 1 < count && places[p + 1].core == places[p].core))
            places[p].capacity *= 5;
        else
            places[p].capacity *= 8;
}

streamocl_cluster_info *cpu_topology_place(const char *root, const cpu_set_t *allowed,
                                           size_t allowed_bytes, uint32_t clusters)
{
    uint32_t count = (uint32_t)CPU_COUNT_S(allowed_bytes, allowed);
    streamocl_cluster_info *places = g_new(streamocl_cluster_info, MAX(count, clusters));
    for (size_t number = 0, found = 0; found < count; number++)
        if (CPU_ISSET_S(number, allowed_bytes, allowed))
            places[found++] = place_of(root, number);
    qsort(places, count, sizeof *places, by_place);
    if (count > clusters) {
        uint32_t cores = 0;
        for (uint32_t p = 0; p < count; p++)
            if (cores == 0 || places[cores - 1].core != places[p].core)
                places[cores++] = places[p];
        count = cores;
    }
    if (count == clusters)
        slow_down_siblings(places, count);
    for (uint32_t c = 0; c < clusters && count != clusters; c++)
        places[c] = (streamocl_cluster_info){sizeof *places, -1, .core = c, .capacity = 1};
    return places;
}

/* ---- Identity ---- */

/* The first value of `key` in the text of /proc/cpuinfo, or a copy of `fallback`. */
static char *cpuinfo_value(const char *text, const char *key, const char *fallback)
{
    g_autofree char *line_start = g_strconcat("\n", key, "\t", NULL);
    const char *line = strstr(text, line_start);
    const char *colon = line ? strchr(line, ':') : NULL;
    return colon ? g_strstrip(g_strndup(colon + 1, strcspn(colon + 1, "\n"))) : g_strdup(fallback);
}

static void probe_identity(const char *root, const char *processor, cpu_topology *topology)
{
    static const struct {
        const char *signature;
        const char *name;
        uint32_t pci_id;
    } vendors[] = {
        {"AuthenticAMD", "AMD", 0x1022},
        {"GenuineIntel", "Intel", 0x8086},
        {"0x41", "Arm", 0x13b5},
    };

    g_autofree char *text = read_text(root, "proc/cpuinfo");
    g_autofree char *model = cpuinfo_value(text, "model name", "host processor");
    g_strlcpy(topology->model, model, sizeof topology->model);

    g_autofree char *implementer = cpuinfo_value(text, "CPU implementer", "unknown");
    g_autofree char *signature = cpuinfo_value(text, "vendor_id", implementer);
    g_strlcpy(topology->vendor, signature, sizeof topology->vendor);
    for (size_t i = 0; i < G_N_ELEMENTS(vendors); i++) {
        if (g_str_equal(signature, vendors[i].signature)) {
            g_strlcpy(topology->vendor, vendors[i].name, sizeof topology->vendor);
            topology->vendor_id = vendors[i].pci_id;
        }
    }

    g_autofree char *current_mhz = cpuinfo_value(text, "cpu MHz", "0");
    uint64_t top_khz = read_number(processor, "cpufreq/cpuinfo_max_freq");
    topology->clock_mhz = top_khz ? top_khz / 1000 : g_ascii_strtoull(current_mhz, NULL, 10);
}

cpu_topology cpu_topology_probe(const char *root, const cpu_set_t *allowed, size_t allowed_bytes)
{
    uint32_t count = MAX(CPU_COUNT_S(allowed_bytes, allowed), 1);
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    cpu_topology topology = {
        .processors = apply_limits(root, "cpu", processor_limit, count),
        .cache_line_bytes = 64,
        .private_cache_bytes = MIB / 2,
        .last_cache_bytes = (uint64_t)8 * MIB,
        .last_cache_sharers = count,
        .memory_bytes = apply_limits(root, "memory", memory_limit, physical),
    };

    /* The first usable processor stands for all of them. */
    size_t first = 0;
    while (first + 1 < allowed_bytes * CHAR_BIT && !CPU_ISSET_S(first, allowed_bytes, allowed))
        first++;
    g_autofree char *processor = processor_folder(root, first);
    probe_caches(processor, allowed, allowed_bytes, &topology);
    probe_identity(root, processor, &topology);
    return topology;
}
