measure_program = executable(
  'measure',
  'measure.c',
  'workloads/awkward.c',
  'workloads/chain.c',
  'workloads/kernel.c',
  'workloads/library.c',
  'workloads/neutral.c',
  'workloads/overhead.c',
  'workloads/transfer.c',
  c_args: '-DSOURCE_DIR="@0@"'.format(meson.current_source_dir()),
  include_directories: public_include,
  dependencies: host_dep,
)
subdir('replay')
subdir('codesign')
