foreach name : ['kernels', 'planning', 'scale']
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: api_test_library,
      dependencies: [glib, api_test_headers, icd_loader],
    ),
    depends: [streamocl_library, cpu_driver],
    env: test_env,
    protocol: 'tap',
    suite: 'limits',
    timeout: 300,
  )
endforeach
