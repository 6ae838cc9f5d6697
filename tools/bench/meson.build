executable(
  'runtime-cost',
  'runtime_cost.c',
  c_args: '-DCOMPILE_HELPER="@0@"'.format(compile_helper.full_path()),
  dependencies: runtime_dep,
)

executable(
  'fit-planner',
  'fit_planner.c',
  dependencies: [gen_dep, dependency('jansson'), cc.find_library('m')],
)
