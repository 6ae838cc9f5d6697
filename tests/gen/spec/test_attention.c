// What a kernel with attention means, and each of its refusals.
#include <string.h>

#include "tests/gen/spec/fixture.h"

#define Q "in q bf16[batch,sq,h,d]\n"
#define KV "in k bf16[batch,sk,h/4,d]; in v bf16[batch,sk,h/4,d]\n"
#define CACHE "in k bf16[page,slot,h/4,d]; in v bf16[page,slot,h/4,d]\n"
#define OUT "size d=64; out o bf16[batch,sq,h,d] = "
#define LENGTHS "in len i32[batch]; in start i32[batch+1]; in table i32[batch,sk/16]\n"
#define CALL Q KV LENGTHS "in s f32; in c f32[h]; " OUT "attention(q, k, v"
#define PLAIN Q KV OUT "attention(q, k, v)\n"
#define LET Q KV LENGTHS "size d=64; let p = attention(q, k, v, k_len=len)\n"

enum {
    BATCH = 1 << WT_BATCH,
    ROWS = 1 << WT_H | 1 << WT_SQ,
};

static const char *name_of(const wt_spec *spec, int parameter) {
    return parameter < 0 ? "" : spec->parameters[parameter].name;
}

static const char *name_at(const wt_spec *spec, int node) {
    assert_int_equal(spec->nodes[node].kind, WT_NODE_PARAMETER);
    return name_of(spec, spec->nodes[node].parameter);
}

static void the_examples_mean_what_they_say(void **state) {
    (void)state;
    const char *text = test_read_file(test_source_path("docs/examples/attention.wt"), NULL);
    canonical(text, "mha_transposed_v");
    canonical(text, "paged_decode");
    assert_contains(canonical(text, "gqa_causal"),
                    "let t1 = attention(q, k, v, causal=bottom_right)\n"
                    "out o bf16[batch,sq,h,d] = t1\nout lse f32[batch,h,sq] = logsumexp(t1)\n");
    assert_contains(canonical(text, "paged_packed"), "in  start i32[batch+1]\n");

    wt_spec spec = parse(text, "paged_packed");
    const wt_attention *call = &spec.attention;
    assert_true(wt_spec_is_attention(&spec));
    assert_string_equal(test_format("%s %s %s %s %s %s|%s%s", name_of(&spec, call->q),
                                    name_of(&spec, call->k), name_of(&spec, call->v),
                                    name_of(&spec, call->q_start), name_of(&spec, call->pages),
                                    name_of(&spec, call->k_len), name_of(&spec, call->q_len),
                                    name_of(&spec, call->k_start)),
                        "q k v start table len|");
    assert_int_equal(spec.parameters[call->q_start].extra, 1);
    assert_int_equal(call->causal, WT_BOTTOM_RIGHT);
    assert_int_equal(call->group, 4);
    assert_int_equal(call->scale & call->bias & call->sinks & call->k_scale, -1);
    assert_int_equal(spec.nodes[call->node].indices, ROWS | 1 << WT_D);
    assert_int_equal(spec.nodes[call->node].type, WT_F32);
    wt_spec_free(&spec);

    spec = parse(GEMM, NULL);
    assert_false(wt_spec_is_attention(&spec));
    assert_int_equal(spec.attention.node, -1);
    wt_spec_free(&spec);
}

static void every_option_is_kept(void **state) {
    (void)state;
    const char *text =
        Q "in k e4m3[batch,h/2,d,sk]; in v e5m2fnuz[sk,h/2,dv]; in ks f32[h/2]; in s f32\n"
          "in b f16[h,sq,sk]; in z f32[h]; in len i32[batch]; size d=192 dv=128\n"
          "let p = ATTENTION(s*q, 2*(k*ks), v*ks, Window=77, sinks=z, q_len=len,\n"
          "  causal=TOP_LEFT, bias=b, softcap=30, scale=2)\n"
          "out lse f32[batch,sq,h] = s*logsumexp(p)";
    assert_contains(canonical(text, NULL),
                    "attention(q*s, k*2.0*ks, v*ks, scale=2.0, softcap=30.0, bias=b, sinks=z, "
                    "causal=top_left, window=77, q_len=len)");
    wt_spec spec = parse(text, NULL);
    const wt_attention *call = &spec.attention;
    assert_string_equal(name_at(&spec, call->q_scale), "s");
    assert_string_equal(name_at(&spec, call->v_scale), "ks");
    assert_string_equal(name_at(&spec, call->bias), "b");
    assert_string_equal(name_at(&spec, call->sinks), "z");
    assert_int_equal(spec.nodes[call->k_scale].kind, WT_NODE_MULTIPLY);
    assert_true(spec.nodes[call->scale].number == 2 && call->softcap == 30 && call->window == 77);
    assert_int_equal(call->value_index, WT_DV);
    assert_int_equal(spec.nodes[call->node].indices, BATCH | ROWS | 1 << WT_DV);
    assert_int_equal(spec.nodes[call->node].outputs, 0);
    assert_int_equal(spec.nodes[call->node + 1].indices, BATCH | ROWS);
    // s = 0 makes the output 0, and still every tensor is read.
    for (int i = 0; i < spec.parameter_count; i++)
        assert_true(spec.parameters[i].use.count == 1 && spec.parameters[i].use.nonzero[0] == 0);
    wt_spec_free(&spec);
}

