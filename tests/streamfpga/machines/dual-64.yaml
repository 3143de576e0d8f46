# Dual-issue cores on a port of the middle width, and an SRF from which lines soon have to leave.
version: 2
clusters: 1
cores: 2
srf: {kib: 16, ways: 4, banks: 2}
dram: {port_bits: 64}
