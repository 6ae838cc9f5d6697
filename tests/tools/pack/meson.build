test(
  'pack',
  import('python').find_installation('python3'),
  args: files('test_pack.py'),
  depends: [wavetile_program, compile_helper, sim_library],
  env: test_env,
  suite: 'pack',
  timeout: 300,
)
