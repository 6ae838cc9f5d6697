// Variants, limits and workspaces.
#include <string.h>

#include "runtime/kernel.h"
#include "tests/runtime/rig.h"

#define DEEP "m=16 n=64 k=16384" // too few tiles for the CUs, unless k is split

static void prepare_all(rig *self, const char *const *hints) {
    rig_open(self, (wt_options){0}, NULL);
    for (; *hints; hints++)
        assert_ok(wt_prepare(self->kernel, 0, *hints, &last_error));
}

static void the_order_of_hints_does_not_matter(void **state) {
    (void)state;
    rig forward, backward;
    prepare_all(&forward, (const char *[]){SMALL, TALL, DEEP, NULL});
    prepare_all(&backward, (const char *[]){DEEP, TALL, SMALL, TALL, NULL});
    assert_int_equal(backward.compiles, 0);
    const char *first = NULL;
    bool varies = false;
    for (int64_t m = 0; m < 20000; m = 2 * m + 1)
        for (int64_t k = 0; k < 100000; k = 7 * k + 1)
            for (int cus = 0; cus < 100; cus += 38) {
                wt_choice one = choice_at(&forward, m, 512, k, (wt_problem){.max_cus = cus});
                wt_choice other = choice_at(&backward, m, 512, k, (wt_problem){.max_cus = cus});
                assert_string_equal(one.name, other.name);
                assert_int_equal(one.workspace_bytes, other.workspace_bytes);
                first = first ? first : one.name;
                varies |= strcmp(first, one.name) != 0;
            }
    assert_true(varies);
    rig_close(&forward);
    rig_close(&backward);
}

static void the_cache_does_not_steer_the_choice(void **state) {
    (void)state;
    rig both, one;
    prepare_all(&both, (const char *[]){SMALL, TALL, NULL});
    prepare_all(&one, (const char *[]){SMALL, NULL});
    assert_ok(wt_precompile(one.kernel, "gfx942", 0, TALL, &last_error));
    assert_string_not_equal(choice_at(&both, 4096, 512, 64, (wt_problem){0}).name,
                            choice_at(&one, 4096, 512, 64, (wt_problem){0}).name);
    rig_close(&both);
    rig_close(&one);
}

static void a_variants_name_pins_it(void **state) {
    (void)state;
    rig open, pinned;
    prepare_all(&open, (const char *[]){DEEP, NULL});
    const char *name = choice_at(&open, 16, 64, 16384, (wt_problem){0}).name;
    rig_open(&pinned, (wt_options){0}, test_format("schedule %s\n", name));
    assert_ok(wt_prepare(pinned.kernel, 0, TALL, &last_error));
    assert_string_equal(choice_at(&pinned, 4096, 512, 64, (wt_problem){0}).name, name);
    assert_int_equal(pinned.compiles, 0);
    rig_close(&open);
    rig_close(&pinned);
}

static void the_cheapest_variant_is_chosen(void **state) {
    (void)state;
    rig self;
    prepare_all(&self, (const char *[]){SMALL, TALL, DEEP, NULL});
    const wt_gpu *gpu = wt_kernel_gpu(self.kernel, 0);
    for (int64_t m = 1; m < 20000; m *= 3)
        for (int cus = 1; cus < gpu->device.cus; cus *= 4) {
            const int64_t sizes[WT_INDEX_COUNT] = {
                [WT_BATCH] = 1, [WT_M] = m, [WT_N] = 300, [WT_K] = 2000};
            const wt_module *chosen =
                choice_at(&self, m, 300, 2000, (wt_problem){.max_cus = cus}).internal_variant;
            for (const wt_module *other = gpu->modules; other; other = other->next)
                assert_true(wt_plan_cost(&chosen->variant->plan, sizes, cus) <=
                            wt_plan_cost(&other->variant->plan, sizes, cus));
        }
    rig_close(&self);
}

static void a_workspace_is_never_needed_unasked(void **state) {
    (void)state;
    rig self;
    gemm job;
    prepare_all(&self, (const char *[]){DEEP, NULL});
    gemm_make(&job, &self, 5, 33, 4100);
    assert_true(choice_at(&self, 16, 64, 16384, job.problem).workspace_bytes > 0);
    assert_ok(gemm_run(&job, self.kernel, 0, &last_error));
    assert_true(gemm_is_right(&job));
    job.problem.limit_workspace = true;
    assert_int_equal(choice_at(&self, 16, 64, 16384, job.problem).workspace_bytes, 0);
    assert_ok(gemm_run(&job, self.kernel, 0, &last_error));
    assert_true(gemm_is_right(&job));
    gemm_free(&job);
    rig_close(&self);
}

static void a_pinned_split_needs_its_workspace(void **state) {
    (void)state;
    rig self;
    wt_choice choice;
    rig_open(&self, (wt_options){0}, "schedule split_k=4\n");
    assert_ok(wt_prepare(self.kernel, 0, DEEP, &last_error));
    assert_fails(select_at(&self, 16, 64, 16384, (wt_problem){.limit_workspace = true}, &choice),
                 WT_BAD_REQUEST, "but the limit is 0");
    rig_close(&self);
}

