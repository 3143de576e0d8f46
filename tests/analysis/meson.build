analysis_subject = declare_dependency(
  link_with: static_library(
    'analysis-subject',
    'subject.c',
    c_args: '-DTEST_HOST_TRIPLE="@0@"'.format(host_triple),
    dependencies: compiler_dep,
  ),
  dependencies: compiler_dep,
)
polly_isl = declare_dependency(
  compile_args: '-isystem' + llvm_includedir / 'polly',
  link_args: ['-L' + llvm_libdir, '-l:libPollyISL.a'],
)

# Each test, with its other sources and what it links.
foreach name, parts : {
  'checked': [[], [test_support_dep]],
  'flow': [[], [analysis_subject]],
  'generated': [['program.c'], [analysis_subject]],
  'inspection': [[], [analysis_subject]],
  'oracle': [[], [test_support_dep, polly_isl]],
  'patterns': [[], [analysis_subject]],
  'relations': [[], [analysis_subject, llvm_support]],
  'sums': [[], [analysis_subject]],
}
  test(
    name,
    executable('test_' + name, ['test_@0@.c'.format(name)] + parts[0], dependencies: parts[1]),
    depends: [streamocl_library, cpu_driver],
    env: test_env,
    protocol: 'tap',
    suite: 'analysis',
    timeout: 300,
  )
endforeach
