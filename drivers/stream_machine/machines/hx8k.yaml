# One core with a serial multiplier, whose RTL has been placed and routed for an iCE40 HX8K at this
# clock, on 16-bit SDRAM.
name: hx8k
clock_mhz: 25
clusters: 1
cores: 1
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
cycles:
  multiply: 34
  float: 36
  float_divide: 29
  srf_load: 4
