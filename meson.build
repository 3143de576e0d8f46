project(
  'streamocl',
  ['c', 'cpp'],
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: [
    'buildtype=release',
    'c_std=c17',
    'cpp_std=c++17',
    'cpp_eh=none',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSTREAMOCL_DRIVER_VERSION=2',
  '-DSOCL_VERSION="@0@"'.format(meson.project_version()),
  language: ['c', 'cpp'],
)
add_project_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', language: 'c')
# For the commands that compile code for devices.
device_warnings = ['-Wall', '-Wextra'] + (get_option('werror') ? ['-Werror'] : [])

fs = import('fs')
cc = meson.get_compiler('c')
cpp = meson.get_compiler('cpp')
glib = dependency('glib-2.0', include_type: 'system')
gmodule = dependency('gmodule-no-export-2.0', include_type: 'system')
libyaml = dependency('yaml-0.1')
jansson = dependency('jansson', include_type: 'system', static: get_option('bundle'))
threads = dependency('threads')
libm = cc.find_library('m')
icd_loader = dependency('OpenCL')
# The static libraries that GLib and libyaml come to.
static_names = ['glib-2.0', 'gmodule-2.0', 'pcre2-8', 'yaml']
if dependency('sysprof-capture-4', required: false).found() # which newer GLibs use
  static_names += 'sysprof-capture-4'
endif
if get_option('bundle')
  subdir('packaging/archive')
endif

public_include = include_directories('include')
internal_include = include_directories('include', 'src')

subdir('src')
subdir('vendors')
subdir('drivers/cpu')
subdir('drivers/cuda')
subdir('drivers/stream_machine')
subdir('drivers/simdev')
subdir('drivers/streamfpga')
subdir('src/embedded')
subdir('tools')

if get_option('tests')
  subdir('examples')
  subdir('benchmarks')
  subdir('tests')
endif
