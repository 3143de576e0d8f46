# About the least that still streams, on 16-bit SDRAM. It has not been placed on any part, and the
# clock is nominal.
name: tiny
clock_mhz: 25
clusters: 1
cores: 2
local_memory_kib: 1
instruction_cache_kib: 1
srf:
  kib: 4
  ways: 2
  banks: 1
dram:
  mib: 32
  megabytes_per_second: 50
  latency_cycles: 6