static void the_bound_covers_every_choice(void **state) {
    (void)state;
    rig self;
    prepare_all(&self, (const char *[]){SMALL, TALL, DEEP, NULL});
    size_t bound = 1, most = 0;
    assert_ok(wt_workspace_bound(self.kernel, 0, "m=1..4096 n=64 k=16384", 0, &bound, &last_error));
    for (int m = 1; m <= 4096; m++) {
        size_t bytes = choice_at(&self, m, 64, 16384, (wt_problem){0}).workspace_bytes;
        most = bytes > most ? bytes : most;
    }
    assert_int_equal(bound, most);
    rig_close(&self);
}

// A record written by hand, with two launches that meet in a workspace of 4 bytes a row.
static const char two_steps[] =
    "struct arguments { float *workspace, *d; };\n"
    "extern \"C\" __attribute__((global)) void fill(arguments given) {\n"
    "    unsigned row = __builtin_amdgcn_workgroup_id_x();\n"
    "    given.workspace[row] = row + 1;\n"
    "}\n"
    "extern \"C\" __attribute__((global)) void copy(arguments given) {\n"
    "    unsigned row = __builtin_amdgcn_workgroup_id_x();\n"
    "    given.d[row] = 2 * given.workspace[row];\n"
    "}\n";

static void prepare_two_steps(rig *self) {
    enum { ROWS, ONE, FOUR, BYTES };
    wt_plan plan;
    wt_binary binary;
    rig_open(self, (wt_options){0}, NULL);
    assert_ok(rig_build(self, "gfx942", SMALL, two_steps, &plan, &binary));
    binary.record = (wt_record){
        .version = WT_RECORD_VERSION + 1,
        .signature = *wt_kernel_signature(self->kernel),
        .term_count = 4,
        .terms = {[ROWS] = {WT_TERM_SIZE, 0, 0},
                  [ONE] = {WT_TERM_CONSTANT, 1, 0},
                  [FOUR] = {WT_TERM_CONSTANT, 4, 0},
                  [BYTES] = {WT_TERM_MULTIPLY, ROWS, FOUR}},
        .workspace_bytes = BYTES,
        .workspace_alignment = 4,
        .limit = INT64_MAX,
        .launch_count = 2,
        .launches = {{"fill", 1, 0, {ROWS, ONE, ONE}, 0}, {"copy", 1, 0, {ROWS, ONE, ONE}, 0}},
        .argument_count = 2,
        .argument_bytes = 16,
        .arguments = {{WT_ARGUMENT_WORKSPACE, 0, 0}, {WT_ARGUMENT_POINTER, 3, 8}},
    };
    assert_fails(wt_prepare_binary(self->kernel, 0, &plan, &binary, &last_error), WT_BAD_REQUEST,
                 "the launch record has version");
    binary.record.version = WT_RECORD_VERSION;
    assert_ok(wt_prepare_binary(self->kernel, 0, &plan, &binary, &last_error));
    wt_binary_free(&binary);
}

static void launches_share_the_workspace(void **state) {
    (void)state;
    rig self;
    gemm job;
    prepare_two_steps(&self);
    gemm_make(&job, &self, 3, 1, 1);
    assert_ok(gemm_run(&job, self.kernel, 0, &last_error));
    float d[3];
    assert_int_equal(job.hip->hipMemcpy(d, job.tensors[job.d], sizeof d, WT_HIP_DEVICE_TO_HOST), 0);
    assert_memory_equal(d, ((float[]){2, 4, 6}), sizeof d);

    wt_choice choice = choice_at(&self, 2, 1, 1, (wt_problem){0});
    assert_true(choice.workspace_bytes == 8 && choice.workspace_alignment == 4);
    assert_fails(wt_launch(&choice, &job.problem, d, NULL, &last_error), WT_BAD_REQUEST,
                 "call wt_select again");
    gemm_free(&job);
    rig_close(&self);
}

static void limits_and_bounds_follow_the_record(void **state) {
    (void)state;
    rig self;
    wt_choice choice;
    prepare_two_steps(&self);
    wt_problem limits = {.limit_workspace = true, .max_workspace_bytes = 40};
    assert_ok(select_at(&self, 10, 1, 1, limits, &choice));
    assert_fails(select_at(&self, 11, 1, 1, limits, &choice), WT_BAD_REQUEST,
                 "a workspace of 44 bytes at these sizes, but the limit is 40");
    size_t bytes = 0;
    assert_ok(wt_workspace_bound(self.kernel, 0, "m=1..1000 n=1..9999 k=1..9999", 0, &bytes, NULL));
    assert_int_equal(bytes, 4000);
    assert_fails(wt_workspace_bound(self.kernel, 0, "n=1 k=1", 0, &bytes, &last_error),
                 WT_BAD_REQUEST, "a range for m");
    rig_close(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_of_hints_does_not_matter),
        cmocka_unit_test(the_cache_does_not_steer_the_choice),
        cmocka_unit_test(a_variants_name_pins_it),
        cmocka_unit_test(the_cheapest_variant_is_chosen),
        cmocka_unit_test(a_workspace_is_never_needed_unasked),
        cmocka_unit_test(a_pinned_split_needs_its_workspace),
        cmocka_unit_test(the_bound_covers_every_choice),
        cmocka_unit_test(launches_share_the_workspace),
        cmocka_unit_test(limits_and_bounds_follow_the_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
