# It is libcuda.so.1, so the runtime finds it as it would the real one.
mock_cuda = shared_library('cuda', 'mock.c', include_directories: root_include, soversion: 1)

foreach name, needs : {
  'commands': [cli_test_dep],
  'driver': [rig_dep, declare_dependency(link_with: mock_cuda)],
}
  test(
    'cuda-' + name,
    executable('test-cuda-' + name, 'test_@0@.c'.format(name), dependencies: needs),
    depends: [wavetile_program, compile_helper, mock_cuda],
    env: test_env,
    suite: 'cuda',
    timeout: 300,
  )
endforeach
