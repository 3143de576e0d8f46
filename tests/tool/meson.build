test(
  'extension',
  executable(
    'test_extension',
    'test_extension.c',
    include_directories: public_include,
    dependencies: [test_support_dep, jansson],
  ),
  depends: [streamocl_library, cpu_driver],
  env: test_env,
  protocol: 'tap',
  suite: 'tool',
  timeout: 600,
)

scenario = executable('scenario', 'scenario.c', dependencies: test_support_dep)
steps = executable(
  'steps',
  'steps.c',
  include_directories: public_include,
  dependencies: test_support_dep,
)
temporary = executable('temporary', 'temporary.c', dependencies: test_support_dep)

foreach name : ['advice', 'files', 'fusion', 'register', 'report', 'run']
  test(
    name,
    system_python,
    args: ['-B', files('test_@0@.py'.format(name))],
    depends: [tool, cpu_driver, scenario, steps, temporary, examples['align']],
    env: python_env,
    protocol: 'tap',
    suite: 'tool',
    timeout: 900,
  )
endforeach

careless = executable('careless', 'careless.c', dependencies: host_dep)

test(
  'sweep',
  system_python,
  args: ['-B', files('test_sweep.py')],
  depends: [tool, simdev_driver, careless, codesign_suite],
  env: python_env,
  protocol: 'tap',
  suite: 'tool',
  timeout: 900,
)
