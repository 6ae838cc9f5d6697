// Whatever bytes a code object holds, the simulator gives an answer and does not crash.
#include <stdlib.h>

#include "tests/tools/sim/rig.h"
#include "tools/sim/checks/checks.h"

// An encoding's fixed bits, and which bits those are.
static const uint32_t encodings[][2] = {
    {0x00000000, 0x80000000}, {0x7e000000, 0xfe010000}, {0x7c000000, 0xfe000000}, // VOP2, 1, C
    {0x80000000, 0xe0000000}, {0xbe800000, 0xff80c000}, {0xb0000000, 0xf0000000}, // SOP2, 1, K
    {0xbf000000, 0xff600000}, {0xc0000000, 0xfc000000}, {0xd0000000, 0xfc000000}, // SMEM, VOP3
    {0xd3800000, 0xff800000}, {0xd8000000, 0xfc010000}, {0xdc000000, 0xfc000000}, // DS, FLAT
    {0xe0000000, 0xfc000000}, {0x000000f9, 0x800001ff}, {0x000000fa, 0x800001ff}, // SDWA, DPP
};

enum { SDWA = 0xf9 };

// Fields that an instruction does not use must often be zero.
static uint32_t sparse_bits(void) {
    uint32_t bits = rig_random();
    for (unsigned shift = 0; shift < 32; shift += 4)
        bits &= rig_random() % 3 ? UINT32_MAX : ~(0xffU << shift);
    return bits;
}

static sim_module *load_random_code(const char *target, unsigned count) {
    char *code = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&code, &size);
    for (unsigned i = 0; i < count; i++) {
        const uint32_t *encoding = encodings[i % COUNT(encodings)];
        uint32_t first = (rig_random() & 0xffff0000) | (sparse_bits() & 0xffff);
        first = encoding[0] | (first & ~encoding[1]);
        uint32_t second = sparse_bits();
        if ((first & 0xff) == SDWA) // llvm-objdump crashes on reserved selectors
            second &= ~0x01010900U;
        fprintf(stream, ".long %u, %u;", first, (second & 0xff) == SDWA ? 0 : second);
    }
    fclose(stream);
    const char *bytes = test_read_file(
        rig_assemble((rig_program){target, code, .lds_bytes = 1024, .scratch_bytes = 64}), &size);
    free(code);
    co_error error;
    sim_module *module = sim_module_load(co_read(bytes, size, &error), 0, &error);
    if (!module)
        assert_contains(error.text, "llvm-objdump crashed");
    return module;
}

// Registers hold small numbers, or small offsets from an allocation, so that accesses succeed.
static void fill_registers(sim_wave *wave, const sim_allocation *memory) {
    bool has_pointers = rig_random() % 2;
    for (unsigned i = 0; i < SIM_EXEC; i++)
        wave->scalar[i] = i % 2 ? (uint32_t)(memory->address >> 32) : 64;
    for (unsigned i = 0; i < SIM_COUNT(wave->vector); i++)
        wave->vector[i][0] = has_pointers && i % 2 ? wave->scalar[1] : 16;
    sim_set_pair(wave, SIM_EXEC, rig_random() % 4 ? 1 : UINT64_MAX);
}

static void random_instructions_run_or_are_refused(void **state) {
    (void)state;
    size_t loaded = 0, rounds = COUNT(rig_targets) * (test_long() ? 25 : 1);
    for (size_t round = 0; round < rounds; round++) {
        const char *target = rig_targets[round % COUNT(rig_targets)];
        sim_module *module = load_random_code(target, 4000);
        if (!module)
            continue;
        loaded++;
        sim_allocation *memory = sim_allocate(1 << 20, 0, "memory");
        sim_device device;
        sim_launch launch;
        co_error error;
        assert_true(sim_device_parse(target, &device, &error));
        assert_true(sim_launch_init(&launch, device, module, module->object->kernels,
                                    (sim_dimensions){{1, 1, 1}, {64, 1, 1}, 0}, NULL, 0, &error));
        const sim_options options = {.checks = WTSIM_CHECK_WAITS | WTSIM_CHECK_LDS_RACES};
        sim_workgroup *group = sim_workgroup_create(&launch, &options);
        group->checks = sim_checks_create(group, NULL);
        size_t ran = 0, count = module->disassembly->count;
        for (size_t at = 0; at < count; at++) {
            sim_workgroup_start(group, 0);
            fill_registers(group->waves, memory);
            group->has_fault = false;
            group->waves->next = &module->instructions[at];
            sim_step(group->waves);
            ran += !group->has_fault;
        }
        assert_in_range(ran, count / 10, count - count / 10);
        sim_workgroup_destroy(group);
        sim_launch_release(&launch);
        sim_free(memory);
        sim_module_unload(module);
    }
    assert_true(2 * loaded > rounds);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_instructions_run_or_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
