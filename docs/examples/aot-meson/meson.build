project('aot-meson', 'c', meson_version: '>=1.0.0')

kernels = custom_target(
  input: 'kernels.wt',
  output: ['kernels.c', 'kernels.h'],
  command: [
    find_program('wavetile'),
    ['aot', '@INPUT@', '--arch', 'gfx90a,gfx942,gfx950', '-o', '@OUTDIR@/kernels'],
  ],
)

if get_option('simulator')
  hip = dependency('wavetile-sim')
else
  rocm = get_option('rocm')
  hip = declare_dependency(
    compile_args: ['-D__HIP_PLATFORM_AMD__', '-isystem', rocm / 'include'],
    dependencies: meson.get_compiler('c').find_library('amdhip64', dirs: rocm / 'lib'),
  )
endif

executable('linear', 'main.c', kernels, dependencies: hip)
