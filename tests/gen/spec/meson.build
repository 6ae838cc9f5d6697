spec_fixture = static_library('spec-fixture', 'fixture.c', dependencies: [test_support_dep, gen_dep])
foreach name : ['attention', 'errors', 'fuzz', 'manual', 'meaning', 'operands', 'outputs']
  test(
    'spec-' + name,
    executable(
      'test-spec-' + name,
      'test_@0@.c'.format(name),
      link_with: spec_fixture,
      dependencies: [test_support_dep, gen_dep],
    ),
    env: test_env,
    suite: 'spec',
  )
endforeach
