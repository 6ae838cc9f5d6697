# What a generated launcher holds a copy of.
launcher_text = custom_target(
  input: files(
    '../../gen/record.h',
    '../../runtime/interpreter.h',
    '../../runtime/interval.h',
    'launcher/packed.h',
    'launcher/table.h',
    'launcher/state.h',
    'launcher/hip.h',
    '../../runtime/tensor_maps.h',
    'launcher/cuda.h',
    'launcher/load.h',
    'launcher/launch.h',
  ),
  output: 'launcher_text.c',
  command: [
    executable('embed', 'embed.c', c_args: '-D_GNU_SOURCE', native: true),
    '@OUTPUT@',
    '@INPUT@',
  ],
)

aot_dep = declare_dependency(
  link_with: static_library(
    'aot',
    files('bundle.c', 'depfile.c', 'header.c', 'members.c', 'source.c', 'thresholds.c'),
    launcher_text,
    dependencies: runtime_dep,
  ),
  dependencies: runtime_dep,
)
