driver_test = executable(
  'streamocl-driver-test',
  'hooks.c',
  'jobs.c',
  'main.c',
  '../support/opencl.c',
  '../../src/core/driver_1.c',
  c_args: '-DTESTS_DIR="@0@"'.format(meson.project_source_root() / 'tests'),
  link_with: streamocl_library,
  dependencies: [
    compiler_dep,
    gmodule,
    test_support_dep.partial_dependency(compile_args: true, includes: true),
  ],
  install: true,
  install_rpath: program_rpath,
)
install_data('kernels.cl', install_dir: get_option('datadir') / 'streamocl/contract')

foreach name, driver : {
  'cpu': cpu_driver,
  'example': example_driver,
  'simdev': simdev_driver,
  'version-1': mock_drivers[3],
}
  foreach mode : ['normal', 'stream']
    test(
      name + '-' + mode,
      driver_test,
      # The mock's counter has a name that is meant to be awkward.
      args: [driver, name == 'version-1' ? ['-s', '/hooks/idle-device-drains-and-names-its-counters'] : []],
      env: test_env + {'STREAMOCL_MODE': mode},
      protocol: 'tap',
      suite: 'contract',
      timeout: 300,
    )
  endforeach
endforeach
