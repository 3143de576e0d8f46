verilator = find_program(
  'verilator',
  version: '>=5',
  required: get_option('verilator'),
  disabler: true,
)
drivers_dir = get_option('libdir') / 'streamocl'

fpga_library = static_library(
  'fpga',
  files(
    'parameters.c',
    'rtl/bench.c',
    'rtl/checker.c',
    'rtl/dram.c',
    'rtl/model_1.c',
    'settings.c',
    'system.c',
    'uio.c',
    'xdma.c',
  ),
  implicit_include_directories: false,
  dependencies: [machine_dep, gmodule],
  gnu_symbol_visibility: 'hidden',
)
fpga_dep = declare_dependency(link_with: fpga_library, dependencies: machine_dep)

streamfpga_driver = shared_module(
  'streamocl-streamfpga',
  'driver.c',
  name_prefix: '',
  dependencies: fpga_dep,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: drivers_dir,
)

rtl_parameters = executable(
  'streamocl-rtl-parameters',
  'print_parameters.c',
  dependencies: fpga_dep,
  install: true,
)

subdir('rtl')

# The driver looks for the default machines' models beside itself.
model_options = {
  'name_prefix': '',
  'link_args': get_option('bundle') ? ['-static-libstdc++'] : [],
  'install': true,
  'install_dir': drivers_dir,
}
default_model = shared_module('streamfpga-model', dependencies: model_dep, kwargs: model_options)
version_1_model = shared_module(
  'streamfpga-model-1',
  dependencies: model_1_dep,
  kwargs: model_options,
)

if not machine_dep.found()
  subdir_done()
endif

# The RTL is installed for board designs, and with the rest for models of other machines.
rtl_dir = get_option('datadir') / 'streamocl/streamfpga'
install_subdir('hw', install_dir: rtl_dir)
install_data('rtl/exports.map', 'rtl/model.cpp', 'rtl/model.h', install_dir: rtl_dir / 'rtl')
install_data('rtl/verilate', install_dir: rtl_dir / 'rtl', install_mode: 'rwxr-xr-x')

configure_file(
  input: 'streamocl-verilate.in',
  output: 'streamocl-verilate',
  configuration: {'SOURCES': meson.current_source_dir(), 'CLANG': llvm_bindir / 'clang++'},
)
install_data(
  configure_file(
    input: 'streamocl-verilate.in',
    output: 'installed-verilate',
    configuration: {'SOURCES': '..' / rtl_dir, 'CLANG': llvm_bindir / 'clang++'},
  ),
  rename: 'streamocl-verilate',
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
