foreach name : ['file', 'json', 'yaml_loader']
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      include_directories: internal_include,
      dependencies: text_dep,
    ),
    env: test_env,
    protocol: 'tap',
    suite: 'text',
  )
endforeach
