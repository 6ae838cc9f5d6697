calibration_predictor = executable(
  'predictor',
  'predictor.c',
  dependencies: [sim_timing_dep, foreign_dep],
)
