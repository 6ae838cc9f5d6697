// The selftest command, on the simulator and on a simulator that passes for a GPU.
#include <math.h>
#include <string.h>

#include "gen/generate.h"
#include "tests/tools/cli/program.h"
#include "tools/cli/selftest.h"

#define ON_FAULTY_GPU "WAVETILE_HIP_LIBRARY=$WAVETILE_TEST_BUILD/tests/tools/cli/libfaulty.so "

// A case that the planner refuses would first be noticed by the owner of a GPU.
static void every_case_has_a_plan_on_every_target(void **state) {
    (void)state;
    for (const selftest_case *each = selftest_cases; each->name; each++) {
        wt_spec spec;
        wt_diagnostic why;
        wt_request request = {.spec = &spec};
        wt_hint small = {0};
        assert_true(each - selftest_cases < 64 && !strchr(each->spec, '\''));
        if (!wt_spec_parse(each->spec, strlen(each->spec), NULL, &spec, &why) ||
            !wt_hint_parse(each->full, &request.hint, &why) ||
            !wt_hint_parse(each->small, &small, &why))
            fail_msg("%s: %s", each->name, why.message);
        for (int id = 0; id < WT_AMD_TARGET_COUNT; id++) {
            wt_plan plan;
            request.target = &wt_targets[id];
            request.cus = request.target->default_cus;
            if (wt_plan_best(&request, &plan, &why) == (each->refused >> id & 1))
                fail_msg("%s on %s is not as its row says", each->name, request.target->name);
        }
        wt_spec_free(&spec);
    }
}

static void every_case_passes_on_every_target(void **state) {
    (void)state;
    if (!test_long())
        test_skip("it takes minutes; WAVETILE_TEST_LONG=1 runs it");
    for (int id = 0; id < WT_AMD_TARGET_COUNT; id++) {
        const char *report =
            succeeds("wavetile selftest --device sim --arch %s", wt_targets[id].name).out;
        assert_null(strstr(report, "says little"));
    }
}

static void without_a_gpu_it_says_so(void **state) {
    (void)state;
    const char *message = "there is no GPU to test";
    assert_contains(is_refused(message, "WAVETILE_SIM_DEVICES= " ON_GPUS "wavetile selftest").err,
                    "--device sim");
    is_refused(message, "WAVETILE_HIP_LIBRARY=missing.so wavetile selftest");
    is_refused(message, ON_GPUS "wavetile selftest --arch gfx950");
    is_refused(message, "WAVETILE_HIP_LIBRARY=%s wavetile selftest", test_sim_path());
    is_refused(message, "WAVETILE_HIP_LIBRARY=%s wavetile selftest --device 0", test_sim_path());
}

static void the_simulator_measures_nothing(void **state) {
    (void)state;
    const json_t *result = json_of(
        succeeds(ON_GPUS "wavetile selftest --device sim --only streaming --json -o sim.md"));
    assert_false(flag_at(result, "on_gpu"));
    assert_true(json_is_null(value_at(result, "kernels.0.measured")));
    assert_true(json_is_null(value_at(result, "median_error")));
    assert_true(integer_at(result, "kernels.0.checked.0.checks.0.exact") > 0);
    double us = number_at(result, "kernels.0.simulated.us");
    const char *report = test_read_file("sim.md", NULL);
    assert_null(strcasestr(report, "measure"));
    assert_contains(report, test_format(" %.1f |", us));
    assert_contains(report, "1 passed, 0 failed");

    // The report's spec and sizes are all that it takes to get the figure again.
    const char *command =
        test_format("wavetile bench -e '%s' --size %s --device sim --json",
                    text_at(result, "kernels.0.spec"), text_at(result, "kernels.0.sizes"));
    assert_true(number_at(json_of(succeeds("%s", command)), "us") == us);
}

