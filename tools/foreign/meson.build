foreign_dep = declare_dependency(
  link_with: static_library(
    'foreign',
    'arguments.c',
    'compare.c',
    'description.c',
    'fields.c',
    'files.c',
    'job.c',
    dependencies: [codeobject_dep, jansson_dep, math_dep],
  ),
  dependencies: [codeobject_dep],
)
