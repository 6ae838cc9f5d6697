// The environment is read once, so each setting is tried in a process of its own.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tools/sim/rig.h"

enum { SETTING_IS_REFUSED = 1, RACE_IS_FOUND = 2 };

static int outcome_with(const char *variable, const char *value) {
    const char *code = rig_assemble(
        (rig_program){.code = "v_and_b32 v3, 255, v1; ds_write_b32 v3, v0", .lds_bytes = 256});
    pid_t child = fork();
    if (child == 0) {
        setenv(variable, value, true);
        const wtsim_api *sim = wtsim_get_api();
        bool is_refused = hipInit(0) == hipErrorNoDevice && strstr(sim->last_fault(), variable);
        sim->set_devices("gfx942"); // as the command line does, whatever the environment says
        bool is_found = strstr(rig_launch(code, "test", 1, 128), "race");
        _exit(is_refused * SETTING_IS_REFUSED | is_found * RACE_IS_FOUND);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void only_zero_turns_the_checks_off(void **state) {
    (void)state;
    assert_int_equal(outcome_with("WAVETILE_SIM_CHECKS", "0"), 0);
    assert_int_equal(outcome_with("WAVETILE_SIM_CHECKS", "1"), RACE_IS_FOUND);
}

static void a_bad_setting_is_named_and_has_no_effect(void **state) {
    (void)state;
    static const char *const settings[][2] = {
        {"WAVETILE_SIM_CHECKS", "on"},          {"WAVETILE_SIM_CHECKS", "8"},
        {"WAVETILE_SIM_SEED", " -1"},           {"WAVETILE_SIM_INSTRUCTION_LIMIT", "1e9"},
        {"WAVETILE_SIM_THREADS", "4294967296"}, {"WAVETILE_SIM_DEVICES", "gfx942@0"},
    };
    for (size_t i = 0; i < COUNT(settings); i++)
        assert_int_equal(outcome_with(settings[i][0], settings[i][1]),
                         SETTING_IS_REFUSED | RACE_IS_FOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_zero_turns_the_checks_off),
        cmocka_unit_test(a_bad_setting_is_named_and_has_no_effect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
