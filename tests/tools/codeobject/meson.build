test(
  'codeobject',
  executable('test-codeobject', 'test_codeobject.c', dependencies: [sim_rig_dep, codeobject_dep]),
  env: test_env,
  suite: 'codeobject',
  timeout: 120,
)
