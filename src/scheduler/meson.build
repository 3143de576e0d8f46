builder_sources = files(
  'builder/build.c',
  'builder/chains.c',
  'builder/columns.c',
  'builder/steps.c',
  'builder/tasks.c',
)
scheduler_sources = builder_sources + files(
  'affinity.c',
  'host_executor.c',
  'interpreter.c',
  'issue.c',
  'jobs.c',
  'queue_executor.c',
  'scheduler.c',
  'task_queues.c',
  'thread.c',
  'thread_pool.c',
  'trace.c',
  'transfer.c',
)
