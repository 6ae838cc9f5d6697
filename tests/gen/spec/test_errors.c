// Each refusal: where it points, and that it names the cause and what would work.
#include <string.h>

#include "gen/target.h"
#include "tests/gen/spec/fixture.h"

#define OUT OPERANDS "out d f32[m,n] = "

static void statements(void **state) {
    (void)state;
    refused("^", "the spec is empty; a small one is");
    refused("^# nothing\n\n", "the spec is empty");
    refused("^kernal x", "unknown statement 'kernal'; did you mean 'kernel'?");
    refused("^// note", "a comment starts with #");
    refused(OUT "dot(a, b)\n^+ 1", "an expression spans lines only inside parentheses");
    refused("kernel^\n", "the kernel's name, a C identifier, but the line ends here");
    refused("kernel ^3x", "a C identifier, but found '3x'");
    refused("kernel my^-gemm", "a new line or ';'");
    refused("kernel x\n" GEMM "kernel ^x\n" GEMM, "'x' is already defined on line 1");
    refused(GEMM "^kernel x\n" GEMM, "the statements above belong to no kernel");
    refused("kernel ^x\n" OPERANDS, "has no output; add one");
    refused("kernel x\n" GEMM "kernel y\nout d f32[m,n] = dot(^a, b)", "unknown name 'a'");
}

static void declarations(void **state) {
    (void)state;
    refused("in ^[m]", "expected a name");
    refused("in a^[m,k]", "expected a type");
    refused("in a ^bf61[m,k]", "did you mean 'bf16'?");
    refused("in a f16^(m,k)", "indices in brackets");
    refused("in a f16[m ^k]", "',' or ']'");
    refused("in a f16[m,k^", "',' or ']', but the text ends here");
    refused("in a f16[^64,k]", "an index (batch, m, n or k; for attention");
    refused("in a f16[^i,k]", "unknown index 'i'; the choices are batch, m, n, k");
    refused("in a f16[m,^M]", "has the index m twice");
    refused("in ^s f16", "f32, f64 or i32, not f16; write f16[]");
    refused(OPERANDS "in ^a f32", "'a' is already defined on line 1");
    refused(OPERANDS "let ^b = 1", "'b' is already defined");
    refused(OPERANDS "let t ^dot(a, b)", "'=' and an expression");
    refused(OPERANDS "out d f32 ^= dot(a, b)", "the output's indices in brackets");
    refused(GEMM "let t = ^d", "cannot read the output 'd'; name its value with let");
    refused(OUT "dot(a, b) + ^d", "cannot read the output");
}

static void expressions(void **state) {
    (void)state;
    refused(OUT "^\n", "a name, a number, a function or '(', but the line ends here");
    refused(OUT "dot(^A, b)", "unknown name 'A'; did you mean 'a'?");
    refused(OUT "dot(a, b) + ^bias", "define it earlier with in or let, or use one of a, b");
    refused(OUT "^gleu(dot(a, b))", "did you mean 'gelu'?");
    refused(OUT "dot(a^)", "dot takes 2 arguments");
    refused(OUT "dot(a ^b)", "',' and another argument");
    refused(OUT "relu(dot(a, b)^, 0)", "relu takes 1 argument");
    refused(OUT "relu(dot(a, b)\n^hint m=1", "a ')' for the '(' at 2:22");
    refused(OUT "dot(a, b)^)", "an operator (+ - * /) or the end");
    refused(OUT "dot(a, b)*^*2", "but found '*'");
    refused(OUT "a ^@ b", "write a matrix product as dot(a, b)");
    refused(OUT "dot(a^[m,k], b)", "use its name alone");
    refused(OUT "dot(a, b)*^0.5f", "'0.5f' is not a number");
    refused(OUT "dot(a, b)*^0x10", "is not a number");
    refused(OUT "dot(a, b)*0^,5", "but found ','");
    refused(OUT "dot(a, b)*^2147483648", "does not fit in i32; write 2147483648.0");
    refused(OUT "dot(a, b)*^1e39", "too large for f32");
    refused("in a f64[m,k]; in b f64[n,k]; out d f64[m,n] = ^gelu(dot(a, b))",
            "gelu is not offered in f64");
}

