tensorfile_dep = declare_dependency(
  link_with: static_library(
    'tensorfile',
    files('read.c', 'write.c'),
    dependencies: [gen_dep, jansson_dep],
  ),
  dependencies: [gen_dep, jansson_dep],
)
