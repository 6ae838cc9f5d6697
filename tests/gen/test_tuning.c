// Reading tuning files.
#include <stdlib.h>
#include <string.h>

#include "gen/arithmetic.h"
#include "gen/tuning.h"
#include "tests/support/support.h"

#define GEMM "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b)"
#define START "wavetile tuning 1\nspec " GEMM "\n"
#define TILE " schedule arch=gfx942 tile=64x64x64"
#define SQUARED                                                                                    \
    "kernel other_name\n in alpha f32\n in a f16[batch, k, m]\n in b f16[n, k]\n in bias f32[n]\n" \
    "hint m=1..128\n size k=512\n let y = (alpha * dot(a, b)) + bias # twice\n"                    \
    "out d f16[batch, m, n] = y * relu(y)\n"

static wt_diagnostic diagnostic;

static const char *sample(void) {
    return test_read_file(test_source_path("tests/gen/version-1.tuning"), NULL);
}

// The schedule that a file gives for a problem, "none", or why it does not fit.
static const char *look_up(const char *file, const char *spec_text, wt_target_id target, int cus,
                           const int64_t sizes[WT_K + 1]) {
    wt_tuning tuning;
    wt_spec spec;
    if (!wt_tuning_parse(file, strlen(file), &tuning, &diagnostic) ||
        !wt_spec_parse(spec_text, strlen(spec_text), NULL, &spec, &diagnostic))
        fail_msg("line %d: %s", diagnostic.at.line, diagnostic.message);
    char *key = wt_tuning_key(&spec, &wt_targets[target]), text[1024] = "none";
    wt_tuning_problem problem = {.spec = key, .target = &wt_targets[target], .cus = cus};
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        problem.sizes[index] = index <= WT_K ? sizes[index] : 1;
    const wt_tuning_entry *entry = wt_tuning_find(&tuning, &problem);
    wt_plan plan;
    if (entry && wt_tuning_plan(entry, &spec, &plan, &diagnostic)) {
        wt_schedule schedule = wt_plan_schedule(&plan);
        FILE *out = fmemopen(text, sizeof text, "w");
        wt_schedule_print(out, &schedule);
        fclose(out);
    } else if (entry) {
        snprintf(text, sizeof text, "%s", diagnostic.message);
    }
    free(key);
    wt_spec_free(&spec);
    wt_tuning_free(&tuning);
    return test_format("%s", text);
}

static const int64_t decode[] = {1, 16, 4096, 4096}, cube[] = {1, 4096, 4096, 4096},
                     batched[] = {8, 100, 300, 512};

static void expect_the_sample(const char *file) {
    assert_contains(look_up(file, GEMM, WT_GFX942, 304, decode),
                    "tile=16x32x512 waves=1x4 mfma=16x16x16 k_pack=2 split_k=2 wave_order=n "
                    "pipeline=streaming stream_k=off stages=1");
    assert_contains(look_up(file, GEMM, WT_GFX942, 38, decode),
                    "tile=64x64x64 waves=2x2 mfma=32x32x8 k_pack=2 split_k=1 wave_order=m "
                    "pipeline=interleave stream_k=on stages=1");
    assert_contains(look_up(file, GEMM, WT_GFX950, 256, cube),
                    "pipeline=ping_pong stream_k=off stages=2");
    assert_contains(look_up(file, SQUARED "schedule split_k=1", WT_GFX90A, 110, batched),
                    "arch=gfx90a tile=64x64x64");
}

static const char *replaced(const char *text, const char *old, const char *new) {
    const char *at = strstr(text, old);
    return at ? test_format("%.*s%s%s", (int)(at - text), text, new,
                            replaced(at + strlen(old), old, new))
              : text;
}

static void version_1_loads_however_it_was_saved(void **state) {
    (void)state;
    const char *file = sample();
    expect_the_sample(file);
    expect_the_sample(test_format("\xEF\xBB\xBF%s", replaced(file, "\n", "\r\n")));
    expect_the_sample(replaced(file, "\n", "\r"));
    expect_the_sample(replaced(file, " ", "\t "));
    expect_the_sample(replaced(file, "\n", " # spec; end \xC3\xA9\n\t\n"));
    expect_the_sample(replaced(file, "end\n", "end"));
    static const char *const words[][2] = {{"wavetile tuning", "Wavetile Tuning"},
                                           {"spec ", "Spec "},
                                           {"cus=", "CUs="},
                                           {"schedule ", "SCHEDULE "},
                                           {"\nend", "\nEND"}};
    for (int i = 0; i < WT_COUNT_OF(words); i++)
        expect_the_sample(replaced(file, words[i][0], words[i][1]));
}

static void only_the_same_problem_matches(void **state) {
    (void)state;
    const char *file = sample();
    assert_string_equal(look_up(file, GEMM, WT_GFX942, 303, decode), "none");
    assert_string_equal(look_up(file, GEMM, WT_GFX950, 304, decode), "none");
    assert_string_equal(look_up(file, GEMM, WT_GFX942, 304, (int64_t[]){1, 17, 4096, 4096}),
                        "none");
    assert_string_equal(look_up(file, GEMM " + 1", WT_GFX942, 304, decode), "none");
    assert_string_equal(look_up(file, GEMM "; schedule split_k=1", WT_GFX942, 304, decode), "none");
    assert_string_equal(look_up(file, SQUARED, WT_GFX90A, 110, batched), "none");
    assert_contains(look_up(file, GEMM "; schedule arch=gfx950 split_k=1", WT_GFX942, 304, decode),
                    "split_k=2");
}

