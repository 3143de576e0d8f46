version: 2
srf: {kib: 32, ways: 2, banks: 2}
dram: {port_bits: 32, outstanding_bursts: 8}
