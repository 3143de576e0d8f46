api_sources = files(
  'absent.c',
  'api.c',
  'buffer.c',
  'build.c',
  'command_buffer.c',
  'context.c',
  'device.c',
  'dispatch.c',
  'event.c',
  'extension.c',
  'il.c',
  'image.c',
  'image_transfer.c',
  'kernel.c',
  'kernel_info.c',
  'launch.c',
  'memory.c',
  'mutable_dispatch.c',
  'partition.c',
  'platform.c',
  'program.c',
  'queue.c',
  'recording.c',
  'sampler.c',
  'svm.c',
  'usm.c',
)

# The tests link variants of the library from these.
runtime_sources = api_sources + core_sources + scheduler_sources + lldg_sources
runtime_link_args = [
  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  # The ICD loader exports the same names, and the dispatch table must not bind to those.
  '-Wl,-Bsymbolic',
  # Worker threads outlive a dlclose.
  '-Wl,-z,nodelete',
]

streamocl_library = shared_library(
  'streamocl',
  runtime_sources,
  dependencies: [compiler_dep, gmodule],
  link_args: runtime_link_args,
  link_depends: 'exports.map',
  soversion: 0,
  install: true,
  install_rpath: '$ORIGIN/streamocl',
)

import('pkgconfig').generate(
  streamocl_library,
  name: 'streamocl',
  description: 'OpenCL 3.0 that streams consumer kernels behind their producers',
  variables: {'driverdir': '${libdir}/streamocl'},
)
install_subdir(
  meson.project_source_root() / 'include/streamocl',
  install_dir: get_option('includedir'),
)
