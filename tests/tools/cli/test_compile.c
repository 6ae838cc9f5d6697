// gen, compile, explain, cache and doctor.
#include <string.h>

#include "tests/tools/cli/program.h"
#include "tools/codeobject/codeobject.h"

#define NO_COMPILER "WAVETILE_CLANG=./none WAVETILE_HIPRTC_LIBRARY=./none "

static co_object *read_object(const char *path) {
    size_t size = 0;
    const char *bytes = test_read_file(path, &size);
    co_error error;
    co_object *object = co_read(bytes, size, &error);
    if (!object)
        fail_msg("%s", error.text);
    return object;
}

static void gen_needs_no_compiler_and_follows_the_size(void **state) {
    (void)state;
    const char *command = NO_COMPILER "wavetile gen " GEMM " --arch gfx950 --size n=8192,k=8192";
    const char *large = succeeds("%s --size m=8192", command).out;
    assert_string_not_equal(succeeds("%s --size m=1", command).out, large);

    const json_t *result = json_of(succeeds("%s,m=8192 --json", command));
    assert_string_equal(text_at(result, "source"), large);
    assert_string_equal(text_at(result, "arch"), "gfx950");
    assert_int_equal(integer_at(result, "cus"), 256);
    assert_contains(large, test_format("tile=%s", text_at(result, "plan.tile")));
}

static void the_record_describes_the_code_object(void **state) {
    (void)state;
    json_t *from_gen = json_deep_copy(
        value_at(json_of(succeeds("wavetile gen " HGEMM " --arch gfx942 --json")), "record"));
    const json_t *record = value_at(
        json_of(succeeds("wavetile compile " HGEMM " --arch gfx942 -o h.co --json")), "record");
    assert_true(json_equal(record, from_gen));
    json_decref(from_gen);

    co_object *object = read_object("h.co");
    assert_int_equal(object->target.processor, CO_GFX942);
    assert_string_equal(text_at(record, "launches.0.entry"), "wtk_hgemm_nn");
    const co_kernel *kernel = co_find_kernel(object, "wtk_hgemm_nn");
    assert_non_null(kernel);
    assert_int_equal(integer_at(record, "version"), 1);
    assert_int_equal(integer_at(record, "launches.0.block"), kernel->max_workgroup_size);
    assert_int_equal(integer_at(record, "launches.0.lds_bytes"), kernel->lds_bytes);
    assert_int_equal(integer_at(record, "argument_bytes"), kernel->arguments[0].size);
    assert_string_equal(text_at(record, "tensors.2.name"), "c");
    assert_string_equal(text_at(record, "tensors.2.read_if_nonzero.0.0"), "beta");
    assert_string_equal(text_at(record, "tensors.2.unread_if_zero.1"), "n");
    assert_string_equal(text_at(record, "tensors.3.may_replace.0"), "c");
    co_free(object);
}

static void target_features_reach_the_code_object(void **state) {
    (void)state;
    succeeds("wavetile compile " GEMM " --arch gfx90a:xnack- --size m=16,n=16 -o - >x.co");
    co_object *object = read_object("x.co");
    assert_string_equal(co_target_format(object->target).text, "gfx90a:xnack-");
    co_free(object);
}

static void the_cache_is_filled_listed_and_cleared(void **state) {
    (void)state;
#define OWN "WAVETILE_CACHE_DIR=own wavetile "
    const char *compile = OWN "compile " GEMM " --arch gfx942 --size m=16,n=16 --json";
    assert_contains(succeeds(OWN "cache list").out, "0 entries");
    assert_false(flag_at(json_of(succeeds("%s -o 1.co", compile)), "cache_hit"));
    assert_true(flag_at(json_of(succeeds(NO_COMPILER "%s -o 2.co", compile)), "cache_hit"));
    succeeds("cmp 1.co 2.co");

    assert_contains(succeeds(OWN "cache list").out, "gemm_bf16");
    const json_t *list = json_of(succeeds(OWN "cache list --json"));
    assert_int_equal(json_array_size(value_at(list, "entries")), 1);
    assert_string_equal(text_at(list, "entries.0.arch"), "gfx942");
    succeeds("truncate -s 100 '%s'", text_at(list, "entries.0.path"));
    assert_contains(succeeds(OWN "cache list").out, "damaged");

    succeeds("echo mine >own/gfx942/notes.txt");
    assert_int_equal(integer_at(json_of(succeeds(OWN "cache clear --json")), "removed"), 1);
    assert_string_equal(succeeds("find own -type f").out, "own/gfx942/notes.txt\n");
}

