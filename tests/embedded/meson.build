if get_option('b_sanitize') != 'none' or meson.is_cross_build()
  subdir_done()
endif

# The test links these two again, with streamocl-embedded.
launches_library = static_library('launches', 'launches.c', dependencies: test_support_dep)
launches = executable('launches', link_whole: launches_library, dependencies: test_support_dep)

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
  depends: [tool, cpu_driver, embedded_library, launches, examples['edges']],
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