static void shapes_and_types(void **state) {
    (void)state;
    refused(OPERANDS "out ^d f32[m,n] = 1", "'d' uses no dot");
    refused(OUT "dot(^b, a)", "write dot(a, b)");
    refused(OUT "dot(a, ^a)", "'a', the second operand of dot, needs the indices n and k");
    refused(OUT "dot(^relu(a), b)", "compute any other value beforehand");
    refused(OUT "dot(a, b) ^+ a", "'a' has the index k");
    refused(OPERANDS "out ^d f32[m,n,k] = dot(a, b)", "cannot have the index k");
    refused(OPERANDS "out ^d f32[m] = dot(a, b)", "lacks the index n");
    refused(OPERANDS "in c f32[batch]; out ^d f32[m,n] = dot(a, b) + c", "lacks the index batch");
    refused("in a f16[m,k]; in b bf16[n,k]; let t = ^dot(a, b)", "no operand is ever narrowed");
    refused("in a f32[m,k]; in b i8[n,k]; let t = ^dot(a, b)", "give 'b' the type f32");
    refused("in a i32[m,k]; in b i32[n,k]; let t = ^dot(a, b)", "has no matrix instruction");
}

static void types(void **state) {
    (void)state;
    refused("in a ^fp8[m,k]",
            "write e4m3 for OCP's, which gfx950 and most checkpoints use, or e4m3fnuz");
    refused("in a ^BF8[m,k]", "or e5m2fnuz");
    refused("in a ^fp6[m,k]", "write e2m3 or e3m2");
    refused("in a ^fp4[m,k]", "write e2m1");
    refused("in ^s e4m3", "write e4m3[]");
    refused(OPERANDS "out ^d u4[m,n] = dot(a, b)", "cannot be u4; give 'd' one of f64, f32, f16");
    refused(OPERANDS "out ^d e8m0[m,n] = dot(a, b)", "an output cannot be e8m0");
    refused("in a e4m3[m,k]; in b i8[n,k]; let t = ^dot(a, b)",
            "give 'b' one of the types f16, bf16, e4m3,");
    refused("in a nf4[m,k]; in b nf4[n,k]; let t = ^dot(a, b)", "one of the types f16, bf16");
    refused("in a e8m0[m,k]; in b f16[n,k]; let t = ^dot(a, b)",
            "only for scales, as in dot(a*sa, b*sb); give 'a' one of");
}

static void choices(void **state) {
    (void)state;
    refused(OUT "dot(a, b) ^< 0", "write where(x < y, 1, 0)");
    refused(OUT "dot(a, b)*(1 ^>= 0)", "a comparison is no number");
    refused(OUT "where(0 ^< dot(a, b) < 1, 1, 0)", "nest where for several");
    refused(OUT "where(1 < 2, dot(a, b) ^!= 0, 0)", "only as the first argument");
    refused(OUT "reduce_sum(dot(a, b) ^> 0)", "write where(x > y, 1, 0)");
    refused(OUT "where(^dot(a, b), 1, 0)", "is a comparison, as in where(x != 0, a, b)");
    refused(OUT "where(dot(a, b) ^= 0, 1, 0)", "write == to compare");
    refused(OUT "where(dot(a, b) > 0 ^&& 1 < 2, 1, 0)", "nest it for several conditions");
    refused(OUT "dot(a, b) > 0 ^? 1 : 0", "choose with where");
    refused(OUT "where(dot(a, b) > 0, 1^)", "where takes 3 arguments");
    refused(OUT "max(dot(a, b)^)", "the largest element of a tensor is reduce_max(x)");
}

#define MORE OPERANDS "in old f32[n]; in c f16[n,k]; out d f32[m,n] = dot(a, b)\n"

