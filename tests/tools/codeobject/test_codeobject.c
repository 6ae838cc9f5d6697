// Reading code objects, whole or damaged, and counting their loops.
#include <stdlib.h>
#include <string.h>

#include "tests/tools/sim/rig.h"
#include "tools/codeobject/loop.h"
#include "tools/codeobject/mfma.h"

// A damaged count makes msgpack ask for more memory than there is, and it handles the refusal.
// NOLINTNEXTLINE(misc-use-internal-linkage): the sanitizer finds it by name
const char *asan_options(void) __asm__("__asan_default_options");
const char *asan_options(void) {
    return "allocator_may_return_null=1";
}

static co_object *read_object(const char *path) {
    size_t size = 0;
    co_error error;
    const char *bytes = test_read_file(path, &size);
    assert_int_equal(co_claimed_size(bytes), size);
    co_object *object = co_read(bytes, size, &error);
    if (!object)
        fail_msg("%s", error.text);
    return object;
}

static void a_kernel_is_described_and_its_loop_counted(void **state) {
    (void)state;
    co_object *object = read_object(rig_compile("gemm.hip", "gfx942", ""));
    const co_kernel *kernel = co_find_kernel(object, "gemm");
    assert_string_equal(co_target_format(object->target).text, "gfx942");
    assert_null(co_find_kernel(object, "gem"));
    assert_int_equal(kernel->lds_bytes, 16384);
    assert_int_equal(kernel->max_workgroup_size, 512);
    assert_int_equal(kernel->arguments[3].offset, 24);
    assert_in_range(kernel->vgprs + kernel->agprs, 64, kernel->allocated_vgprs);

    co_error error;
    co_range loop;
    co_disassembly *disassembly = co_disassemble(object, &error);
    assert_true(co_find_main_loop(object, disassembly, kernel, &loop));
    co_counts counts = co_count(object, disassembly, loop);
    assert_int_equal(counts.mfmas, 32);
    assert_int_equal(counts.mfma_cycles, 32 * 16);
    assert_int_equal(counts.global_loads.by_bytes[16], 4);
    assert_int_equal(counts.lds_writes.by_bytes[16], 4);
    assert_int_equal(counts.lds_reads.total, 8);
    assert_int_equal(counts.barriers, 2);
    assert_int_equal(counts.global_stores.total + counts.scratch_accesses, 0);
    co_disassembly_free(disassembly);

    setenv("WAVETILE_OBJDUMP", test_scratch_path("absent"), 1);
    assert_null(co_disassemble(object, &error));
    unsetenv("WAVETILE_OBJDUMP");
    assert_contains(error.text, "WAVETILE_OBJDUMP");
    co_free(object);
}

static void the_main_loop_is_the_inner_one_with_the_most_work(void **state) {
    (void)state;
#define MFMA "v_mfma_f32_16x16x16_f16 a[0:3], v[2:3], v[2:3], a[0:3];"
    co_object *object = read_object(rig_assemble(
        (rig_program){.code = "1:" MFMA "2:" MFMA MFMA "scratch_load_dword v2, off, off;"
                              "buffer_load_dword v1, s[12:15], 0 offen lds; s_cbranch_scc1 2b;"
                              "3:" MFMA "s_cbranch_scc1 3b; s_cbranch_scc0 1b"}));
    co_error error;
    co_range loop;
    co_disassembly *disassembly = co_disassemble(object, &error);
    assert_true(co_find_main_loop(object, disassembly, object->kernels, &loop));
    co_counts counts = co_count(object, disassembly, loop);
    assert_int_equal(counts.mfmas, 2);
    assert_int_equal(counts.full_rate_mfma_cycles, 32);
    assert_int_equal(counts.others, 3);
    assert_int_equal(counts.scratch_accesses, 1);
    assert_int_equal(counts.direct_to_lds_loads, 1);
    co_disassembly_free(disassembly);
    co_free(object);
}

static void mfma_cycles_are_the_calculators(void **state) {
    (void)state;
    char *text = strdup(test_read_file(test_data_path("matrix-instructions.csv"), NULL));
    unsigned rows = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, "cdna", 4) != 0)
            continue;
        co_processor processor = (co_processor)(strsep(&line, ",")[4] - '1');
        co_mfma mfma;
        assert_true(co_mfma_describe(
            processor, &(co_instruction){.mnemonic = strsep(&line, ","), .operands = ""}, &mfma));
        *strrchr(line, ',') = '\0';
        assert_string_equal(test_format("%u,%u,%u,%u", mfma.m, mfma.n, mfma.k, mfma.cycles), line);
        rows++;
    }
    free(text);
    assert_int_equal(rows, 34);
}

static void features_match_unless_both_are_stated_and_differ(void **state) {
    (void)state;
    co_target device, code;
    co_error error;
    assert_true(co_target_parse("gfx90a:xnack-:sramecc+", &device, &error));
    static const char *const ids[] = {"gfx90a", "gfx90a:xnack-", "gfx90a:xnack+", "gfx942"};
    for (size_t i = 0; i < COUNT(ids); i++) {
        assert_true(co_target_parse(ids[i], &code, &error));
        assert_int_equal(co_target_runs_on(code, device), i < 2);
    }
    assert_false(co_target_parse("gfx90a:foo+", &code, &error));
}

static void expect_refusal(const char *path, const char *words) {
    size_t size = 0;
    co_error error;
    const char *bytes = test_read_file(path, &size);
    assert_null(co_read(bytes, size, &error));
    assert_contains(error.text, words);
}

static void foreign_files_are_refused_with_the_cause(void **state) {
    (void)state;
    expect_refusal(test_source_path("LICENSE"), "no 64-bit ELF file");
    expect_refusal("/proc/self/exe", "not for amdgcn");
    expect_refusal(test_format("%s.o", rig_assemble((rig_program){.code = ""})), "not linked");
    expect_refusal(rig_compile("api.hip", "gfx1100", ""), "gfx942");
    expect_refusal(rig_compile("api.hip", "gfx942", "--gpu-bundle-output"), "offload bundle");
}

static void every_truncation_is_refused_and_no_damage_escapes(void **state) {
    (void)state;
    size_t size = 0, refused = 0;
    const char *bytes = test_read_file(rig_compile("api.hip", "gfx950", "-g0"), &size);
    for (size_t at = 0; at < size; at++) {
        co_error error = {0};
        char *copy = malloc(size);
        memcpy(copy + size - at, bytes, at); // so that reading on would leave the allocation
        assert_null(co_read(copy + size - at, at, &error));
        assert_true(*error.text);

        memcpy(copy, bytes, size);
        copy[at] = (char)rig_random();
        co_object *object = co_read(copy, size, &error);
        refused += !object;
        co_free(object);
        free(copy);
    }
    assert_in_range(refused, 100, size - 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_is_described_and_its_loop_counted),
        cmocka_unit_test(the_main_loop_is_the_inner_one_with_the_most_work),
        cmocka_unit_test(mfma_cycles_are_the_calculators),
        cmocka_unit_test(features_match_unless_both_are_stated_and_differ),
        cmocka_unit_test(foreign_files_are_refused_with_the_cause),
        cmocka_unit_test(every_truncation_is_refused_and_no_damage_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
