test(
  'import-log',
  executable('test-import-log', 'test_log.c', dependencies: [cli_test_dep, gen_dep]),
  depends: [wavetile_program, compile_helper, sim_library],
  env: test_env,
  suite: 'import',
  timeout: 300,
)

test(
  'import-formula',
  import('python').find_installation('python3'),
  args: files('test_formula.py'),
  depends: [wavetile_program, compile_helper, sim_library],
  env: test_env,
  suite: 'import',
  timeout: 300,
)
