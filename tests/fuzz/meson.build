has_libfuzzer = cc.get_id() == 'clang'

foreach name, parser_dep : {
  'cache': [runtime_dep, xxhash_dep],
  'logs': import_dep,
  'specs': gen_dep,
  'tensors': tensorfile_dep,
  'tuning': gen_dep,
}
  needs = [parser_dep, test_support_dep]
  test(
    'fuzz-' + name,
    find_program('run'),
    args: ['--replay', executable('replay-' + name, 'replay.c', name + '.c', dependencies: needs), name],
    depends: [wavetile_program, compile_helper],
    env: test_env,
    suite: 'fuzz',
  )
  if has_libfuzzer
    executable(
      'fuzz-' + name,
      name + '.c',
      dependencies: needs,
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endif
endforeach
