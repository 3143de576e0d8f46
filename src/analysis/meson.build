# In the compiler process.
derive_sources = files(
  'derive/accesses.cpp',
  'derive/affine_kernel.cpp',
  'derive/delinearise.cpp',
  'derive/derive.cpp',
  'derive/graph.cpp',
  'derive/guards.cpp',
  'derive/polly.cpp',
  'derive/prepare.cpp',
  'derive/scop.cpp',
  'derive/subscripts.cpp',
)

# What derive/scop.cpp counts.
derive_link_args = []
foreach function : ['isl_ctx_next_operation', 'isl_malloc_or_die', 'isl_calloc_or_die']
  derive_link_args += '-Wl,--wrap=' + function
endforeach

# In the host.
analysis_sources = files(
  'analysis.cpp',
  'checker.c',
  'explain.cpp',
  'flow/bytes.cpp',
  'flow/flow.cpp',
  'footprint.c',
  'inspect/inspect.cpp',
  'inspect/loop_tests.cpp',
  'inspect/ranges.cpp',
  'service.cpp',
  'specialise/closed_form.cpp',
  'specialise/enclose.cpp',
  'specialise/integers.cpp',
  'specialise/merge.cpp',
  'specialise/path.cpp',
  'specialise/piece.cpp',
  'specialise/project.cpp',
  'specialise/reals.cpp',
  'specialise/region.cpp',
  'specialise/specialise.cpp',
  'specialise/stride.cpp',
  'specialise/table.cpp',
  'specialise/trace.cpp',
)
