// What a server needs of the cache: layers, no compiling, a size limit, and a log that says why.
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "tests/runtime/rig.h"

#define MIDDLING "m=512 n=512 k=64"

static rig latest; // closed, but with its log

static wt_status precompile(wt_options options, const char *hints) {
    rig_open(&latest, options, NULL);
    wt_status status = wt_precompile(latest.kernel, "gfx942", 0, hints, &last_error);
    rig_close(&latest);
    return status;
}

static const char *warmed;

// Its HIP library does not exist, so no GPU has a part in it.
static int warm(void **state) {
    (void)state;
    warmed = test_scratch_path("warmed");
    wt_options options = {.cache_folder = warmed, .hip_library = test_scratch_path("absent.so")};
    assert_ok(precompile(options, SMALL));
    assert_int_equal(latest.compiles, 1);
    assert_contains(latest.news, "): it is not in the cache\n");
    assert_ok(precompile(options, TALL));
    assert_int_equal(latest.compiles, 1);
    return 0;
}

static const char *copy_of_warmed(const char *name) {
    assert_int_equal(test_shell("cp -r '%s' '%s'", warmed, test_scratch_path(name)).status, 0);
    return test_scratch_path(name);
}

static const char *contents(const char *folder) {
    return test_shell("find '%s' -type f -printf '%%f %%s %%T@\\n' | sort", folder).out;
}

// Prepares, and checks a problem of other sizes. Gives the variant that a tall problem gets.
static const char *serve(wt_options options, const char *more_spec, const char *hints) {
    gemm job;
    rig_open(&latest, options, more_spec);
    assert_ok(wt_prepare(latest.kernel, 0, hints, &last_error));
    gemm_make(&job, &latest, 33, 17, 70);
    assert_ok(gemm_run(&job, latest.kernel, 0, &last_error));
    assert_true(gemm_is_right(&job));
    gemm_free(&job);
    const char *name = test_format("%s", choice_at(&latest, 4096, 512, 64, (wt_problem){0}).name);
    rig_close(&latest);
    assert_int_equal(latest.compiles, 0);
    return name;
}

static void a_warmed_cache_serves_with_no_compiler(void **state) {
    (void)state;
    wt_options options = {.cache_folder = copy_of_warmed("shipped"),
                          .flags = WT_NEVER_COMPILE,
                          .hiprtc_library = test_scratch_path("absent.so"),
                          .clang = test_scratch_path("absent")};
    serve(options, NULL, SMALL);
    assert_string_equal(latest.warnings, "");
}

static void a_layer_serves_any_compiler_and_is_never_written(void **state) {
    (void)state;
    const char *before = contents(warmed), *own = test_scratch_path("own");
    wt_options options = {.cache_folder = own,
                          .cache_layers = test_format(":%s-absent::%s", warmed, warmed),
                          .compiler = WT_COMPILER_CLANG,
                          .clang = rig_script("other", "exec clang-22 \"$@\"")};
    serve(options, NULL, SMALL);
    assert_contains(latest.warnings, "warmed-absent: No such file");
    assert_string_equal(contents(own), "");
    assert_ok(precompile(options, MIDDLING));
    assert_contains(contents(own), ".entry");
    assert_string_equal(contents(warmed), before);

    options.flags = WT_NO_CACHE | WT_NEVER_COMPILE;
    assert_fails(precompile(options, SMALL), WT_NOT_CACHED, "there is no cache");
}

static void a_damaged_layer_is_passed_over(void **state) {
    (void)state;
    const char *damaged = copy_of_warmed("damaged");
    assert_int_equal(test_shell("truncate -s -1 '%s'/*/*.entry", damaged).status, 0);
    wt_options options = {.cache_folder = test_scratch_path("empty"),
                          .cache_layers = damaged,
                          .flags = WT_NEVER_COMPILE};
    assert_fails(precompile(options, SMALL), WT_NOT_CACHED, "/damaged is damaged");
    options.cache_layers = test_format("%s:%s", damaged, warmed);
    assert_ok(precompile(options, SMALL));
}

static void the_best_cached_variant_stands_in(void **state) {
    (void)state;
    wt_options options = {.cache_folder = test_scratch_path("empty"),
                          .cache_layers = warmed,
                          .flags = WT_NEVER_COMPILE};
    const char *tall = serve(options, NULL, TALL);
    assert_string_not_equal(serve(options, NULL, SMALL), tall);
    assert_fails(precompile(options, MIDDLING), WT_NOT_CACHED, "wavetile cache warm");
    assert_string_equal(serve(options, NULL, MIDDLING), tall);
    assert_contains(latest.warnings, "other cached variants serve");
}

