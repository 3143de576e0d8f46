# The core and its FPU by themselves.
single_core = {
  'ISSUE_WIDTH': 1, 'LOCAL_KIB': 16, 'CODE_KIB': 8, 'ADDRESS_BITS': 31,
  'JUMP_CYCLES': 2, 'MULTIPLY_CYCLES': 2, 'DIVIDE_CYCLES': 34,
  'FLOAT_CYCLES': 3, 'FLOAT_DIVIDE_CYCLES': 28, 'LOCAL_LOAD_CYCLES': 2,
}
core_variants = {
  'default': single_core + {
    'ISSUE_WIDTH': 2, 'JUMP_CYCLES': 3, 'MULTIPLY_CYCLES': 5, 'DIVIDE_CYCLES': 35,
    'FLOAT_CYCLES': 5, 'FLOAT_DIVIDE_CYCLES': 31,
  },
  'single': single_core,
  # As on an iCE40, with the serial multiplier.
  'small': single_core + {
    'LOCAL_KIB': 1, 'CODE_KIB': 1, 'ADDRESS_BITS': 25,
    'MULTIPLY_CYCLES': 34, 'FLOAT_CYCLES': 36, 'FLOAT_DIVIDE_CYCLES': 29,
  },
  # Units that have to wait with their results.
  'slow': single_core + {
    'JUMP_CYCLES': 3, 'MULTIPLY_CYCLES': 4, 'DIVIDE_CYCLES': 37,
    'FLOAT_CYCLES': 4, 'FLOAT_DIVIDE_CYCLES': 33, 'LOCAL_LOAD_CYCLES': 4,
  },
}

foreach variant, parameters : core_variants
  design = 'V' + variant
  overrides = []
  macros = ['-DDESIGN=' + design, '-DDESIGN_HEADER="@0@.h"'.format(design)]
  foreach name, value : parameters
    overrides += '-G@0@=@1@'.format(name, value)
    macros += '-D@0@=@1@'.format(name, value)
  endforeach

  verilated_core = custom_target(
    input: 'traced_core.sv',
    output: [design + '.cpp', design + '.h'],
    depfile: design + '.d',
    command: [verilate, '@OUTPUT0@', '@INPUT@', hw_search, overrides],
  )
  bench = static_library(
    'bench_' + variant,
    ['bench.cpp', 'operands.c', verilated_core[1]],
    cpp_args: macros,
    link_with: static_library(
      design,
      verilated_core,
      dependencies: verilated_dep,
      override_options: verilated_options,
    ),
    dependencies: [glib, verilated_dep],
  )

  foreach name, sources : {'float': [], 'lockstep': ['random_program.c']}
    test(
      'core-@0@-@1@'.format(name, variant),
      executable(
        'test_@0@_@1@'.format(name, variant),
        ['test_@0@.c'.format(name), sources],
        c_args: macros + ['-ffp-contract=off'],
        include_directories: include_directories('../../simdev'),
        link_with: bench,
        dependencies: [simulator_dep, libm],
      ),
      args: '--seed=R02S00000001000000020000000300000004',
      protocol: 'tap',
      suite: 'streamfpga',
      timeout: 120,
    )
  endforeach
endforeach
