# The threads. benchmarks/replay puts simulated ones in their place.
crew_sources = files('crew.c', 'idle.c')
scheduler_sources = crew_sources + files(
  'affinity.c',
  'claim.c',
  'columns.c',
  'cruise.c',
  'finish.c',
  'graph.c',
  'job.c',
  'machine.c',
  'ordered.c',
  'plan.c',
  'reach.c',
  'rounds.c',
  'scheduler.c',
  'seed.c',
  'slice_set.c',
  'thread.c',
  'trace.c',
  'transfer.c',
  'weave.c',
)
