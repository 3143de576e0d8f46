#include "streamfpga/rtl/model_1.h"

/* The pins as such a model has them. These never change. */

typedef struct {
    bool valid;
    uint32_t data;
    uint8_t strobes;
    bool last;
    uint8_t response;
} beat_1;

typedef struct {
    struct {
        axi_address aw, ar;
        beat_1 w;
        bool b_ready, r_ready;
    } master;
    struct {
        bool aw_ready, ar_ready, w_ready;
        beat_1 b, r;
    } slave;
} bus_1;

typedef struct {
    bool reset, interrupt;
    bus_1 control, dram;
} pins_1;

static beat_1 narrow(const axi_beat *beat)
{
    return (beat_1){beat->valid, beat->data[0], beat->strobes, beat->last, beat->response};
}

static axi_beat widen(const beat_1 *beat)
{
    return (axi_beat){beat->valid, {beat->data}, beat->strobes, beat->last, beat->response};
}

static bus_1 narrow_bus(const axi_bus *bus)
{
    const axi_master *m = &bus->master;
    const axi_slave *s = &bus->slave;
    return (bus_1){{m->aw, m->ar, narrow(&m->w), m->b_ready, m->r_ready},
                   {s->aw_ready, s->ar_ready, s->w_ready, narrow(&s->b), narrow(&s->r)}};
}

static axi_bus widen_bus(const bus_1 *bus)
{
    return (axi_bus){{bus->master.aw, bus->master.ar, widen(&bus->master.w), bus->master.b_ready,
                      bus->master.r_ready},
                     {bus->slave.aw_ready, bus->slave.ar_ready, bus->slave.w_ready,
                      widen(&bus->slave.b), widen(&bus->slave.r)}};
}

void rtl_model_1_tick(const rtl_model *model, void *design, rtl_pins *pins)
{
    pins_1 old = {pins->reset, pins->interrupt, narrow_bus(&pins->control),
                  narrow_bus(&pins->dram)};
    model->tick(design, (rtl_pins *)&old);
    *pins = (rtl_pins){old.reset, old.interrupt, widen_bus(&old.control), widen_bus(&old.dram)};
}
