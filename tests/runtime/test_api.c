// Options, slots and errors.
#include <stdlib.h>

#include "tests/runtime/rig.h"

static wt_status create_context(const void *options) {
    wt_context *context = wt_context_create(options, &last_error);
    wt_context_destroy(context);
    return context ? WT_OK : last_error.status;
}

static void options_are_checked(void **state) {
    (void)state;
    assert_ok(create_context(NULL));
    assert_fails(create_context(&(wt_options){0}), WT_BAD_REQUEST, "sizeof(wt_options)");
    assert_fails(create_context(&(wt_options){.size = sizeof(wt_options), .flags = 1 << 20}),
                 WT_BAD_REQUEST, "flags");
    assert_fails(create_context(&(wt_options){.size = sizeof(wt_options),
                                              .cache_folder = test_format("%5000s", "")}),
                 WT_BAD_REQUEST, "WAVETILE_CACHE_DIR");
    setenv("WAVETILE_COMPILER", "gcc", 1);
    wt_status status = create_context(NULL);
    unsetenv("WAVETILE_COMPILER");
    assert_fails(status, WT_BAD_REQUEST, "use auto, hiprtc, clang or nvrtc");
}

static void a_newer_struct_serves_unless_it_asks_for_more(void **state) {
    (void)state;
    struct {
        wt_options known;
        size_t added;
    } newer = {.known.size = sizeof newer};
    assert_ok(create_context(&newer));
    newer.added = 1;
    assert_fails(create_context(&newer), WT_BAD_REQUEST, "use a newer library");
}

static void a_bad_spec_is_shown(void **state) {
    (void)state;
    wt_context *context = wt_context_create(NULL, NULL);
    assert_null(wt_kernel_create(context, "kernel x\nin a f17[m,k]\n", NULL, &last_error));
    assert_contains(last_error.message, "in a f17[m,k]");
    assert_fails(last_error.status, WT_BAD_REQUEST, "spec:2:6: error:");
    assert_null(wt_kernel_create(context, gemm_spec, "other", &last_error));
    assert_fails(last_error.status, WT_BAD_REQUEST, "scaled");
    assert_null(wt_kernel_create(context, "", NULL, NULL));
    wt_context_destroy(context);
}

static void slots_have_names(void **state) {
    (void)state;
    rig self;
    rig_open(&self, (wt_options){0}, NULL);
    static const char *const names[][5] = {
        [WT_SLOT_SIZE] = {"m", "n", "k"},
        [WT_SLOT_TENSOR] = {"a", "b", "c", "d"},
        [WT_SLOT_STRIDE] = {"a.m", "b.n", "c.m", "d.m"},
        [WT_SLOT_SCALAR] = {"alpha", "beta"},
    };
    for (wt_slot_kind kind = WT_SLOT_SIZE; kind <= WT_SLOT_SCALAR; kind++) {
        int slot = 0;
        for (; names[kind][slot]; slot++) {
            assert_string_equal(wt_slot_name(self.kernel, kind, slot), names[kind][slot]);
            assert_int_equal(wt_slot_find(self.kernel, kind, names[kind][slot], NULL), slot);
        }
        assert_int_equal(wt_slot_count(self.kernel, kind), slot);
        assert_null(wt_slot_name(self.kernel, kind, slot));
    }
    assert_contains(wt_kernel_text(self.kernel), "\nin  b f32[n,k]\n");
    assert_null(wt_kernel_text(NULL));
    assert_int_equal(wt_slot_find(self.kernel, WT_SLOT_STRIDE, "b.N", NULL), 1);
    assert_int_equal(wt_slot_find(self.kernel, WT_SLOT_STRIDE, "", NULL), -1);
    assert_int_equal(wt_slot_find(self.kernel, WT_SLOT_TENSOR, "A", &last_error), -1);
    assert_fails(last_error.status, WT_BAD_REQUEST, "no tensor 'A'; it has a, b, c, d");
    rig_close(&self);
}

static void null_handles_are_refused(void **state) {
    (void)state;
    wt_problem problem = {.size = sizeof problem};
    wt_choice choice = {0};
    assert_null(wt_kernel_create(NULL, gemm_spec, NULL, NULL));
    assert_fails(wt_prepare(NULL, 0, NULL, &last_error), WT_BAD_REQUEST, "needs a kernel");
    assert_fails(wt_precompile(NULL, "gfx942", 0, NULL, &last_error), WT_BAD_REQUEST, "a kernel");
    assert_fails(wt_select(NULL, 0, &problem, &choice, &last_error), WT_BAD_REQUEST, "a kernel");
    assert_fails(wt_launch(&choice, &problem, NULL, NULL, &last_error), WT_BAD_REQUEST,
                 "wt_select");
    assert_int_equal(wt_workspace_bound(NULL, 0, NULL, 0, NULL, NULL), WT_BAD_REQUEST);
    wt_kernel_destroy(NULL);
    wt_context_destroy(NULL);
}

static void bad_hints_and_targets_are_refused(void **state) {
    (void)state;
    rig self;
    rig_open(&self, (wt_options){0}, NULL);
    assert_fails(wt_prepare(self.kernel, 0, "m=many", &last_error), WT_BAD_REQUEST, "'m=many'");
    assert_fails(wt_precompile(self.kernel, "gfx1100", 0, NULL, &last_error), WT_BAD_REQUEST,
                 "gfx942");
    rig_close(&self);
}

static void missing_hip_is_no_device(void **state) {
    (void)state;
    const struct {
        const char *library, *message;
    } rows[] = {{test_scratch_path("absent.so"), "cannot open HIP"},
                {"libc.so.6", "is not a HIP runtime"}};
    for (int i = 0; i < 2; i++) {
        rig self;
        rig_open(&self, (wt_options){.hip_library = rows[i].library}, NULL);
        assert_fails(wt_prepare(self.kernel, 0, NULL, &last_error), WT_NO_DEVICE, rows[i].message);
        rig_close(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_checked),
        cmocka_unit_test(a_newer_struct_serves_unless_it_asks_for_more),
        cmocka_unit_test(a_bad_spec_is_shown),
        cmocka_unit_test(slots_have_names),
        cmocka_unit_test(null_handles_are_refused),
        cmocka_unit_test(bad_hints_and_targets_are_refused),
        cmocka_unit_test(missing_hip_is_no_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
