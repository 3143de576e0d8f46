clusters: 1
srf: {banks: 1}
