test(
  'page',
  import('python').find_installation('python3'),
  args: files('test_page.py'),
  depends: [wavetile_program, compile_helper, sim_library],
  env: test_env,
  suite: 'cli',
  timeout: 300,
)
