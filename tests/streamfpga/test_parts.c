/* The mirror, the protocol checker and the DRAM model, each without a machine. */
#include "stream_machine/mirror.h"
#include "streamfpga/rtl/checker.h"
#include "streamfpga/rtl/dram.h"

#include <string.h>

/* ---- The mirror ---- */

enum { BYTES = 1 << 15 };

typedef struct {
    uint8_t host[BYTES], staging[BYTES], dram[BYTES];
    size_t moved[2]; /* bytes, by machine_direction */
    machine_mirror *mirror;
} card;

static gboolean move(void *data, machine_direction direction, uint32_t address, uint32_t bytes,
                     GError **error G_GNUC_UNUSED)
{
    card *self = data;
    if (direction == MACHINE_TO_DRAM)
        memcpy(self->dram + address, self->staging + address, bytes);
    else
        memcpy(self->staging + address, self->dram + address, bytes);
    self->moved[direction] += bytes;
    return TRUE;
}

static void plug_in(card *self, const void *unused G_GNUC_UNUSED)
{
    memset(self->dram, 0xa5, BYTES);
    self->mirror = machine_mirror_new(self->host, self->staging, BYTES, move, self);
}

static void pull_out(card *self, const void *unused G_GNUC_UNUSED)
{
    machine_mirror_free(self->mirror);
}

static size_t bytes_sent(card *self, streamocl_window window)
{
    self->moved[MACHINE_TO_DRAM] = 0;
    g_assert_true(machine_mirror_send(self->mirror, &window, 1, NULL));
    return self->moved[MACHINE_TO_DRAM];
}

static void test_only_changes_are_sent(card *self, const void *unused G_GNUC_UNUSED)
{
    streamocl_window rows = {64, 128, 4, 4096, STREAMOCL_WINDOW_READ};
    g_assert_cmpuint(bytes_sent(self, rows), ==, 512);
    g_assert_cmpuint(bytes_sent(self, rows), ==, 0);
    self->host[4096 + 100]++;
    self->host[2000]++;
    g_assert_cmpuint(bytes_sent(self, rows), ==, 64);
    machine_mirror_forget(self->mirror, 0, 4096);
    g_assert_cmpuint(bytes_sent(self, rows), ==, 128);

    g_assert_true(machine_mirror_fetch(self->mirror, &rows, 1, NULL));
    g_assert_cmpuint(self->moved[MACHINE_FROM_DRAM], ==, 0);
    rows.flags = STREAMOCL_WINDOW_WRITE;
    self->dram[64]++;
    g_assert_true(machine_mirror_fetch(self->mirror, &rows, 1, NULL));
    g_assert_cmpuint(self->moved[MACHINE_FROM_DRAM], ==, 512);
    g_assert_cmpuint(bytes_sent(self, rows), ==, 0);
}

static streamocl_window random_window(void)
{
    int width = g_test_rand_int_range(1, 200), rows = g_test_rand_int_range(1, 8);
    int pitch = width + g_test_rand_int_range(1, g_test_rand_bit() ? 20 : 2000);
    return (streamocl_window){g_test_rand_int_range(0, BYTES - (rows * pitch)), width, rows, pitch,
                              g_test_rand_bit() ? STREAMOCL_WINDOW_READ : STREAMOCL_WINDOW_WRITE};
}

static void mark(uint8_t flags[BYTES], const streamocl_window *w)
{
    for (uint64_t i = 0; i < w->width * w->rows; i++)
        flags[w->address + (i / w->width * w->pitch) + (i % w->width)] |= w->flags;
}

/* While the machine writes inside its windows, the host writes everywhere else. */
static void test_neither_side_loses_a_byte(card *self, const void *unused G_GNUC_UNUSED)
{
    uint8_t model[BYTES] = {0};
    for (int round = 0; round < 200; round++) {
        uint8_t flags[BYTES] = {0};
        streamocl_window windows[4];
        for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
            windows[i] = random_window();
            mark(flags, &windows[i]);
        }
        g_assert_true(machine_mirror_send(self->mirror, windows, G_N_ELEMENTS(windows), NULL));
        for (int i = 0; i < BYTES; i++)
            g_assert_true(!flags[i] || self->dram[i] == model[i]);

        for (int i = round % 7; i < BYTES; i += g_test_rand_int_range(1, 40)) {
            if (flags[i] & STREAMOCL_WINDOW_WRITE)
                self->dram[i] = model[i] = g_test_rand_int_range(0, 3);
            else if (!flags[i])
                self->host[i] = model[i] = g_test_rand_int_range(0, 3);
        }
        g_assert_true(machine_mirror_fetch(self->mirror, windows, G_N_ELEMENTS(windows), NULL));
        g_assert_cmpmem(self->host, BYTES, model, BYTES);
    }
}

/* ---- The checker ---- */

#define BURST(address, beats) {true, address, (beats) - 1, 2, AXI_INCR}
#define ODD_BURST "a burst is not an aligned INCR of one word or of up to 16 whole beats"
#define BEAT(is_last) {.valid = true, .strobes = 0xf, .last = (is_last)}