static void a_line_cannot_override_the_spec_or_the_hardware(void **state) {
    (void)state;
    const char *file = START "cus=1 m=16 n=4096 k=4096 schedule arch=gfx942 tile=256x256x1024\n"
                             "spec " GEMM "; schedule split_k=1\n"
                             "cus=1 m=16 n=4096 k=4096" TILE " split_k=4\nend\n";
    assert_contains(look_up(file, GEMM, WT_GFX942, 1, decode), "LDS");
    assert_contains(look_up(file, GEMM "; schedule split_k=1", WT_GFX942, 1, decode), "split_k=1");
}

static bool loads(const char *text, size_t length) {
    wt_tuning tuning;
    bool loaded = wt_tuning_parse(text, length, &tuning, &diagnostic);
    wt_tuning_free(&tuning);
    return loaded;
}

static void attention_has_its_own_sizes(void **state) {
    (void)state;
    const char *format = "wavetile tuning 1\nspec in q f16[sq,h,d]; in k f16[sk,h/4,d]; size d=64; "
                         "out o f16[sq,h,d] = attention(q, k, k)\n"
                         "cus=304 h=8 sq=16 %s d=64 schedule arch=gfx942 tile=%s waves=4\nend\n";
    const char *file = test_format(format, "sk=4096", "16x64");
    wt_tuning tuning;
    assert_true(wt_tuning_parse(file, strlen(file), &tuning, &diagnostic));
    wt_tuning_problem problem = tuning.entries[0].problem;
    const int64_t sizes[WT_INDEX_COUNT] = {1, 1, 1, 1, 8, 16, 4096, 64, 1, 1, 1};
    assert_memory_equal(problem.sizes, sizes, sizeof sizes);
    assert_ptr_equal(wt_tuning_find(&tuning, &problem), tuning.entries);
    problem.sizes[WT_SK]++;
    assert_null(wt_tuning_find(&tuning, &problem));
    wt_tuning_free(&tuning);

    file = test_format(format, "", "16x64");
    assert_false(loads(file, strlen(file)));
    assert_contains(diagnostic.message, "one size of 1 or more for sk");
    file = test_format(format, "sk=4096", "16x64x64");
    assert_false(loads(file, strlen(file)));
    assert_contains(diagnostic.message, "(queries, keys)");
}

static void damage_is_refused_at_its_line(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int line;
        const char *message;
    } cases[] = {
        {"", 1, "not a tuning file"},
        {"m,n,k\n1,2,3\n", 1, "not a tuning file"},
        {"wavetile tuning\nend\n", 1, "not a tuning file"},
        {"wavetile tuning 1.5\nend\n", 1, "not a tuning file"},
        {"# new\r\nwavetile tuning 2 with more\nanything", 2, "has version 2"},
        {START, 2, "cut short"},
        {START "end\nend\n", 4, "only comments"},
        {START "<<<<<<< HEAD\nend\n", 3, "expected 'spec"},
        {START "spec in a bf17[m,k]\nend\n", 3, "bf17"},
        {START "cus=0 m=1 n=1 k=1" TILE "\nend\n", 3, "expected 'spec"},
        {START "cus=99999999999999999999 m=1 n=1 k=1" TILE "\nend\n", 3, "expected 'spec"},
        {START "cus=1 m=1 n=1 k=1\nend\n", 3, "expected 'spec"},
        {START "cus=1 m=1 n=1" TILE "\nend\n", 3, "size of 1 or more for k"},
        {START "cus=1 m=1..2 n=1 k=1" TILE "\nend\n", 3, "size of 1 or more for m"},
        {START "cus=1 batch=2 m=1 n=1 k=1" TILE "\nend\n", 3, "does not allow this batch"},
        {START "cus=1 m=1 n=1 k=1" TILE " wave=2x2\nend\n", 3, "wave"},
        {START "cus=1 m=1 n=1 k=1 schedule tile=64x64x64\nend\n", 3, "one target"},
        {START "cus=1 m=1 n=1 k=1 schedule arch=gfx942\nend\n", 3, "needs a tile"},
        {"wavetile tuning 1\ncus=1 m=1 n=1 k=1" TILE "\nend\n", 2, "no 'spec' line"},
        {START "cus=1 m=1 n=1 k=1" TILE "\nspec " GEMM "\ncus=1 k=1 n=1 m=1" TILE "\nend\n", 5,
         "line 3 is for the same problem"},
    };
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        assert_false(loads(cases[i].text, strlen(cases[i].text)));
        assert_contains(diagnostic.message, cases[i].message);
        assert_int_equal(diagnostic.at.line, cases[i].line);
    }
}

static void no_cut_or_zeroed_byte_goes_unnoticed(void **state) {
    (void)state;
    char *file = strdup(sample());
    size_t length = strlen(file);
    for (size_t at = 0; at < length - 1; at++) {
        assert_false(loads(file, at));
        char kept = file[at];
        file[at] = '\0';
        assert_false(loads(file, length));
        file[at] = kept;
    }
    assert_true(loads(file, length));
    free(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_loads_however_it_was_saved),
        cmocka_unit_test(only_the_same_problem_matches),
        cmocka_unit_test(a_line_cannot_override_the_spec_or_the_hardware),
        cmocka_unit_test(attention_has_its_own_sizes),
        cmocka_unit_test(damage_is_refused_at_its_line),
        cmocka_unit_test(no_cut_or_zeroed_byte_goes_unnoticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