static void nothing_stands_in_against_the_spec(void **state) {
    (void)state;
    static const char *const changes[] = {"schedule split_k=2\n", "size k=64\n"};
    for (int i = 0; i < 2; i++) {
        rig self;
        rig_open(&self, (wt_options){.cache_folder = warmed, .flags = WT_NEVER_COMPILE},
                 changes[i]);
        assert_fails(wt_prepare(self.kernel, 0, SMALL, &last_error), WT_NOT_CACHED, warmed);
        assert_int_equal(self.compiles, 0);
        rig_close(&self);
    }
}

static void the_entry_unused_longest_is_evicted(void **state) {
    (void)state;
    const char *folder = copy_of_warmed("limited");
    // The entry that is used below is made the older one, and a dead writer's file is older still.
    assert_int_equal(
        test_shell("cd '%s/gfx942' && touch -d '2 days ago' * && head -c 99999 /dev/zero | "
                   "tee mine >%032d.entry.part-0 && touch -d '4 days ago' mine *.part-0",
                   folder, 0)
            .status,
        0);
    wt_options options = {.cache_folder = folder}, only_look = options;
    only_look.flags = WT_NEVER_COMPILE;
    assert_ok(precompile(options, SMALL));
    assert_int_equal(test_shell("find '%s' -mtime 0 -type f -exec touch -d '3 days ago' {} + "
                                "-print | grep -q entry",
                                folder)
                         .status,
                     0);
    assert_ok(precompile(options, SMALL));

    const char *sizes = test_shell("cat '%s'/*/*.entry | wc -c", folder).out;
    options.cache_limit = strtoull(sizes, NULL, 10) * 5 / 4; // room for two
    assert_ok(precompile(options, MIDDLING));
    assert_contains(latest.news, "evicted 1 entry from");
    assert_ok(precompile(only_look, SMALL));
    assert_ok(precompile(only_look, MIDDLING));
    assert_fails(precompile(only_look, TALL), WT_NOT_CACHED, "not in the cache");
    assert_null(strstr(contents(folder), ".part-"));
    assert_contains(contents(folder), "mine 99999");
    assert_contains(contents(folder), ".compiler");
}

// The context that one variable gives, or NULL. It lasts until the next call.
static const wt_context *with(const char *variable, const char *value) {
    static wt_context *context;
    wt_context_destroy(context);
    setenv(variable, value, 1);
    context = wt_context_create(NULL, &last_error);
    unsetenv(variable);
    return context;
}

static void the_environment_is_read_or_refused(void **state) {
    (void)state;
    assert_int_equal(with("WAVETILE_CACHE_LIMIT", "")->cache_limit, 1 << 30);
    assert_int_equal(with("WAVETILE_CACHE_LIMIT", "1234")->cache_limit, 1234);
    assert_int_equal(with("WAVETILE_CACHE_LIMIT", "5m")->cache_limit, 5 << 20);
    assert_true(with("WAVETILE_CACHE_LIMIT", "16777216T")->cache_limit == UINT64_MAX);
    static const char *const bad[] = {"0", "-1", "1.5G", "G", "5 M", "5MX"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_null(with("WAVETILE_CACHE_LIMIT", bad[i]));
        assert_fails(last_error.status, WT_BAD_REQUEST, "such as 500M");
    }
    assert_int_equal(with("WAVETILE_COMPILE_SECONDS", "90")->compile_seconds, 90);
    assert_null(with("WAVETILE_COMPILE_SECONDS", "5m"));
    assert_fails(last_error.status, WT_BAD_REQUEST, "of seconds");
    assert_true(with("WAVETILE_NEVER_COMPILE", "1")->never_compile);
    assert_false(with("WAVETILE_NEVER_COMPILE", "0")->never_compile);
    assert_null(with("WAVETILE_NEVER_COMPILE", "yes"));
    assert_fails(last_error.status, WT_BAD_REQUEST, "use 1 or 0");
    assert_string_equal(
        with("WAVETILE_CACHE_LAYERS", "a:b:c:d:e:f:g:h:i:j:k:l:m:n:o:p")->layers[15], "p");
    assert_null(with("WAVETILE_CACHE_LAYERS", "a:b:c:d:e:f:g:h:i:j:k:l:m:n:o:p:q"));
    assert_fails(last_error.status, WT_BAD_REQUEST, "more than 16");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warmed_cache_serves_with_no_compiler),
        cmocka_unit_test(a_layer_serves_any_compiler_and_is_never_written),
        cmocka_unit_test(a_damaged_layer_is_passed_over),
        cmocka_unit_test(the_best_cached_variant_stands_in),
        cmocka_unit_test(nothing_stands_in_against_the_spec),
        cmocka_unit_test(the_entry_unused_longest_is_evicted),
        cmocka_unit_test(the_environment_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, warm, NULL);
}
