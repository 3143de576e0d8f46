# The default cores on the 16-bit DDR3L of a Digilent Arty A7-100T, at 667 MT/s. The machine fits its
# XC7A100T, but nothing has timed it there: the clock is nominal.
version: 2
name: arty-a7
dram:
  mib: 256
  megabytes_per_second: 1333
  latency_cycles: 24
  burst_overhead_cycles: 1
  outstanding_bursts: 8