static void test_checker_knows_the_rules(void)
{
    const axi_slave ready = {.aw_ready = true, .ar_ready = true, .w_ready = true};
    const struct {
        axi_bus cycles[3];
        const char *rule;
    } cases[] = {
        {{{.master.w = BEAT(false), .slave = ready},
          {.master = {.aw = BURST(0, 2), .w = BEAT(true)}, .slave = ready},
          {.master.b_ready = true, .slave.b.valid = true}},
         NULL},
        {{{.master.ar = BURST(0, 1)}, {.master.ar = BURST(4, 1)}}, "AR changed before ARREADY"},
        {{{.master.aw = BURST(0, 1)}}, "AW changed before AWREADY"},
        {{{.master.w = BEAT(false)}, {.master.w = BEAT(true)}}, "W changed before WREADY"},
        {{{.master.ar = BURST(4092, 2)}}, "a burst crosses a 4 KiB boundary"},
        {{{.master.aw = BURST(2, 1)}}, ODD_BURST},
        {{{.master = {.aw = BURST(0, 2), .w = BEAT(true)}, .slave = ready}},
         "WLAST does not match AWLEN"},
        {{{.master = {.aw = BURST(0, 1), .w = BEAT(false)}, .slave = ready}},
         "WLAST does not match AWLEN"},
        {{{.master.w = BEAT(true), .slave = ready}, {.master.aw = BURST(0, 2), .slave = ready}},
         "WLAST does not match AWLEN"},
        {{{.slave.r.valid = true}}, "RVALID without a read"},
        {{{.master.ar = BURST(0, 1), .slave = ready}, {.slave.r.valid = true}},
         "R changed before RREADY"},
        {{{.master.aw = BURST(0, 1), .slave = ready}, {.slave.b.valid = true}},
         "BVALID before a write's address and data"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        axi_checker checker = {.beat_bytes = 4};
        const char *rule = NULL;
        for (size_t c = 0; c < G_N_ELEMENTS(cases[i].cycles) && !rule; c++)
            rule = axi_check(&checker, &cases[i].cycles[c]);
        g_assert_cmpstr(rule, ==, cases[i].rule);
    }
}

static void test_checker_knows_narrow_transfers(void)
{
    const axi_slave ready = {.aw_ready = true, .w_ready = true};
    const char *stray = "WSTRB is set outside the lanes of its transfer";
    const struct {
        axi_address address;
        uint16_t strobes;
        const char *rule;
    } cases[] = {
        {BURST(24, 1), 0x0f00, NULL},
        {BURST(24, 1), 0x0200, NULL},
        {BURST(24, 1), 0x000f, stray},
        {BURST(24, 1), 0x1f00, stray},
        {BURST(26, 1), 0x0c00, ODD_BURST},
        {BURST(16, 2), 0x000f, ODD_BURST},
        {{true, 16, 0, 4, AXI_INCR}, 0xffff, NULL},
        {{true, 24, 0, 4, AXI_INCR}, 0x0f00, ODD_BURST},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        const axi_bus cycles[] = {
            {.master.aw = cases[i / 2].address, .slave = ready},
            {.master.w = {.valid = true, .strobes = cases[i / 2].strobes, .last = true},
             .slave = ready},
        };
        axi_checker checker = {.beat_bytes = 16};
        const char *rule = axi_check(&checker, &cycles[i % 2]);
        rule = rule ? rule : axi_check(&checker, &cycles[1 - (i % 2)]);
        g_assert_cmpstr(rule, ==, cases[i / 2].rule);
    }
}

/* ---- The DRAM ---- */

/* Writes a word, and reads it as soon as the write's address and data are taken. */
static uint32_t write_then_read(rtl_dram *dram, axi_checker *checker, uint32_t value)
{
    axi_bus bus = {
        .master = {.aw = BURST(0, 1), .w = BEAT(true), .b_ready = true, .r_ready = true}};
    axi_master *master = &bus.master;
    master->w.data[0] = value;
    uint32_t found = 0;
    for (int asked = 0, answers = 0; answers < 2;) {
        if (!master->aw.valid && !master->w.valid && !asked++)
            master->ar = (axi_address)BURST(0, 1);
        rtl_dram_step(dram, &bus);
        g_assert_cmpstr(axi_check(checker, &bus), ==, NULL);
        master->aw.valid &= !bus.slave.aw_ready;
        master->ar.valid &= !bus.slave.ar_ready;
        master->w.valid &= !bus.slave.w_ready;
        answers += bus.slave.b.valid + bus.slave.r.valid;
        found = bus.slave.r.valid ? bus.slave.r.data[0] : found;
    }
    return found;
}

static void test_reads_overtake_writes_only_with_a_seed(void)
{
    machine_description description = machine_description_defaults(1);
    for (uint32_t seed = 0; seed < 3; seed++) {
        uint32_t word = 0, stale = 0;
        axi_checker checker = {.beat_bytes = 4};
        rtl_dram *dram =
            rtl_dram_new(&(fpga_settings){.rtl_seed = seed}, &description, (uint8_t *)&word);
        for (uint32_t value = 1; value < 1000; value++) {
            stale += write_then_read(dram, &checker, value) != value;
            g_assert_cmpuint(word, ==, value);
        }
        g_assert_cmpint(stale > 0, ==, seed != 0);
        rtl_dram_free(dram);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/mirror/only-changes-are-sent", card, NULL, plug_in, test_only_changes_are_sent,
               pull_out);
    g_test_add("/mirror/neither-side-loses-a-byte", card, NULL, plug_in,
               test_neither_side_loses_a_byte, pull_out);
    g_test_add_func("/checker/knows-the-rules", test_checker_knows_the_rules);
    g_test_add_func("/checker/knows-narrow-transfers", test_checker_knows_narrow_transfers);
    g_test_add_func("/dram/reads-overtake-writes-only-with-a-seed",
                    test_reads_overtake_writes_only_with_a_seed);
    return g_test_run();
}
