pack_dep = declare_dependency(
  link_with: static_library(
    'pack',
    files('checkpoint.c', 'config.c', 'convert.c', 'layer.c', 'spec.c'),
    dependencies: [runtime_dep, tensorfile_dep],
  ),
  dependencies: [runtime_dep, tensorfile_dep],
)
