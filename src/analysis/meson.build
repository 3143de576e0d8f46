analysis_sources = files(
  'analysis.cpp',
  'checker.c',
  'derive/accesses.cpp',
  'derive/derive.cpp',
  'derive/graph.cpp',
  'derive/guards.cpp',
  'derive/polly.cpp',
  'derive/prepare.cpp',
  'derive/stored.cpp',
  'derive/stride_loops.cpp',
  'derive/subscripts.cpp',
  'explain.cpp',
  'footprint.c',
  'specialise/closed_form.cpp',
  'specialise/integers.cpp',
  'specialise/merge.cpp',
  'specialise/path.cpp',
  'specialise/piece.cpp',
  'specialise/plan.cpp',
  'specialise/project.cpp',
  'specialise/reals.cpp',
  'specialise/region.cpp',
  'specialise/specialise.cpp',
  'specialise/stride.cpp',
  'specialise/trace.cpp',
)

# What derive/polly.cpp counts.
analysis_link_args = []
foreach function : ['isl_ctx_next_operation', 'isl_malloc_or_die', 'isl_calloc_or_die']
  analysis_link_args += '-Wl,--wrap=' + function
endforeach
