# Alone in its folder, which tests put on the loader's path.
cuda_stand_in = shared_library(
  'cuda',
  'stand_in.c',
  soversion: '1',
  include_directories: [public_include, include_directories('../../../drivers')],
  dependencies: glib,
)
cuda_stand_in_folder = meson.current_build_dir()