static void reductions(void **state) {
    (void)state;
    const char *misplaced[] = {"2*^reduce_sum(b)",
                               "old - ^reduce_sum(b)",
                               "old + ^reduce_max(b)",
                               "max(old, ^reduce_sum(b))",
                               "old*2 + ^reduce_sum(b)",
                               "1 + ^reduce_sum(b)",
                               "^reduce_sum(b) + reduce_sum(b)",
                               "reduce_max(^reduce_sum(b))"};
    for (int i = 0; i < WT_COUNT_OF(misplaced); i++)
        refused(test_format(MORE "out e f32[n] = %s", misplaced[i]), "stands outermost in an out");
    refused(MORE "out e f32[n] = reduce_sum(b^, k)", "over the indices that its output lacks");
    refused(MORE "out ^e f32[m] = old + reduce_sum(a)", "lacks the index n of 'old'");
    refused(MORE "out e f32[n] = reduce_sum(dot(a, b)^*b)", "'b' has the index k");
    refused(MORE "out ^e f32[n,k] = b", "'b' has the index k");
    refused(MORE "out ^e f32[n] = reduce_sum(c)", "from one operand of dot");
    refused(MORE "out ^e f32[n] = reduce_sum(a*b)", "from one operand of dot");
    refused(MORE "out ^e f32[n] = reduce_sum(a*old)", "no index that this operand lacks");
    refused(MORE "out ^e f32[m,n] = reduce_sum(b)", "has the index m, which the operand");
    refused(MORE "out ^e f32[k] = reduce_sum(dot(a, b))", "cannot have the index k");
    refused(OPERANDS "out ^e f32[n] = reduce_sum(b)", "'e' uses no dot");
    refused(OPERANDS "in c f32[batch]; out ^e f32[] = reduce_sum(dot(a, b))",
            "lacks the index batch");
}

static void two_dots(void **state) {
    (void)state;
    refused(MORE "in x f16[m,k]; let t = ^dot(x, b)", "must share their first operand");
    refused(MORE "out e f32[m,n] = ^dot(a - 1, c)", "must share their first operand");
    refused(MORE "in w u4[n,k]; out e f32[m,n] = ^dot(a, w)", "'b' is f16 but 'w' is u4");
    refused(MORE "out e f32[m,n] = dot(a, c) + ^dot(a, c - 1)", "at most 2 different dots");
    refused("in a i8[m,k]; in b i8[n,k]; out d f32[m,n] = dot(a, b) + ^dot(a, b - 0.5)",
            "summed in f32 but the other in i32");
}

#define SCALES OPERANDS "in s f32[n,k/32]; in row f32[m]; in c f16[n,k]; in x f32; let t = "

static void groups_and_operand_forms(void **state) {
    (void)state;
    refused("in s f32[n,k/^24]", "a multiple of 16, since");
    refused("in s e8m0[n,k/^48]", "a multiple of 32 for e8m0");
    refused("in s f32[n/^0]", "a whole number from 1 to 2^30");
    refused("in s f32[n/^1073741825]", "a whole number from 1");
    refused("in s f32[n/^1.5]", "the size of a group");
    refused("in s f32[n/^g]", "the size of a group");
    refused(OPERANDS "out ^d f32[m,n/2] = dot(a, b)", "cannot have a grouped index");
    refused(SCALES "dot(a, ^s)", "its index k cannot be grouped");
    refused(SCALES "dot(a, ^s*2)", "no tensor has an element for each k");
    refused(SCALES "dot(a, ^b*c)", "'c' has an element for each k");
    refused(SCALES "dot(a, ^b - c)", "'c' has an element for each k");
    refused(SCALES "dot(a, ^b*row)", "'row' has the index m, which 'b' lacks");
    refused(SCALES "dot(^a - s, b)", "may have only batch, k and m");
    refused(SCALES "dot(^b*s, a*row)", "write dot(a, b)");
    refused(SCALES "dot(a, ^b/s)", "multiply by the reciprocal");
    refused(SCALES "dot(a, ^b*s + s)", "write x + z as x - z");
    refused(SCALES "dot(a, ^-b)", "write -x as x*-1");
    refused(SCALES "dot(a, ^8 - b)", "comes before the minus");
    refused(SCALES "dot(a, ^b - s - 1)", "compute one zero point beforehand");
    refused(SCALES "dot(a, ^b - s*s)", "compute one zero point beforehand");
    refused(SCALES "dot(a, ^b*(1 - s))", "a scale holds no difference");
    refused(SCALES "dot(a, ^(b*s - 1)*s)", "either before the subtraction or after it");
    refused(SCALES "dot(a, ^b*x - s)", "declare it as f32[]");
    refused(SCALES "s*s; let u = t*t; let v = u*u; let w = dot(a, ^v*v*b)", "at most 8 factors");
    refused(SCALES "dot(a, b); out d f32[m,n] = t^*s", "'s' has the index k");
}

