limit_tests = {
  'guard': executable(
    'test_guard',
    'test_guard.cpp',
    objects: compiler_library.extract_objects(guard_sources + util_sources),
    include_directories: internal_include,
    link_args: guard_link_args + ['-static-libstdc++', '-Wl,--build-id'],
    dependencies: [glib, libyaml, llvm],
  ),
  'kernels': executable(
    'test_kernels',
    'test_kernels.c',
    link_with: api_test_library,
    dependencies: [glib, api_test_headers, icd_loader],
  ),
  'scale': executable(
    'test_scale',
    'test_scale.c',
    link_with: api_test_library,
    dependencies: [glib, api_test_headers, icd_loader],
  ),
}

foreach name, program : limit_tests
  test(
    name,
    program,
    depends: [streamocl_library, cpu_driver],
    env: test_env,
    protocol: 'tap',
    suite: 'limits',
    timeout: 300,
  )
endforeach
