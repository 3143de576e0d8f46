/* The test bench around a model: its clock and reset, a DRAM, and the host's end of the registers.
 */
#include "stream_machine/error.h"
#include "streamfpga/backends.h"
#include "streamfpga/parameters.h"
#include "streamfpga/rtl/checker.h"
#include "streamfpga/rtl/dram.h"
#include "streamfpga/rtl/model_1.h"
#include "streamfpga/system.h"

#include <gmodule.h>
#include <string.h>

enum {
    RESET_CYCLES = 16,
    WAIT_CYCLES = 1 << 14,   /* between two looks at the registers */
    ACCESS_CYCLES = 1 << 16, /* the longest that one register may take to answer */
    /* And the DRAM. The driver's own timeout would take an hour to simulate. */
    SILENCE_CYCLES = 1 << 18,
};

typedef struct {
    const rtl_model *model;
    void *design;
    rtl_pins pins;
    uint64_t cycles;
    uint64_t silent_cycles;
    uint32_t clock_mhz;
    uint8_t *memory;
    uint32_t memory_bytes;
    rtl_dram *dram;
    axi_checker dram_checker, control_checker;
    GRand *random; /* NULL without a seed */
    GError *failure;
} bench;

static void blame(bench *self, const char *port, const char *rule)
{
    if (rule && !self->failure)
        g_set_error(&self->failure, MACHINE_ERROR, STREAMOCL_ERROR_DEVICE,
                    "the RTL's %s port breaks the protocol in cycle %" G_GUINT64_FORMAT ": %s",
                    port, self->cycles, rule);
}

static void watch_for_silence(bench *self)
{
    const axi_checker *seen = &self->dram_checker;
    const axi_slave *dram = &self->pins.dram.slave;
    bool owes = seen->reads != seen->reads_answered || seen->writes != seen->writes_answered;
    bool moves =
        dram->r.valid || dram->b.valid || (dram->w_ready && self->pins.dram.master.w.valid);
    self->silent_cycles = owes && !moves ? self->silent_cycles + 1 : 0;
    if (self->silent_cycles == SILENCE_CYCLES && !self->failure)
        g_set_error(&self->failure, MACHINE_ERROR, STREAMOCL_ERROR_DEVICE,
                    "timeout: the DRAM has not answered for %d cycles", SILENCE_CYCLES);
}

static void clock_design(bench *self)
{
    if (self->model->version == 1)
        rtl_model_1_tick(self->model, self->design, &self->pins);
    else
        self->model->tick(self->design, &self->pins);
}

static void tick(bench *self)
{
    rtl_dram_step(self->dram, &self->pins.dram);
    blame(self, "DRAM", axi_check(&self->dram_checker, &self->pins.dram));
    blame(self, "register", axi_check_lite(&self->control_checker, &self->pins.control));
    watch_for_silence(self);
    clock_design(self);
    self->cycles++;
}

/* ---- The transport ---- */

static bool feels_like_it(const bench *self)
{
    return !self->random || g_rand_boolean(self->random);
}

/* One channel of a request. Raises VALID at some time, and lowers it after the handshake. */
typedef struct {
    bool *valid;
    const bool *ready;
    bool pending;
} request;

/* The address and the data are on the pins. Returns what R has carried. */
static uint32_t access_register(bench *self, bool writes)
{
    axi_master *host = &self->pins.control.master;
    const axi_slave *machine = &self->pins.control.slave;
    request requests[] = {
        {&host->aw.valid, &machine->aw_ready, writes},
        {&host->w.valid, &machine->w_ready, writes},
        {&host->ar.valid, &machine->ar_ready, !writes},
    };
    for (int cycle = 0; cycle < ACCESS_CYCLES && !self->failure; cycle++) {
        for (request *r = requests; r < requests + G_N_ELEMENTS(requests); r++) {
            *r->valid = r->pending && (*r->valid || feels_like_it(self));
            r->pending &= !(*r->valid && *r->ready);
        }
        bool ready = host->b_ready = host->r_ready = feels_like_it(self);
        axi_beat answer = writes ? machine->b : machine->r;
        tick(self);
        if (answer.valid && ready) {
            blame(self, "register", answer.response == AXI_OKAY ? NULL : "an access was refused");
            return self->failure ? UINT32_MAX : answer.data[0];
        }
    }
    blame(self, "register", "an access was never answered");
    return UINT32_MAX;
}

static uint32_t read_register(void *data, uint32_t offset)
{
    bench *self = data;
    self->pins.control.master.ar.address = offset;
    return access_register(self, false);
}

static void write_register(void *data, uint32_t offset, uint32_t value)
{
    bench *self = data;
    self->pins.control.master.aw.address = offset;
    self->pins.control.master.w = (axi_beat){.data = {value}, .strobes = 0xf};
    access_register(self, true);
}

