# The design for descriptions without `version: 2`. Its files have the same names as the default's.
parameters_1 = custom_target(
  input: '../../../stream_machine/machines/version-1.yaml',
  output: 'version-1.parameters',
  command: [rtl_parameters, '@INPUT@'],
  capture: true,
)
design_1 = custom_target(
  'design-1',
  input: [parameters_1, machine_top],
  kwargs: design_options,
)
model_1_dep = declare_dependency(
  sources: design_1[1],
  include_directories: include_directories('.'),
  link_with: static_library('design-1-code', design_1, kwargs: design_library_options),
  dependencies: wiring_dep,
)
