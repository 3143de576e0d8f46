# In the compiler process. Only plan.cpp gains from its precompiled header.
offload_sources = files('plan.cpp')
host_files = custom_target(
  input: ['host/embedded.S', 'host/prologue.h', 'host/epilogue.c'],
  output: 'embedded.o',
  command: cc.cmd_array() + ['-c', '-I', meson.current_source_dir() / 'host', '@INPUT0@', '-o', '@OUTPUT@'],
)
offload_library = static_library(
  'offload',
  'flags.cpp',
  'kernel.cpp',
  'launch.cpp',
  'liveness.cpp',
  'nest.cpp',
  'parse.cpp',
  'polynomial.cpp',
  'rewrite.cpp',
  'translate.cpp',
  host_files,
  include_directories: internal_include,
  dependencies: [glib, llvm_headers],
  gnu_symbol_visibility: 'inlineshidden',
  override_options: 'optimization=0', # it builds in half the time, and Clang and ISL do the work
)

# Only so that the compiler and the linter see it.
static_library('offload-host', 'host/epilogue.c', dependencies: icd_loader, c_args: '-Wno-unused-function')

# In the host.
offload_client_sources = files('client.cpp')
