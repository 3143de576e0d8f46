clang = find_program(llvm_bindir / 'clang')
llvm_extract = find_program(llvm_bindir / 'llvm-extract')
clang_headers = run_command(clang, '-print-resource-dir', check: true).stdout().strip() / 'include'
libclc = dependency('libclc', native: true).get_variable('libexecdir') / 'nvptx64--.bc'

builtin_bitcode = []
foreach name : ['maths', 'wrapped_maths', 'fused_maths', 'mended_maths', 'image']
  builtin_bitcode += custom_target(
    input: 'library' / name + '.cl',
    output: name + '.bc',
    depfile: name + '.d',
    command: [
      clang, '-target', 'nvptx64--', '-nogpulib', '-cl-std=CL1.2', '-O1', '-ffp-contract=off',
      '-Xclang', '-cl-ext=+cl_khr_fp16', '-fno-builtin', '-fno-jump-tables',
      device_warnings, '-emit-llvm', '-c',
      '-MD', '-MF', '@DEPFILE@', '@INPUT@', '-o', '@OUTPUT@',
    ],
  )
endforeach

# What SLEEF provides on the targets that have it.
from_libclc = [
  'a?(sin|cos|tan)h?', '(sin|cos)pi', 'atan2', 'exp(2|10|m1)?', 'log(2|10|1p)?', 'pow', 'cbrt', 'hypot',
  'erfc?', 'lgamma',
]
builtin_bitcode += custom_target(
  input: libclc,
  output: 'libclc.bc',
  command: [
    llvm_extract, '--recursive', '--rglob=.',
    '--rfunc=^_Z[0-9](@0@)[fd]+$'.format('|'.join(from_libclc)),
    '@INPUT@', '-o', '@OUTPUT@',
  ],
)

builtin_sources = files(
  'address_space.cpp',
  'approximate.cpp',
  'atomic.cpp',
  'bits.cpp',
  'conversion.cpp',
  'expand.cpp',
  'geometric.cpp',
  'image.cpp',
  'integer.cpp',
  'library.cpp',
  'maths.cpp',
  'relational.cpp',
  'sub_group.cpp',
  'vector.cpp',
  'work_group.cpp',
)
builtin_sources += custom_target(
  input: ['embedded.S', 'library/prelude.cl', builtin_bitcode],
  output: 'embedded.o',
  command: cc.cmd_array() + [
    '-c', '-I', meson.current_build_dir(), '-I', meson.current_source_dir(),
    '-I', clang_headers, '@INPUT0@', '-o', '@OUTPUT@',
  ],
)
