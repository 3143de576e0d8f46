# Finds SLEEF, and writes to names.h what maths.cpp needs to know of its functions' names.

sleef_package = dependency('sleef')
sleef_library = cc.find_library(
  'sleef',
  dirs: sleef_package.get_variable('libdir'),
  static: false, # kernels are linked at run time
)
# Only kernels call it, so the linker would drop it.
sleef = declare_dependency(link_args: '-Wl,--no-as-needed', dependencies: sleef_library)

sleef_has_prefixes = sleef_package.version().version_compare('<4')
sleef_fused = sleef_has_prefixes ? 'finz_' : ''
sleef_unfused = sleef_has_prefixes ? 'cinz_' : ''

# One function for each instruction set, since a build of SLEEF may leave any of them out.
sleef_samples = {
  'x86_64': [
    sleef_unfused + 'sinf1_u35purec',
    sleef_fused + 'sinf1_u35purecfma',
    sleef_fused + 'sinf4_u35avx2128',
    sleef_fused + 'sinf8_u35avx2',
    sleef_fused + 'sinf16_u35avx512f',
  ],
  'aarch64': [sleef_fused + 'sinf1_u35purecfma', sleef_fused + 'sinf4_u35advsimd'],
}
foreach sample : sleef_samples.get(host_machine.cpu_family(), [])
  if not cc.has_function('Sleef_' + sample, dependencies: sleef_library)
    error('Kernels need Sleef_@0@, which this SLEEF @1@ lacks.'.format(sample, sleef_package.version()))
  endif
endforeach

# Without a fused multiply-add, SLEEF 4 has no functions for AVX, and those for SSE2 only on request.
sleef_unfused_bits = 0
foreach sample, bits : {'sinf4_u35sse2': 128, 'sinf8_u35avx': 256}
  if not cc.has_function('Sleef_' + sleef_unfused + sample, dependencies: sleef_library)
    break
  endif
  sleef_unfused_bits = bits
endforeach

configure_file(
  output: 'names.h',
  configuration: {
    'SOCL_SLEEF_FUSED_PREFIX': '"@0@"'.format(sleef_fused),
    'SOCL_SLEEF_UNFUSED_PREFIX': '"@0@"'.format(sleef_unfused),
    'SOCL_SLEEF_UNFUSED_BITS': sleef_unfused_bits,
  },
)
