#include "tests/kernels/bounds.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "tests/support/support.h"
#include "tools/reference/functions.h"

float swept[COUNT + 2], results[WT_FUNCTION_COUNT][COUNT];

static const float specials[] = {
    0,        -0.0F,   NAN,      1,       -1,       INFINITY,     -INFINITY,     NAN,
    INFINITY, FLT_MAX, -FLT_MAX, FLT_MIN, -FLT_MIN, FLT_TRUE_MIN, -FLT_TRUE_MIN, 3,
    -3,       0.625F,  88.7F,    88.8F,   -87.4F,   -103.9F,      -104,          1 - 0x1p-24F,
};

// A third each: any bits at all, the range where activations bend, and the neighbours of 1.
static void draw_arguments(uint32_t (*draw)(void)) {
    for (int i = 0; i < COUNT + 2; i++) {
        uint32_t bits = draw();
        float spread = (float)(int32_t)bits * 0x1p-31F;
        memcpy(&swept[i], &bits, sizeof bits);
        if (i % 3 == 1)
            swept[i] = spread * (i % 4 ? 6 : 110);
        if (i % 3 == 2)
            swept[i] = 1 + ldexpf(spread, -(i % 22));
    }
    memcpy(swept, specials, sizeof specials);
}

static ref_estimate expected_at(wt_function function, int i) {
    if (function == WT_RELU_GRAD)
        return ref_exact(isnan(swept[i]) ? NAN : (float)(swept[i] > 0));
    if (function == WT_RSQRT && swept[i] == 0) // here the zero's sign is known
        return ref_exact(1 / swept[i]);
    ref_estimate arguments[] = {ref_exact(swept[i]), ref_exact(swept[i + 1]),
                                ref_exact(swept[i + 2])};
    return ref_call(WT_F32, function, arguments);
}

static void judge(const char *where, double worst[WT_FUNCTION_COUNT]) {
    for (wt_function f = 0; f < WT_FUNCTION_COUNT; f++) {
        for (int i = 0; i < COUNT; i++) {
            ref_estimate expected = expected_at(f, i);
            double got = results[f][i];
            if (got == expected.value || (isnan(got) && isnan(expected.value)))
                continue;
            double ratio = fabs(got - expected.value) / expected.error;
            if (!(ratio <= 1) || isinf(expected.error))
                fail_msg("%s: %s(%a) is %a, not %a to within %a", where, wt_functions[f].name,
                         swept[i], got, expected.value, expected.error);
            if (fabs(got) >= FLT_MIN) // underflow has its own share of the bound
                worst[f] = fmax(worst[f], ratio);
        }
    }
}

void sweep_bounds(const char *where, int rounds, uint32_t (*draw)(void), void (*run)(void *),
                  void *function) {
    double worst[WT_FUNCTION_COUNT] = {0};
    for (int round = 0; round < rounds; round++) {
        draw_arguments(draw);
        run(function);
        judge(where, worst);
    }
    print_message("%s, %d arguments, share of the bound:", where, rounds * COUNT);
    for (int f = 0; f < WT_FUNCTION_COUNT; f++)
        if (worst[f] > 0)
            print_message(" %s %.2f", wt_functions[f].name, worst[f]);
    print_message("\n");
}
