limit_tests = {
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
