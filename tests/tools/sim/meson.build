sim_rig_dep = declare_dependency(
  link_with: [static_library('sim-rig', 'rig.c', dependencies: test_support_dep), sim_library],
  dependencies: [test_support_dep, math_dep, dl_dep],
)

foreach name : ['checks', 'expressions', 'gemm', 'hip', 'lanes', 'mfma', 'peer_idioms', 'settings', 'workgroups']
  test(
    'sim-' + name,
    executable('test-sim-' + name, 'test_' + name + '.c', dependencies: sim_rig_dep),
    env: test_env,
    suite: 'sim',
    timeout: 120,
  )
endforeach

# These reach below HIP's API.
foreach name : ['damage', 'tables']
  test(
    'sim-' + name,
    executable('test-sim-' + name, 'test_' + name + '.c', dependencies: [sim_rig_dep, sim_core_dep]),
    env: test_env,
    suite: 'sim',
    timeout: 120,
  )
endforeach
