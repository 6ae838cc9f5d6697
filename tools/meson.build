math_dep = cc.find_library('m', required: false)
jansson_dep = dependency('jansson')
libelf_dep = dependency('libelf')
msgpack_dep = dependency('msgpack-c', 'msgpack')

subdir('codeobject')
subdir('sim')
subdir('foreign')
subdir('calibration')
subdir('reference')
subdir('tensorfile')
subdir('harness')
subdir('import')
subdir('pack')
subdir('page')
subdir('cli')
subdir('bench')

wavetile_program = executable(
  'wavetile',
  cli_sources,
  dependencies: cli_deps,
)
