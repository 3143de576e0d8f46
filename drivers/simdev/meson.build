simulator_sources = files('core.c', 'decode.c', 'memory.c', 'operations.c', 'rings.c', 'simulator.c')
simulator_args = ['-ffp-contract=off', '-fno-math-errno']

simulator_library = static_library(
  'simulator',
  simulator_sources,
  c_args: simulator_args,
  dependencies: [machine_dep, libm],
  gnu_symbol_visibility: 'hidden',
)
simulator_dep = declare_dependency(link_with: simulator_library, dependencies: machine_dep)

simdev_driver = shared_module(
  'streamocl-simdev',
  'driver.c',
  name_prefix: '',
  dependencies: simulator_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'streamocl',
)
