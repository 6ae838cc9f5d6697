// docs/language.md says what the parser does.
#include <string.h>

#include "gen/spec/words.h"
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
    assert_true(count >= 8);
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
    for (int i = 0; i < WT_INDEX_COUNT; i++)
        assert_contains(text, test_format("`%s`", wt_index_names[i]));
    for (int i = 0; i < wt_option_words.count; i++)
        assert_contains(text, test_format("`%s=", wt_option_words.name(i)));
    for (int i = 0; i < WT_TARGET_COUNT; i++)
        assert_contains(text, wt_targets[i].name);
    const char *settings = strstr(refusal("schedule unheard_of=1", NULL).message, " are ") + 5;
    for (int length; (length = (int)strcspn(settings, ",")); settings += strspn(settings, ", ")) {
        assert_contains(text, test_format("`%.*s=", length, settings));
        settings += length;
    }
}

// Each word in the second column of the types' table is a spelling of one in the first.
static void every_spelling_works(void **state) {
    (void)state;
    int count = 0;
    const char *row = strstr(manual(), "| `f64` | `fp64`");
    for (; *row == '|'; row = strchr(row, '\n') + 1) {
        const char *middle = strchr(row + 1, '|'), *end = strchr(middle + 1, '|');
        const char *types = test_format("%.*s", (int)(middle - row), row);
        for (const char *word = strchr(middle, '`'); word < end; count++) {
            int length = (int)strcspn(++word, "`");
            wt_spec spec = parse(test_format("in x %.*s[]\n" GEMM, length, word), NULL);
            assert_contains(types, test_format("`%s`", wt_types[spec.parameters[0].type].name));
            wt_spec_free(&spec);
            word = strchr(word + length + 1, '`');
        }
    }
    assert_true(count >= 20);
}

static void every_packed_type_is_drawn(void **state) {
    (void)state;
    const char *text = manual(), *drawing = next_block(&text, "layout");
    for (int i = 0; i < WT_TYPE_COUNT; i++)
        if (wt_types[i].bits < 8)
            assert_contains(drawing, wt_types[i].name);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_parses),       cmocka_unit_test(the_error_shown_is_real),
        cmocka_unit_test(every_word_is_listed),       cmocka_unit_test(every_spelling_works),
        cmocka_unit_test(every_packed_type_is_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
