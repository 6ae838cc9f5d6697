// Narrow floats, LDS phases and occupancy.
#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "tools/sim/banks.h"
#include "tools/sim/device.h"
#include "tools/sim/isa/floats.h"

static void narrow_floats_have_the_published_values(void **state) {
    (void)state;
    static const char *const names[] = {"e4m3fn,", "e5m2,",     "e2m3,",     "e3m2,",
                                        "e2m1,",   "e4m3fnuz,", "e5m2fnuz,", "e8m0,"};
    unsigned rows = 0;
    for (const char *line = test_read_file(test_data_path("narrow-floats.csv"), NULL);
         (line = strchr(line, '\n'));) {
        line++;
        for (sim_format format = 0; format < SIM_COUNT(names); format++) {
            if (strncmp(line, names[format], strlen(names[format])) != 0)
                continue;
            char *rest = NULL;
            uint32_t code = (uint32_t)strtoul(line + strlen(names[format]), &rest, 16);
            double value = strtod(rest + 1, NULL);
            bool is_scale = format == SIM_COUNT(names) - 1;
            double ours = is_scale ? sim_scale(code) : sim_format_values(format)[code];
            assert_true(isnan(value) ? isnan(ours)
                                     : sim_double_bits(ours) == sim_double_bits(value));
            if (!is_scale && !isnan(value))
                assert_int_equal(sim_encode(format, value, false), code);
            rows++;
        }
    }
    assert_int_equal(rows, 5 * 256 + 2 * 64 + 16);
}

static void narrowing_rounds_to_even_and_overflows_as_the_format_does(void **state) {
    (void)state;
    assert_int_equal(sim_encode(SIM_E4M3, 17, false), 0x58);
    assert_int_equal(sim_encode(SIM_E4M3, 19, false), 0x5a);
    assert_int_equal(sim_encode(SIM_E4M3, 464, false), 0x7e);
    assert_int_equal(sim_encode(SIM_E4M3, 465, false), 0x7f);
    assert_int_equal(sim_encode(SIM_E4M3, -1000, true), 0xfe);
    assert_int_equal(sim_encode(SIM_E4M3_FNUZ, 1000, false), 0x80);
    assert_int_equal(sim_encode(SIM_E4M3_FNUZ, -1e-9, false), 0);
    assert_int_equal(sim_encode(SIM_E5M2, 1e6, false), 0x7c);
    assert_int_equal(sim_encode(SIM_E2M1, 100, false), 7);
}

static sim_bank_cycles count(co_processor processor, uint32_t bytes, bool writes, uint32_t stride,
                             uint32_t offset) {
    sim_lds_access access = {.lanes = UINT64_MAX, .bytes = bytes, .writes = writes};
    for (uint32_t lane = 0; lane < SIM_LANES; lane++)
        access.address[lane] = offset + lane * stride;
    return sim_count_bank_cycles(processor, &access);
}

// Traces of four waves on gfx950 show 16, 32, 64, 128 and 256 cycles for one read by each.
static void reads_of_16_bytes_take_the_traced_cycles(void **state) {
    (void)state;
    for (uint32_t ways = 1; ways <= 8; ways *= 2) {
        sim_bank_cycles cycles = count(CO_GFX950, 16, false, 16 * ways, 0);
        assert_int_equal(4 * cycles.cycles, 16 * ways);
        assert_int_equal(cycles.conflict_cycles, 4 * (ways - 1));
    }
    assert_int_equal(4 * count(CO_GFX950, 16, false, 16, 4).cycles, 256);
    assert_int_equal(count(CO_GFX942, 16, false, 16, 0).cycles, 8);
}

static void phases_and_banks_differ_by_chip_and_direction(void **state) {
    (void)state;
    assert_int_equal(count(CO_GFX942, 4, false, 4, 0).cycles, 2);
    assert_int_equal(count(CO_GFX950, 4, false, 4, 0).cycles, 1);
    assert_int_equal(count(CO_GFX942, 4, false, 128, 0).cycles, 64);
    assert_int_equal(count(CO_GFX942, 4, false, 0, 0).conflict_cycles, 0); // a broadcast
    assert_int_equal(count(CO_GFX942, 8, false, 8, 0).cycles, 4);
    assert_int_equal(count(CO_GFX950, 8, false, 8, 0).cycles, 2);
    assert_int_equal(count(CO_GFX950, 8, true, 8, 0).cycles, 4);

    // Lanes 0 and 20 share a phase of a 16-byte read on gfx942, and lanes 0 and 4 one of a write.
    for (unsigned other = 4; other <= 20; other += 16) {
        for (int writes = 0; writes < 2; writes++) {
            sim_lds_access access = {.lanes = 1 | 1ULL << other, .bytes = 16, .writes = writes};
            access.address[other] = 128;
            assert_int_equal(sim_count_bank_cycles(CO_GFX942, &access).conflict_cycles,
                             (other == 4) == writes);
        }
    }
}

static void occupancy_follows_registers_and_lds(void **state) {
    (void)state;
    static const uint32_t registers[] = {64, 96, 128, 168, 256, 512}, waves[] = {8, 5, 4, 3, 2, 1};
    for (size_t i = 0; i < SIM_COUNT(registers); i++)
        assert_int_equal(
            sim_workgroups_per_cu(CO_GFX942, &(co_kernel){.allocated_vgprs = registers[i]}, 4, 0),
            waves[i]);
    const co_kernel small = {.allocated_vgprs = 8};
    assert_int_equal(sim_workgroups_per_cu(CO_GFX908, &small, 4, 0), 10);
    assert_int_equal(sim_workgroups_per_cu(CO_GFX942, &small, 4, 32769), 1);
    assert_int_equal(sim_workgroups_per_cu(CO_GFX950, &small, 4, 32768), 4); // in units of 1280
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_floats_have_the_published_values),
        cmocka_unit_test(narrowing_rounds_to_even_and_overflows_as_the_format_does),
        cmocka_unit_test(reads_of_16_bytes_take_the_traced_cycles),
        cmocka_unit_test(phases_and_banks_differ_by_chip_and_direction),
        cmocka_unit_test(occupancy_follows_registers_and_lds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
