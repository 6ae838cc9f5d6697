// The members of an argument struct, and the targets that suit a GPU.
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"
#include "tools/aot/launcher/launch.h"
#include "tools/aot/members.h"

static wt_signature signature;
static aot_members members;

// Tensors of rank 2 with the names in a list, and one size, m.
static void name_tensors(const char *list) {
    signature = (wt_signature){.size_count = 1, .sizes = {{"m", .high = INT64_MAX}}};
    for (; *list; list += strspn(list, " ")) {
        wt_record_tensor *tensor = &signature.tensors[signature.tensor_count++];
        int length = (int)strcspn(list, " ");
        snprintf(tensor->name, sizeof tensor->name, "%.*s", length, list);
        tensor->rank = 2;
        list += length;
    }
    aot_name_members(&signature, &members);
}

// Users' code depends on these.
static void members_keep_their_names(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"bias", "bias", "bias_strides"},      {"LSE", "LSE", "LSE_strides"},
        {"W_Q", "W_Q", "W_Q_strides"},         {"A_SCALE", "arg_A_SCALE", "A_SCALE_strides"},
        {"new", "arg_new", "new_strides"},     {"m", "arg_m", "m_strides"},
        {"_x", "arg__x", "arg__x_strides"},    {"wt_x", "arg_wt_x", "arg_wt_x_strides"},
        {"m arg_m", "arg_arg_m", "m_strides"}, {"a a_strides", "a", "arg_a_strides"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        name_tensors(cases[i][0]);
        assert_string_equal(members.sizes[0], "m");
        assert_string_equal(members.tensors[0], cases[i][1]);
        assert_string_equal(members.strides[0], cases[i][2]);
    }
}

static void no_member_is_a_macro_that_a_bundle_sees(void **state) {
    (void)state;
    // A macro with parameters leaves a member alone.
    const char *macros =
        test_shell("cd '%s' && for compiler in 'cc -x c' 'clang-22 -x c' 'c++ -x c++'; do "
                   "$compiler -D_GNU_SOURCE -I. -dM -E tools/aot/launcher/launch.h; done | "
                   "awk '$2 !~ /[(]/ {print $2}' | sort -u",
                   test_source_path(""))
            .out;
    const char *all = test_format("\n%s", macros);
    assert_contains(all, "\nEOF\n");
    for (const char *name = macros; *name; name = strchr(name, '\n') + 1) {
        name_tensors(test_format("%.*s", (int)strcspn(name, "\n"), name));
        if (strstr(all, test_format("\n%s\n", members.tensors[0])))
            fail_msg("%s is a macro", members.tensors[0]);
    }
}

static void a_target_suits_a_gpu_with_its_processor_and_features(void **state) {
    (void)state;
    const char *gpu = "gfx90a:sramecc+:xnack-";
    assert_true(wt_target_suits("gfx90a", gpu));
    assert_true(wt_target_suits("gfx90a:xnack-", gpu));
    assert_true(wt_target_suits(gpu, gpu));
    assert_false(wt_target_suits("gfx90a:sramecc+:xnack+", gpu));
    assert_false(wt_target_suits("gfx90a:xnack-", "gfx90a"));
    assert_false(wt_target_suits("gfx908", gpu));
    assert_false(wt_target_suits("gfx90", gpu));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_keep_their_names),
        cmocka_unit_test(no_member_is_a_macro_that_a_bundle_sees),
        cmocka_unit_test(a_target_suits_a_gpu_with_its_processor_and_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
