# A program and two libraries. streamocl-compiler is the process that holds Clang, LLVM and Polly.
# libstreamocl-compiler is the host's side of it, with util and the analysis that runs at enqueue.
# libstreamocl holds the rest, and exports only OpenCL's entry points.

llvm_wanted = get_option('llvm')
llvm_config_name = llvm_wanted == '' ? 'llvm-config-19' : 'llvm-config-' + llvm_wanted
if llvm_wanted.contains('/')
  llvm_config = find_program(llvm_wanted)
else
  # Meson knows no suffix that is newer than itself.
  llvm_config = find_program(llvm_config_name, required: meson.is_cross_build())
endif
if not llvm_config.found()
  llvm_found = dependency(
    'llvm',
    method: 'config-tool',
    version: llvm_wanted == '' ? [] : ['>=' + llvm_wanted, '<@0@.999'.format(llvm_wanted)],
  )
  llvm_config = find_program(llvm_found.get_variable(configtool: 'bindir') / 'llvm-config')
endif

llvm_version = run_command(llvm_config, '--version', check: true).stdout().strip()
if llvm_version.version_compare('<19')
  error('LLVM @0@ is too old. Install 19 or newer, and name it with -Dllvm.'.format(llvm_version))
endif
summary('LLVM', llvm_version)

# Its programs run during the build.
llvm_bindir = run_command(
  meson.is_cross_build() ? find_program(llvm_config_name, native: true) : llvm_config, '--bindir',
  check: true,
).stdout().strip()
# For scripts and tests.
configure_file(input: 'llvm-bindir.in', output: 'llvm-bindir', configuration: {'path': llvm_bindir})
llvm_libdir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
llvm_includedir = run_command(llvm_config, '--includedir', check: true).stdout().strip()
llvm_components = ['x86codegen', 'aarch64codegen', 'passes', 'linker', 'irreader', 'bitwriter',
                   'option', 'lto', 'coverage', 'frontenddriver', 'frontendhlsl', 'windowsdriver',
                   'native', 'riscvasmparser', 'riscvcodegen', 'nvptxcodegen']
clang_components = ['CodeGen', 'Frontend', 'Driver', 'Parse', 'Sema', 'Serialization', 'Analysis',
                    'APINotes', 'Edit', 'ASTMatchers', 'AST', 'Lex', 'Basic', 'Support']
if llvm_version.version_compare('>=22')
  clang_components += ['Options', 'AnalysisLifetimeSafety']
endif

llvm_archives = ['libPolly.a', 'libPollyISL.a']
foreach component : clang_components
  llvm_archives += 'libclang@0@.a'.format(component)
endforeach
llvm_link_args = ['-L' + llvm_libdir]
foreach archive : llvm_archives
  if not fs.is_file(llvm_libdir / archive)
    error('There is no @0@ in @1@. Clang and Polly are needed as static libraries.'.format(
      archive, llvm_libdir,
    ))
  endif
  llvm_link_args += '-l:' + archive
endforeach
llvm_link_args += run_command(
  llvm_config, '--link-static', '--libs', llvm_components, check: true,
).stdout().split()

# The archive by name, and after its users, since Meson ends with a plain -lstdc++.
static_cpp_library = ['-l:libstdc++.a']

llvm_headers = declare_dependency(
  compile_args: ['-isystem' + llvm_includedir, '-isystem' + llvm_includedir / 'polly'],
)
llvm = declare_dependency(
  link_args: llvm_link_args + static_cpp_library,
  dependencies: [
    dependency('zlib', static: get_option('bundle')),
    dependency('libzstd', static: get_option('bundle')),
    llvm_headers,
    threads,
    libm,
  ],
)
# All that the host may link: ISL, and LLVM's containers, hashes and names for processors.
llvm_support = declare_dependency(
  link_args: ['-L' + llvm_libdir, '-l:libPollyISL.a'] + run_command(
    llvm_config, '--link-static', '--libs', 'support', 'targetparser', check: true,
  ).stdout().split() + static_cpp_library,
  dependencies: [llvm_headers, threads, libm],
)

