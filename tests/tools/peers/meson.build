peers_env = test_env
peers_env.set('PYTHONPATH', meson.project_source_root())

foreach name : ['aiter_launches', 'results', 'sweep']
  test(
    'peers-' + name,
    import('python').find_installation('python3'),
    args: files('test_@0@.py'.format(name)),
    depends: [wavetile_program, sim_library],
    env: peers_env,
    suite: 'foreign',
    timeout: 600,
  )
endforeach
