if host_machine.cpu_family() not in ['x86_64', 'aarch64'] or cc.sizeof('void *') != 8
  error(
    'StreamOCL runs only on 64-bit x86 and 64-bit Arm hosts, and this compiler\'s target is',
    '@0@ with @1@-bit pointers.'.format(host_machine.cpu_family(), cc.sizeof('void *') * 8),
  )
endif

cpu_core_sources = files(
  'allocator.c',
  'debugger.c',
  'executable.c',
  'loader.c',
  'perf_map.c',
  'relocation.c',
  'target.c',
  'topology.c',
)
# libstreamocl-embedded changes the first of these, and replaces the second.
cpu_sources = cpu_core_sources + files('driver.c', 'symbols.c')

cpu_driver = shared_module(
  'streamocl-cpu',
  cpu_sources,
  name_prefix: '',
  include_directories: public_include,
  dependencies: [glib, dependency('dl'), sleef],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'streamocl',
)
