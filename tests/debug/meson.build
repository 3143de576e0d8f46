debug_hosts = []
foreach name : ['chain', 'host']
  debug_hosts += executable(name, name + '.c', dependencies: test_support_dep)
endforeach
debug_hosts += executable(
  'host-with-jit',
  'host.c',
  'own_jit.c',
  dependencies: test_support_dep,
  export_dynamic: true,
)

foreach name : ['gdb', 'perf', 'results']
  test(
    name,
    system_python,
    args: ['-B', files('test_@0@.py'.format(name))],
    depends: [streamocl_library, cpu_driver, debug_hosts],
    env: python_env,
    protocol: 'tap',
    suite: 'debug',
    timeout: 600,
  )
endforeach

if simulator_dep.found()
  test(
    'results-simdev',
    system_python,
    args: ['-B', files('test_results.py'), 'debug_options_change_no_bit'],
    depends: [streamocl_library, simdev_driver, debug_hosts],
    env: python_env + {'STREAMOCL_DEVICES': 'simdev'},
    protocol: 'tap',
    suite: 'debug',
    timeout: 600,
  )
endif
