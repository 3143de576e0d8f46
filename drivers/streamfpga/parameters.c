#include "streamfpga/parameters.h"

#include "stream_machine/error.h"

#include <stddef.h>

/* A key that bears on the hardware. Its parameter has the key's name in capitals. A key that allows
 * only one value has no parameter. */
typedef struct {
    const char *key;
    size_t offset;
    uint32_t least, most;
} parameter;

#define AT(member) offsetof(machine_description, member)
#define ANY 0, UINT32_MAX
#define ONLY(value) value, value

static const parameter parameters[] = {
    {"clock_mhz", AT(clock_mhz), ANY},
    {"clusters", AT(clusters), ANY},
    {"cores", AT(cores), ANY},
    {"issue_width", AT(issue_width), ONLY(1)},
    {"local_memory_kib", AT(local_memory_kib), ANY},
    {"instruction_cache_kib", AT(instruction_cache_kib), ANY},
    {"srf.kib", AT(srf.kib), ANY},
    {"srf.ways", AT(srf.ways), ANY},
    {"srf.banks", AT(srf.banks), ANY},
    {"dram.mib", AT(dram.mib), ANY},
    {"dram.outstanding_bursts", AT(dram.outstanding_bursts), ANY},
    {"cycles.arithmetic", AT(cycles.arithmetic), ONLY(1)},
    {"cycles.jump", AT(cycles.jump), 2, 255},
    {"cycles.multiply", AT(cycles.multiply), 2, 255},
    {"cycles.divide", AT(cycles.divide), 34, 255},
    {"cycles.float", AT(cycles.floating), 3, 255},
    {"cycles.float_divide", AT(cycles.float_divide), 28, 255},
    {"cycles.local_load", AT(cycles.local_load), 2, 255},
    {"cycles.srf_load", AT(cycles.srf_load), 3, 4},
};

static gboolean check(const parameter *p, uint32_t value, GError **error)
{
    if (value >= p->least && value <= p->most)
        return TRUE;
    g_autofree char *allowed = p->least == p->most ? g_strdup_printf("%u", p->least)
                                                   : g_strdup_printf("%u to %u", p->least, p->most);
    return machine_fail(error, STREAMOCL_ERROR_INVALID, "%s: the RTL implements only %s, not %u",
                        p->key, allowed, value);
}

char *fpga_parameters(const machine_description *description, GError **error)
{
    if (description->operations) {
        g_set_error(error, MACHINE_ERROR, STREAMOCL_ERROR_INVALID,
                    "operations: the RTL implements no custom operations");
        return NULL;
    }
    g_autoptr(GString) lines = g_string_new(NULL);
    for (const parameter *p = parameters; p < parameters + G_N_ELEMENTS(parameters); p++) {
        uint32_t value = G_STRUCT_MEMBER(uint32_t, description, p->offset);
        if (!check(p, value, error))
            return NULL;
        g_autofree char *name = g_strdelimit(g_ascii_strup(p->key, -1), ".", '_');
        if (p->least != p->most)
            g_string_append_printf(lines, "%s=%u\n", name, value);
    }
    return g_string_free(g_steal_pointer(&lines), FALSE);
}
