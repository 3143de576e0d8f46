# Debian's packages of PyOpenCL and OpenCV serve the system's Python only.
system_python = find_program('/usr/bin/python3', 'python3')

foreach name : [
  'cache_faults', 'compiler_process', 'driver_kit', 'mpi', 'neighbours', 'opencv', 'piglit',
  'programs', 'pyopencl',
]
  test(
    name,
    system_python,
    args: ['-B', files('test_@0@.py'.format(name))],
    # The clients' own caches would hide changes to the compiler.
    env: test_env + {
      'OPENCV_OPENCL_CACHE_ENABLE': '0',
      'PYOPENCL_NO_CACHE': '1',
      'XDG_CACHE_HOME': meson.current_build_dir() / 'cache',
    },
    protocol: 'tap',
    suite: 'clients',
    priority: 1,
    timeout: 900,
  )
endforeach
