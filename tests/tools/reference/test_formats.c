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

static void narrow_floats_match_the_published_table(void **state) {
    (void)state;
    const char *line = test_read_file(test_data_path("narrow-floats.csv"), NULL);
    int rows = 0;
    for (; (line = strchr(line, '\n')) && line[1]; rows++) {
        line++;
        char *end = NULL;
        const char *name = strncmp(line, "e4m3fn,", 7) == 0 ? "e4m3," : line;
        wt_type type = 0;
        while (strncmp(name, test_format("%s,", wt_types[type].name),
                       strlen(wt_types[type].name) + 1) != 0)
            assert_true(++type < WT_TYPE_COUNT);
        uint64_t code = strtoull(strchr(line, ',') + 1, &end, 16);
        double expected = strtod(end + 1, NULL), got = ref_decode(type, code);
        if (isnan(expected) ? !isnan(got) : got != expected || !signbit(got) != !signbit(expected))
            fail_msg("%s code %#x is %a, not %a", wt_types[type].name, (unsigned)code, got,
                     expected);
        if (isfinite(expected))
            assert_int_equal(ref_encode(type, expected), code);
    }
    assert_int_equal(rows, 5 * 256 + 2 * 64 + 16);
}

static void fp8_stores_round_to_even_and_saturate(void **state) {
    (void)state;
    const double highest[] = {448, 57344, 240, 57344};
    for (wt_type type = WT_E4M3; type <= WT_E5M2FNUZ; type++) {
        unsigned code = 0;
        for (; ref_decode(type, code) < highest[type - WT_E4M3]; code++) {
            double tie = (ref_decode(type, code) + ref_decode(type, code + 1)) / 2;
            assert_int_equal(ref_encode(type, tie), code + code % 2);
            assert_int_equal(ref_encode(type, nextafter(tie, 0)), code);
            assert_int_equal(ref_encode(type, -nextafter(tie, INFINITY)), 0x81 + code);
        }
        assert_int_equal(ref_encode(type, 1e6), code);
        assert_int_equal(ref_encode(type, -INFINITY), 0x80 + code);
        assert_int_equal(ref_encode(type, -1e-9), type >= WT_E4M3FNUZ ? 0 : 0x80);
        assert_true(isnan(ref_decode(type, ref_encode(type, NAN))));
    }
}

static void packed_rows_start_with_their_lowest_bits(void **state) {
    (void)state;
    static const unsigned char row[] = {0x9E, 0x47, 0xC2};
    static const struct {
        wt_type type;
        double values[4];
    } cases[] = {{WT_U4, {14, 9, 7, 4}},
                 {WT_I4, {-2, -7, 7, 4}},
                 {WT_U2, {2, 3, 1, 2}},
                 {WT_I2, {-2, -1, 1, -2}},
                 {WT_U1, {0, 1, 1, 1}},
                 {WT_E2M1, {-4, -0.5, 6, 2}},
                 {WT_E2M3, {7, 7, -0.5, -2}},
                 {WT_E3M2, {24, 24, -0.25, -2}},
                 {WT_NF4, {0.7229568, 0.1609302, 0, -0.2844414}}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        unsigned char copy[] = {0xFF, 0xFF, 0xFF, 0xFF};
        wt_type type = cases[c].type;
        for (int i = 0; i < 4; i++)
            assert_true(fabs(ref_load(type, row, i) - cases[c].values[i]) < 1e-7);
        for (int i = 24 / wt_types[type].bits - 1; i >= 0; i--)
            ref_store(type, copy, i, ref_load(type, row, i));
        assert_memory_equal(copy, "\x9E\x47\xC2\xFF", 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_codes),
        cmocka_unit_test(every_tie_goes_to_even),
        cmocka_unit_test(f32_rounds_as_the_host_does),
        cmocka_unit_test(integers_saturate),
        cmocka_unit_test(narrow_floats_match_the_published_table),
        cmocka_unit_test(fp8_stores_round_to_even_and_saturate),
        cmocka_unit_test(packed_rows_start_with_their_lowest_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