static void sizes_and_schedules(void **state) {
    (void)state;
    refused(GEMM "size k ^64", "'=' and a value");
    refused(GEMM "size k=^-1", "a whole number from 0");
    refused(GEMM "size k=^4k", "but found '4k'");
    refused(GEMM "size k=^9223372036854775808", "2^63 - 1");
    refused(GEMM "size ^k=1..2", "use hint for a range");
    refused(GEMM "size k=1 ^k=1", "k is given twice");
    refused(GEMM "size k=1; size ^k=2", "already fixed at 1");
    refused(GEMM "size ^batch=2", "no tensor has the index batch");
    refused(GEMM "hint ^m=64..1", "write m=1..64");
    refused(GEMM "size m=8; hint ^m=16..32", "fixes m at 8");
    refused(GEMM "hint m=16..32; size ^m=8", "fixes m at 8");
    refused(GEMM "schedule^", "a setting such as tile=");
    refused(GEMM "schedule ^splitk=2", "did you mean 'split_k'?");
    refused(GEMM "schedule ^tile=128x128", "a value like tile=256x128x64 (m, n, k)");
    refused(GEMM "schedule waves=^2x2x2", "waves=2x2");
    refused(GEMM "schedule split_k=^0", "from 1 to 4096");
    refused(GEMM "schedule stages=^99999999999999999999", "from 1 to 4096");
    refused(GEMM "schedule k_pack=1 ^k_pack=2", "k_pack is given twice");
    refused(GEMM "schedule wave_order=^k", "m or n");
    refused(GEMM "schedule pipeline=^fast", "interleave, ping_pong, streaming or wgmma");
    refused(GEMM "schedule stream_k=^1", "off or on");
    refused(GEMM "schedule arch=^MI250X", "names a product, whose target is gfx90a");
    refused(GEMM "schedule arch=gfx942,^gfx1100", "gfx908, gfx90a, gfx942, gfx950");
}

