// Loads, stores and rounding.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"
#include "tools/reference/reference.h"

static double decode(wt_type type, unsigned code) {
    return ref_load(type, &(uint16_t){code}, 0);
}

static unsigned encode(wt_type type, double value) {
    uint16_t code;
    ref_store(type, &code, 0, value);
    return code;
}

static void known_codes(void **state) {
    (void)state;
    assert_true(decode(WT_F16, 0x3C00) == 1 && decode(WT_F16, 0xC100) == -2.5);
    assert_true(decode(WT_F16, 1) == 0x1p-24 && decode(WT_F16, 0x400) == 0x1p-14);
    assert_true(decode(WT_F16, 0x7BFF) == 65504 && decode(WT_F16, 0xFC00) == -INFINITY);
    assert_true(isnan(decode(WT_F16, 0x7C01)) && isnan(decode(WT_F16, encode(WT_F16, NAN))));
    for (uint32_t code = 0; code < 0x10000; code++) {
        float expected;
        memcpy(&expected, &(uint32_t){code << 16}, sizeof expected);
        assert_true(isnan(expected) ? isnan(decode(WT_BF16, code))
                                    : decode(WT_BF16, code) == expected);
    }
}

static void every_tie_goes_to_even(void **state) {
    (void)state;
    for (wt_type type = WT_F16; type <= WT_BF16; type++) {
        for (unsigned code = 0; isfinite(decode(type, code)); code++) {
            double value = decode(type, code), next = decode(type, code + 1);
            double step = isinf(next) ? value - decode(type, code - 1) : next - value;
            double tie = value + step / 2;
            assert_int_equal(encode(type, value), code);
            assert_int_equal(encode(type, -value), code | 0x8000);
            assert_int_equal(encode(type, tie), code + code % 2);
            assert_int_equal(encode(type, nextafter(tie, 0)), code);
            assert_int_equal(encode(type, nextafter(tie, INFINITY)), code + 1);
        }
    }
}

static void f32_rounds_as_the_host_does(void **state) {
    (void)state;
    unsigned short seed[3] = {1};
    for (int i = 0; i < 30000; i++) {
        double value = ldexp(2 * erand48(seed) - 1, i % 300 - 160);
        assert_true(ref_round(WT_F32, value) == (float)value);
    }
}

static void integers_saturate(void **state) {
    (void)state;
    const double values[] = {0.5, 1.5, 2.5, -2.5, 127.5, 300, -1e30, INFINITY, NAN};
    const double expected[][9] = {[WT_I32] = {0, 2, 2, -2, 128, 300, INT32_MIN, INT32_MAX, 0},
                                  [WT_I8] = {0, 2, 2, -2, 127, 127, -128, 127, 0},
                                  [WT_U8] = {0, 2, 2, 0, 128, 255, 0, 255, 0}};
    char bytes[64];
    for (wt_type type = WT_I32; type <= WT_U8; type++) {
        for (int i = 0; i < 9; i++)
            ref_store(type, bytes + 1, i, values[i]);
        for (int i = 0; i < 9; i++)
            assert_true(ref_load(type, bytes + 1, i) == expected[type][i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_codes),
        cmocka_unit_test(every_tie_goes_to_even),
        cmocka_unit_test(f32_rounds_as_the_host_does),
        cmocka_unit_test(integers_saturate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
