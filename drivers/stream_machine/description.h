/* The parameters of a machine, from YAML. machines/default.yaml explains them. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <streamocl/core.h>
#include <streamocl/driver.h>

enum {
    MACHINE_MAX_ISSUE_WIDTH = 256,
    MACHINE_MAX_SPILL_REGISTERS = 512, /* as far as an offset from sp reaches */
    MACHINE_MAX_OPERATIONS = 32,
};

/* Custom operation n is the instruction custom-0, with n in its funct2 and funct3. */
static inline uint32_t machine_operation_encoding(uint32_t number)
{
    return 0x0b | (number % 8 << 12) | (number / 8 << 25);
}

static inline uint32_t machine_operation_number(uint32_t instruction)
{
    return ((instruction >> 12) % 8) + ((instruction >> 25) % 4 * 8);
}

typedef struct {
    uint32_t version;
    char name[48];
    uint32_t clock_mhz;
    uint32_t clusters;
    uint32_t cores;
    uint32_t issue_width;
    uint32_t spill_registers;
    uint32_t chaining;
    uint32_t unroll_budget;
    uint32_t local_memory_kib;
    uint32_t instruction_cache_kib;
    uint32_t watchdog_cycles;
    struct {
        uint32_t kib;
        uint32_t ways;
        uint32_t banks;
    } srf;
    struct {
        uint32_t mib;
        uint32_t megabytes_per_second;
        uint32_t latency_cycles;
        uint32_t burst_overhead_cycles;
        uint32_t outstanding_bursts;
        uint32_t port_bits;
    } dram;
    struct {
        uint32_t arithmetic; /* 0 if not given: ask machine_arithmetic_units() */
        uint32_t multiply;
        uint32_t floating;
        uint32_t load_store;
    } units;
    struct {
        uint32_t arithmetic;
        uint32_t jump;
        uint32_t multiply;
        uint32_t divide;
        uint32_t floating;
        uint32_t float_divide;
        uint32_t local_load;
        uint32_t srf_load;
    } cycles;
    GArray *operations; /* of streamocl_operation; NULL if there are none */
} machine_description;

static inline uint32_t machine_arithmetic_units(const machine_description *description)
{
    return description->units.arithmetic ? description->units.arithmetic : description->issue_width;
}

/* Whether its cores are the RTL's pipelined ones. Other wide cores are simdev's alone. */
static inline gboolean machine_is_dual_issue(const machine_description *description)
{
    return description->version >= 2 && description->issue_width == 2;
}

static inline uint32_t machine_operation_count(const machine_description *description)
{
    return description->operations ? description->operations->len : 0;
}

static inline const streamocl_operation *
machine_custom_operation(const machine_description *description, uint32_t number)
{
    return &g_array_index(description->operations, streamocl_operation, number);
}

/* What the descriptions of a version start from. The latest version's is the built-in machine. */
machine_description machine_description_defaults(uint32_t version);
/* The machine that the file at `path` describes, or the built-in one if that is NULL. An error
 * names the file, the line, the key and what is allowed, and leaves nothing to clear. */
gboolean machine_description_read(const char *path, machine_description *description,
                                  GError **error);
/* A copy by assignment, without the units and registers that its cores cannot have. */
machine_description machine_description_in_effect(const machine_description *description);
/* A copy that is cleared on its own. One made by assignment only borrows the operations. */
machine_description machine_description_share(const machine_description *description);
void machine_description_clear(machine_description *description);

/* Keys are written in full here, as in "srf.kib". A value that is refused changes nothing. */
gboolean machine_description_set(machine_description *description, const char *name,
                                 const char *text, GError **error);
/* NULL if there is no such key. The caller frees it. */
char *machine_description_get(const machine_description *description, const char *name);
/* Text that reads back as the same machine, and needs no other file. The caller frees it. */
char *machine_description_to_yaml(const machine_description *description);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(machine_description, machine_description_clear)
