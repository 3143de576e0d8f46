# Two dual-issue cores, whose RTL has been placed and routed for an ECP5-85F at this clock, on
# 16-bit SDRAM.
version: 2
name: ecp5
clock_mhz: 50
clusters: 1
cores: 2
local_memory_kib: 4
instruction_cache_kib: 4
srf:
  kib: 32
  ways: 4
  banks: 2
dram:
  mib: 32
  megabytes_per_second: 100
  latency_cycles: 8
  port_bits: 32
