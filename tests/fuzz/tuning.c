// A tuning file is refused at a line, or each entry can be found, and is planned or refused.
#include "gen/tuning.h"
#include "tests/fuzz/fuzz.h"

long fuzz_accepted;

static void use_entry(const wt_tuning_entry *entry) {
    wt_spec spec;
    wt_plan plan;
    wt_diagnostic diagnostic;
    const char *key = entry->problem.spec;
    REQUIRE(wt_spec_parse(key, strlen(key), NULL, &spec, &diagnostic));
    char *again = wt_tuning_key(&spec, entry->problem.target);
    REQUIRE(strcmp(again, key) == 0);
    free(again);
    if (wt_tuning_plan(entry, &spec, &plan, &diagnostic))
        REQUIRE(wt_plan_cost(&plan, entry->problem.sizes, entry->problem.cus) > 0);
    else
        require_cause(&diagnostic);
    wt_spec_free(&spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    wt_tuning tuning;
    wt_diagnostic diagnostic;
    if (!wt_tuning_parse((const char *)data, size, &tuning, &diagnostic)) {
        require_cause(&diagnostic);
        REQUIRE(diagnostic.at.line >= 1 && (size_t)diagnostic.at.line <= size + 1);
        return 0;
    }
    fuzz_accepted++;
    REQUIRE(tuning.last_line < size);
    for (int i = 0; i < tuning.section_count; i++)
        REQUIRE(tuning.sections[i].end <= tuning.last_line);
    for (int i = 0; i < tuning.entry_count; i++) {
        const wt_tuning_entry *entry = &tuning.entries[i];
        REQUIRE(entry->start < entry->comment && entry->comment <= entry->end && entry->end < size);
        REQUIRE(wt_tuning_find(&tuning, &entry->problem) == entry);
        use_entry(entry);
    }
    wt_tuning_free(&tuning);
    return 0;
}
