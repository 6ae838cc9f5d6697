// A whole compiled GEMM: its results, its faults, its profile and the callbacks.
#include <string.h>
#include <time.h>

#include "tests/tools/sim/rig.h"

typedef struct {
    hipError_t result;
    size_t wrong;
    double seconds;
} outcome;

static int factor(size_t row, size_t k, size_t salt) {
    return (int)((row * 31 + k * 17 + row * k / 3 + salt) % 7) - 3;
}

static uint16_t bfloat_of(int value) {
    float number = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return (uint16_t)(bits >> 16);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Beyond 256, this compares a sample of the results.
static size_t count_wrong(const float *c, size_t size) {
    size_t wrong = 0;
    for (size_t i = 0; i < size * size; i += size > 256 ? 97 : 1) {
        int sum = 0;
        for (size_t k = 0; k < size; k++)
            sum += factor(i / size, k, 0) * factor(i % size, k, 2);
        wrong += c[i] != (float)sum;
    }
    return wrong;
}

static outcome multiply(const char *target, const char *flags, unsigned size) {
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    size_t elements = (size_t)size * size;
    uint16_t *a = NULL, *b = NULL;
    float *c = NULL;
    void *parameters[] = {&c, &a, &b, &size};
    assert_hip(hipModuleLoad(&module, rig_compile("gemm.hip", target, flags)));
    assert_hip(hipModuleGetFunction(&function, module, "gemm"));
    assert_hip(hipHostMalloc((void **)&a, elements * sizeof *a, 0));
    assert_hip(hipHostMalloc((void **)&b, elements * sizeof *b, 0));
    assert_hip(hipHostMalloc((void **)&c, elements * sizeof *c, 0));
    for (size_t i = 0; i < elements; i++) {
        a[i] = bfloat_of(factor(i / size, i % size, 0));
        b[i] = bfloat_of(factor(i / size, i % size, 2));
    }
    double start = now();
    assert_hip(hipModuleLaunchKernel(function, size / 128, size / 128, 1, 256, 1, 1, 0, NULL,
                                     parameters, NULL));
    outcome o = {.result = hipDeviceSynchronize(), .seconds = now() - start};
    o.wrong = count_wrong(c, size);
    assert_hip(hipHostFree(a));
    assert_hip(hipHostFree(b));
    assert_hip(hipHostFree(c));
    assert_hip(hipModuleUnload(module));
    return o;
}

static void expect_right(outcome o) {
    assert_hip(o.result);
    assert_int_equal(o.wrong, 0);
}

static void is_right_on_every_target(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(rig_targets); i++) {
        rig_reset(rig_targets[i])->set_seed(i);
        expect_right(multiply(rig_targets[i], "", 256));
    }
}

static void either_missing_barrier_is_a_race_with_its_source_line(void **state) {
    (void)state;
    const char *const flags[] = {"-DNO_FIRST_BARRIER", "-DNO_SECOND_BARRIER"};
    for (size_t i = 0; i < COUNT(flags); i++) {
        for (uint64_t seed = 0; seed < 3; seed++) {
            const wtsim_api *sim = rig_reset("gfx942");
            sim->set_seed(seed);
            assert_int_equal(multiply("gfx942", flags[i], 128).result, hipErrorLaunchFailure);
            assert_contains(sim->last_fault(), "LDS race: wave ");
            assert_contains(sim->last_fault(), "`ds_read_b128 ");
            assert_contains(sim->last_fault(), "`ds_write_b128 ");
            assert_contains(sim->last_fault(), "gemm.hip:");
        }
    }
    rig_reset("gfx942")->set_checks(0);
    outcome unchecked = multiply("gfx942", flags[0], 128);
    assert_hip(unchecked.result);
    assert_true(unchecked.wrong > 0);
}

static void add_bytes(void *total, uint64_t address, uint32_t bytes) {
    (void)address;
    *(uint64_t *)total += bytes;
}

static void expect_next(void *last, uint64_t done, uint64_t workgroups) {
    if (done == *(uint64_t *)last + 1 && workgroups == 4)
        *(uint64_t *)last = done;
}

static void callbacks_see_every_store_and_workgroup(void **state) {
    (void)state;
    const wtsim_api *sim = rig_reset("gfx950");
    uint64_t stored = 0, done = 0;
    sim->on_global_store(add_bytes, &stored);
    sim->on_progress(expect_next, &done);
    expect_right(multiply("gfx950", "", 256));
    sim->on_global_store(NULL, NULL);
    sim->on_progress(NULL, NULL);
    assert_int_equal(stored, 256 * 256 * 4);
    assert_int_equal(done, 4);
}

typedef struct {
    wtsim_launch_info info;
    bool profiled, refused;
    uint64_t mfmas, read_cycles, read_conflicts, write_conflicts;
} totals;

static void add_row(void *user, const wtsim_profile_row *row) {
    totals *t = user;
    if (!row->in_main_loop)
        return;
    t->mfmas += strstr(row->mnemonic, "v_mfma") ? row->executions : 0;
    if (strcmp(row->mnemonic, "ds_read_b128") == 0) {
        t->read_cycles += row->lds_cycles;
        t->read_conflicts += row->lds_conflict_cycles;
    } else {
        t->write_conflicts += row->lds_conflict_cycles;
    }
}

static void profile(void *user, const wtsim_launch *launch) {
    const wtsim_api *sim = wtsim_get_api();
    totals *t = user;
    sim->describe_launch(launch, &t->info);
    t->profiled = sim->profile_launch(launch, (uint64_t[]){3}, 1, add_row, t);
    t->refused = !sim->profile_launch(launch, (uint64_t[]){4}, 1, add_row, t) &&
                 strstr(sim->last_fault(), "outside the grid");
}

static void a_profile_counts_instructions_and_conflicts(void **state) {
    (void)state;
    const wtsim_api *sim = rig_reset("gfx942@80");
    totals t = {0};
    sim->intercept_launches(profile, &t);
    assert_hip(multiply("gfx942", "", 256).result);
    sim->intercept_launches(NULL, NULL);
    assert_true(t.profiled && t.refused);
    assert_int_equal(t.info.compute_units, 80);
    assert_int_equal(t.info.lds_bytes, 2 * 128 * 32 * 2);
    assert_int_equal(t.mfmas, 128 * 128 * 256 / (16 * 16 * 16));
    // 4 waves make 8 reads of 8 phases in each of 8 steps. Rows of 64 bytes conflict two ways.
    assert_int_equal(t.read_conflicts, 4 * 8 * 8 * 8);
    assert_int_equal(t.read_cycles, 2 * t.read_conflicts);
    assert_int_equal(t.write_conflicts, 0);
}

static void a_large_one_is_timed(void **state) {
    (void)state;
    if (!test_long())
        test_skip("set WAVETILE_TEST_LONG=1 to time a GEMM of 1024^3");
    for (size_t i = 0; i < COUNT(rig_targets); i++) {
        rig_reset(rig_targets[i]);
        outcome o = multiply(rig_targets[i], "", 1024);
        expect_right(o);
        print_message("1024^3 on %s, with all checks: %.2f s\n", rig_targets[i], o.seconds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_right_on_every_target),
        cmocka_unit_test(either_missing_barrier_is_a_race_with_its_source_line),
        cmocka_unit_test(callbacks_see_every_store_and_workgroup),
        cmocka_unit_test(a_profile_counts_instructions_and_conflicts),
        cmocka_unit_test(a_large_one_is_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
