name: "unnamed"
clock_mhz: 100
clusters: 2
cores: 2
issue_width: 1
spill_registers: 0
chaining: 1
unroll_budget: 128
local_memory_kib: 16
instruction_cache_kib: 8
watchdog_cycles: 1000000000
srf:
  kib: 128
  ways: 8
  banks: 8
dram:
  mib: 128
  megabytes_per_second: 400
  latency_cycles: 12
  burst_overhead_cycles: 2
  outstanding_bursts: 2
units:
  arithmetic: 1
  multiply: 1
  float: 1
  load_store: 1
cycles:
  arithmetic: 1
  jump: 2
  multiply: 2
  divide: 34
  float: 3
  float_divide: 28
  local_load: 2
  srf_load: 3
