rig_dep = declare_dependency(
  link_with: static_library('rig', 'rig.c', dependencies: [test_support_dep, runtime_dep]),
  dependencies: [test_support_dep, runtime_dep],
)

# A program that links the library needs the same sanitizers.
runtime_test_env = test_env
sanitizers = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
runtime_test_env.set('WAVETILE_TEST_CC', ' '.join(cc.cmd_array() + sanitizers))

# Each test, and the functions of libc that it stands in for.
foreach name, wrapped : {
  'abi': [],
  'api': [],
  'cache': ['write', 'rename'],
  'compiler': [],
  'devices': [],
  'interpreter': [],
  'launch': ['malloc', 'calloc', 'realloc', 'open_memstream', 'pthread_mutex_lock'],
  'production': [],
  'programs': [],
  'select': [],
  'serving': [],
  'signature': [],
  'tuning': [],
}
  link_args = []
  foreach function : wrapped
    link_args += '-Wl,--wrap=' + function
  endforeach
  test(
    'runtime-' + name,
    executable(
      'test-' + name,
      'test_' + name + '.c',
      name == 'programs' ? selftest_cases : [],
      dependencies: [rig_dep, jansson_dep],
      link_args: link_args,
    ),
    depends: [compile_helper, libwavetile, sim_library, wavetile_program],
    env: runtime_test_env,
    suite: 'runtime',
    timeout: 90,
  )
endforeach
