# All C of the runtime and of the cpu and simdev drivers, compiled again under each sanitizer. The
# runtime goes into the test programs, where its src/util takes the place of the compiler library's.

driver_recipes = {'cpu': {'sources': cpu_sources, 'include_directories': public_include}}
if machine_dep.found()
  simdev_sources = machine_sources + simulator_sources + files('../../drivers/simdev/driver.c')
  driver_recipes += {
    'simdev': {
      'sources': [simdev_sources, text_sources, machine_files],
      'include_directories': machine_include,
      'c_args': simulator_args,
    },
  }
endif

# For each sanitizer, its flag and the tests of tests/api that run on each driver.
sanitizers = {
  'address': {
    'flag': '-fsanitize=address,undefined',
    'cpu': [
      'command_buffers', 'devices', 'errors', 'events', 'images', 'language', 'memory',
      'partitions', 'programs', 'random', 'shared', 'stress',
    ],
    'simdev': ['command_buffers', 'errors', 'events', 'images', 'memory', 'programs'],
  },
  'thread': {
    'flag': '-fsanitize=thread',
    'cpu': ['command_buffers', 'devices', 'events', 'memory', 'partitions', 'random', 'stress'],
    'simdev': ['events'],
  },
}

foreach sanitizer, plan : sanitizers
  if not cc.has_multi_link_arguments(plan['flag'])
    continue
  endif
  instrumented = declare_dependency(
    compile_args: [plan['flag'], '-fno-sanitize-recover=all', '-O1', '-g1'],
    link_args: plan['flag'],
  )
  environment = test_env + {
    'G_SLICE': 'always-malloc',
    'TSAN_OPTIONS': 'halt_on_error=1',
    'STREAMOCL_DRIVER_PATH': meson.current_build_dir() / sanitizer,
  }
  instrumented_driver = {
    'dependencies': [instrumented, glib, libyaml, libm, sleef],
    'name_prefix': '',
    'gnu_symbol_visibility': 'hidden',
    'build_by_default': false,
  }
  subdir(sanitizer) # gives sanitized_drivers, which need a folder to themselves

  runtime = static_library(
    'runtime-' + sanitizer,
    runtime_sources + text_sources + util_sources,
    sanitizer == 'thread' ? 'thread_sanitizer.c' : [],
    dependencies: [instrumented, compiler_dep, gmodule, libyaml],
    build_by_default: false,
  )
  helpers = static_library(
    'helpers-' + sanitizer,
    api_test_helpers,
    dependencies: [instrumented, glib, api_test_headers],
    build_by_default: false,
  )
  instrumented_program = {
    'c_args': api_test_args,
    'link_whole': runtime,
    'link_with': helpers,
    'link_args': '-Wl,--build-id',
    'dependencies': [instrumented, compiler_dep, gmodule, libyaml, api_test_headers],
    'build_by_default': false,
  }

  foreach name : plan['cpu']
    program = executable(
      'test_@0@-@1@'.format(name, sanitizer),
      '../api/test_@0@.c'.format(name),
      kwargs: instrumented_program,
    )
    foreach driver : driver_recipes.keys()
      if name in plan[driver]
        test(
          '-'.join(name, sanitizer, driver),
          program,
          depends: [sanitized_drivers, cpu_driver, mock_drivers],
          env: environment + {'STREAMOCL_DEVICES': driver},
          protocol: 'tap',
          suite: 'sanitizers',
          timeout: 300,
        )
      endif
    endforeach
  endforeach

  sequences = executable(
    'test_sequences-' + sanitizer,
    '../scheduler/test_sequences.c',
    sequence_sources,
    kwargs: instrumented_program,
  )
  foreach name, path : {
    'fusion-forced': 'fusable/forced/stream-7-workers-tile-256',
    'fusion-background': 'fusable/in-the-background',
    'indirect': 'indirect/stream-7-workers-tile-256',
    'summing': 'summing/stream-7-workers-tile-256',
  }
    test(
      '-'.join(name, sanitizer),
      sequences,
      args: ['-p', '/sequences' / path],
      depends: sanitized_drivers,
      env: environment,
      protocol: 'tap',
      suite: 'sanitizers',
      timeout: 300,
    )
  endforeach
endforeach
