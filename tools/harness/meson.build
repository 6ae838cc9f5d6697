# An installed program finds the simulator relative to itself, so the prefix may move.
library_from_program = '..' / get_option('libdir')

harness_dep = declare_dependency(
  link_with: static_library(
    'harness',
    files('bench.c', 'buffer.c', 'device.c', 'kernel.c', 'problem.c'),
    c_args: '-DWAVETILE_LIBRARY_FROM_PROGRAM="@0@"'.format(library_from_program),
    dependencies: [runtime_dep, codeobject_dep, reference_dep],
  ),
  dependencies: [runtime_dep, codeobject_dep, reference_dep],
)
