// Preparing and selecting with a tuning file.
#include <stdlib.h>
#include <string.h>

#include "runtime/kernel.h"
#include "tests/runtime/rig.h"

// The planner offers neither tile, so only the file can bring them.
#define SPLIT "tile=16x16x16 waves=1x1 mfma=16x16x4 k_pack=1 split_k=3"
#define WHOLE "tile=32x16x16 waves=1x1 mfma=16x16x4 k_pack=1 split_k=1"
#define START                                                                                      \
    "wavetile tuning 1\nspec in alpha f32; in beta f32; in a f32[m,k]; in b f32[n,k]; "            \
    "in c f32[m,n]; out d f32[m,n] = alpha*dot(a, b) + beta*c\n"

static const char tuned[] = START "cus=304 m=4096 n=512 k=64 schedule arch=gfx942 " WHOLE "\n"
                                  "cus=304 m=32 n=32 k=64 schedule arch=gfx942 " SPLIT "\n"
                                  "cus=38 m=32 n=32 k=64 schedule arch=gfx942 " WHOLE "\n"
                                  "end\n";

static const char *write_tuning(const char *text) {
    const char *path = test_scratch_path("my.tuning");
    test_write_file(path, text, strlen(text));
    return path;
}

static void prepare_all(rig *self, const char *text, const char *const *hints) {
    rig_open(self, (wt_options){.tuning_file = text ? write_tuning(text) : NULL}, NULL);
    for (; *hints; hints++)
        assert_ok(wt_prepare(self->kernel, 0, *hints, &last_error));
}

static bool is_prepared(const rig *self, const char *settings) {
    const wt_module *module = wt_kernel_gpu(self->kernel, 0)->modules;
    while (module && !strstr(module->variant->name, settings))
        module = module->next;
    return module;
}

static void the_tuned_variant_serves_exactly_its_problem(void **state) {
    (void)state;
    rig self;
    prepare_all(&self, tuned, (const char *[]){SMALL, NULL});
    wt_choice choice = choice_at(&self, 32, 32, 64, (wt_problem){0});
    assert_contains(choice.name, SPLIT);
    assert_contains(choice_at(&self, 32, 32, 64, (wt_problem){.max_cus = 38}).name, WHOLE);
    assert_null(strstr(choice_at(&self, 31, 32, 64, (wt_problem){0}).name, SPLIT));
    assert_null(strstr(choice_at(&self, 32, 32, 64, (wt_problem){.max_cus = 303}).name, SPLIT));

    wt_problem limits = {.limit_workspace = true, .max_workspace_bytes = choice.workspace_bytes};
    assert_contains(choice_at(&self, 32, 32, 64, limits).name, SPLIT);
    limits.max_workspace_bytes--;
    assert_true(choice_at(&self, 32, 32, 64, limits).workspace_bytes < choice.workspace_bytes);
    size_t bound = 0;
    assert_ok(wt_workspace_bound(self.kernel, 0, "m=1..64 n=32 k=64", 0, &bound, &last_error));
    assert_int_equal(bound, choice.workspace_bytes);

    gemm job;
    gemm_make(&job, &self, 32, 32, 64);
    assert_ok(gemm_run(&job, self.kernel, 0, &last_error));
    assert_true(gemm_is_right(&job));
    gemm_free(&job);
    rig_close(&self);
}

static void only_plans_within_the_hints_and_the_device_are_prepared(void **state) {
    (void)state;
    rig self;
    prepare_all(&self, tuned, (const char *[]){TALL, NULL});
    assert_true(is_prepared(&self, WHOLE) && !is_prepared(&self, SPLIT));
    assert_ok(wt_prepare(self.kernel, 0, "m=31..33 n=32 k=64", &last_error));
    assert_true(is_prepared(&self, SPLIT));
    rig_close(&self);

    rig_devices("gfx942@80");
    prepare_all(&self, tuned, (const char *[]){SMALL, NULL});
    assert_true(is_prepared(&self, WHOLE) && !is_prepared(&self, SPLIT));
    rig_close(&self);
    rig_devices("gfx942");
}

