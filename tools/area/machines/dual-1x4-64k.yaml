version: 2
clusters: 1
srf: {kib: 64, banks: 4}
dram: {port_bits: 64}