static void heads_that_share_everything(void **state) {
    (void)state;
    const char *shared = Q "in k bf16[sk,d]\n" OUT "attention(q, k, k)\n";
    for (int fixed = 0; fixed < 2; fixed++) {
        wt_spec spec = parse(test_format("%s%s", shared, fixed ? "size h=12" : ""), NULL);
        assert_int_equal(spec.attention.group, fixed ? 12 : 1);
        wt_spec_free(&spec);
    }
    canonical("in x f16[sq,d]; in y f16[d,sk]; out o f32[d,sq] = x + attention(x, y, y); size d=16",
              NULL);
}

static void bad_indices(void **state) {
    (void)state;
    refused("in a f16[m,^d]", "cannot have both m and d");
    refused(Q "in c f32[^n]", "cannot have both h and n");
    refused("in a f16[batch,h,sq,sk,^d]", "at most 4 indices");
    refused("in a f32[^batch+1]", "only i32[batch+1]");
    refused("in a i32[^batch+2]", "only i32[batch+1]");
    refused("in a i32[^batch+1,h]", "only i32[batch+1]");
    refused("in a i32[^sq+1]", "only i32[batch+1]");
    refused("in ^c i32[batch+1]\n" GEMM, "batch+1 is for the packed sequences of attention");
    refused(PLAIN "in ^c f32[dv]", "'c' has the index dv, which none of");
    refused(PLAIN "hint ^m=4", "no tensor has the index m");
}

static void bad_operands(void **state) {
    (void)state;
    refused(Q KV OUT "attention(q, k^)", "three tensors and then any options");
    refused(Q KV OUT "attention(q, k, ^scale=2)", "three tensors and then any options");
    refused(Q KV OUT "attention(q, ^k - 1, v)", "compute any other value beforehand");
    refused(Q KV OUT "attention(q, ^k*v, v)", "apply a finer scale beforehand");
    refused(Q KV OUT "attention(^2, k, v)", "no tensor has the index d or dv");
    refused(Q KV LENGTHS OUT "attention(q, k, ^v*len)", "declare the scale as f32");
    refused(Q KV OUT "attention(^q*1*2*3*4*5*6*7*8*9, k, v)", "at most 8 factors");
    refused(Q KV OUT "attention(^k, q, v)", "'k', as attention's q, needs the index sq");
    refused("in q bf16[batch,sq,d,h]\n" KV OUT "attention(^q, k, v)", "last index cannot be h");
    refused("in q bf16[batch,sq,h/2,d]\n" KV OUT "attention(^q, k, v)", "cannot group the index h");
    refused("in q bf16[batch,sq,d]\n" KV OUT "attention(^q, k, v)", "needs the index h");
    refused("in q f32[batch,sq,h,d]\n" KV OUT "attention(^q, k, v)", "must be f16 or bf16");
    refused("in q f16[batch,sq,h,d]\n" KV OUT "attention(q, ^k, v)", "must be f16 like q, or one");
    refused(Q KV "in w e8m0[sk,h/4,d]\n" OUT "attention(q, k, ^w)", "must be bf16 like q");
    refused(Q KV "in w bf16[sk,d,dv]\n" OUT "attention(q, k, ^w)", "cannot have the index d");
    refused(Q KV "in w bf16[sk,h/2,d]\n" OUT "attention(q, k, ^w)", "different numbers of heads");
    refused(Q CACHE OUT "attention(q, ^k, v)", "k without pages=, needs the index sk");
    refused(PLAIN "let p = ^attention(q, k, v)", "has it on line 3; name that with let");
}

static void bad_sizes(void **state) {
    (void)state;
    refused(Q KV "out o bf16[batch,sq,h,d] = ^attention(q, k, v)", "such as 'size d=128'");
    refused(Q KV "in w bf16[sk,h/4,dv]\n" OUT "^attention(q, k, w)", "such as 'size dv=128'");
    const int sizes[] = {0, 8, 20, 264};
    for (int i = 0; i < WT_COUNT_OF(sizes); i++)
        refused(test_format(Q KV "let p = attention(q, k, v); size ^d=%d", sizes[i]),
                "a multiple of 8 from 16 to 256");
    refused(Q "in ^k bf16[sk,h/4,d]\n" OUT "attention(q, k, k); size h=6", "does not divide h=6");
    refused(PLAIN "in ^c f32[h/3]; size h=8", "'c' has one head for every 3");
    refused(Q CACHE LENGTHS OUT "attention(q, k, v, ^pages=table)", "'size slot=16'");
    refused(Q CACHE LENGTHS OUT "attention(q, k, v, ^pages=table); size slot=8",
            "a page for every 16 of sk, but slot is 8");
}

