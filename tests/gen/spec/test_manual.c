// docs/language.md says what the parser does.
#include <string.h>

#include "gen/target.h"
#include "tests/gen/spec/fixture.h"

static const char *manual(void) {
    return test_read_file(test_source_path("docs/language.md"), NULL);
}

// The next block that is marked as this language, or NULL.
static const char *next_block(const char **text, const char *language) {
    const char *fence = test_format("```%s\n", language), *start = strstr(*text, fence);
    if (!start)
        return NULL;
    start += strlen(fence);
    *text = strstr(start, "\n```");
    return test_format("%.*s", (int)(*text - start), start);
}

static void every_example_parses(void **state) {
    (void)state;
    int count = 0;
    for (const char *text = manual(), *example; (example = next_block(&text, "wt")); count++)
        canonical(example, NULL);
    assert_true(count >= 4);
}

static void the_error_shown_is_real(void **state) {
    (void)state;
    const char *text = manual(), *shown = next_block(&text, "text");
    const char *spec = "kernel x\n" OPERANDS "in bias f32[n]\n\n"
                       "out d bf16[m,n] = gleu(dot(a, b) + bias)";
    wt_diagnostic error = refusal(spec, NULL);
    char rendered[1024];
    wt_diagnostic_render(rendered, sizeof rendered, &error, "linear.wt", spec, strlen(spec));
    assert_string_equal(rendered, shown);
}

static void every_word_is_listed(void **state) {
    (void)state;
    const char *text = manual();
    for (int i = 0; i < WT_TYPE_COUNT; i++)
        assert_contains(text, test_format("`%s`", wt_types[i].name));
    for (int i = 0; i < WT_FUNCTION_COUNT; i++)
        assert_contains(text, test_format("`%s(", wt_functions[i].name));
    for (int i = 0; i < WT_TARGET_COUNT; i++)
        assert_contains(text, wt_targets[i].name);
    const char *settings = strstr(refusal("schedule unheard_of=1", NULL).message, " are ") + 5;
    for (int length; (length = (int)strcspn(settings, ",")); settings += strspn(settings, ", ")) {
        assert_contains(text, test_format("`%.*s=", length, settings));
        settings += length;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_parses),
        cmocka_unit_test(the_error_shown_is_real),
        cmocka_unit_test(every_word_is_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
