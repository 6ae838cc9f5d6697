reference_dep = declare_dependency(
  link_with: static_library(
    'reference',
    files(
      'attention_inputs.c',
      'attention_pass.c',
      'compare.c',
      'compute.c',
      'dot.c',
      'epilogue.c',
      'estimate.c',
      'formats.c',
      'functions.c',
      'inputs.c',
      'lengths.c',
      'operand.c',
      'pass.c',
      'problem.c',
      'reduction.c',
      'sequences.c',
      'softmax.c',
    ),
    dependencies: [runtime_dep, math_dep, threads_dep],
    override_options: ['optimization=2'], # nearly every test of a kernel waits for it
  ),
  dependencies: [runtime_dep, math_dep, threads_dep],
)
