reference_fixture = static_library(
  'reference-fixture',
  'fixture.c',
  dependencies: [test_support_dep, reference_dep],
)

foreach name : ['attention', 'formats', 'inputs', 'operands', 'outputs', 'values', 'verdicts']
  test(
    'reference-' + name,
    executable(
      'test-reference-' + name,
      'test_@0@.c'.format(name),
      link_with: [reference_fixture, spec_fixture],
      dependencies: [test_support_dep, reference_dep],
    ),
    env: test_env,
    suite: 'reference',
  )
endforeach
