# Opcodes are found through a linker section, so the library must be linked whole. Results must not
# depend on which operations the compiler fuses.
sim_core_dep = declare_dependency(
  link_whole: static_library(
    'sim-core',
    'banks.c',
    'checks/checks.c',
    'checks/coherence.c',
    'checks/lds_shadow.c',
    'checks/twin.c',
    'checks/waits.c',
    'device.c',
    'dispatch.c',
    'fault.c',
    'isa/control.c',
    'isa/cross_lane.c',
    'isa/decode.c',
    'isa/floats.c',
    'isa/lds.c',
    'isa/mfma.c',
    'isa/scalar.c',
    'isa/scalar_memory.c',
    'isa/syntax.c',
    'isa/transfer.c',
    'isa/vector.c',
    'isa/vector_compare.c',
    'isa/vector_convert.c',
    'isa/vector_float.c',
    'isa/vector_integer.c',
    'isa/vector_memory.c',
    'launch.c',
    'memory.c',
    'module.c',
    'profile.c',
    'spin.c',
    'wave.c',
    'workgroup.c',
    c_args: ['-ffp-contract=off', '-fno-math-errno'],
    dependencies: [codeobject_dep, math_dep, threads_dep, xxhash_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  dependencies: [codeobject_dep, math_dep, threads_dep],
)

subdir('timing')

sim_library_sources = files(
  'hip/allocations.c',
  'hip/devices.c',
  'hip/event.c',
  'hip/extension.c',
  'hip/graph.c',
  'hip/kernels.c',
  'hip/state.c',
  'hip/stream.c',
)

# -Bsymbolic keeps its calls to itself from reaching a real HIP in the same process. It is never
# unloaded, since the devices and their memory live in it.
sim_library = shared_library(
  'wavetile-sim',
  sim_library_sources,
  dependencies: sim_timing_dep,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-Bsymbolic', '-Wl,-z,nodelete'],
  install: true,
)
install_headers('wavetile_sim.h', 'wavetile_timing.h')
