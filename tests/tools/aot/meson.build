foreach name, needs : {
  'bundle': [cli_test_dep],
  'families': [test_support_dep, aot_dep, harness_dep, declare_dependency(link_with: trial)],
  'names': [test_support_dep, aot_dep],
  'table': [test_support_dep, aot_dep],
}
  test(
    'aot-' + name,
    executable('test-aot-' + name, 'test_@0@.c'.format(name), dependencies: needs),
    depends: [wavetile_program, sim_library],
    env: runtime_test_env,
    suite: 'aot',
    timeout: 900,
  )
endforeach
