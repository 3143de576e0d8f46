sequence_sources = files(
  'fusable.c',
  'indirect.c',
  'model.c',
  'patterns.c',
  'player.c',
  'script.c',
  'sequence.c',
  'sharing.c',
)
sequence_library = static_library(
  'sequence',
  sequence_sources,
  link_with: api_test_library,
  dependencies: [test_support_dep, api_test_headers],
)

removed_conditions = []
foreach name : [
  'overwrites', 'is_last_use', 'is_hidden', 'stays_within', 'is_covered', 'share_cells',
  'is_convex', 'spares_producers', 'fold_storage', 'outdate', 'graph_is_settled', 'commute',
  'stands_in', 'add_task_edge', 'mem_has_versions', 'keeps_version',
]
  removed_conditions += '-Wl,--wrap=socl_' + name
endforeach

scheduler_tests = {
  'scheduler': executable(
    'test_scheduler',
    'test_scheduler.c',
    objects: streamocl_library.extract_objects(scheduler_sources + lldg_sources),
    link_args: '-Wl,--wrap=socl_relations_specialise,--wrap=socl_schedule_build',
    dependencies: compiler_dep,
  ),
  'drawing': executable(
    'test_drawing',
    'test_drawing.c',
    c_args: '-DALIGN_PATH="@0@"'.format(examples['align'].full_path()),
    dependencies: test_support_dep,
  ),
  'following': executable(
    'test_following',
    'test_following.c',
    c_args: api_test_args,
    link_with: api_test_library,
    dependencies: [test_support_dep, api_test_headers],
  ),
  'ordered': executable('test_ordered', 'test_ordered.c', dependencies: test_support_dep),
  'sequences': executable(
    'test_sequences',
    'test_sequences.c',
    c_args: api_test_args,
    link_with: sequence_library,
    dependencies: [test_support_dep, api_test_headers],
  ),
  'legality': executable(
    'test_legality',
    'test_legality.c',
    objects: streamocl_library.extract_objects(runtime_sources),
    link_with: sequence_library,
    link_args: removed_conditions + '-Wl,--wrap=socl_issue',
    dependencies: [compiler_dep, gmodule, test_support_dep],
  ),
  'hazards': executable(
    'test_hazards',
    'test_hazards.c',
    objects: streamocl_library.extract_objects(runtime_sources),
    link_with: sequence_library,
    link_args: '-Wl,--wrap=socl_hazards',
    dependencies: [compiler_dep, gmodule, test_support_dep],
  ),
}

foreach name : ['accesses', 'builder']
  scheduler_tests += {
    name: executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      objects: streamocl_library.extract_objects(scheduler_sources + lldg_sources),
      dependencies: compiler_dep,
    ),
  }
endforeach

foreach name, program : scheduler_tests
  test(
    name,
    program,
    depends: [streamocl_library, cpu_driver, mock_drivers, examples['align']],
    env: test_env,
    protocol: 'tap',
    suite: 'scheduler',
    timeout: 600,
  )
endforeach
