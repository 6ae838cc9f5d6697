foreach name : ['cu', 'chip', 'timeline', 'bench']
  test(
    'timing-' + name,
    executable(
      'test-timing-' + name,
      'test_@0@.c'.format(name),
      'prediction.c',
      dependencies: [sim_rig_dep, cli_test_dep],
    ),
    depends: [wavetile_program, compile_helper, disguised_simulator],
    env: test_env,
    suite: 'timing',
    timeout: 120,
  )
endforeach

test(
  'timing-calibrate',
  import('python').find_installation('python3'),
  args: files('test_calibrate.py'),
  depends: [wavetile_program, sim_library, calibration_predictor],
  env: peers_env,
  suite: 'timing',
  timeout: 120,
)
