# The defaults of both versions, and those of version 2 with a narrow port.
machines:
  - version: 1
  - {version: 2, dram.port_bits: [128, 32]}
