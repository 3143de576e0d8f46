# In the host too.
spirv_reader_sources = files('capabilities.c', 'grammar.c', 'words.c')
spirv_rewriter_sources = files('fold.c', 'legalise.c', 'rewrite.c')
spirv_import_sources = files(
  'address_spaces.cpp',
  'atomics.cpp',
  'groups.cpp',
  'import.cpp',
  'instructions.cpp',
  'local_variables.cpp',
  'loop_tests.cpp',
  'stand_ins.cpp',
  'translator.cpp',
)
