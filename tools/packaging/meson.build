# What other projects see of wavetile, as a subproject or installed.

# These two folders hold links to the headers, whose own folders would hide libc's error.h and
# memory.h.
wavetile_dep = declare_dependency(
  link_with: libwavetile.get_shared_lib(),
  include_directories: include_directories('include'),
)
wavetile_sim_dep = declare_dependency(
  link_with: sim_library,
  include_directories: include_directories('simulator'),
)
meson.override_dependency('wavetile', wavetile_dep)
meson.override_dependency('wavetile-sim', wavetile_sim_dep)
meson.override_find_program('wavetile', wavetile_program)

install_headers('../../runtime/wavetile.h')
install_data(
  '../sim/hip/hip.h',
  rename: 'hip_runtime_api.h',
  install_dir: get_option('includedir') / 'wavetile-sim/hip',
)

# Each finds the prefix from its own place, so an installation may move. Meson's pkgconfig module
# does that only by an option, which a subproject cannot set. A folder outside the prefix is an
# absolute path, and then stays one.
libdir = get_option('libdir')
to_prefix = '../..'
foreach part : libdir.split('/')
  to_prefix = to_prefix / '..'
endforeach

foreach name : [
  'wavetile.pc',
  'wavetile-sim.pc',
  'wavetile-config.cmake',
  'wavetile-config-version.cmake',
]
  is_cmake = name.endswith('.cmake')
  here = is_cmake ? '${_wavetile_here}' / to_prefix : '${pcfiledir}' / to_prefix.substring(3)
  prefix = is_cmake ? '${_wavetile_prefix}' : '${prefix}'
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'prefix': libdir.startswith('/') ? get_option('prefix') : here,
      'bindir': prefix / get_option('bindir'),
      'includedir': prefix / get_option('includedir'),
      'libdir': prefix / libdir,
    },
    install_dir: libdir / (is_cmake ? 'cmake/wavetile' : 'pkgconfig'),
  )
endforeach

man_page = custom_target(
  output: 'wavetile.1',
  command: [find_program('man-page'), wavetile_program, files('help-to-roff.awk')],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
install_data(
  'completion.bash',
  rename: 'wavetile',
  install_dir: get_option('datadir') / 'bash-completion/completions',
)

# The examples of --help work from this folder as from a checkout.
manual = get_option('datadir') / 'doc/wavetile'
install_data('../../LICENSE', install_dir: manual)
install_subdir('../../docs', install_dir: manual)
