# Four times the default's cores and SRF, on the DRAM of arty-a7.yaml. It is for simulation: it has
# not been synthesised for any part, and the clock is nominal.
version: 2
name: wide
clusters: 4
cores: 8
srf:
  kib: 512
  banks: 32
dram:
  mib: 256
  megabytes_per_second: 1333
  latency_cycles: 24
  burst_overhead_cycles: 1
  outstanding_bursts: 8
