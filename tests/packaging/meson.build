test(
  'scripts',
  system_python,
  args: ['-B', files('test_scripts.py')],
  env: python_env,
  protocol: 'tap',
  suite: 'packaging',
  timeout: 300,
)

# It builds a clone with the default options, so it says nothing about any other kind of build.
if get_option('b_sanitize') == 'none' and not meson.is_cross_build()
  test(
    'install',
    system_python,
    args: ['-B', files('test_install.py')],
    env: test_env + {'PYTHONPATH': python_env['PYTHONPATH']}, # ccache must keep its folder
    protocol: 'tap',
    suite: 'packaging',
    priority: 2,
    timeout: 1800,
  )
endif
