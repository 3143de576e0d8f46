# The built-in machine. A description needs only the keys in which it differs from this one.
name: default
clock_mhz: 100
clusters: 2
cores: 4 # in each cluster
issue_width: 1 # one instruction at a time; a wider core is pipelined too
spill_registers: 0 # of a wider core
chaining: 1 # work-items that the compiler interleaves
unroll_budget: 128 # instructions to which the compiler lets a loop grow
local_memory_kib: 16 # for each core
instruction_cache_kib: 8 # for each core
watchdog_cycles: 1000000000 # for one job

srf:
  kib: 128
  ways: 8
  banks: 8

# The 32-bit SDRAM of a Terasic DE2-115, clocked with the cores.
dram:
  mib: 128
  megabytes_per_second: 400
  latency_cycles: 12
  burst_overhead_cycles: 2
  outstanding_bursts: 2

# Of each core. Unless `arithmetic` is given, it is the issue width.
units:
  multiply: 1
  float: 1
  load_store: 1

# From the start of an instruction to the first that can use its result.
cycles:
  arithmetic: 1
  jump: 2
  multiply: 2
  divide: 34
  float: 3
  float_divide: 28
  local_load: 2
  srf_load: 3
