subdir('guard')
subdir('builtins')
subdir('frontend')
subdir('backend')

compiler_sources = files(
  'check/instrument.cpp',
  'hwcap.c',
  'operations/bodies.cpp',
  'operations/calls.cpp',
  'target.cpp',
  'waits.cpp',
) + guard_sources + builtin_sources + frontend_sources + backend_sources
