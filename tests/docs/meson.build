test(
  'docs',
  import('python').find_installation('python3'),
  args: files('test_docs.py'),
  depends: [wavetile_program, compile_helper, libwavetile, sim_library],
  env: runtime_test_env,
  suite: 'docs',
  timeout: 900,
)
