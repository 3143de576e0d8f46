#include "streamfpga/settings.h"

#include "stream_machine/error.h"

#include <stddef.h>

typedef enum { PATH, NUMBER, ADDRESS, CHOICE } value_kind;

typedef struct {
    const char *key;
    size_t offset;
    value_kind kind;
    fpga_backend needed_by;     /* FPGA_RTL needs none */
    const char *const *choices; /* in the order of their values */
} setting;

#define KEY(name) #name, offsetof(fpga_settings, name)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const backends[] = {"rtl", "uio", "xdma", NULL};

static const setting table[] = {
    {KEY(backend), CHOICE, .choices = backends},
    {KEY(machine), .kind = PATH},
    {KEY(timeout_ms), .kind = NUMBER},
    {KEY(rtl_model), .kind = PATH},
    {KEY(rtl_seed), .kind = NUMBER},
    {KEY(rtl_fault), CHOICE, .choices = WORDS("none", "read-error", "write-error", "silence")},
    {KEY(rtl_fault_after), .kind = NUMBER},
    {KEY(uio_device), PATH, .needed_by = FPGA_UIO},
    {KEY(uio_buffer), PATH, .needed_by = FPGA_UIO},
    {KEY(uio_buffer_sysfs), PATH, .needed_by = FPGA_UIO},
    {KEY(xdma_user), PATH, .needed_by = FPGA_XDMA},
    {KEY(xdma_h2c), PATH, .needed_by = FPGA_XDMA},
    {KEY(xdma_c2h), PATH, .needed_by = FPGA_XDMA},
    {KEY(xdma_events), .kind = PATH},
    {KEY(xdma_register_offset), .kind = ADDRESS},
    {KEY(xdma_dram_address), .kind = ADDRESS},
};

static gboolean parse_number(const char *text, uint64_t most, uint64_t *value)
{
    gboolean is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, most, value,
                                      NULL);
}

static gboolean parse_choice(const char *text, const char *const *choices, uint64_t *value)
{
    for (*value = 0; choices[*value]; ++*value) {
        if (g_ascii_strcasecmp(text, choices[*value]) == 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean refuse(const setting *s, const char *text, const char *expected, GError **error)
{
    return machine_fail(error, STREAMOCL_ERROR_INVALID, "%s: '%.40s' is not %s", s->key, text,
                        expected);
}

static gboolean assign(const setting *s, const char *text, void *member, GError **error)
{
    if (s->kind == PATH) {
        *(const char **)member = text;
        return TRUE;
    }
    if (s->kind == NUMBER)
        return parse_number(text, UINT32_MAX, member) ||
               refuse(s, text, "a whole number below 2^32", error);
    if (s->kind == ADDRESS)
        return (parse_number(text, INT64_MAX / 2, member) && *(uint64_t *)member % 4096 == 0) ||
               refuse(s, text, "a multiple of 4096 below 2^62", error);

    g_autofree char *list = g_strjoinv(", ", (char **)s->choices);
    g_autofree char *expected = g_strconcat("one of ", list, NULL);
    return parse_choice(text, s->choices, member) || refuse(s, text, expected, error);
}

gboolean fpga_settings_read(const streamocl_host *host, fpga_settings *settings, GError **error)
{
    *settings = (fpga_settings){0};
    const char *texts[G_N_ELEMENTS(table)];
    /* The host takes a key that nobody has asked for to be a mistake. */
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        texts[i] = host->setting(FPGA_DRIVER_NAME, table[i].key);

    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        const setting *s = &table[i];
        if (texts[i] && !assign(s, texts[i], G_STRUCT_MEMBER_P(settings, s->offset), error))
            return FALSE;
        if (!texts[i] && s->needed_by != FPGA_RTL && s->needed_by == settings->backend)
            return machine_fail(error, STREAMOCL_ERROR_INVALID,
                                "%s is not set, and the %s back end has no default for it", s->key,
                                backends[settings->backend]);
    }
    return TRUE;
}
