backend_rig = declare_dependency(
  link_with: static_library(
    'backend-rig',
    'rig.c',
    'generator.c',
    c_args: '-DDRIVER_PATH="@0@"'.format(cpu_driver.full_path()),
    dependencies: [compiler_dep, gmodule],
  ),
  dependencies: [compiler_dep, gmodule],
)

foreach name : [
  'avx512', 'counters', 'fallback', 'generated', 'host', 'non_temporal', 'pairs', 'patterns',
  'remarks', 'rows', 'unrolling', 'variants', 'waits',
]
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      dependencies: name == 'host' ? [test_support_dep, threads] : backend_rig,
    ),
    depends: [cpu_driver, streamocl_library],
    env: test_env,
    protocol: 'tap',
    suite: 'backend',
    timeout: 300,
  )
endforeach

test(
  'trial',
  executable(
    'test_trial',
    'test_trial.c',
    '../../src/core/trial.c',
    include_directories: internal_include,
    dependencies: [glib, libm],
  ),
  protocol: 'tap',
  suite: 'backend',
)