static void the_order_of_preparing_does_not_matter(void **state) {
    (void)state;
    rig forward, backward;
    prepare_all(&forward, tuned, (const char *[]){SMALL, TALL, NULL});
    prepare_all(&backward, tuned, (const char *[]){TALL, SMALL, TALL, NULL});
    assert_contains(choice_at(&backward, 32, 32, 64, (wt_problem){0}).name, SPLIT);
    assert_contains(choice_at(&backward, 4096, 512, 64, (wt_problem){0}).name, WHOLE);
    for (int64_t m = 1; m <= 8192; m *= 2)
        for (int64_t n = 32; n <= 512; n *= 4)
            for (wt_problem limits = {0}; limits.max_cus < 100; limits.max_cus += 38)
                assert_string_equal(choice_at(&forward, m, n, 64, limits).name,
                                    choice_at(&backward, m, n, 64, limits).name);
    rig_close(&forward);
    rig_close(&backward);
}

static void precompiling_follows_the_environments_file(void **state) {
    (void)state;
    rig self;
    wt_options options = {.cache_folder = test_scratch_path("precompiled")};
    setenv("WAVETILE_TUNING", write_tuning(tuned), 1);
    rig_open(&self, options, NULL);
    assert_ok(wt_precompile(self.kernel, "gfx942", 0, SMALL, &last_error));
    rig_close(&self);
    rig_open(&self, options, NULL);
    unsetenv("WAVETILE_TUNING");
    assert_ok(wt_prepare(self.kernel, 0, SMALL, &last_error));
    assert_contains(choice_at(&self, 32, 32, 64, (wt_problem){0}).name, SPLIT);
    assert_int_equal(self.compiles, 0);
    rig_close(&self);
}

static void many_lines_share_few_variants(void **state) {
    (void)state;
    enum { LINES = 4 * WT_MAX_VARIANTS };
    const char *text = START;
    for (int m = LINES; m > 0; m--)
        text = test_format("%scus=304 m=%d n=32 k=64 schedule arch=gfx942 %s\n", text, m,
                           m % 3 ? WHOLE : SPLIT);
    rig self;
    prepare_all(&self, test_format("%send\n", text),
                (const char *[]){SMALL, "m=33 n=32 k=64", NULL});
    for (int m = 1; m <= LINES; m++)
        assert_contains(choice_at(&self, m, 32, 64, (wt_problem){0}).name, m % 3 ? WHOLE : SPLIT);
    rig_close(&self);
}

static void a_schedule_that_does_not_fit_is_passed_over(void **state) {
    (void)state;
    rig self;
    prepare_all(&self, START "cus=304 m=32 n=32 k=64 schedule arch=gfx942 tile=256x256x1024\nend\n",
                (const char *[]){SMALL, NULL});
    assert_contains(self.warnings, "my.tuning:3 is ignored");
    rig_close(&self);
}

static void a_bad_file_is_refused_by_name(void **state) {
    (void)state;
    rig self;
    prepare_all(&self, "wavetile tuning 2\n", (const char *[]){NULL});
    assert_fails(wt_prepare(self.kernel, 0, SMALL, &last_error), WT_BAD_REQUEST,
                 "my.tuning:1: error: this tuning file has version 2");
    write_tuning(START);
    assert_fails(wt_precompile(self.kernel, "gfx942", 0, SMALL, &last_error), WT_BAD_REQUEST,
                 "my.tuning:2: error: the file is cut short");
    write_tuning(tuned);
    assert_ok(wt_prepare(self.kernel, 0, SMALL, &last_error));
    assert_true(is_prepared(&self, SPLIT));
    rig_close(&self);

    const char *paths[] = {test_scratch_path("missing"), test_scratch_path("")};
    for (int i = 0; i < 2; i++) {
        rig_open(&self, (wt_options){.tuning_file = paths[i]}, NULL);
        assert_fails(wt_prepare(self.kernel, 0, SMALL, &last_error), WT_BAD_REQUEST, paths[i]);
        rig_close(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tuned_variant_serves_exactly_its_problem),
        cmocka_unit_test(only_plans_within_the_hints_and_the_device_are_prepared),
        cmocka_unit_test(the_order_of_preparing_does_not_matter),
        cmocka_unit_test(precompiling_follows_the_environments_file),
        cmocka_unit_test(many_lines_share_few_variants),
        cmocka_unit_test(a_schedule_that_does_not_fit_is_passed_over),
        cmocka_unit_test(a_bad_file_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
