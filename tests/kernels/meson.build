trial = static_library('trial', 'draw.c', 'trial.c', dependencies: [test_support_dep, harness_dep])
foreach name : [
  'attention',
  'attention_property',
  'codes',
  'edges',
  'epilogue',
  'epilogue_property',
  'examples',
  'main_loop',
  'property',
  'quantised_property',
  'sharing',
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

test(
  'kernels-functions',
  executable('test-kernels-functions', 'test_functions.c', dependencies: [sim_rig_dep, reference_dep]),
  env: test_env,
  suite: 'kernels',
  timeout: 1800,
)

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
