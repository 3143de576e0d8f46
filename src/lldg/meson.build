# The tool lists a work-group's bytes with these.
footprint_sources = files('drawing/runs.c', 'region.c')

lldg_sources = footprint_sources + files(
  'band.c',
  'drawing/byte_map.c',
  'drawing/certainty.c',
  'drawing/dot.c',
  'drawing/expand.c',
  'drawing/record.c',
  'drawing/reduce.c',
  'envelope.c',
  'hazard.c',
  'shadow.c',
  'sweep.c',
  'track.c',
)
