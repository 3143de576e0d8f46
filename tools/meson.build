# Without the stream machine there is nothing to sweep.
sweep_dep = []
if not is_disabler(machine_dep)
  sweep_dep = declare_dependency(
    sources: files(
      'sweep/area.c',
      'sweep/command.c',
      'sweep/csv.c',
      'sweep/identity.c',
      'sweep/journal.c',
      'sweep/plot.c',
      'sweep/pool.c',
      'sweep/report.c',
      'sweep/space.c',
    ),
    compile_args: '-DWITH_STREAM_MACHINE',
    dependencies: [machine_dep, libm],
  )
endif

# The tool is a client of the library beside it. It reads devices' descriptions from their handles,
# so the two must come from one build.
tool = executable(
  'streamocl',
  files(
    'bandwidth.c',
    'cache.c',
    'child.c',
    'compare.c',
    'compile.c',
    'config.c',
    'device.c',
    'devices.c',
    'embed.c',
    'explain.c',
    'footprint.c',
    'fusion_report.c',
    'launch.c',
    'limits_report.c',
    'main.c',
    'offload.c',
    'picture.c',
    'platforms.c',
    'register.c',
    'roofline.c',
    'run.c',
    'short_names.c',
    'statistics.c',
    'text.c',
    'tool.c',
  ),
  objects: [
    streamocl_library.extract_objects(footprint_sources),
    cpu_driver.extract_objects('target.c'),
  ],
  include_directories: include_directories('../drivers'),
  link_with: streamocl_library,
  link_args: static_cpp_library, # for its demangler
  dependencies: [compiler_dep, jansson, sweep_dep],
  pie: true, # or the address of an OpenCL function would not lie in the library
  install: true,
  install_rpath: program_rpath,
)

install_man('streamocl.1')
