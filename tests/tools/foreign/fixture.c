#include "tests/tools/foreign/fixture.h"

#include <stdlib.h>
#include <string.h>

int compile_kernels(void **state) {
    (void)state;
    test_result result = test_shell(
        "cd '%s' && for arch in gfx942 gfx950; do clang-22 -O2 -x hip --offload-arch=$arch "
        "--cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib '%s' -o $arch.co || exit; "
        "done",
        test_scratch_path(""), test_source_path("tests/tools/foreign/kernels.hip"));
    fputs(result.err, stderr);
    return result.status;
}

const char *write_description(const char *text) {
    char *json = strdup(text);
    assert_non_null(json);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    const char *path = test_scratch_path("launch.json");
    test_write_file(path, json, strlen(json));
    free(json);
    return path;
}
