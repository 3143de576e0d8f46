if not fpga_dep.found()
  subdir_done()
endif

test(
  'parts',
  executable('test_parts', 'test_parts.c', dependencies: fpga_dep),
  protocol: 'tap',
  suite: 'streamfpga',
)

if not verilated_dep.found()
  subdir_done()
endif

subdir('core')

fpga_parts = [
  simdev_parts,
  simdev_programs,
  streamfpga_driver,
  default_model,
  version_1_model,
  rtl_parameters,
  driver_test,
  tool,
  probe_object,
  executable('hazards', 'hazards.c', link_with: sequence_library, dependencies: test_support_dep),
  executable('test_locks', 'test_locks.c', dependencies: test_support_dep),
  shared_module('stand-in', 'stand_in.c', name_prefix: '', dependencies: fpga_dep),
]
foreach name : ['driver', 'machine', 'races']
  fpga_parts += executable(
    'test_' + name,
    '../simdev/test_@0@.c'.format(name),
    '../simdev/bare.c',
    'rtl_simulator.c',
    dependencies: [fpga_dep, libm],
  )
endforeach

foreach name : ['boards', 'rtl']
  test(
    name,
    system_python,
    args: ['-B', files('test_@0@.py'.format(name))],
    depends: fpga_parts,
    env: test_env + {
      'CXX': ' '.join(meson.get_compiler('cpp').cmd_array()),
      'PYTHONPATH': '@0@/tests/clients:@0@/tests/simdev'.format(meson.project_source_root()),
    },
    protocol: 'tap',
    suite: 'streamfpga',
    priority: 1,
    timeout: 900,
  )
endforeach

foreach mode : ['normal', 'stream']
  foreach bus, seed : {'calm': '0', 'back-pressure': mode == 'normal' ? '1' : '2'}
    test(
      'streamfpga-@0@-@1@'.format(mode, bus),
      driver_test,
      args: streamfpga_driver,
      depends: default_model,
      env: test_env + {'STREAMOCL_MODE': mode, 'STREAMOCL_STREAMFPGA_RTL_SEED': seed},
      protocol: 'tap',
      suite: ['contract', 'streamfpga'],
      timeout: 600,
    )
  endforeach
endforeach

foreach name, driver : {'cpu': cpu_driver, 'simdev': simdev_driver, 'streamfpga': streamfpga_driver}
  test(
    name + '-deny-write-execute',
    deny_write_execute,
    args: [driver_test, '-p', '/jobs/constants-and-helpers-are-linked', driver],
    depends: default_model,
    env: test_env + {'STREAMOCL_CACHE_SIZE': '0'},
    protocol: 'tap',
    suite: 'contract',
    timeout: 300,
  )
endforeach
