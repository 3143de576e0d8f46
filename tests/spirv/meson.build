program = executable(
  'test_spirv',
  'test_spirv.c',
  c_args: api_test_args,
  link_with: api_test_library,
  dependencies: [glib, gmodule, api_test_headers, icd_loader],
)
test(
  'spirv',
  program,
  depends: [streamocl_library, cpu_driver],
  env: test_env,
  protocol: 'tap',
  suite: 'spirv',
  timeout: 300,
)
if simulator_dep.found()
  foreach name : ['chain/buffers', 'refusal/address-width']
    test(
      'simdev-' + fs.name(name),
      program,
      args: ['-p', '/' + name],
      depends: [streamocl_library, simdev_driver],
      env: test_env + {
        'STREAMOCL_DEVICES': 'simdev',
        'STREAMOCL_DRIVER_PATH': fs.parent(simdev_driver.full_path()),
      },
      protocol: 'tap',
      suite: 'spirv',
      timeout: 300,
    )
  endforeach
endif
