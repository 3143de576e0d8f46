if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif

# The tests link these again, with streamocl-embedded.
hosts = []
foreach name : ['constants', 'launches']
  objects = static_library(name, name + '.c', dependencies: test_support_dep)
  hosts += executable(name, link_whole: objects, dependencies: test_support_dep)
endforeach

embedded_path = [python_env['PYTHONPATH'], meson.current_source_dir() / '../tool']
embedded_test = {
  'env': python_env + {'PYTHONPATH': ':'.join(embedded_path)},
  'protocol': 'tap',
  'suite': 'embedded',
  'timeout': 600,
}
test(
  'embedded',
  system_python,
  args: ['-B', files('test_embedded.py')],
  depends: [tool, cpu_driver, embedded_library, hosts, examples['edges']],
  kwargs: embedded_test,
)
test(
  'embedded-hosts',
  system_python,
  args: ['-B', files('test_hosts.py')],
  depends: [tool, cpu_driver, embedded_library, hosts],
  kwargs: embedded_test,
)
test(
  'embedded-machine',
  system_python,
  args: ['-B', files('test_machine.py')],
  depends: [
    tool, simdev_driver, streamfpga_driver, default_model, embedded_library, examples['edges'],
  ],
  kwargs: embedded_test,
)
