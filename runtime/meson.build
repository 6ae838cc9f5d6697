rtc_sources = files('files.c', 'hiprtc.c', 'locate.c', 'rtc.c')
driver_sources = files('hip.c')
cuda_flag = '-DWT_CUDA=@0@'.format(get_option('cuda').allowed().to_int())
if get_option('cuda').allowed()
  rtc_sources += files('nvrtc.c')
  driver_sources += files('cuda.c')
endif

libwavetile = both_libraries(
  'wavetile',
  rtc_sources,
  driver_sources,
  files(
    'build.c',
    'cache.c',
    'cache_claim.c',
    'cache_folder.c',
    'compiler.c',
    'context.c',
    'error.c',
    'image.c',
    'kernel.c',
    'launch.c',
    'parallel.c',
    'prepare.c',
    'process.c',
    'substitute.c',
    'tuning.c',
  ),
  include_directories: root_include,
  dependencies: [xxhash_dep, threads_dep, dl_dep],
  c_args: cuda_flag,
  link_whole: gen_lib,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
  install: true,
)

compile_helper = executable(
  'wavetile-compile',
  rtc_sources,
  'helper.c',
  include_directories: root_include,
  dependencies: dl_dep,
  # A sanitizer here would only slow down LLVM. The in-process tests cover the same code.
  c_args: [cuda_flag, '-fno-sanitize=all'],
  link_args: '-fno-sanitize=all',
  install: true,
)

# For our tools and tests: the static library, with the generator and runtime/internal.h.
runtime_dep = declare_dependency(
  link_with: libwavetile.get_static_lib(),
  include_directories: root_include,
  dependencies: [threads_dep, dl_dep],
)
