# The tool lists a work-group's bytes with these.
footprint_sources = files('drawing/runs.c', 'region.c')

lldg_sources = footprint_sources + files(
  'access.c',
  'access_table.c',
  'affine_bound.c',
  'dependence.c',
  'drawing/byte_map.c',
  'drawing/certainty.c',
  'drawing/dot.c',
  'drawing/expand.c',
  'drawing/record.c',
  'drawing/reduce.c',
  'graph.c',
  'hazard.c',
  'interval_set.c',
  'passes/dead_transfers.c',
  'plan_cache.c',
  'slicing.c',
  'sweep.c',
  'windows.c',
)
