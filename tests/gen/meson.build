foreach name : ['hopper', 'instructions', 'planner', 'shortlist', 'tuning']
  test(
    'gen-' + name,
    executable('test-gen-' + name, 'test_@0@.c'.format(name), dependencies: [test_support_dep, gen_dep]),
    env: test_env,
    suite: 'gen',
  )
endforeach
