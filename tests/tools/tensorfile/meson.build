test(
  'tensorfile',
  executable('test-tensorfile', 'test_tensorfile.c', dependencies: [test_support_dep, tensorfile_dep]),
  env: test_env,
  suite: 'tensorfile',
)
