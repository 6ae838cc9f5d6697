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
subdir('aot')
subdir('cli')
if not meson.is_subproject()
  subdir('bench')
endif

wavetile_program = executable(
  'wavetile',
  cli_sources,
  dependencies: cli_deps,
  link_depends: compile_helper, # so that a build which runs the program has it
  install: true,
)

subdir('packaging')
