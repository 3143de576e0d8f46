driver_test_objects = []
foreach name : ['probe', 'unresolved']
  driver_test_objects += custom_target(
    input: 'kernels' / name + '.c',
    output: name + '.o',
    depfile: name + '.d',
    command: cc.cmd_array() + [
      '-c', '-O2', '-fPIC', '-I' + meson.project_source_root() / 'include',
      '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
    ],
    build_by_default: true,
  )
endforeach

sandbox_library = static_library('sandbox', 'sandbox.c', dependencies: glib)
deny_write_execute = executable(
  'deny-write-execute',
  'deny_write_execute.c',
  link_with: sandbox_library,
  dependencies: glib,
)

test(
  'hwcap',
  executable(
    'test_hwcap',
    'test_hwcap.c',
    '../../src/compiler/hwcap.c',
    include_directories: internal_include,
    dependencies: glib,
  ),
  protocol: 'tap',
  suite: 'driver',
)

# Each test, with the parts of the driver that it links directly.
foreach name, parts : {'driver': [], 'relocation': ['relocation.c'], 'topology': ['topology.c']}
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      objects: parts.length() > 0 ? cpu_driver.extract_objects(parts) : [],
      c_args: '-DDRIVER_PATH="@0@"'.format(cpu_driver.full_path()),
      include_directories: [public_include, include_directories('../../drivers/cpu')],
      link_with: sandbox_library,
      dependencies: [glib, gmodule, libm],
    ),
    depends: [cpu_driver, driver_test_objects],
    env: test_env,
    protocol: 'tap',
    suite: 'driver',
    timeout: 120,
  )
endforeach
