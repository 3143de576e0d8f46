version: 2
clusters: 1
cores: 2
srf: {kib: 32, ways: 4, banks: 2}
dram: {port_bits: 32}
