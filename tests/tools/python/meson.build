foreach name : ['numpy', 'torch']
  test(
    'python-' + name,
    import('python').find_installation('python3'),
    args: files('test_@0@.py'.format(name)),
    depends: [libwavetile, compile_helper, sim_library],
    env: test_env,
    suite: 'python',
    timeout: 900,
  )
endforeach
