test_include = include_directories('.')
test_env = {
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'OCL_ICD_VENDORS': meson.project_build_root() / 'vendors',
  'STREAMOCL_CACHE_DIR': meson.current_build_dir() / 'cache',
}

# `scripts/test --setup checked`
add_test_setup('checked', env: {'STREAMOCL_CHECK': '1'}, timeout_multiplier: 10)

subdir('support')
subdir('text')
subdir('util')
subdir('driver')
subdir('compiler')
subdir('backend')
subdir('analysis')
subdir('api')
subdir('scheduler')
subdir('fusion')
subdir('spirv')
subdir('limits')
subdir('contract')
subdir('clients')
subdir('cuda')
subdir('simdev')
subdir('streamfpga')
if get_option('b_sanitize') == 'none' and cc.get_id() == 'clang'
  subdir('sanitizers')
  subdir('fuzz')
endif

# For other tests that use the clients' harness.
python_env = test_env + {
  'PYTHONPATH': meson.current_source_dir() / 'clients',
  'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
}
subdir('chaining')
subdir('debug')
subdir('offload')
subdir('tool')
subdir('embedded')
subdir('packaging')
