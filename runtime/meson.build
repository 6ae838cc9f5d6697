hiprtc_sources = files('files.c', 'hiprtc.c', 'locate.c')

libwavetile = both_libraries(
  'wavetile',
  hiprtc_sources,
  files(
    'build.c',
    'cache.c',
    'cache_claim.c',
    'cache_folder.c',
    'compiler.c',
    'context.c',
    'error.c',
    'hip.c',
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
  link_whole: gen_lib,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  soversion: 0,
)

compile_helper = executable(
  'wavetile-compile',
  hiprtc_sources,
  'helper.c',
  include_directories: root_include,
  dependencies: dl_dep,
  # A sanitizer here would only slow down LLVM. The in-process tests cover the same code.
  c_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
)

# For users' programs: the shared library and <wavetile.h>.
wavetile_dep = declare_dependency(
  link_with: libwavetile.get_shared_lib(),
  include_directories: include_directories('.'),
)

# For our tools and tests: the static library, with the generator and runtime/internal.h.
runtime_dep = declare_dependency(
  link_with: libwavetile.get_static_lib(),
  include_directories: root_include,
  dependencies: [threads_dep, dl_dep],
)
