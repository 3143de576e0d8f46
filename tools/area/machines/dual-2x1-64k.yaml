version: 2
cores: 1
srf: {kib: 64, banks: 1}