static void a_product_is_told_its_target(void **state) {
    (void)state;
    const char *cases[][2] = {{"mi300x", "is gfx942"}, {"MI300", "is gfx942"},
                              {"Mi355X", "is gfx950"}, {"mi100", "is gfx908"},
                              {"mi250", "is gfx90a"},  {"mi25", "the targets are"},
                              {"", "the targets are"}};
    for (int i = 0; i < WT_COUNT_OF(cases); i++) {
        wt_diagnostic error;
        assert_null(wt_target_find(cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
    }
}

static void planned_features_are_named(void **state) {
    (void)state;
    refused("in w i8[n,k] layout=^fast", "blocked_v1");
    refused("in w i8[n,k] layout ^blocked_v1", "'='");
    refused("in w i8[k,n] ^layout=blocked_v1", "last indices are n,k or m,k");
    refused("in w i8[n,batch,k] ^layout=blocked_v1", "last indices are n,k or m,k");
    refused("in s f16[n,k/32] ^layout=blocked_v1", "last indices are n,k or m,k");
    refused("in w e2m3[n,k] ^layout=blocked_v1", "e2m3 would straddle");
    refused("in a f16[m,k]; in ^w u4[n,k] layout=blocked_v1; out d f16[m,n] = dot(a, w)\n"
            "out e f32[n] = reduce_sum(w)",
            "can only be an operand of dot");
    refused(
        "in a f16[m,k]; in w u4[n,k] layout=blocked_v1; out d f16[m,n] = dot(a, w); size ^k=192",
        "needs k to be a multiple of 128");
}

static void pasted_characters(void **state) {
    (void)state;
    refused("in^\xC2\xA0"
            "a f16[m,k]",
            "U+00A0 (a no-break space)");
    refused(OUT "dot(a, b) ^\xE2\x88\x92 1", "U+2212");
    refused("^\x1B[1mkernel x", "U+001B");
    wt_spec spec;
    wt_diagnostic error;
    for (int start = 0; start < 4; start++) { // with and without the mark, in both byte orders
        assert_false(wt_spec_parse(&"\xFF\xFEi\0n\0 \0"[start], 8 - start, NULL, &spec, &error));
        assert_contains(error.message, "UTF-16");
    }
}

static void choosing_a_kernel(void **state) {
    (void)state;
    const char *text = "kernel first\n" GEMM "kernel second\n" GEMM;
    assert_contains(refusal(text, NULL).message,
                    "2 kernels; choose one by name (--kernel on the command line): first, second");
    assert_contains(refusal(text, "Second").message, "did you mean 'second'?");
    assert_contains(refusal(text, "").message, "the choices are first, second");
    assert_int_equal(refusal(test_format("%soops", text), "first").at.line, 7);
    assert_contains(refusal(repeat("kernel k%d\n" GEMM, 5000), NULL).message, ", ...");
}

// `before` and `after` surround a part that may be repeated `most` times.
static void limit(const char *before, const char *part, int most, const char *after,
                  const char *message) {
    canonical(test_format("%s%s%s", before, repeat(part, most), after), NULL);
    const char *beyond = test_format("%s%s%s", before, repeat(part, most + 1), after);
    assert_contains(refusal(beyond, NULL).message, message);
}

static void limits(void **state) {
    (void)state;
    limit(GEMM, "#", WT_MAX_SPEC_BYTES - (int)strlen(GEMM), "", "1 MiB");
    limit("kernel ", "x", WT_MAX_NAME, "\n" GEMM, "the limit is 127");
    limit(GEMM, "in s%d f32\n", WT_MAX_PARAMETERS - 3, "", "at most 64 inputs and outputs");
    limit(OUT, "-", WT_MAX_NESTING - 1, "dot(a, b)", "at most 256 levels");
    limit(OUT "dot(a, b)", "+1", WT_MAX_NODES - 4, "", "at most 1024 distinct values");
    limit(OUT "dot(a, b)*0.", "1", 125, "", "at most 127 characters");
    limit(GEMM, "let t%d = 1\n", 1085, "", "at most 1088 names");
    limit(GEMM, "out e%d f32[] = reduce_max(a)\n", WT_MAX_REDUCTIONS, "", "at most 8 outputs");
    limit(OPERANDS "in s f32[k/16]; out d f32[m,n] = dot(a, b", "*s", WT_MAX_FACTORS, " - 1)",
          "at most 8 factors");
    limit(GEMM, "hint m=%d\n", 256, "", "at most 256 hint statements");
    limit(GEMM, "schedule stages=2\n", 256, "", "at most 256 schedule statements");
    limit(test_format("%s%sin c f32[n]; out d f32[m,n] = dot(a, b)", OPERANDS,
                      repeat("in s%d f32\n", 5)),
          " + s%d*c", WT_MAX_GUARDS, "", "factor it out");
    assert_contains(refusal(test_format(OUT "%s", repeat("(", 500000)), NULL).message,
                    "256 levels");
    assert_contains(refusal(test_format(OUT "%s", repeat("1+", 400000)), NULL).message,
                    "4096 operations");
}

static const char *rendered(const char *text, size_t size) {
    static char out[2048];
    wt_diagnostic error = refusal(text, NULL);
    wt_diagnostic_render(out, size, &error, "x.wt", text, strlen(text));
    return out;
}

static void rendering(void **state) {
    (void)state;
    const char *expected = "x.wt:2:12: error: 'a' has the index m twice; list each once\n"
                           "  in a f16[m,m]\n"
                           "             ^";
    assert_string_equal(rendered("\nin a f16[m,m]\nin b", 2048), expected);
    assert_string_equal(rendered("\xEF\xBB\xBF\r\nin\ta f16[m,m]\r\n", 2048), expected);
    assert_contains(rendered("\xEF\xBB\xBFin a f16[m,m]", 2048), "x.wt:1:12: ");
    assert_string_equal(rendered("\nin a f16[m,m]", 10), "x.wt:2:12");
    assert_contains(rendered("kernel x;" GEMM "kernel y;" GEMM, 2048),
                    "x.wt: error: the spec has 2");
    assert_contains(rendered("in \x1B[2J", 2048), "\n  in ?[2J\n");
    const char *long_line = rendered(test_format("%900s!%900s", "", ""), 2048);
    assert_contains(long_line, test_format("\n  ...%100s!%59s...\n  %103s^", "", "", ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements),
        cmocka_unit_test(declarations),
        cmocka_unit_test(expressions),
        cmocka_unit_test(shapes_and_types),
        cmocka_unit_test(types),
        cmocka_unit_test(choices),
        cmocka_unit_test(reductions),
        cmocka_unit_test(two_dots),
        cmocka_unit_test(groups_and_operand_forms),
        cmocka_unit_test(sizes_and_schedules),
        cmocka_unit_test(a_product_is_told_its_target),
        cmocka_unit_test(planned_features_are_named),
        cmocka_unit_test(pasted_characters),
        cmocka_unit_test(choosing_a_kernel),
        cmocka_unit_test(limits),
        cmocka_unit_test(rendering),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
