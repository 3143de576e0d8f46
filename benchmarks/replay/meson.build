# The whole runtime on simulated threads, as an ICD in this folder of the build tree.
replay_link_args = []
foreach function : [
  'clock_gettime', 'sched_yield', 'g_usleep', 'g_mutex_lock', 'g_mutex_trylock', 'g_mutex_unlock',
  'g_cond_wait', 'g_cond_wait_until', 'g_cond_signal', 'g_cond_broadcast', 'socl_start_thread',
  'socl_run_jobs', 'socl_interpret_task', 'socl_graph_take', 'socl_queue_finish',
]
  replay_link_args += '-Wl,--wrap=' + function
endforeach

replay_library = shared_library(
  'streamocl-replay',
  'account.c',
  'threads.c',
  'times.c',
  objects: streamocl_library.extract_objects(runtime_sources),
  dependencies: [compiler_dep, gmodule],
  link_args: runtime_link_args + replay_link_args,
)
configure_file(
  input: '../../vendors/streamocl.icd.in',
  output: 'streamocl.icd',
  configuration: {'library': replay_library.full_path()},
)
