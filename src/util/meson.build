util_sources = files(
  'affinity.c',
  'build_id.c',
  'cache.c',
  'config_file.c',
  'log.c',
  'settings.c',
  'settings_parse.c',
  'spelling.c',
)
