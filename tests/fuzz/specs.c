// A spec is refused with a cause, or goes through the planner and the emitter.
#include "gen/generate.h"
#include "gen/text.h"
#include "tests/fuzz/fuzz.h"

long fuzz_accepted;

static char *printed(const wt_spec *spec) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    wt_spec_print(out, "", spec);
    return wt_close_text(out, &text);
}

static void read_back(const wt_spec *spec) {
    wt_spec again;
    wt_diagnostic diagnostic;
    char *first = printed(spec);
    REQUIRE(wt_spec_parse(first, strlen(first), NULL, &again, &diagnostic));
    char *second = printed(&again);
    REQUIRE(strcmp(first, second) == 0);
    free(first);
    free(second);
    wt_spec_free(&again);
}

static void generate(const wt_spec *spec, const wt_target *target) {
    static wt_plan plans[WT_MAX_VARIANTS];
    static wt_record record;
    wt_request request = {.spec = spec, .target = target, .cus = target->default_cus};
    wt_diagnostic diagnostic;
    int count = wt_plan_variants(&request, plans, &diagnostic);
    if (count == 0)
        require_cause(&diagnostic);
    for (int i = 0; i < count; i++) {
        wt_fact facts[WT_MAX_FACTS];
        wt_plan_facts(&plans[i], facts);
        wt_record_make(spec, &plans[i], &record);
        REQUIRE(record.launch_count > 0 && record.launch_count <= WT_RECORD_MAX_LAUNCHES &&
                record.term_count <= WT_RECORD_MAX_TERMS &&
                record.argument_count <= WT_RECORD_MAX_ARGUMENTS);
        char *source = wt_emit(spec, &plans[i]);
        REQUIRE(source && strstr(source, record.launches[0].entry));
        free(source);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    wt_spec spec;
    wt_diagnostic diagnostic;
    if (!wt_spec_parse(text, size, NULL, &spec, &diagnostic)) {
        char shown[2048];
        require_cause(&diagnostic);
        wt_diagnostic_render(shown, sizeof shown, &diagnostic, "x.wt", text, size);
        for (const char *c = shown; *c; c++)
            REQUIRE(*c == '\n' || (*c >= ' ' && *c <= '~'));
        return 0;
    }
    fuzz_accepted++;
    read_back(&spec);
    generate(&spec, &wt_targets[size % WT_TARGET_COUNT]); // one blank more is another target
    wt_spec_free(&spec);
    return 0;
}
