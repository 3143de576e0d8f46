foreach name : ['cache', 'settings']
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      'isolated.c',
      # Not the library, which a set-gid copy would not find.
      objects: compiler_library.extract_objects(util_sources),
      include_directories: [internal_include, test_include],
      link_args: '-Wl,--build-id',
      link_language: 'c',
      dependencies: [text_dep, libm],
    ),
    env: test_env,
    protocol: 'tap',
    suite: 'util',
    timeout: 120,
  )
endforeach