static void bad_options(void **state) {
    (void)state;
    refused(CALL ", ^casual=top_left)", "did you mean 'causal'?");
    refused(CALL ", ^len)", "an option such as causal=bottom_right");
    refused(CALL "^", "',' and an option, or ')'");
    refused(CALL ", scale=1, ^scale=2)", "scale is given twice");
    refused(CALL ", causal=^true)", "top_left, where the first query");
    refused(CALL ", ^window=8)", "needs causal=");
    refused(CALL ", causal=top_left, window=^0)", "from 1 to 2^31 - 1");
    refused(CALL ", softcap=^0)", "softcap is a positive number");
    refused(CALL ", softcap=^-1.5)", "softcap is a positive number");
    refused(CALL ", softcap=^1e39)", "in the range of f32");
    refused(CALL ", softcap=^s)", "softcap is a positive number");
    refused(CALL ", scale=^1/sqrt(64))", "scale is one number");
    refused(CALL ", scale=^c)", "as in attention(q*s, k, v)");
    refused(CALL ", bias=^s)", "bias takes the name of an input tensor");
    refused(CALL ", ^bias=q)", "cannot have the index d");
    refused(CALL ", ^bias=len)", "must be f32, f16 or bf16");
    refused(CALL ", ^sinks=len)", "cannot have the index batch");
    refused(CALL ", ^k_len=start)", "declare 'start' as i32[batch]");
    refused(CALL ", ^q_len=c)", "declare 'c' as i32[batch]");
    refused(CALL ", ^q_len=len, q_start=start)", "q_len conflicts with q_start");
    refused(CALL ", k_start=start, ^k_len=len)", "k_len conflicts with k_start");
    refused(CALL ", ^k_start=start, pages=table)", "k_start conflicts with pages");
    refused(Q KV LENGTHS OUT "attention(^q, k, v, q_start=start)", "cannot have the index batch");
    refused(Q KV LENGTHS OUT "attention(q, ^k, v, k_start=start)", "like [sk,h,d]");
    refused(Q KV LENGTHS OUT "attention(q, ^k, v, pages=table)", "needs the index page");
    refused(Q CACHE LENGTHS OUT "attention(q, k, v, ^pages=len)", "needs the index sk");
    refused("in q bf16[sq,h,d]\n" KV LENGTHS OUT "attention(q, k, v, ^q_start=len)",
            "declare 'len' as i32[batch+1]");
}

static void bad_outputs(void **state) {
    (void)state;
    refused("kernel ^x\n" LET, "has no output; add one like out o");
    refused(LET "out ^o f32[batch,sq,h] = p", "lacks the index d");
    refused(LET "out ^o f32[batch,sq] = logsumexp(p)", "lacks the index h");
    refused(LET "out ^o f32[batch,sq,h,sk] = logsumexp(p)", "has the index sk");
    refused(LET "out ^o f32[batch,sq,h] = reduce_sum(p)", "outputs are elementwise");
    refused(LET "out ^o f32[batch,sq,h,d] = 2*q", "neither attention nor logsumexp");
    refused(LET "out ^o f32[batch,sq,h,d] = p + v", "'v' has the index sk");
    refused(LET "out ^o f32[batch,sq,h,d] = p + start", "'start' has the index batch+1");
    refused(LET "out o f32[batch,sq,h] = logsumexp(^2*p)", "attention's own result");
    refused("in q bf16[sq,h,d]\n" KV LENGTHS
            "size d=64; out ^o f32[batch,sq,h,d] = attention(q, k, v, q_start=start)",
            "where q_start packs the sequences");
}

static void schedules(void **state) {
    (void)state;
    const char *line = "schedule arch=gfx942 tile=128x64 waves=4 mfma=32x32x8 split_k=2";
    wt_spec spec = parse(test_format(PLAIN "%s", line), NULL);
    assert_memory_equal(spec.schedules->value[WT_SET_TILE], ((int[]){128, 64, 0}), 3 * sizeof(int));
    char printed[128];
    FILE *out = fmemopen(printed, sizeof printed, "w");
    wt_schedule_print(out, spec.schedules);
    fclose(out);
    assert_string_equal(printed, line);
    wt_spec_free(&spec);
    spec = parse(PLAIN "schedule waves=4x1", NULL);
    assert_memory_equal(spec.schedules->value[WT_SET_WAVES], ((int[]){4, 0, 0}), 3 * sizeof(int));
    wt_spec_free(&spec);
    refused(PLAIN "schedule ^tile=128x64x32", "tile=128x64 (queries, keys)");
    refused(PLAIN "schedule ^waves=2x2", "waves=4");
    refused(PLAIN "schedule ^wave_order=m", "attention has no setting wave_order");
    refused(GEMM "schedule ^waves=4", "waves=2x2 (m, n)");
    refused(PLAIN "schedule tile=^128x", "or, for attention, 128x64");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_examples_mean_what_they_say),
        cmocka_unit_test(every_option_is_kept),
        cmocka_unit_test(heads_that_share_everything),
        cmocka_unit_test(bad_indices),
        cmocka_unit_test(bad_operands),
        cmocka_unit_test(bad_sizes),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(bad_outputs),
        cmocka_unit_test(schedules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
