# libstreamocl-embedded: the objects of the two libraries and of the drivers, with three files in
# place of those that need an installation. This comes after the drivers.

embedded_archives = run_command(
  llvm_config, '--link-static', '--libfiles', 'support', 'targetparser', check: true,
).stdout().split() + [llvm_libdir / 'libPollyISL.a']
foreach name : static_names + ['stdc++', 'gcc', 'gcc_eh']
  archive = run_command(cpp.cmd_array(), '-print-file-name=lib@0@.a'.format(name), check: true)
  embedded_archives += archive.stdout().strip()
endforeach
foreach part : embedded_archives + [llvm_bindir / 'ld.lld']
  if not fs.is_file(part)
    message('libstreamocl-embedded is left out: it needs', part)
    embedded_library = disabler()
    subdir_done()
  endif
endforeach

embedded_parts = [
  streamocl_library.extract_objects(runtime_sources),
  compiler_library.extract_objects(util_sources + client_sources + analysis_sources),
  cpu_driver.extract_objects(cpu_core_sources),
  static_library(
    'embedding',
    ['drivers.c', 'no_compiler.cpp', 'objects.c', source_id],
    include_directories: [internal_include, include_directories('../../drivers')],
    dependencies: [glib, llvm_headers],
  ).extract_all_objects(recursive: false),
  protocol_library,
  text_library,
]
embedded_drivers = {'cpu': cpu_driver}
if machine_dep.found()
  embedded_drivers += {'simdev': simdev_driver, 'streamfpga': streamfpga_driver}
  embedded_parts += [machine_library, simulator_library, fpga_library]
endif
foreach name, driver : embedded_drivers
  embedded_parts += custom_target(
    input: driver.extract_objects('driver.c'),
    output: name + '.o',
    command: [
      llvm_bindir / 'llvm-objcopy', '--redefine-sym',
      'streamocl_driver_table=socl_@0@_driver'.format(name), '@INPUT@', '@OUTPUT@',
    ],
  )
endforeach

embedded_library = custom_target(
  input: embedded_parts,
  output: 'libstreamocl-embedded.a',
  command: [find_program('merge'), llvm_bindir, '@OUTPUT@', '@INPUT@', embedded_archives],
  install: true,
  install_dir: get_option('libdir'),
)

# Debian has SLEEF only as a shared library. The archive's users need not have it at all.
embedded_link_args = ['-Wl,--gc-sections', '-lm', '-pthread']
if not get_option('bundle')
  embedded_link_args += '-Wl,--push-state,--as-needed,-lsleef,--pop-state'
endif
import('pkgconfig').generate(
  name: 'streamocl-embedded',
  description: 'StreamOCL without a compiler, for the objects of streamocl compile --embed',
  libraries: [embedded_library] + embedded_link_args,
)