static gboolean wait_for_interrupt(void *data, GError **error)
{
    bench *self = data;
    for (int i = 0; i < WAIT_CYCLES && !self->pins.interrupt && !self->failure; i++)
        tick(self);
    return !self->failure ||
           machine_fail(error, STREAMOCL_ERROR_DEVICE, "%s", self->failure->message);
}

static uint64_t simulated_time(void *data)
{
    const bench *self = data;
    return self->cycles / self->clock_mhz;
}

static void close_bench(void *data)
{
    bench *self = data;
    self->model->destroy(self->design);
    rtl_dram_free(self->dram);
    fpga_unmap(self->memory, self->memory_bytes);
    g_clear_pointer(&self->random, g_rand_free);
    g_clear_error(&self->failure);
    g_free(self);
}

void fpga_rtl_place(machine_transport *transport, uint64_t bus_address)
{
    rtl_dram_place(((bench *)transport->self)->dram, bus_address);
    transport->bus_address = bus_address;
}

gboolean fpga_rtl_interrupts(const machine_transport *transport)
{
    return ((const bench *)transport->self)->pins.interrupt;
}

/* ---- Opening ---- */

static const rtl_model *load_model(const char *path, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    GModule *module = g_module_open_full(absolute, G_MODULE_BIND_LOCAL, error);
    if (!module) {
        g_prefix_error(error, "rtl_model: ");
        return NULL;
    }
    const rtl_model *model = NULL;
    if (g_module_symbol(module, RTL_MODEL_SYMBOL, (void **)&model) && model->version >= 1 &&
        model->version <= RTL_MODEL_VERSION) {
        g_module_make_resident(module);
        return model;
    }
    g_module_close(module);
    g_set_error(error, MACHINE_ERROR, STREAMOCL_ERROR_INVALID,
                "rtl_model: %s is not a model from this or an earlier release's streamocl-verilate",
                path);
    return NULL;
}

/* The version comes first, and is not given for version 1. */
static char **list_parameters(const char *lines)
{
    const char *version = g_str_has_prefix(lines, "VERSION=") ? "" : "VERSION=1\n";
    g_autofree char *all = g_strconcat(version, lines, NULL);
    return g_strsplit(all, "\n", -1);
}

gboolean fpga_is_version_1(const char *path)
{
    const rtl_model *model = load_model(path, NULL);
    g_auto(GStrv) parameters = model ? list_parameters(model->parameters) : NULL;
    return parameters && g_str_equal(parameters[0], "VERSION=1");
}

/* The description times the DRAM, but the model would silently overrule the rest of it. */
static gboolean check_model(const rtl_model *model, const char *wanted, GError **error)
{
    g_auto(GStrv) ours = list_parameters(wanted);
    g_auto(GStrv) its = list_parameters(model->parameters);
    for (int i = 0; ours[i] && its[i]; i++) {
        if (!g_str_equal(ours[i], its[i]))
            return machine_fail(error, STREAMOCL_ERROR_INVALID,
                                "the description has %s, but the model was built with %s: set "
                                "machine to a description, and rtl_model to what "
                                "streamocl-verilate makes of it",
                                ours[i], its[i]);
    }
    return TRUE;
}

gboolean fpga_open_rtl(const fpga_settings *settings, const machine_description *description,
                       machine_transport *transport, GError **error)
{
    g_autofree char *parameters = fpga_parameters(description, error);
    const rtl_model *model = parameters ? load_model(settings->rtl_model, error) : NULL;
    if (!model || !check_model(model, parameters, error))
        return FALSE;
    uint32_t memory_bytes = description->dram.mib << 20;
    uint8_t *memory = fpga_map(NULL, memory_bytes, error);
    if (!memory)
        return FALSE;

    bench *self = g_new(bench, 1);
    *self = (bench){
        .model = model,
        .design = model->create(settings->rtl_seed),
        .pins.reset = true,
        .clock_mhz = description->clock_mhz,
        .memory = memory,
        .memory_bytes = memory_bytes,
        .dram = rtl_dram_new(settings, description, memory),
        .dram_checker.beat_bytes = description->dram.port_bits / 8,
        .random = settings->rtl_seed ? g_rand_new_with_seed(~settings->rtl_seed) : NULL,
    };
    for (int i = 0; i < RESET_CYCLES; i++)
        clock_design(self);
    self->pins.reset = false;

    *transport = (machine_transport){
        .self = self,
        .read = read_register,
        .write = write_register,
        .wait = wait_for_interrupt,
        .close = close_bench,
        .memory = memory,
        .memory_bytes = memory_bytes,
        .clock = simulated_time,
    };
    return TRUE;
}
