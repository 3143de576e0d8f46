mock_versions = static_library(
  'mock-versions',
  'mock_versions.c',
  include_directories: public_include,
  gnu_symbol_visibility: 'hidden',
)
mock_drivers = []
foreach name, headers : {
  'left': public_include,
  'right': public_include,
  'released': include_directories('released/0.1'),
  'rebuilt': public_include, # a released driver's source, with today's headers
}
  mock_drivers += shared_module(
    'streamocl-' + name,
    'mock_driver.c',
    name_prefix: '',
    c_args: ['-DMOCK_NAME="@0@"'.format(name), '-DCPU_DRIVER="@0@"'.format(cpu_driver.full_path())]
      + (name in ['released', 'rebuilt'] ? ['-DMOCK_RELEASED', '-USTREAMOCL_DRIVER_VERSION'] : []),
    include_directories: headers,
    link_with: mock_versions,
    dependencies: [glib, gmodule],
    gnu_symbol_visibility: 'hidden',
  )
endforeach

api_test_args = [
  '-DMOCK_FOLDER="@0@"'.format(meson.current_build_dir()),
  '-DRUNTIME_LIBRARY="@0@"'.format(streamocl_library.full_path()),
  '-DCOMPILER_LIBRARY="@0@"'.format(compiler_library.full_path()),
  '-DLLVM_LIBRARY="@0@"'.format(llvm_libdir / 'libLLVM.so'),
]
api_test_headers = declare_dependency(
  include_directories: public_include,
  dependencies: test_support_dep.partial_dependency(compile_args: true, includes: true),
)
api_test_helpers = files('../support/opencl.c', 'common.c')
api_test_library = static_library(
  'api-test-helpers',
  api_test_helpers,
  dependencies: [glib, api_test_headers],
)

api_programs = {}
foreach name : [
  'affinity', 'command_buffers', 'devices', 'errors', 'events', 'images', 'language', 'launches',
  'loading', 'memory', 'partitions', 'process', 'programs', 'random', 'released', 'rewriting',
  'sampling', 'scaling', 'shared', 'soak', 'streaming', 'stress',
]
  program = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    c_args: api_test_args,
    link_with: [api_test_library] + (name == 'process' ? [streamocl_library] : []),
    dependencies: [glib, gmodule, libm, api_test_headers, name == 'process' ? [] : icd_loader],
  )
  api_programs += {name: program}
  test(
    name,
    program,
    depends: [streamocl_library, cpu_driver, mock_drivers],
    env: test_env + {'G_SLICE': 'always-malloc'},
    protocol: 'tap',
    suite: 'api',
    timeout: 300,
  )
endforeach
