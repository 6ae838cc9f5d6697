// Machines with several GPUs, with target features, or with none.
#include <string.h>

#include "runtime/image.h"
#include "tests/runtime/rig.h"

// The simulator's own functions, behind those that watch or alter them.
static wt_hip real;
static int loads;

static int counted_load(void **module, const void *image) {
    loads++;
    return real.hipModuleLoadData(module, image);
}

static int current_device(void) {
    int device = -1;
    assert_int_equal(real.hipGetDevice(&device), 0);
    return device;
}

static wt_hip *open_on(rig *self, const char *devices, const char *cache) {
    rig_devices(devices);
    rig_open(self, (wt_options){.cache_folder = test_scratch_path(cache)}, NULL);
    real = *rig_hip(self);
    loads = 0;
    return rig_hip(self);
}

// Launches while the device `current` is current, and checks that it stays so.
static void check_on(rig *self, int device, int current) {
    gemm job;
    assert_int_equal(real.hipSetDevice(device), 0);
    gemm_make(&job, self, 20, 30, 40);
    job.problem.limit_workspace = true;
    assert_int_equal(real.hipSetDevice(current), 0);
    assert_ok(wt_prepare(self->kernel, device, SMALL, &last_error));
    assert_int_equal(current_device(), current);
    assert_ok(gemm_run(&job, self->kernel, device, &last_error));
    assert_int_equal(current_device(), current);
    assert_int_equal(real.hipSetDevice(device), 0);
    assert_true(gemm_is_right(&job));
    gemm_free(&job);
}

static void each_device_gets_its_own_module(void **state) {
    (void)state;
    rig self;
    open_on(&self, "gfx90a,gfx942,gfx942", "mixed")->hipModuleLoadData = counted_load;
    static const int order[] = {0, 1, 2, 0};
    for (int i = 0; i < 4; i++)
        check_on(&self, order[i], 1);
    assert_int_equal(self.compiles, 2);
    assert_int_equal(loads, 3);
    assert_fails(wt_prepare(self.kernel, 3, SMALL, &last_error), WT_BAD_REQUEST, "devices 0 to 2");
    rig_close(&self);
    assert_int_equal(current_device(), 0);
}

static void the_cu_count_steers_the_launch_and_not_the_code(void **state) {
    (void)state;
    rig self;
    rig_devices("gfx942@304,gfx942@38");
    rig_open(&self, (wt_options){.flags = WT_NO_CACHE},
             "schedule tile=32x32x32 waves=1x1 stream_k=on\n");
    wt_problem problem = {
        .size = sizeof problem, .sizes = (int64_t[]){96, 96, 65536}, .size_count = 3};
    wt_choice whole, small, limited;
    for (int device = 0; device < 2; device++)
        assert_ok(wt_prepare(self.kernel, device, "m=96 n=96 k=65536", &last_error));
    assert_int_equal(self.compiles, 1);
    assert_ok(wt_select(self.kernel, 0, &problem, &whole, &last_error));
    assert_ok(wt_select(self.kernel, 1, &problem, &small, &last_error));
    problem.max_cus = 38;
    assert_ok(wt_select(self.kernel, 0, &problem, &limited, &last_error));
    // Each workgroup has a part of the workspace.
    assert_true(small.workspace_bytes < whole.workspace_bytes);
    assert_int_equal(limited.workspace_bytes, small.workspace_bytes);
    rig_close(&self);
}

static void target_ids_are_parsed(void **state) {
    (void)state;
    rig self;
    open_on(&self, "gfx90a:sramecc+:xnack-", "features");
    static const char *const objects[] = {"gfx90a", "gfx90a:xnack-", "gfx90a:xnack+", "gfx942"};
    for (int i = 0; i < 4; i++) {
        wt_plan plan;
        wt_binary binary;
        assert_ok(rig_build(&self, objects[i], SMALL, NULL, &plan, &binary));
        wt_status status = wt_prepare_binary(self.kernel, 0, &plan, &binary, &last_error);
        wt_binary_free(&binary);
        assert_fails(status, i < 2 ? WT_OK : WT_BAD_REQUEST, "which is gfx90a:sramecc+:xnack-");
    }
    check_on(&self, 0, 0);
    rig_close(&self);
}

static int load_only_exact(void **module, const void *image) {
    enum { NO_BINARY_FOR_GPU = 209 };
    return wt_image_suits(image, "gfx90a:xnack+") ? NO_BINARY_FOR_GPU : counted_load(module, image);
}

static void a_loader_that_wants_the_exact_id_gets_it(void **state) {
    (void)state;
    rig self;
    open_on(&self, "gfx90a:sramecc+:xnack-", "features")->hipModuleLoadData = load_only_exact;
    check_on(&self, 0, 0);
    assert_contains(self.warnings, "exactly gfx90a:sramecc+:xnack-");
    int first = loads;
    check_on(&self, 0, 0);
    assert_int_equal(loads, first);
    rig_close(&self);
}

// As ROCm 5 lays them out.
static int old_properties(void *properties, int device) {
    (void)device;
    memcpy((char *)properties + 396, "gfx1030", sizeof "gfx1030");
    memcpy((char *)properties + 336, &(int){40}, sizeof(int));
    memcpy(properties, "Radeon", sizeof "Radeon");
    return 0;
}

static void another_gpu_is_refused_by_name(void **state) {
    (void)state;
    rig self;
    wt_hip *hip = open_on(&self, "gfx942", "cache");
    hip->hipGetDevicePropertiesR0600 = NULL;
    hip->hipGetDeviceProperties = old_properties;
    wt_status status = wt_prepare(self.kernel, 0, NULL, &last_error);
    assert_contains(last_error.message, "device 0 (Radeon)");
    assert_fails(status, WT_BAD_REQUEST, "gfx1030");
    rig_close(&self);
}

static void no_device_is_an_error(void **state) {
    (void)state;
    rig self;
    open_on(&self, "", "cache");
    assert_fails(wt_prepare(self.kernel, 0, NULL, &last_error), WT_NO_DEVICE, "no AMD GPU");
    rig_close(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_device_gets_its_own_module),
        cmocka_unit_test(the_cu_count_steers_the_launch_and_not_the_code),
        cmocka_unit_test(target_ids_are_parsed),
        cmocka_unit_test(a_loader_that_wants_the_exact_id_gets_it),
        cmocka_unit_test(another_gpu_is_refused_by_name),
        cmocka_unit_test(no_device_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
