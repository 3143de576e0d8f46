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
    # ccache must keep its folder, and be given the same commands.
    env: test_env + {
      'PYTHONPATH': python_env['PYTHONPATH'],
      'LLVM_VERSION': llvm_version.split('.')[0],
      'WERROR': get_option('werror').to_string(),
    },
    protocol: 'tap',
    suite: 'packaging',
    priority: 2,
    timeout: 1800,
  )
endif
