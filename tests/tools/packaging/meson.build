test(
  'packaging',
  executable('test-install', 'test_install.c', dependencies: cli_test_dep),
  depends: [libwavetile, man_page, sim_library],
  env: runtime_test_env,
  suite: 'packaging',
  timeout: 1800,
)
