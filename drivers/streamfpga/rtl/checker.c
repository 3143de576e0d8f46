#include "streamfpga/rtl/checker.h"

#include <string.h>

enum { WORD_SIZE = 2 }; /* AxSIZE */

static bool address_changed(const axi_address *was, bool taken, const axi_address *is)
{
    return was->valid && !taken &&
           (!is->valid || is->address != was->address || is->length != was->length ||
            is->size != was->size || is->burst != was->burst);
}

static bool beat_changed(const axi_beat *was, bool taken, const axi_beat *is)
{
    return was->valid && !taken &&
           (!is->valid || memcmp(is->data, was->data, sizeof is->data) != 0 ||
            is->strobes != was->strobes || is->last != was->last || is->response != was->response);
}

static const char *check_handshakes(axi_checker *self, const axi_bus *bus)
{
    const axi_master *master = &self->before.master;
    const axi_slave *slave = &self->before.slave;
    if (address_changed(&master->aw, slave->aw_ready, &bus->master.aw))
        return "AW changed before AWREADY";
    if (address_changed(&master->ar, slave->ar_ready, &bus->master.ar))
        return "AR changed before ARREADY";
    if (beat_changed(&master->w, slave->w_ready, &bus->master.w))
        return "W changed before WREADY";
    if (beat_changed(&slave->b, master->b_ready, &bus->slave.b))
        return "B changed before BREADY";
    if (beat_changed(&slave->r, master->r_ready, &bus->slave.r))
        return "R changed before RREADY";
    self->before = *bus;

    if (bus->slave.r.valid && self->reads_answered == self->reads)
        return "RVALID without a read";
    if (bus->slave.b.valid &&
        (self->writes_answered == self->writes || self->writes_answered == self->writes_sent))
        return "BVALID before a write's address and data";
    return NULL;
}

static void count_handshakes(axi_checker *self, const axi_bus *bus, bool has_bursts)
{
    const axi_master *master = &bus->master;
    const axi_slave *slave = &bus->slave;
    self->reads += master->ar.valid && slave->ar_ready;
    self->writes += master->aw.valid && slave->aw_ready;
    self->writes_sent += master->w.valid && slave->w_ready && (master->w.last || !has_bursts);
    self->reads_answered += slave->r.valid && master->r_ready && (slave->r.last || !has_bursts);
    self->writes_answered += slave->b.valid && master->b_ready;
}

static const char *check_burst(const axi_address *burst, uint32_t beat_bytes)
{
    if (!burst->valid)
        return NULL;
    uint32_t bytes = burst->length == 0 && burst->size == WORD_SIZE ? 4 : beat_bytes;
    if (burst->burst != AXI_INCR || 1U << burst->size != bytes || burst->address % bytes != 0 ||
        burst->length >= AXI_MOST_BEATS)
        return "a burst is not an aligned INCR of one word or of up to 16 whole beats";
    if ((burst->address % 4096 / bytes) + burst->length >= 4096 / bytes)
        return "a burst crosses a 4 KiB boundary";
    return NULL;
}

static bool lengths_agree(axi_checker *self, const axi_bus *bus)
{
    uint64_t addressed = self->writes;
    if (bus->master.aw.valid && bus->slave.aw_ready) {
        uint8_t *length = &self->lengths[addressed % AXI_MOST_BURSTS];
        if (addressed++ < self->writes_sent && *length != bus->master.aw.length)
            return false;
        *length = bus->master.aw.length;
    }
    if (!bus->master.w.valid || !bus->slave.w_ready)
        return true;

    uint8_t *length = &self->lengths[self->writes_sent % AXI_MOST_BURSTS];
    uint8_t beat = self->beats;
    bool last = bus->master.w.last;
    self->beats = last ? 0 : beat + 1;
    if (self->writes_sent < addressed)
        return last ? beat == *length : beat < *length;
    *length = beat;
    return beat < AXI_MOST_BEATS;
}

/* A write's address and its data may come in either order, so both are noted. */
static bool strobes_fit(axi_checker *self, const axi_bus *bus)
{
    const axi_address *aw = &bus->master.aw;
    const axi_beat *w = &bus->master.w;
    axi_lanes *addressed = &self->lanes[self->writes % AXI_MOST_BURSTS];
    axi_lanes *sent = &self->lanes[self->writes_sent % AXI_MOST_BURSTS];
    if (aw->valid && bus->slave.aw_ready)
        addressed->unused = ~(((1U << (1U << aw->size)) - 1) << (aw->address % self->beat_bytes));
    if (w->valid && bus->slave.w_ready)
        sent->strobed |= w->strobes;
    bool fit = !(addressed->unused & addressed->strobed) && !(sent->unused & sent->strobed);
    if (bus->slave.b.valid && bus->master.b_ready)
        self->lanes[self->writes_answered % AXI_MOST_BURSTS] = (axi_lanes){0};
    return fit;
}

const char *axi_check(axi_checker *self, const axi_bus *bus)
{
    const char *rule = check_handshakes(self, bus);
    rule = rule ? rule : check_burst(&bus->master.aw, self->beat_bytes);
    rule = rule ? rule : check_burst(&bus->master.ar, self->beat_bytes);
    if (!rule && !lengths_agree(self, bus))
        rule = "WLAST does not match AWLEN";
    if (!rule && !strobes_fit(self, bus))
        rule = "WSTRB is set outside the lanes of its transfer";
    count_handshakes(self, bus, true);
    return rule;
}

const char *axi_check_lite(axi_checker *self, const axi_bus *bus)
{
    const char *rule = check_handshakes(self, bus);
    count_handshakes(self, bus, false);
    return rule;
}