static void a_gpu_gives_both_times(void **state) {
    (void)state;
    const json_t *result =
        json_of(succeeds("WAVETILE_SIM_DEVICES=gfx90a,gfx942@80 " ON_GPUS
                         "wavetile selftest --arch gfx942 --quick --only W2A8 --json -o gpu.md"));
    assert_true(flag_at(result, "ok") && flag_at(result, "on_gpu") && flag_at(result, "finished"));
    assert_contains(text_at(result, "arch"), "gfx942");
    assert_int_equal(integer_at(result, "cus"), 80);
    assert_true(integer_at(result, "kernels.0.measured.samples") > 0);
    double measured = number_at(result, "kernels.0.measured.us");
    double simulated = number_at(result, "kernels.0.simulated.us");
    assert_true(fabs(number_at(result, "median_error") - fabs(simulated / measured - 1)) < 1e-6);
    const char *report = test_read_file("gpu.md", NULL);
    assert_contains(report, "Simulated us | Measured us |");
    assert_contains(report, test_format("| %12.1f | %11.1f |", simulated, measured));
    assert_null(strstr(report, "not finished"));
}

static void the_rest_go_on_after_a_failure(void **state) {
    (void)state;
    const char *report =
        fails("2 of 3 kernels failed",
              "FAULTY_CRASH=wtk_streaming FAULTY_SKIP=wtk_nf4 " ON_FAULTY_GPU
              "wavetile selftest --quick --only streaming,nf4 --only w2a8 -o failed.md")
            .out;
    assert_string_equal(report, test_read_file("failed.md", NULL));
    assert_contains(report, "1 passed, 2 failed");
    assert_contains(report, "    it crashed (Aborted)\n    Memory access fault by GPU\n"
                            "    ?[2J# not a heading\n");
    assert_contains(strstr(report, "## nf4 failed"), "elements are wrong");
    const char *row = strstr(report, "| nf4");
    assert_contains(test_format("%.*s", (int)strcspn(row, "\n"), row),
                    "| FAILED      |            - |           - |");

    const char *command = strstr(strstr(report, "## nf4 failed"), "wavetile run");
    fails("elements are wrong", "FAULTY_SKIP=wtk_nf4 " ON_FAULTY_GPU "%.*s",
          (int)strcspn(command, "\n"), command);
}

static void a_hang_is_stopped_and_the_file_is_there_meanwhile(void **state) {
    (void)state;
    test_result result =
        fails("1 of 2 kernels failed",
              "WAVETILE_SIM_DEVICES=gfx908 FAULTY_HANG=wtk_w2a8 " ON_FAULTY_GPU
              "wavetile selftest --only f64,w2a8 --timeout 2 -o hang.md & "
              "while kill -0 $! && ! { cp hang.md early.md && grep -q f64 early.md; }; do "
              "sleep 0.05; done; wait $!");
    assert_contains(result.out, "it was stopped after 2 s");
    assert_contains(result.out, "0 passed, 1 failed, 1 unsupported");
    assert_contains(test_read_file("early.md", NULL), "not finished: these are 1 of 2 kernels");
}

static void refuses_bad_requests(void **state) {
    (void)state;
    is_refused("no kernel 'gemm'; they are ping_pong, interleave",
               "wavetile selftest --only i8,gemm");
    is_refused("no kernel ''", "wavetile selftest --only ''");
    is_refused("--timeout takes a whole number", "wavetile selftest --timeout 0");
    is_refused("cannot write 'missing/report.md'", "wavetile selftest -o missing/report.md");
    is_refused("-o needs a file", "wavetile selftest -o -");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_case_has_a_plan_on_every_target),
        cmocka_unit_test(every_case_passes_on_every_target),
        cmocka_unit_test(without_a_gpu_it_says_so),
        cmocka_unit_test(the_simulator_measures_nothing),
        cmocka_unit_test(a_gpu_gives_both_times),
        cmocka_unit_test(the_rest_go_on_after_a_failure),
        cmocka_unit_test(a_hang_is_stopped_and_the_file_is_there_meanwhile),
        cmocka_unit_test(refuses_bad_requests),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
