foreach name : ['description', 'launch']
  test(
    'foreign-' + name,
    executable(
      'test-foreign-' + name,
      'test_@0@.c'.format(name),
      'fixture.c',
      dependencies: [test_support_dep, foreign_dep],
    ),
    depends: [wavetile_program, sim_library],
    env: test_env,
    suite: 'foreign',
  )
endforeach
