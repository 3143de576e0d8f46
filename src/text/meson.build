# The library, the drivers and the tools each link a hidden copy of what they use from here.
text_sources = files('file.c', 'json.c', 'yaml_loader.c')

text_library = static_library(
  'text',
  text_sources,
  include_directories: internal_include,
  dependencies: [glib, libyaml],
  gnu_symbol_visibility: 'hidden',
)
text_dep = declare_dependency(link_with: text_library, dependencies: glib)
