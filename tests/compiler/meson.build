host_triple = run_command(llvm_config, '--host-target', check: true).stdout().strip()
frontend_test_dep = declare_dependency(
  link_with: static_library(
    'frontend-test',
    'frontend.c',
    c_args: '-DTEST_HOST_TRIPLE="@0@"'.format(host_triple),
    include_directories: test_include,
    dependencies: compiler_dep,
  ),
  dependencies: compiler_dep,
)

compiler_tests = {
  'build': frontend_test_dep,
  'module': frontend_test_dep,
  'builtins': [],
  'maths': [],
  'images': [],
  'printf': [],
}
compiler_programs = {}
foreach name, extra : compiler_tests
  program = executable(
    'test_' + name,
    'test_@0@.c'.format(name),
    dependencies: [test_support_dep, extra],
  )
  compiler_programs += {name: program}
  # Without a fused multiply-add, other code computes the maths.
  variants = {name: {}}
  if name in ['builtins', 'maths'] and host_machine.cpu_family() == 'x86_64'
    variants += {name + '-sse2': {'STREAMOCL_CPU_ISA': 'sse2'}}
  endif
  foreach title, settings : variants
    test(title, program, env: test_env + settings, protocol: 'tap', suite: 'compiler', timeout: 300)
  endforeach
endforeach
