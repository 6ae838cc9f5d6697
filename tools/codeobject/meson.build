codeobject_dep = declare_dependency(
  link_with: static_library(
    'codeobject',
    'codeobject.c',
    'cubin.c',
    'disassembly.c',
    'loop.c',
    'metadata.c',
    'mfma.c',
    'target.c',
    include_directories: root_include,
    dependencies: [libelf_dep, msgpack_dep],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: root_include,
)
