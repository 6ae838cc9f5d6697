test(
  'runtime-interpreter',
  executable('test-interpreter', 'test_interpreter.c', dependencies: test_support_dep),
  suite: 'runtime',
)
