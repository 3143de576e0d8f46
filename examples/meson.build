host_args = ['-DCL_TARGET_OPENCL_VERSION=120']
host_dep = declare_dependency(
  link_with: static_library('host', 'host.c', c_args: host_args, dependencies: [glib, icd_loader]),
  compile_args: host_args,
  include_directories: include_directories('.'),
  dependencies: [glib, icd_loader, libm],
)

examples = {}
foreach name : ['align', 'edges']
  examples += {name: executable(name, name + '.c', fs.copyfile(name + '.cl'), dependencies: host_dep)}
endforeach

subdir('driver')
subdir('mpi')
executable('smooth', 'smooth.c', include_directories: public_include, dependencies: icd_loader)
