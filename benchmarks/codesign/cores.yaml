# Kinds of core for the default machine's fabric, and its alternatives.
version: 2
machines:
  - issue_width: 1
    chaining: [1, 4]
    clusters: [2, 3]
    cycles: {jump: 2, multiply: 2, divide: 34, float: 3, float_divide: 28, srf_load: 3}
  - chaining: [1, 2, 4, 8]
  - srf.banks: [4, 16]
