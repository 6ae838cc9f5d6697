// Whatever a log holds, what is imported from it is a good spec.
#include "tests/fuzz/fuzz.h"
#include "tools/import/log.h"

long fuzz_accepted;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static import_log log;
    FILE *in = fmemopen((void *)data, size, "r");
    REQUIRE(in && import_read(in, (import_fp8)(size % 3), &log));
    fclose(in);
    for (int i = 0; i < log.problem_count; i++)
        require_cause(&log.problems[i].cause);
    fuzz_accepted += log.kernel_count + log.problem_count > 0 || log.ambiguous.line;
    if (log.kernel_count > 0) {
        char *text = import_spec(&log);
        wt_spec spec;
        wt_diagnostic diagnostic;
        REQUIRE(text &&
                wt_spec_parse(text, strlen(text), log.kernels[0]->name, &spec, &diagnostic));
        wt_spec_free(&spec);
        free(text);
    }
    import_free(&log);
    return 0;
}
