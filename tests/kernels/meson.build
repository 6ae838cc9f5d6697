trial = static_library('trial', 'draw.c', 'trial.c', dependencies: [test_support_dep, harness_dep])
foreach name : [
  'attention',
  'attention_property',
  'batch_last',
  'codes',
  'edges',
  'epilogue',
  'epilogue_property',
  'examples',
  'main_loop',
  'property',
  'quantised_property',
  'sharing',
  'wgmma',
]
  test(
    'kernels-' + name,
    executable(
      'test-kernels-' + name,
      'test_@0@.c'.format(name),
      link_with: trial,
      dependencies: [test_support_dep, harness_dep, cc.find_library('m')],
    ),
    env: test_env,
    suite: 'kernels',
    timeout: 1800,
    priority: 1,
  )
endforeach

# The first links the simulator, which would be taken for the GPU's driver in the second.
foreach name, needs : {
  'functions': [sim_rig_dep, reference_dep],
  'functions_on_gpu': [test_support_dep, harness_dep, declare_dependency(link_with: trial)],
}
  test(
    'kernels-' + name,
    executable('test-kernels-' + name, 'test_@0@.c'.format(name), 'bounds.c', dependencies: needs),
    env: test_env,
    suite: 'kernels',
    timeout: 1800,
  )
endforeach

sweep = static_library('sweep', 'sweep.c', dependencies: [test_support_dep, harness_dep])
foreach name : ['combinations', 'porting', 'shapes']
  test(
    'kernels-' + name,
    executable(
      'test-kernels-' + name,
      'test_@0@.c'.format(name),
      link_with: [sweep, trial],
      dependencies: [test_support_dep, harness_dep],
    ),
    env: test_env,
    suite: 'kernels',
    timeout: 1800,
    priority: 1,
  )
endforeach
