page_dep = declare_dependency(
  link_with: static_library(
    'page',
    files(
      'banks.c',
      'html.c',
      'lanes.c',
      'loop.c',
      'page.c',
      'roofline.c',
      'style.c',
      'timeline.c',
    ),
    dependencies: [harness_dep, jansson_dep, math_dep],
  ),
  dependencies: [harness_dep, jansson_dep, math_dep],
)
