#include "streamfpga/rtl/dram.h"

#include "streamfpga/rtl/checker.h"

#include <string.h>

enum {
    TICKS = 1 << 12, /* in a cycle, since a beat need not take a whole number of those */
    DEPTH = 32,      /* of each queue */
    /* The description's latency reaches to the core. This much of it is the machine's own. */
    MACHINE_LATENCY_CYCLES = 2,
    MOOD_CYCLES = 512, /* for which the odds of stalls stay the same */
};

typedef enum { AW, W, B, AR, R, PORT, STAGE_COUNT } stage;

typedef struct {
    uint64_t address;
    uint64_t asked; /* the cycle */
    uint64_t due;   /* the tick from which a read's data flows */
    uint32_t beats;
    uint32_t bytes; /* of each, which in a narrow transfer are fewer than the port's */
    uint32_t moved; /* beats so far */
    uint8_t response;
    axi_beat data[AXI_MOST_BEATS];
} burst;

/* Bursts are asked for, served by the port and answered, in order. */
typedef struct {
    burst bursts[DEPTH];
    uint64_t asked, served, answered;
    axi_beat answer; /* on the R or B channel */
} queue;

struct rtl_dram {
    uint8_t *bytes;
    uint64_t address, size;
    uint64_t port_bytes;
    uint64_t clock_mhz, megabytes_per_second;
    uint64_t overhead_ticks, latency_ticks;

    uint64_t now;  /* in cycles */
    uint64_t free; /* the tick at which the port can move its next beat */
    queue reads, writes;
    burst *writing; /* it holds the port until its last beat has come */
    axi_beat early[DEPTH];
    uint64_t early_in, early_out; /* write data that the port has yet to take */

    GRand *random;             /* NULL without a seed */
    bool wants_data_first;     /* AWREADY waits for WVALID */
    uint8_t odds[STAGE_COUNT]; /* of a stall, in 16 */
    uint32_t dice;             /* four bits for each stage */

    fpga_fault fault;
    uint64_t fault_after;
};

rtl_dram *rtl_dram_new(const fpga_settings *settings, const machine_description *description,
                       uint8_t *bytes)
{
    uint64_t latency = MAX(description->dram.latency_cycles, MACHINE_LATENCY_CYCLES);
    rtl_dram made = {
        .port_bytes = description->dram.port_bits / 8,
        .bytes = bytes,
        .size = (uint64_t)description->dram.mib << 20,
        .clock_mhz = description->clock_mhz,
        .megabytes_per_second = description->dram.megabytes_per_second,
        .overhead_ticks = (uint64_t)description->dram.burst_overhead_cycles * TICKS,
        .latency_ticks = (latency - MACHINE_LATENCY_CYCLES) * TICKS,
        .random = settings->rtl_seed ? g_rand_new_with_seed(settings->rtl_seed) : NULL,
        .wants_data_first = settings->rtl_seed % 2,
        .fault = settings->rtl_fault,
        .fault_after = settings->rtl_fault_after,
    };
    return g_memdup2(&made, sizeof made);
}

void rtl_dram_free(rtl_dram *self)
{
    g_clear_pointer(&self->random, g_rand_free);
    g_free(self);
}

void rtl_dram_place(rtl_dram *self, uint64_t address)
{
    self->address = address;
}

/* ---- Chance ---- */

static void throw_dice(rtl_dram *self)
{
    static const uint8_t moods[] = {0, 0, 0, 2, 4, 8, 12, 15};
    for (int i = 0; i < STAGE_COUNT && self->now % MOOD_CYCLES == 0; i++)
        self->odds[i] = moods[g_rand_int(self->random) % G_N_ELEMENTS(moods)];
    self->dice = g_rand_int(self->random);
}

static bool stalls(const rtl_dram *self, stage which)
{
    return ((self->dice >> (4 * which)) & 15) < self->odds[which];
}

/* ---- Addresses and data ---- */

static burst *at(queue *from, uint64_t number)
{
    return &from->bursts[number % DEPTH];
}

/* Returns READY. */
static bool take_address(rtl_dram *self, queue *into, const axi_address *request, fpga_fault fault)
{
    if (into->asked - into->answered == DEPTH)
        return false;
    if (!request->valid)
        return true;

    bool is_faulty = self->fault == fault && into->asked == self->fault_after;
    burst *taken = at(into, into->asked++);
    *taken = (burst){.address = request->address - self->address,
                     .asked = self->now,
                     .beats = MIN(request->length + 1, AXI_MOST_BEATS),
                     .bytes = MIN(UINT64_C(1) << request->size, self->port_bytes),
                     .response = is_faulty ? AXI_SLVERR : AXI_OKAY};
    if (taken->address > self->size - ((uint64_t)taken->bytes * taken->beats))
        taken->response = AXI_DECERR;
    return true;
}

static bool port_is_free(const rtl_dram *self)
{
    return self->free < (self->now + 1) * TICKS;
}

/* Returns WREADY. */
static bool take_data(rtl_dram *self, const axi_beat *beat)
{
    bool ready = self->random ? !stalls(self, W) && self->early_in - self->early_out < DEPTH
                              : self->writing && port_is_free(self);
    if (ready && beat->valid)
        self->early[self->early_in++ % DEPTH] = *beat;
    return ready;
}

