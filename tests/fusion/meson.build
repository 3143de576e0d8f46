chain_library = static_library('chain', 'chain.c', dependencies: [glib, api_test_headers])

# The drivers on which each test runs.
fusion_tests = {
  'chains': ['cpu', 'example', 'simdev'],
  'compiling': ['cpu'],
  'hazards': ['cpu'],
  'memos': ['example'],
  'observers': ['cpu', 'simdev'],
  'stencils': ['example'],
}
fusion_drivers = {'cpu': cpu_driver, 'example': example_driver}
if simulator_dep.found()
  fusion_drivers += {'simdev': simdev_driver}
endif

foreach name, devices : fusion_tests
  program = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    c_args: api_test_args,
    link_with: [chain_library, api_test_library],
    dependencies: [glib, gmodule, api_test_headers, icd_loader],
  )
  foreach device, driver : fusion_drivers
    if device in devices
      test(
        name + '-' + device,
        program,
        depends: [streamocl_library, cpu_driver, driver, mock_drivers],
        env: test_env + {
          'STREAMOCL_DEVICES': device,
          'STREAMOCL_DRIVER_PATH': fs.parent(driver.full_path()),
        },
        protocol: 'tap',
        suite: 'fusion',
        timeout: 300,
      )
    endif
  endforeach
endforeach
