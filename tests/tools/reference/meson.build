foreach name : ['formats', 'values', 'verdicts']
  test(
    'reference-' + name,
    executable(
      'test-reference-' + name,
      'test_@0@.c'.format(name),
      link_with: spec_fixture,
      dependencies: [test_support_dep, reference_dep],
    ),
    env: test_env,
    suite: 'reference',
  )
endforeach