/* ---- The port ---- */

static uint64_t beat_ticks(const rtl_dram *self, const burst *of)
{
    return (uint64_t)of->bytes * TICKS * self->clock_mhz / self->megabytes_per_second;
}

static void apply_write(rtl_dram *self, const burst *write)
{
    for (uint32_t i = 0; i < write->bytes * write->beats && write->response == AXI_OKAY; i++) {
        const axi_beat *beat = &write->data[i / write->bytes];
        uint32_t lane = (write->address + i) % self->port_bytes;
        if (beat->strobes & (1 << lane))
            self->bytes[write->address + i] = beat->data[lane / 4] >> (lane % 4 * 8);
    }
}

static void serve_read(rtl_dram *self, burst *read)
{
    for (size_t i = 0; i < read->beats && read->response == AXI_OKAY; i++) {
        uint64_t address = read->address + (read->bytes * i);
        /* The lanes that a narrow transfer leaves out carry anything. */
        uint8_t *lanes = memset(read->data[i].data, (uint8_t)~self->dice, self->port_bytes);
        memcpy(lanes + (address % self->port_bytes / read->bytes * read->bytes),
               self->bytes + address, read->bytes);
    }
    read->due = self->free + self->overhead_ticks + self->latency_ticks;
    self->free += self->overhead_ticks + (read->beats * beat_ticks(self, read));
    self->reads.served++;
}

static void start_bursts(rtl_dram *self)
{
    while (!self->writing && port_is_free(self) && !stalls(self, PORT)) {
        burst *read = at(&self->reads, self->reads.served);
        burst *write = at(&self->writes, self->writes.served);
        bool can_read = self->reads.served < self->reads.asked;
        bool can_write = self->writes.served < self->writes.asked;
        bool prefers_read = self->random ? self->dice >> 31 : read->asked <= write->asked;
        bool is_silent = self->fault == FPGA_SILENCE &&
                         self->reads.served + self->writes.served == self->fault_after;
        if (is_silent || (!can_read && !can_write))
            return;
        self->free = MAX(self->free, self->now * TICKS);
        if (can_read && (prefers_read || !can_write))
            serve_read(self, read);
        else
            self->writing = write;
    }
}

static void continue_write(rtl_dram *self)
{
    burst *write = self->writing;
    if (!write || !port_is_free(self) || self->early_out == self->early_in)
        return;
    write->data[write->moved++] = self->early[self->early_out++ % DEPTH];
    self->free = MAX(self->free, self->now * TICKS) + beat_ticks(self, write);
    if (write->moved < write->beats)
        return;

    if (!self->random)
        apply_write(self, write);
    self->free += self->overhead_ticks;
    self->writes.served++;
    self->writing = NULL;
}

/* ---- Answers ---- */

static axi_beat answer_read(rtl_dram *self, bool ready)
{
    queue *reads = &self->reads;
    burst *read = at(reads, reads->answered);
    if (!reads->answer.valid && reads->answered < reads->served && !stalls(self, R) &&
        read->due + ((read->moved + 1) * beat_ticks(self, read)) <= self->now * TICKS) {
        reads->answer = (axi_beat){
            .valid = true, .last = read->moved + 1 == read->beats, .response = read->response};
        memcpy(reads->answer.data, read->data[read->moved++].data, sizeof reads->answer.data);
    }
    axi_beat answer = reads->answer;
    if (answer.valid && ready) {
        reads->answered += answer.last;
        /* What the wires carry between beats is anyone's guess. */
        reads->answer = (axi_beat){.data = {self->dice, ~self->dice, self->dice, ~self->dice},
                                   .last = self->dice & 1};
    }
    return answer;
}

static axi_beat answer_write(rtl_dram *self, bool ready)
{
    queue *writes = &self->writes;
    const burst *write = at(writes, writes->answered);
    if (!writes->answer.valid && writes->answered < writes->served && !stalls(self, B)) {
        writes->answer = (axi_beat){.valid = true, .response = write->response};
        if (self->random)
            apply_write(self, write);
    }
    axi_beat answer = writes->answer;
    if (answer.valid && ready) {
        writes->answered++;
        writes->answer.valid = false;
    }
    return answer;
}

void rtl_dram_step(rtl_dram *self, axi_bus *bus)
{
    const axi_master *master = &bus->master;
    axi_slave *slave = &bus->slave;
    if (self->random)
        throw_dice(self);

    /* First, since no answer may come in the cycle of its request. */
    slave->r = answer_read(self, master->r_ready);
    slave->b = answer_write(self, master->b_ready);

    bool lacks_data =
        self->wants_data_first && !master->w.valid && self->early_in == self->early_out;
    slave->ar_ready =
        !stalls(self, AR) && take_address(self, &self->reads, &master->ar, FPGA_READ_ERROR);
    slave->aw_ready = !stalls(self, AW) && !lacks_data &&
                      take_address(self, &self->writes, &master->aw, FPGA_WRITE_ERROR);
    start_bursts(self);
    slave->w_ready = take_data(self, &master->w);
    continue_write(self);
    self->now++;
}
