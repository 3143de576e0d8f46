if not verilator.found() or not machine_dep.found() or meson.is_cross_build()
  message('streamfpga cannot simulate its RTL: that needs Verilator and a native build.')
  verilated_dep = disabler()
  model_dep = disabler()
  model_1_dep = disabler()
  subdir_done()
endif

verilator_root = run_command(verilator, '--getenv', 'VERILATOR_ROOT', check: true).stdout().strip()
verilator_include = include_directories(
  verilator_root / 'include',
  verilator_root / 'include/vltstd',
  is_system: true,
)

# For the code that Verilator wrote.
verilated_options = ['warning_level=0', 'werror=false', 'optimization=2', 'b_sanitize=none']
verilated_dep = declare_dependency(
  link_with: static_library(
    'verilated',
    verilator_root / 'include/verilated.cpp',
    verilator_root / 'include/verilated_threads.cpp',
    include_directories: verilator_include,
    override_options: verilated_options,
    gnu_symbol_visibility: 'hidden',
  ),
  include_directories: verilator_include,
  dependencies: threads,
)

# The paths are relative to the build folder, so that ccache finds the same code in every clone.
verilate = find_program('verilate')
hw_search = [
  '-y', '@SOURCE_ROOT@/drivers/streamfpga/hw',
  '-y', '@SOURCE_ROOT@/drivers/streamfpga/hw/core',
]

design_options = {
  'output': ['Vmachine.cpp', 'Vmachine.h'],
  'depfile': 'Vmachine.d',
  'command': [verilate, '@OUTPUT0@', '--parameters', '@INPUT@', hw_search],
}
design_library_options = {
  'dependencies': verilated_dep,
  # Each core's code is there once more, so small code is also fast code.
  'override_options': verilated_options + ['optimization=s'],
  'gnu_symbol_visibility': 'hidden',
}
wiring_dep = declare_dependency(
  sources: files('model.cpp'),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  dependencies: verilated_dep,
)
machine_top = files('../hw/stream_machine.sv')

default_parameters = custom_target(
  output: 'default.parameters',
  command: rtl_parameters,
  capture: true,
)
default_design = custom_target(input: [default_parameters, machine_top], kwargs: design_options)
model_dep = declare_dependency(
  sources: default_design[1],
  include_directories: include_directories('.'),
  link_with: static_library('design', default_design, kwargs: design_library_options),
  dependencies: wiring_dep,
)

subdir('version-1')