# Parsing these takes three quarters of the time that a C++ file needs, so they are precompiled. They
# are listed here and not in a header: Clang records the path of each file that it precompiles, and a
# path into this clone would keep ccache from serving any other. The one that Meson is given does not
# count as a system header, so it is one without code to warn about.
precompiled_header = llvm_includedir / 'llvm/Support/DataTypes.h'
precompiled_args = []
if get_option('b_pch')
  foreach header : [
    'ADT/PostOrderIterator', 'ADT/StringExtras', 'Analysis/AliasAnalysis', 'Analysis/LoopInfo',
    'Analysis/ScalarEvolutionExpressions', 'Analysis/TargetTransformInfo', 'Analysis/ValueTracking',
    'Analysis/VectorUtils', 'IR/Dominators', 'IR/IRBuilder', 'IR/InstIterator', 'IR/IntrinsicInst',
    'IR/Module', 'IR/PassManager', 'IR/PatternMatch', 'Support/FormatVariadic',
    'Target/TargetMachine', 'Transforms/Utils/BasicBlockUtils', 'Transforms/Utils/Cloning',
    'Transforms/Utils/Local', 'Transforms/Utils/LoopUtils',
  ]
    precompiled_args += '-includellvm/@0@.h'.format(header)
  endforeach
  if cpp.get_id() == 'clang'
    precompiled_args += ['-fpch-instantiate-templates', '-Xclang', '-fno-pch-timestamp']
  endif
endif

subdir('text')
subdir('util')
subdir('compiler')
subdir('analysis')
subdir('offload')

private_link_args = ['-static-libgcc', '-Wl,--gc-sections', '-Wl,--build-id']

protocol_library = static_library(
  'protocol',
  protocol_sources,
  include_directories: internal_include,
  dependencies: [glib, llvm_headers],
  gnu_symbol_visibility: 'inlineshidden',
)

compiler_program = executable(
  'streamocl-compiler',
  ['compiler_main.cpp', 'util/build_id.c'] + server_sources + compiler_sources + derive_sources
  + offload_sources,
  include_directories: internal_include,
  link_with: [protocol_library, offload_library],
  dependencies: [glib, llvm],
  cpp_pch: precompiled_header,
  cpp_args: precompiled_args,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: server_link_args + derive_link_args + private_link_args,
  install: true,
  install_dir: get_option('libdir') / 'streamocl',
)
write_id = [find_program('compiler/client/write-id'), llvm_bindir / 'llvm-readelf', '@INPUT@']
compiler_id = custom_target(
  input: compiler_program,
  output: 'compiler_id.c',
  command: write_id,
  capture: true,
)

source_id = custom_target(
  output: 'source_id.c',
  depfile: 'source_id.d',
  command: [find_program('embedded/write-source-id'), '@OUTPUT@', '@DEPFILE@', '@SOURCE_ROOT@'],
)

# What it links is hidden, so that other copies in the process cannot clash with it.
# A process loads one library of a name, so installations that differ must name it differently.
compiler_library = shared_library(
  'streamocl-compiler-@0@-llvm@1@@2@'.format(
    meson.project_version(), llvm_version.split('.')[0], get_option('bundle') ? '-bundled' : '',
  ),
  util_sources + client_sources + process_sources + analysis_sources + offload_client_sources,
  ['embedded/embedder.cpp', compiler_id, source_id],
  include_directories: internal_include,
  link_whole: protocol_library,
  dependencies: [glib, text_dep, llvm_support],
  gnu_symbol_visibility: 'inlineshidden',
  link_language: 'cpp',
  link_args: private_link_args + [
    '-Wl,-z,nodelete',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  install: true,
  install_dir: get_option('libdir') / 'streamocl',
)
# For installed programs that use both libraries.
program_rpath = '$ORIGIN/../@0@:$ORIGIN/../@0@/streamocl'.format(get_option('libdir'))

compiler_dep = declare_dependency(
  link_with: compiler_library,
  include_directories: internal_include,
  dependencies: [glib, text_dep, threads, libm],
)

subdir('lldg')
subdir('scheduler')
subdir('core')
subdir('api')
