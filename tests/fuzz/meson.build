# scripts/fuzz builds these. Each compiles its parser again, with coverage and the sanitisers, and
# takes whatever else that needs from the ordinary build.
compiler_archive = static_library(
  'compiler-archive',
  objects: compiler_library.extract_all_objects(recursive: true),
  build_by_default: false,
)
compiler_parts = declare_dependency(
  link_with: [compiler_archive, protocol_library],
  dependencies: [text_dep, llvm_support],
)

fuzzers = {
  'binary': [files('../../src/compiler/client/module.cpp'), compiler_parts],
  'cache_entry': [text_sources + util_sources, []],
  'cpu_object': [
    files(
      '../../drivers/cpu/debugger.c',
      '../../drivers/cpu/executable.c',
      '../../drivers/cpu/loader.c',
      '../../drivers/cpu/relocation.c',
      '../../drivers/cpu/symbols.c',
    ),
    declare_dependency(include_directories: include_directories('../../drivers/cpu')),
  ],
  'options': [files('../../src/compiler/frontend/options.cpp'), compiler_parts],
  'settings': [text_sources + util_sources, []],
  'spirv': [spirv_reader_sources + spirv_rewriter_sources, []],
}
if machine_dep.found()
  machine = '../../drivers/stream_machine'
  fuzzers += {
    'machine_description': [text_sources + files(machine / 'description.c'), machine_dep],
    'machine_object': [files(machine / 'elf_file.c', machine / 'linker.c'), machine_dep],
  }
endif

fuzz_args = ['-g1', '-O1', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
foreach name, parts : fuzzers
  executable(
    'fuzz_' + name,
    name + '.c',
    parts[0],
    c_args: fuzz_args,
    cpp_args: fuzz_args,
    link_args: fuzz_args + ['-Wl,--build-id'],
    include_directories: [internal_include, test_include],
    dependencies: [glib, libyaml, libm, parts[1]],
    build_by_default: false,
  )
endforeach
