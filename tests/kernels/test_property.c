// Any types, layouts and schedule, at any sizes, strides and offsets, give exact results on small
// integers. Each seed is one kernel and a few problems.
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/draw.h"

static const char *random_statements(const wt_instruction *instruction) {
    const char *type = wt_types[instruction->type].name;
    const char *extra = instruction->type == WT_I8 ? ONE_OF(const char *, "i8", "i32")
                                                   : ONE_OF(const char *, "f32", "f16", "bf16");
    bool batched = below(3) == 0, along_k = below(3) == 0;
    const char *a = along_k ? "[m,k]" : random_dims("m", "k", batched && below(4));
    const char *b = along_k ? "[n,k]" : random_dims("n", "k", batched && below(4));
    const char *c = below(2) ? random_dims("m", "n", batched && below(2))
                             : ONE_OF(const char *, "[m]", "[n]", "[]");
    const char *output = ONE_OF(const char *, "f32", "f32", "f16", "bf16", "f64", "i32", "i8");
    const char *value = ONE_OF(const char *, "dot(a, b)", "dot(a, b) + c", "relu(2*dot(a, b) - c)");
    return test_format("in a %s%s; in b %s%s; in c %s%s; out d %s%s = %s", type, a, type, b, extra,
                       c, output, random_dims("m", "n", batched), value);
}

static const char *random_schedule(const wt_instruction *instruction, const char *pipeline) {
    bool streaming = strcmp(pipeline, "streaming") == 0,
         ping_pong = strcmp(pipeline, "ping_pong") == 0;
    int waves_m = streaming ? 1 : ping_pong ? ONE_OF(int, 2, 4) : ONE_OF(int, 1, 2, 2, 3, 4);
    int waves_n = ping_pong ? 8 / waves_m : ONE_OF(int, 1, 2, 2, 4);
    int most = streaming || instruction->m > 16 ? 3 : 6;
    int m = instruction->m * (1 + below(most)) * waves_m;
    int n = instruction->n * (1 + below(most)) * (streaming ? 1 : waves_n);
    int k_pack = ONE_OF(int, 1, 2, 4), slices = ONE_OF(int, 1, 2, 2, 4) * (streaming ? waves_n : 1);
    const char *sharing =
        ONE_OF(const char *, "split_k=1", "split_k=1", "split_k=2", "split_k=11", "stream_k=on");
    int stages = ONE_OF(int, 1, 2, 2, 3);
    return test_format("schedule pipeline=%s tile=%dx%dx%d waves=%dx%d mfma=%dx%dx%d k_pack=%d "
                       "stages=%d wave_order=%s %s",
                       pipeline, m, n, instruction->k * k_pack * slices, waves_m, waves_n,
                       instruction->m, instruction->n, instruction->k, k_pack, stages,
                       ONE_OF(const char *, "m", "n"), sharing);
}

// Seeds take the pairs of an instruction and a target in turn, and the pipelines too.
static void open_random_kernel(int seed) {
    const wt_instruction *instruction = NULL;
    const wt_target *target = NULL;
    for (int pair = 0, left = seed; left >= 0; pair++) {
        instruction = &wt_instructions[pair / trial_target_count() % wt_instruction_count];
        target = trial_target(pair);
        left -= instruction->cycles[target->id] > 0;
    }
    const char *pipelines[] = {"interleave", "ping_pong", "interleave", "streaming", "ping_pong"};
    const char *text = NULL;
    enum { TRIES = 5000 }; // after so many, the target lacks that pipeline
    for (int tries = 0; !text || !is_planned(target, text); tries++) {
        assert_true(tries < 5 * TRIES);
        const char *statements = random_statements(instruction);
        const char *pipeline = pipelines[(seed + tries / TRIES) % 5];
        text = test_format("%s\n%s", statements, random_schedule(instruction, pipeline));
    }
    trial_open(target->name, 1 + below(5), text, NULL);
}

static void test_one_kernel(int seed) {
    open_random_kernel(seed);
    for (int i = 0; i < 6; i++) {
        start_random_problem();
        trial_expect_exact((uint64_t)seed);
    }
}

static void results_are_exact(void **unused) {
    (void)unused;
    for_each_seed(96, 1000, test_one_kernel);
}

// Shows that the property can fail: two of the result's lane bits are exchanged.
static void a_wrong_lane_layout_is_caught(void **unused) {
    (void)unused;
    trial_need_simulator();
    trial_parse("gfx942", 0,
                "in a f16[m,k]; in b f16[n,k]; out d f32[m,n] = dot(a, b)\n"
                "schedule tile=32x32x64 split_k=1",
                NULL);
    wt_plan plan;
    wt_diagnostic diagnostic;
    wt_request request = {.spec = the.kernel.spec, .target = the.device.target};
    assert_true(wt_plan_best(&request, &plan, &diagnostic));
    uint16_t *image = plan.operands[WT_COLUMNS].reader.line.image, third = image[2];
    image[2] = image[3];
    image[3] = third;
    char *source = wt_emit(the.kernel.spec, &plan);
    must(harness_kernel_load(&the.kernel, &plan, source, &the.error));
    free(source);

    trial_sizes(1, 32, 32, 64);
    trial_fill(REF_SMALL_INTEGERS, 1);
    must(harness_run(&the.problem, &the.error));
    ref_verdict verdict;
    assert_int_equal(harness_check(&the.problem, NULL, &verdict, &the.error), WT_DEVICE_FAILED);
    assert_in_range(verdict.wrong, 32 * 32 / 4, 32 * 32 / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_are_exact),
        cmocka_unit_test(a_wrong_lane_layout_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
