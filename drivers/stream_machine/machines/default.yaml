# The built-in machine. A description with `version: 2` needs only the keys in which it differs from
# this one. It fits an XC7A100T, but nothing has timed it there: the clock is nominal.
version: 2
name: default
clock_mhz: 100
clusters: 2
cores: 4 # in each cluster
issue_width: 2 # 1 is a smaller core, which executes one instruction at a time
spill_registers: 0 # of a core that is wider still
chaining: 4 # work-items that the compiler interleaves
unroll_budget: 256 # instructions to which the compiler lets a loop grow
local_memory_kib: 16 # for each core
instruction_cache_kib: 8 # for each core
watchdog_cycles: 1000000000 # for one job

srf:
  kib: 128
  ways: 8
  banks: 8

# 32-bit SDRAM that is clocked with the cores.
dram:
  mib: 128
  megabytes_per_second: 400
  latency_cycles: 12
  burst_overhead_cycles: 2
  outstanding_bursts: 2
  port_bits: 128

# Of a core that is wider than 2. Unless `arithmetic` is given, it is the issue width.
units:
  multiply: 1
  float: 1
  load_store: 1

# From the start of an instruction to the first that can use its result.
cycles:
  arithmetic: 1
  jump: 3
  multiply: 5
  divide: 35
  float: 5
  float_divide: 31
  local_load: 2
  srf_load: 6
