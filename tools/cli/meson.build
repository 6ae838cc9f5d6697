cli_sources = files(
  'arguments.c',
  'cache.c',
  'compile.c',
  'describe.c',
  'doctor.c',
  'explain.c',
  'files.c',
  'gen.c',
  'main.c',
  'operands.c',
  'options.c',
  'report.c',
  'request.c',
  'run.c',
  'tensors.c',
)
cli_deps = [
  harness_dep,
  tensorfile_dep,
  jansson_dep,
  math_dep,
]