static void a_warmed_cache_runs_with_no_compiler(void **state) {
    (void)state;
#define WARM "wavetile cache warm two.wt - --arch gfx942,GFX90A --size m=8,n=8,k=8 <one.wt "
#define SERVE                                                                                      \
    NO_COMPILER "WAVETILE_CACHE_DIR=none WAVETILE_CACHE_LAYERS=moved WAVETILE_NEVER_COMPILE=1 "
#define STATEMENTS "in a f32[m,k]; in b f32[n,k]; out d f32[m,n] = dot(a, b)"
    succeeds("echo '" STATEMENTS "' >one.wt && printf '\\357\\273\\277KERNEL x\\r\\n" STATEMENTS
             "\\r\\n\\r\\n# kernel no\\r\\nkernel y; " STATEMENTS "' >two.wt");
    test_result result = succeeds("WAVETILE_CACHE_DIR=warm " WARM "--json");
    assert_contains(result.err, "compiling y for gfx90a");
    assert_int_equal(integer_at(json_of(result), "kernels"), 3);
    assert_int_equal(integer_at(json_of(result), "compiled"), 6);
    assert_contains(succeeds("mv warm moved && " SERVE WARM).out, "0 variants were compiled");
    succeeds(SERVE "wavetile run two.wt --kernel y --device sim --size m=8,n=8,k=8");
    assert_contains(
        succeeds(SERVE "wavetile cache warm -e '" STATEMENTS "' --arch gfx942 --size m=8,n=8,k=8")
            .out,
        "1 kernel is cached");
    fails("compiling is turned off", SERVE WARM "--arch gfx950");

#define UNWARMED " one.wt --arch gfx942 --size m=200,n=200,k=300 --cus 1"
    assert_contains(succeeds(SERVE "wavetile run --device sim" UNWARMED).err,
                    "another cached variant serves");
    assert_contains(succeeds(SERVE "wavetile bench --device sim" UNWARMED).err,
                    "another cached variant serves");
    fails("compiling is turned off", SERVE "wavetile compile -o no.co" UNWARMED);
    fails("compiling is turned off", SERVE "wavetile run --device sim" UNWARMED " --arch gfx908");

    fails("raise WAVETILE_CACHE_LIMIT",
          "WAVETILE_CACHE_DIR=tiny WAVETILE_CACHE_LIMIT=1K wavetile cache warm one.wt --arch "
          "gfx942 --size m=8,n=8,k=8");
    is_refused("needs targets", "wavetile cache warm one.wt");
    is_refused("gfx1100", "wavetile cache warm one.wt --arch gfx942,gfx1100");
    is_refused("bad.wt:1:7", "echo kernel >bad.wt; wavetile cache warm bad.wt --arch gfx942");
    is_refused("the whole cache", "WAVETILE_CACHE_DIR=moved wavetile cache clear --arch gfx942");
    is_refused("the whole cache", "WAVETILE_CACHE_DIR=moved wavetile cache clear one.wt");
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void each_warning_is_given_once(void **state) {
    (void)state;
    static const char *const commands[] = {"gen", "compile -o once.co", "run", "bench", "explain"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const char *warnings = succeeds("WAVETILE_CACHE_LAYERS=absent:gone:absent wavetile %s " GEMM
                                        " --arch gfx942 --size m=8,n=8,k=8",
                                        commands[i])
                                   .err;
        assert_int_equal(occurrences(warnings, "cannot read the cache layer absent"), 1);
        assert_int_equal(occurrences(warnings, "cannot read the cache layer gone"), 1);
    }
    const char *warnings =
        succeeds("WAVETILE_CACHE_DIR=dense.wt/cache wavetile cache warm -e '" STATEMENTS
                 "' --arch gfx908,gfx90a --size m=8,n=8,k=8 || true")
            .err;
    assert_int_equal(occurrences(warnings, "compiling unnamed"), 2);
    assert_int_equal(occurrences(warnings, "cannot write to the cache"), 1);
}

static void the_cache_folder_follows_the_environment(void **state) {
    (void)state;
    const char *path = "wavetile cache path";
    assert_string_equal(succeeds("WAVETILE_CACHE_DIR=/a XDG_CACHE_HOME=/b %s", path).out, "/a\n");
    assert_string_equal(succeeds("WAVETILE_CACHE_DIR= XDG_CACHE_HOME=/b %s", path).out,
                        "/b/wavetile\n");
    assert_string_equal(succeeds("WAVETILE_CACHE_DIR= XDG_CACHE_HOME= HOME=/c %s", path).out,
                        "/c/.cache/wavetile\n");
    fails("there is no cache", "WAVETILE_CACHE_DIR= XDG_CACHE_HOME= HOME= %s", path);
}

static void a_compiler_that_crashes_is_an_error(void **state) {
    (void)state;
    succeeds("printf '#!/bin/sh\\nkill -SEGV $$\\n' >crash && chmod +x crash");
    fails("the compiler crashed",
          "WAVETILE_CACHE_DIR=empty WAVETILE_COMPILER=clang WAVETILE_CLANG=./crash "
          "wavetile compile " GEMM " --arch gfx950 -o never.co");
    succeeds("test ! -e never.co");
}

static void explain_agrees_with_llvm_and_bench(void **state) {
    (void)state;
    const char *request = GEMM " --arch gfx942 --size m=8192,n=8192,k=8192";
    succeeds("wavetile compile %s -o big.co", request);
    const json_t *result = json_of(succeeds("wavetile explain %s --json", request));

    const char *loop = test_format(
        "llvm-objdump-22 -d --start-address=%lld --stop-address=%lld big.co | grep '// 0'",
        integer_at(result, "main_loop.0"), integer_at(result, "main_loop.1"));
    assert_contains(succeeds("%s | tail -1", loop).out, "branch");
    assert_string_equal(succeeds("%s | grep -c v_mfma", loop).out,
                        test_format("%lld\n", integer_at(result, "main_loop_counts.mfmas")));
    assert_string_equal(succeeds("%s | grep -vc v_mfma", loop).out,
                        test_format("%lld\n", integer_at(result, "main_loop_counts.others")));

    long long lds = integer_at(result, "launches.0.lds_bytes");
    assert_contains(succeeds("llvm-readelf-22 --notes big.co").out,
                    test_format(".group_segment_fixed_size: %lld\n", lds));
    assert_in_range(integer_at(result, "launches.0.workgroups_per_cu"), 1, 65536 / lds);

    const char *text = succeeds("wavetile explain %s", request).out;
    assert_contains(text, text_at(result, "plan.tile"));
    assert_contains(text, test_format("%lld VGPRs", integer_at(result, "launches.0.vgprs")));
    assert_contains(text, test_format("%lld of 65536 bytes", lds));
    assert_contains(text, "occupancy");
    double us = json_number_value(value_at(result, "expected.us"));
    assert_contains(text, test_format("%.1f us, simulated", us));
    result = json_of(succeeds("wavetile bench %s --device sim --json", request));
    assert_true(us > 0 && us == json_number_value(value_at(result, "us")));
}

static void explain_takes_whole_blocks(void **state) {
    (void)state;
    const char *explain =
        "wavetile explain --arch gfx942 --json --size m=1,n=16..40,k=128..1000 -e '"
        "in a f16[m,k]; in w u4[n,k] layout=blocked_v1; out d f16[m,n] = dot(a, w)'";
    const json_t *result = json_of(succeeds("%s", explain));
    assert_int_equal(integer_at(result, "sizes.n"), 32);
    assert_int_equal(integer_at(result, "sizes.k"), 896);
}

static void explain_takes_heads_that_every_group_divides(void **state) {
    (void)state;
    const char *explain = "wavetile explain --arch gfx942 --json --size sq=1,sk=16 -e '"
                          "in q f16[h,sq,d]; in k f16[h/4,sk,d]; in b f32[h/3,sk]; size d=16; "
                          "out o f16[h,sq,d] = attention(q, k, k, bias=b)'";
    assert_int_equal(integer_at(json_of(succeeds("%s", explain)), "sizes.h"), 36);
    assert_int_equal(integer_at(json_of(succeeds("%s --size h=1..32", explain)), "sizes.h"), 24);
    is_refused("multiple of 12", "%s --size h=13..23", explain);
}

static void explain_shows_what_it_can_without_its_tools(void **state) {
    (void)state;
    const char *command = "WAVETILE_CACHE_DIR=empty wavetile explain " GEMM " --arch gfx942";
    assert_contains(fails("clang", NO_COMPILER "%s", command).out, "tile");
    test_result result =
        succeeds("WAVETILE_SIM_LIBRARY=./none wavetile explain " GEMM " --arch gfx942 --json");
    assert_contains(result.err, "the speed cannot be predicted");
    assert_true(json_is_null(value_at(json_of(result), "expected")));
}

static void doctor_finds_the_tools_and_the_devices(void **state) {
    (void)state;
    const json_t *result =
        json_of(succeeds("WAVETILE_HIP_LIBRARY='%s' WAVETILE_SIM_DEVICES=gfx90a,gfx942@80 "
                         "wavetile doctor --json",
                         test_sim_path()));
    assert_int_equal(json_array_size(value_at(result, "clang.targets")), 4);
    assert_contains(text_at(result, "clang.version"), "clang");
    assert_contains(text_at(result, "devices.0.arch"), "gfx90a");
    assert_int_equal(integer_at(result, "devices.1.cus"), 80);
    assert_string_equal(text_at(result, "simulator.checked_on"), "gfx950");
}

static void doctor_says_what_to_install(void **state) {
    (void)state;
    const char *text = fails("", NO_COMPILER "WAVETILE_HIP_LIBRARY=./none wavetile doctor").out;
    assert_contains(text, "gfx950: no compiler");
    assert_contains(text, "Install clang-22");
    text = fails("", "WAVETILE_HIPRTC_LIBRARY=./none WAVETILE_HIP_LIBRARY=./none "
                     "WAVETILE_OBJDUMP=./no-objdump wavetile doctor")
               .out;
    assert_contains(text, "Install llvm-22");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gen_needs_no_compiler_and_follows_the_size),
        cmocka_unit_test(the_record_describes_the_code_object),
        cmocka_unit_test(target_features_reach_the_code_object),
        cmocka_unit_test(the_cache_is_filled_listed_and_cleared),
        cmocka_unit_test(a_warmed_cache_runs_with_no_compiler),
        cmocka_unit_test(each_warning_is_given_once),
        cmocka_unit_test(the_cache_folder_follows_the_environment),
        cmocka_unit_test(a_compiler_that_crashes_is_an_error),
        cmocka_unit_test(explain_agrees_with_llvm_and_bench),
        cmocka_unit_test(explain_takes_whole_blocks),
        cmocka_unit_test(explain_takes_heads_that_every_group_divides),
        cmocka_unit_test(explain_shows_what_it_can_without_its_tools),
        cmocka_unit_test(doctor_finds_the_tools_and_the_devices),
        cmocka_unit_test(doctor_says_what_to_install),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
