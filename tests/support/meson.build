test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    'support.c',
    include_directories: root_include,
    dependencies: [cmocka_dep, threads_dep],
  ),
  include_directories: root_include,
  dependencies: [cmocka_dep, threads_dep],
)
