subdir('stand_in')

cuda_parts = [streamocl_library, cpu_driver, cuda_driver]
stand_in_env = test_env + {'STREAMOCL_DEVICES': 'cuda', 'LD_LIBRARY_PATH': cuda_stand_in_folder}

cuda_programs = {}
foreach name, sources : {'driver': [], 'ensemble': [], 'threads': '../backend/generator.c'}
  cuda_programs += {
    name: executable(
      'test_' + name,
      ['test_@0@.c'.format(name), sources],
      link_with: api_test_library,
      dependencies: [glib, gmodule, api_test_headers, icd_loader],
    ),
  }
endforeach

ptx_program = executable(
  'test_ptx',
  'test_ptx.c',
  include_directories: test_include,
  dependencies: backend_rig,
)

foreach name, run : {
  'stand-in': [cuda_programs['driver'], []],
  'stand-in-hooks': [driver_test, [cuda_driver, '-p', '/hooks']],
  'stand-in-shared': [api_programs['shared'],
                      ['-p', '/shared/its-mapping-serves-as-a-host-pointer']],
  'ptx': [ptx_program, []],
}
  test(
    name,
    run[0],
    args: run[1],
    depends: cuda_parts + cuda_stand_in,
    env: stand_in_env,
    protocol: 'tap',
    suite: 'cuda',
    timeout: 300,
  )
endforeach

test(
  'on-gpu',
  system_python,
  args: ['-B', files('on_gpu.py'), '--build', meson.project_build_root()],
  depends: cuda_parts + [tool, cuda_programs['ensemble'], cuda_programs['threads'],
                         scheduler_tests['sequences']],
  is_parallel: false,
  protocol: 'tap',
  suite: 'cuda',
  timeout: 1800,
)

# Discrete memory and fences, with the example driver in the place of a GPU.
discrete_runs = [
  ['ensemble', cuda_programs['ensemble']],
  ['printf', compiler_programs['printf']],
  ['fusable', scheduler_tests['sequences'], ['-p', '/sequences/fusable']],
  ['sequences', scheduler_tests['sequences'],
   ['-p', '/sequences/match-the-model/stream-2-workers-tile-512']],
]
foreach name : ['command_buffers', 'events', 'images', 'launches', 'memory', 'random', 'shared',
                'streaming']
  discrete_runs += [[name, api_programs[name]]]
endforeach
foreach run : discrete_runs
  test(
    'discrete-' + run[0],
    run[1],
    args: run.get(2, []),
    depends: [streamocl_library, cpu_driver, example_driver],
    env: test_env + {
      'STREAMOCL_DEVICES': 'example',
      'STREAMOCL_DRIVER_PATH': fs.parent(example_driver.full_path()),
    },
    protocol: 'tap',
    suite: 'cuda',
    timeout: 300,
  )
endforeach
