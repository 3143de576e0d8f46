# As from a web page: each blank but those of this comment is a no-break space.
mode: "normal "
devices: cpu, other
cache size: 1.5 GiB
stats: /my folder/stats.json
cpu:
  workers: 7
