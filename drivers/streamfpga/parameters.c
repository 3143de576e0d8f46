#include "streamfpga/parameters.h"

#include "stream_machine/error.h"

#include <stddef.h>

typedef struct {
    uint32_t least, most;
} range;

/* A key that bears on the hardware. Its parameter has the key's name in capitals. */
typedef struct {
    const char *key;
    size_t offset;
    uint32_t since;   /* the first version whose hardware has the parameter */
    range allowed[2]; /* with other cores, and with dual-issue cores */
} parameter;

#define AT(member) offsetof(machine_description, member)
/* clang-format off */
#define ANY {{0, UINT32_MAX}, {0, UINT32_MAX}}
#define ONLY(value) {value, value}
/* clang-format on */
#define NO_PARAMETER UINT32_MAX

static const parameter parameters[] = {
    {"version", AT(version), 2, ANY},
    {"clock_mhz", AT(clock_mhz), 1, ANY},
    {"clusters", AT(clusters), 1, ANY},
    {"cores", AT(cores), 1, ANY},
    {"issue_width", AT(issue_width), 2, ANY},
    {"local_memory_kib", AT(local_memory_kib), 1, ANY},
    {"instruction_cache_kib", AT(instruction_cache_kib), 1, ANY},
    {"srf.kib", AT(srf.kib), 1, ANY},
    {"srf.ways", AT(srf.ways), 1, ANY},
    {"srf.banks", AT(srf.banks), 1, ANY},
    {"dram.mib", AT(dram.mib), 1, ANY},
    {"dram.outstanding_bursts", AT(dram.outstanding_bursts), 1, ANY},
    {"dram.port_bits", AT(dram.port_bits), 2, ANY},
    {"cycles.arithmetic", AT(cycles.arithmetic), NO_PARAMETER, {ONLY(1), ONLY(1)}},
    {"cycles.jump", AT(cycles.jump), 1, {{2, 255}, ONLY(3)}},
    {"cycles.multiply", AT(cycles.multiply), 1, {{2, 255}, ONLY(5)}},
    {"cycles.divide", AT(cycles.divide), 1, {{34, 255}, ONLY(35)}},
    {"cycles.float", AT(cycles.floating), 1, {{3, 255}, ONLY(5)}},
    {"cycles.float_divide", AT(cycles.float_divide), 1, {{28, 255}, ONLY(31)}},
    {"cycles.local_load", AT(cycles.local_load), 1, {{2, 255}, ONLY(2)}},
    {"cycles.srf_load", AT(cycles.srf_load), 1, {{3, 4}, ONLY(6)}},
};

static gboolean check(const char *key, range allowed, uint32_t value, GError **error)
{
    if (value >= allowed.least && value <= allowed.most)
        return TRUE;
    g_autofree char *text = allowed.least == allowed.most
                                ? g_strdup_printf("%u", allowed.least)
                                : g_strdup_printf("%u to %u", allowed.least, allowed.most);
    return machine_fail(error, STREAMOCL_ERROR_INVALID, "%s: the RTL implements only %s, not %u",
                        key, text, value);
}

static gboolean check_features(const machine_description *description, GError **error)
{
    if (description->operations)
        return machine_fail(error, STREAMOCL_ERROR_INVALID,
                            "operations: the RTL implements no custom operations");
    if (description->version >= 2)
        return check("issue_width", (range){1, 2}, description->issue_width, error);
    return (description->issue_width == 1 && description->dram.port_bits == 32) ||
           machine_fail(error, STREAMOCL_ERROR_INVALID,
                        "%s: without version: 2, the RTL implements only %s",
                        description->issue_width != 1 ? "issue_width" : "dram.port_bits",
                        description->issue_width != 1 ? "1" : "32");
}

char *fpga_parameters(const machine_description *description, GError **error)
{
    if (!check_features(description, error))
        return NULL;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const parameter *p = parameters; p < parameters + G_N_ELEMENTS(parameters); p++) {
        uint32_t value = G_STRUCT_MEMBER(uint32_t, description, p->offset);
        if (!check(p->key, p->allowed[machine_is_dual_issue(description)], value, error))
            return NULL;
        g_autofree char *name = g_strdelimit(g_ascii_strup(p->key, -1), ".", '_');
        if (description->version >= p->since)
            g_string_append_printf(lines, "%s=%u\n", name, value);
    }
    return g_string_free(g_steal_pointer(&lines), FALSE);
}
