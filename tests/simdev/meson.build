if not simulator_dep.found()
  subdir_done()
endif

probe_object = custom_target(
  input: 'kernels/probe.c',
  output: 'probe.o',
  depfile: 'probe.d',
  command: riscv_clang + [
    '-c', '-fPIC', '-I' + meson.project_source_root() / 'include',
    '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
  ],
  build_by_default: true,
)

bare_machine = static_library('bare', 'bare.c', dependencies: simulator_dep)

foreach name : ['description', 'driver', 'interpreter', 'machine', 'parts', 'races', 'wide']
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: bare_machine,
      dependencies: [simulator_dep, libm],
    ),
    depends: probe_object,
    env: test_env,
    protocol: 'tap',
    suite: 'simdev',
    timeout: 120,
  )
endforeach

simdev_programs = executable('programs', 'programs.c', dependencies: test_support_dep)
simdev_parts = [streamocl_library, simdev_driver, cpu_driver, mock_drivers]

test(
  'streaming',
  system_python,
  args: ['-B', files('test_streaming.py')],
  depends: simdev_parts + simdev_programs,
  env: test_env + {'PYTHONPATH': meson.project_source_root() / 'tests/clients'},
  protocol: 'tap',
  suite: 'simdev',
  timeout: 300,
)

apply_program = executable('apply', 'apply.c', dependencies: test_support_dep)

test(
  'operations',
  system_python,
  args: ['-B', files('test_operations.py')],
  depends: simdev_parts + [tool, apply_program],
  env: test_env + {'PYTHONPATH': meson.project_source_root() / 'tests/clients'},
  protocol: 'tap',
  suite: 'simdev',
  timeout: 300,
)

# Tests that are written for any device.
simdev_piglit = []
foreach name : [
  'calls-struct', 'global-offset', 'image-read-2d', 'local-memory', 'pyrit-wpa-psk',
  'scalar-arithmetic-long', 'switch-case', 'builtin/atomic/atomic_cmpxchg-global',
]
  simdev_piglit += 'tests/cl/program/execute/@0@.cl'.format(name)
endforeach

simdev_runs = [['sequences', scheduler_tests['sequences'], [], 'stream']]
simdev_runs += [['ordered', scheduler_tests['ordered'], [], 'stream']]
simdev_runs += [['maths-accuracy', compiler_programs['maths'], ['-p', '/accuracy'], 'stream']]
foreach name : ['generic', 'sub-group']
  simdev_runs += [[name, compiler_programs['builtins'], ['-p', '/checks/' + name], 'stream']]
endforeach
foreach name : ['errors', 'language', 'launches', 'process', 'random', 'streaming', 'stress']
  simdev_runs += [['api-' + name, api_programs[name], [], 'stream']]
endforeach
foreach mode : ['stream', 'normal']
  foreach name : ['command_buffers', 'events', 'images', 'memory', 'programs']
    simdev_runs += [['api-@0@-@1@'.format(name, mode), api_programs[name], [], mode]]
  endforeach
  simdev_runs += [
    ['piglit-' + mode, system_python, ['-B', files('../clients/test_piglit.py'), simdev_piglit], mode],
  ]
endforeach

foreach run : simdev_runs
  test(
    run[0],
    run[1],
    args: run[2],
    depends: simdev_parts,
    env: test_env + {'STREAMOCL_DEVICES': 'simdev', 'STREAMOCL_MODE': run[3]},
    protocol: 'tap',
    suite: 'simdev',
    timeout: 600,
  )
endforeach
