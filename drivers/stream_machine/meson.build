riscv_gcc = find_program('riscv64-unknown-elf-gcc', required: false, disabler: true)
if not riscv_gcc.found()
  message('The stream machine is left out: it needs the libgcc of riscv64-unknown-elf-gcc.')
  machine_dep = disabler()
  riscv_clang = disabler()
  subdir_done()
endif

libgcc = run_command(
  riscv_gcc, '-march=rv32im', '-mabi=ilp32', '-print-libgcc-file-name',
  check: true,
).stdout().strip()

riscv_clang = [
  find_program(llvm_bindir / 'clang'), '--target=riscv32-unknown-elf', '-march=rv32ima_zfinx',
  '-std=c17', '-O2', '-ffreestanding', '-ffp-contract=off',
] + device_warnings

firmware = custom_target(
  input: files('firmware/firmware.ld', 'firmware/start.S', 'firmware/memory.c', 'firmware/real.c'),
  output: 'firmware.elf',
  depend_files: 'firmware/records.h',
  command: riscv_clang + [
    '-nostdlib', '-fuse-ld=lld', '-Wl,--strip-debug,--nmagic', '-T', '@INPUT@', libgcc,
    '-o', '@OUTPUT@',
  ],
)

machine_files = custom_target(
  input: ['embedded.S', 'machines/default.yaml', 'machines/version-1.yaml', firmware],
  output: 'embedded.o',
  command: cc.cmd_array() + [
    '-c', '-I', meson.current_build_dir(), '-I', meson.current_source_dir(), '@INPUT0@',
    '-o', '@OUTPUT@',
  ],
)

machine_sources = files(
  'batch.c',
  'controller.c',
  'description.c',
  'device.c',
  'elf_file.c',
  'fault.c',
  'heap.c',
  'lifetimes.c',
  'linker.c',
  'mirror.c',
  'plan.c',
  'slots.c',
  'split.c',
  'steps.c',
  'window.c',
)

machine_include = [internal_include, include_directories('..')]
machine_library = static_library(
  'machine',
  machine_sources,
  machine_files,
  implicit_include_directories: false,
  include_directories: machine_include,
  dependencies: text_dep,
  gnu_symbol_visibility: 'hidden',
)
machine_dep = declare_dependency(
  link_with: machine_library,
  include_directories: machine_include,
  dependencies: glib,
)

install_subdir('machines', install_dir: get_option('datadir') / 'streamocl')
