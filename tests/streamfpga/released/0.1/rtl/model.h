/* A model is hw/stream_machine.sv with one set of parameters, compiled by Verilator into a shared
 * object. It has pins and a clock, and nothing around them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* AXI's channels, as their senders drive them. AXI4-Lite uses fewer of the members. */

typedef struct {
    bool valid;
    uint64_t address;
    uint8_t length; /* beats, less one */
    uint8_t size;
    uint8_t burst;
} axi_address;

typedef struct {
    bool valid;
    uint32_t data;    /* W and R */
    uint8_t strobes;  /* W */
    bool last;        /* W and R */
    uint8_t response; /* R and B */
} axi_beat;

typedef struct {
    axi_address aw, ar;
    axi_beat w;
    bool b_ready, r_ready;
} axi_master;

typedef struct {
    bool aw_ready, ar_ready, w_ready;
    axi_beat b, r;
} axi_slave;

typedef struct {
    axi_master master;
    axi_slave slave;
} axi_bus;

enum { AXI_OKAY = 0, AXI_SLVERR = 2, AXI_DECERR = 3, AXI_INCR = 1, AXI_WORD_SIZE = 2 };

typedef struct {
    bool reset;
    bool interrupt;
    axi_bus control; /* the machine is the slave */
    axi_bus dram;    /* and here the master */
} rtl_pins;

/* Raise the version with any change to this file: users keep the models that they have built. */
#define RTL_MODEL_VERSION 1
#define RTL_MODEL_SYMBOL "streamocl_rtl_model"

typedef struct {
    uint32_t version;
    const char *parameters; /* as fpga_parameters() gave them */
    /* Flip-flops and memories start random, or as zeros if `seed` is 0. */
    void *(*create)(uint32_t seed);
    void (*destroy)(void *design);
    /* One rising edge. No output of the design follows an input before the next edge. */
    void (*tick)(void *design, rtl_pins *pins);
} rtl_model;
