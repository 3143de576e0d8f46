/* When a dual-issue core issues each instruction, by the rules of the RTL's core_issue.sv. */
#pragma once

#include "simdev/scoreboard.h"

/* Loads that may be under way outside local memory. */
enum { SIM_MAX_LOADS = 16 };

typedef struct {
    bool open;        /* the instruction of the scoreboard's cycle may yet get a partner, */
    uint8_t lanes;    /* and this is what it needs */
    uint64_t divided; /* when the divider is free */

    /* The latest loads from outside local memory, a circle. They end in order, one in a cycle. */
    struct {
        uint64_t ready;
        uint8_t rd;
    } loads[SIM_MAX_LOADS];
    uint32_t newest;
    uint64_t loaded; /* when no load is under way, from local memory or not */
} sim_lanes;

/* The first cycle from `earliest` on in which `in` can issue. */
static inline uint64_t sim_find_lane(const sim_scoreboard *board, const sim_lanes *lanes,
                                     const sim_instruction *in, uint64_t earliest)
{
    const uint64_t *ready = board->ready;
    bool pairs = lanes->open && (in->lanes & lanes->lanes) == 0 && in->lanes != SIM_BOTH_LANES;
    uint64_t cycle = MAX(earliest, board->cycle + !pairs);
    cycle = MAX(MAX(cycle, ready[in->rs1]), MAX(ready[in->rs2], ready[in->rs3]));
    if (in->rd != SIM_SINK)
        cycle = MAX(cycle, ready[in->rd]);
    if (in->unit == SIM_LOAD_STORE)
        cycle = MAX(cycle, ready[SIM_SP]);
    else if (in->unit != SIM_ARITHMETIC)
        cycle = MAX(cycle, lanes->divided);
    return sim_is_atomic(in) ? MAX(cycle, lanes->loaded) : cycle;
}

/* `in` has issued in `cycle`, and its result can be read from `done` on. */
static inline void sim_take_lane(sim_scoreboard *board, sim_lanes *lanes, const sim_instruction *in,
                                 uint64_t cycle, uint64_t done)
{
    bool jumps = in->operation >= SIM_BEQ && in->operation <= SIM_JALR;
    lanes->open = cycle != board->cycle && !jumps && in->lanes != SIM_BOTH_LANES;
    lanes->lanes = in->lanes;
    board->cycle = cycle;
    board->ready[in->rd] = done;
    if (in->unit == SIM_DIVIDER || in->unit == SIM_FLOAT_DIVIDER)
        lanes->divided = done;
}

/* A load from outside local memory has its word at `arrival`. Returns when it can be read. */
static inline uint64_t sim_queue_load(sim_lanes *lanes, uint8_t rd, uint64_t arrival)
{
    uint64_t ready = MAX(arrival, lanes->loads[lanes->newest].ready + 1);
    lanes->newest = (lanes->newest + 1) % SIM_MAX_LOADS;
    lanes->loads[lanes->newest].ready = ready;
    lanes->loads[lanes->newest].rd = rd;
    lanes->loaded = MAX(lanes->loaded, ready);
    return ready;
}

/* A load from local memory ends at `ready`, and so delays the others that would have. */
static inline void sim_overtake_loads(sim_scoreboard *board, sim_lanes *lanes, uint64_t ready)
{
    for (uint32_t i = 1; i <= SIM_MAX_LOADS && lanes->loads[lanes->newest].ready >= ready; i++) {
        uint32_t place = (lanes->newest + i) % SIM_MAX_LOADS;
        if (lanes->loads[place].ready == ready)
            board->ready[lanes->loads[place].rd] = lanes->loads[place].ready = ++ready;
    }
    lanes->loaded = MAX(lanes->loaded, ready);
}
