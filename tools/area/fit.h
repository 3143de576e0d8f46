/* Written by scripts/area from synthesised.json, for tools/sweep/area.c. */
#pragma once

#include "area/model.h"

/* clang-format off */
static const resources weights = {1, 0.5, 469.63, 264.167};

static const area_term terms[] = {
    {"clusters*cores", {2435, 709, 1.025, 4}},
    {"clusters*cores*local_memory_kib", {0.01166, 0, 0.2305, 0}},
    {"clusters*cores*instruction_cache_kib", {0.2764, 0, 0.2294, 0}},
    {"clusters*cores*dual_issue", {2259, 750.3, 0.4518, 0}},
    {"", {1235, 947.2, 0.008134, 0}},
    {"clusters", {252.5, 205.1, 0, 0}},
    {"clusters*cores*units.load_store", {107.3, 33.17, 0, 0}},
    {"clusters*cores*units.load_store*srf.banks", {47.12, 0.2029, 0.001321, 0}},
    {"srf.kib", {2.303, 0.005736, 0.2694, 0}},
    {"srf.banks", {80.29, 70.18, 0.3919, 0}},
    {"srf.banks*srf.ways", {68.14, 0.3862, 0, 0}},
    {"dram.outstanding_bursts", {92.21, 1.263, 0, 0}},
    {"clusters*cores*srf.banks*dual_issue", {59.85, 25.49, 0, 0}},
    {"extra_words", {290.4, 258.1, 0, 0}},
    {"srf.banks*extra_words", {7.061, 13.83, 0, 0}},
};

static const resources slot_cost = {486, 171, 0, 0};
static const resources arithmetic_cost = {367, 0, 0, 0};
static const resources multiply_cost = {69, 65, 0, 4};
static const resources float_cost = {846, 216, 0, 4};
static const resources load_store_cost = {486, 199, 0, 0};
static const resources registers_cost = {64, 0, 0, 0};

static const area_range ranges[] = {
    {0, "clusters", 1, 4},
    {0, "cores", 1, 8},
    {0, "local_memory_kib", 1, 64},
    {0, "instruction_cache_kib", 1, 32},
    {0, "srf.kib", 4, 1024},
    {0, "srf.ways", 1, 16},
    {0, "srf.banks", 1, 16},
    {0, "dram.mib", 16, 2048},
    {0, "dram.outstanding_bursts", 1, 16},
    {0, "cycles.jump", 2, 2},
    {0, "cycles.multiply", 2, 2},
    {0, "cycles.divide", 34, 34},
    {0, "cycles.float", 3, 3},
    {0, "cycles.float_divide", 28, 28},
    {0, "cycles.local_load", 2, 2},
    {0, "cycles.srf_load", 3, 3},
    {0, "dram.port_bits", 32, 32},
    {0, "clusters*cores", 1, 16},
    {0, "clusters*cores*srf.banks", 2, 256},
    {1, "clusters", 1, 2},
    {1, "cores", 1, 4},
    {1, "local_memory_kib", 16, 16},
    {1, "instruction_cache_kib", 8, 8},
    {1, "srf.kib", 32, 128},
    {1, "srf.ways", 2, 8},
    {1, "srf.banks", 1, 8},
    {1, "dram.mib", 128, 128},
    {1, "dram.outstanding_bursts", 2, 8},
    {1, "dram.port_bits", 32, 128},
    {1, "cycles.jump", 3, 3},
    {1, "cycles.multiply", 5, 5},
    {1, "cycles.divide", 35, 35},
    {1, "cycles.float", 5, 5},
    {1, "cycles.float_divide", 31, 31},
    {1, "cycles.local_load", 2, 2},
    {1, "cycles.srf_load", 6, 6},
    {1, "clusters*cores", 1, 8},
    {1, "clusters*cores*srf.banks", 2, 64},
};

static const double mean_error = 0.024, worst_error = 0.075;
/* clang-format on */
