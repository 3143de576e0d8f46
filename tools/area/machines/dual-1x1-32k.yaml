version: 2
clusters: 1
cores: 1
srf: {kib: 32, ways: 4, banks: 4}
