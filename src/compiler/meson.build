subdir('builtins')
subdir('frontend')
subdir('spirv')
subdir('backend')

# In the compiler process.
compiler_sources = files(
  'check/instrument.cpp',
  'embed.cpp',
  'fusion/cells.cpp',
  'fusion/fuse.cpp',
  'fusion/inlining.cpp',
  'fusion/members.cpp',
  'fusion/parameters.cpp',
  'fusion/rows.cpp',
  'fusion/stencil.cpp',
  'fusion/stencil_step.cpp',
  'operations/bodies.cpp',
  'operations/calls.cpp',
  'pointers.cpp',
  'stride_loops.cpp',
  'sub_groups.cpp',
  'sum_loop.cpp',
  'target_machine.cpp',
  'waits.cpp',
) + builtin_sources + frontend_sources + backend_sources
compiler_sources += spirv_rewriter_sources + spirv_import_sources

server_sources = files('server/host.cpp', 'server/limits.cpp', 'server/server.cpp')
# What server/limits.cpp defines.
server_link_args = ['-Wl,--wrap=__assert_fail', '-Wl,--wrap=_ZN5clang22isStackNearlyExhaustedEv']

# In the host.
client_sources = files(
  'client/build.cpp',
  'client/cache_entry.cpp',
  'client/generate.cpp',
  'client/kernel.cpp',
  'client/local_size.c',
  'client/module.cpp',
  'client/operations.cpp',
  'client/parts.cpp',
  'client/printf_render.cpp',
  'client/record.cpp',
  'client/specialiser.cpp',
  'client/spirv.cpp',
)
# Likewise, but not in libstreamocl-embedded.
process_sources = files(
  'client/ask.cpp',
  'client/pool.cpp',
  'client/process.cpp',
  'client/sources.cpp',
  'client/translator.cpp',
)

# In both.
protocol_sources = files(
  'frontend/dependencies.cpp',
  'frontend/features.cpp',
  'frontend/options.cpp',
  'hwcap.c',
  'kernel_ir.cpp',
  'operations/names.cpp',
  'protocol/channel.cpp',
  'target.cpp',
) + spirv_reader_sources
