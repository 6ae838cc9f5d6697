gen_lib = static_library(
  'gen',
  files(
    'diagnostic.c',
    'functions.c',
    'target.c',
    'types.c',
  ),
  include_directories: root_include,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
gen_dep = declare_dependency(link_with: gen_lib, include_directories: root_include)
