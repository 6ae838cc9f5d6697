// run --source. Faults put into gen's output also show that each of the harness's checks can fail.
#include <string.h>

#include "tests/tools/cli/program.h"

#define RUN "wavetile run --device sim " GEMM " --size m=33,n=47,k=300 --source edited.hip"

// A small tile compiles quickly, and is not the one that the planner would take for RUN.
static int generate(void **state) {
    if (enter_scratch_folder(state) != 0)
        return -1;
    succeeds(
        "(head -4 dense.wt; echo schedule tile=64x32x64 waves=2x2 split_k=1 stream_k=off) >s.wt"
        " && for arch in gfx942 gfx950; do wavetile gen s.wt --arch $arch -o $arch.hip; done");
    return 0;
}

static void edit(const char *arch, const char *script) {
    succeeds("sed '%s' %s.hip >edited.hip && ! cmp -s %s.hip edited.hip", script, arch, arch);
}

// One thread of the kernel runs the statement last.
static void append(const char *statement) {
    edit("gfx942",
         test_format("s/^    gemm(args);/& if (workgroup_index() + thread_index() == 0) %s;/",
                     statement));
}

static const char *place_of(const char *pattern) {
    return succeeds("printf edited.hip:%%d $(sed -n '/%s/=' edited.hip)", pattern).out;
}

static void the_heading_gives_the_target_and_the_plan(void **state) {
    (void)state;
    edit("gfx950", "1s/^/\\xef\\xbb\\xbf/; s/$/\\r/");
    test_result result = succeeds(RUN " --json");
    assert_null(strstr(result.err, "another spec"));
    assert_string_equal(text_at(json_of(result), "plan.tile"), "64x32x64");
    assert_contains(text_at(json_of(result), "arch"), "gfx950");
    is_refused("not generated for gfx942", RUN " --arch gfx942");
}

static void a_heading_that_cannot_serve_is_refused(void **state) {
    (void)state;
    edit("gfx942", "/^.. schedule/d");
    is_refused("no comment '// schedule", RUN);
    edit("gfx942", "s/tile=64x32x64/tile=big/");
    is_refused("in the source's schedule", RUN);
    edit("gfx942", "s/tile=64x32x64/tile=512x512x512/");
    is_refused("does not suit gemm_bf16 on gfx942", RUN);
    is_refused("not HIP source", "iconv -t UTF-16 gfx942.hip >edited.hip; " RUN);
}

static void removed_barriers_are_a_race(void **state) {
    (void)state;
    const char *targets[] = {"gfx942", "gfx950"};
    for (int i = 0; i < 2; i++) {
        edit(targets[i], "s/__builtin_amdgcn_s_barrier();//");
        test_result result = fails("race", RUN " --outputs never.st");
        assert_contains(result.err, "ds_");
        assert_contains(result.err, "wave");
        assert_contains(result.out, "FAILED");
    }
    succeeds("test ! -e never.st");
}

static void a_wrong_answer_is_shown(void **state) {
    (void)state;
    succeeds("cp gfx942.hip edited.hip");
    test_result result =
        fails("elements are wrong; the first, d[m=",
              "sed 's/= dot(a, b)$/& + 1/' dense.wt >other.wt; wavetile run other.wt --json "
              "--kernel gemm_bf16 --device sim --size m=8,n=8,k=8 --source edited.hip");
    assert_contains(result.err, "may come from another spec");
    assert_false(flag_at(json_of(result), "ok"));
    assert_int_equal(integer_at(json_of(result), "checks.0.wrong"), 64);

    edit("gfx942", "s/^    gemm(args);//");
    fails("1551 of 1551 elements are wrong", RUN);
    assert_contains(succeeds(RUN " --no-check").out, "unchecked");
}

static void stray_stores_are_found(void **state) {
    (void)state;
    append("args.out_d[(args.n + args.stride_m_d) >> 1] = 0");
    fails("outside the rows of d, at byte 96", RUN " --stride d=49");
    fails("outside the rows of d, at byte 1000046", RUN " --stride d=1000000");
    append("args.out_d[args.m * args.n] = 0");
    assert_contains(fails("global_store", RUN).err, place_of("args.m . args.n] = 0"));
    fails("outside the rows of d, at byte 3102", ON_GPUS RUN " --device 0");
    append("((volatile bf16 *)args.in_b)[args.k] = 0");
    fails("into the input b, at byte 600", RUN " --stride b=304");
}

static void a_read_before_the_rows_spoils_the_answer(void **state) {
    (void)state;
    edit("gfx942", "s/^    gemm(args);/Arguments early = args; early.in_a--; gemm(early);/");
    fails("nan and should be", RUN " --offset a=1");
}

static void the_compilers_message_is_passed_on(void **state) {
    (void)state;
    append("no_such_function()");
    assert_contains(fails("no_such_function", RUN).err, place_of("no_such_function"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heading_gives_the_target_and_the_plan),
        cmocka_unit_test(a_heading_that_cannot_serve_is_refused),
        cmocka_unit_test(removed_barriers_are_a_race),
        cmocka_unit_test(a_wrong_answer_is_shown),
        cmocka_unit_test(stray_stores_are_found),
        cmocka_unit_test(a_read_before_the_rows_spoils_the_answer),
        cmocka_unit_test(the_compilers_message_is_passed_on),
    };
    return cmocka_run_group_tests(tests, generate, NULL);
}
