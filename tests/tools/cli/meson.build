cli_test_dep = declare_dependency(
  link_with: static_library('cli-test', 'program.c', dependencies: [test_support_dep, jansson_dep]),
  dependencies: [test_support_dep, jansson_dep, codeobject_dep],
)

disguised_simulator = shared_library(
  'disguised',
  'disguise.c',
  include_directories: root_include,
  link_with: sim_library,
)

faulty_gpu = shared_library(
  'faulty',
  'disguise.c',
  'faulty_gpu.c',
  include_directories: root_include,
  link_with: sim_library,
  dependencies: cc.find_library('dl', required: false),
)

foreach name : ['usage', 'files', 'compile', 'run', 'source', 'tune']
  test(
    'cli-' + name,
    executable('test-cli-' + name, 'test_@0@.c'.format(name), dependencies: cli_test_dep),
    depends: [wavetile_program, compile_helper, disguised_simulator],
    env: test_env,
    suite: 'cli',
    timeout: 300,
  )
endforeach

test(
  'cli-selftest',
  executable(
    'test-cli-selftest',
    'test_selftest.c',
    selftest_cases,
    dependencies: [cli_test_dep, gen_dep, math_dep],
  ),
  depends: [wavetile_program, compile_helper, disguised_simulator, faulty_gpu],
  env: test_env,
  suite: 'cli',
  timeout: 600,
)

test(
  'cli-safetensors',
  import('python').find_installation('python3'),
  args: files('test_safetensors.py'),
  depends: [wavetile_program, compile_helper, sim_library],
  env: test_env,
  suite: 'cli',
  timeout: 300,
)
