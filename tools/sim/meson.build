sim_core_dep = declare_dependency(
  link_with: static_library(
    'sim-core',
    'banks.c',
    'device.c',
    dependencies: [codeobject_dep, math_dep, threads_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  dependencies: [codeobject_dep, math_dep, threads_dep],
)
