import_dep = declare_dependency(
  link_with: static_library(
    'import',
    files('call.c', 'flags.c', 'hints.c', 'kernel.c', 'log.c', 'print.c'),
    dependencies: gen_dep,
  ),
  dependencies: gen_dep,
)
