# The runtime with simulated clusters, as an ICD in this folder of the build tree.
replay_sources = []
foreach source : runtime_sources
  if source not in crew_sources
    replay_sources += source
  endif
endforeach

replay_library = shared_library(
  'streamocl-replay',
  'crew.c',
  'times.c',
  objects: streamocl_library.extract_objects(replay_sources),
  dependencies: [compiler_dep, gmodule],
  link_args: runtime_link_args + ['-Wl,--wrap=clock_gettime,--wrap=socl_run_box,--wrap=socl_cruise'],
)
configure_file(
  input: '../../vendors/streamocl.icd.in',
  output: 'streamocl.icd',
  configuration: {'library': replay_library.full_path()},
)
