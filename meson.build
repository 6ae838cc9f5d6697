project(
  'wavetile',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWAVETILE_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wmissing-prototypes',
    '-Wformat=2',
    '-Wno-format-nonliteral',
    '-Wvla',
  ),
  language: 'c',
)

# Sources include each other by their path from here, as in "gen/spec.h".
root_include = include_directories('.')

# xxHash is inlined, so only its header is needed.
xxhash_dep = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
threads_dep = dependency('threads')
dl_dep = cc.find_library('dl', required: false)

subdir('templates')
subdir('gen')
subdir('runtime')
subdir('tools')

cmocka_dep = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka_dep.found()
  subdir('tests')
endif
