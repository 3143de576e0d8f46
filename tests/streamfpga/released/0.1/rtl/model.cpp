// The wires between model.h and the class that Verilator makes of the design.
#include "model.h"

#include "Vmachine.h"

namespace {

// Without this, Verilator starts a thread for each processor.
struct Context : VerilatedContext {
    explicit Context(uint32_t seed)
    {
        threads(1);
        randReset(seed != 0 ? 2 : 0);
        randSeed(static_cast<int>(seed % INT32_MAX) + 1);
    }
};

struct Design {
    Context context;
    Vmachine top{&context};

    explicit Design(uint32_t seed) : context(seed) {}
};

void driveInputs(Vmachine &top, const rtl_pins &pins)
{
    top.rst_n = !pins.reset;

    const axi_master &host = pins.control.master;
    top.s_axil_awvalid = host.aw.valid;
    top.s_axil_awaddr = host.aw.address;
    top.s_axil_wvalid = host.w.valid;
    top.s_axil_wdata = host.w.data;
    top.s_axil_wstrb = host.w.strobes;
    top.s_axil_bready = host.b_ready;
    top.s_axil_arvalid = host.ar.valid;
    top.s_axil_araddr = host.ar.address;
    top.s_axil_rready = host.r_ready;

    const axi_slave &memory = pins.dram.slave;
    top.m_axi_awready = memory.aw_ready;
    top.m_axi_wready = memory.w_ready;
    top.m_axi_bvalid = memory.b.valid;
    top.m_axi_bresp = memory.b.response;
    top.m_axi_arready = memory.ar_ready;
    top.m_axi_rvalid = memory.r.valid;
    top.m_axi_rdata = memory.r.data;
    top.m_axi_rresp = memory.r.response;
    top.m_axi_rlast = memory.r.last;
}

void sampleOutputs(const Vmachine &top, rtl_pins &pins)
{
    pins.interrupt = top.irq;

    axi_slave &registers = pins.control.slave;
    registers.aw_ready = top.s_axil_awready;
    registers.w_ready = top.s_axil_wready;
    registers.b.valid = top.s_axil_bvalid;
    registers.b.response = top.s_axil_bresp;
    registers.ar_ready = top.s_axil_arready;
    registers.r.valid = top.s_axil_rvalid;
    registers.r.data = top.s_axil_rdata;
    registers.r.response = top.s_axil_rresp;

    axi_master &port = pins.dram.master;
    port.aw = {top.m_axi_awvalid != 0, top.m_axi_awaddr, top.m_axi_awlen, top.m_axi_awsize,
               top.m_axi_awburst};
    port.ar = {top.m_axi_arvalid != 0, top.m_axi_araddr, top.m_axi_arlen, top.m_axi_arsize,
               top.m_axi_arburst};
    port.w = {top.m_axi_wvalid != 0, top.m_axi_wdata, top.m_axi_wstrb, top.m_axi_wlast != 0, 0};
    port.b_ready = top.m_axi_bready;
    port.r_ready = top.m_axi_rready;
}

void *create(uint32_t seed)
{
    return new Design(seed);
}

void destroy(void *design)
{
    delete static_cast<Design *>(design);
}

void tick(void *design, rtl_pins *pins)
{
    Vmachine &top = static_cast<Design *>(design)->top;
    driveInputs(top, *pins);
    top.clk = 0;
    top.eval();
    top.clk = 1;
    top.eval();
    sampleOutputs(top, *pins);
}

} // namespace

extern "C" __attribute__((visibility("default"))) const rtl_model streamocl_rtl_model = {
    RTL_MODEL_VERSION, Vmachine_PARAMETERS, create, destroy, tick};
