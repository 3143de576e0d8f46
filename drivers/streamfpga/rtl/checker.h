/* Watches a bus for what AXI forbids, and for bursts of a kind that docs/board.md does not list. */
#pragma once

#include "streamfpga/rtl/model.h"

enum { AXI_MOST_BEATS = 16, AXI_MOST_BURSTS = 256 };

/* Of a write: the byte lanes that its address leaves out, and those that its data enables. */
typedef struct {
    uint16_t unused, strobed;
} axi_lanes;

/* It starts when the reset ends, as zeros but for the first member. */
typedef struct {
    uint32_t beat_bytes; /* the width of an AXI4 bus */
    axi_bus before;
    /* Counts of handshakes. A burst's data may come before its address, or after. */
    uint64_t reads, reads_answered;
    uint64_t writes, writes_sent, writes_answered;
    uint8_t beats;                    /* of the write whose data is under way */
    uint8_t lengths[AXI_MOST_BURSTS]; /* of recent writes, as the first of the two has given them */
    axi_lanes lanes[AXI_MOST_BURSTS]; /* of the writes that have no answer yet */
} axi_checker;

/* Call one of these for each rising edge. They return the rule that is broken, or NULL. */
const char *axi_check(axi_checker *self, const axi_bus *bus);
const char *axi_check_lite(axi_checker *self, const axi_bus *bus);
