# Forty machines: 1, 2, 4 and 8 cores, each in ten forms. The rest is as in version 1 of the machine.
clusters: [1, 2]
cores: [1, 4]
machines:
  - srf:
      kib: [32, 128]
      banks: [2, 8]
  - chaining: 2
  - issue_width: 2
    chaining: [1, 2, 4]
  - issue_width: 4
    chaining: [1, 4]
    units: {multiply: 2, float: 2, load_store: 2}
