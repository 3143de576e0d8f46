test(
  'offload',
  system_python,
  args: ['-B', files('test_offload.py')],
  depends: [tool, cpu_driver, simdev_driver],
  env: python_env,
  protocol: 'tap',
  suite: 'offload',
  timeout: 900,
)
