// Several outputs, and reductions.
#include "tests/gen/spec/fixture.h"

enum { A, B, ALPHA, C, OLD, D, E };

static const char *with(const char *output) {
    return test_format(
        "in a i8[batch,m,k]; in b i8[n,k]; in alpha f32; in c f32[m,n]; in old f32[n]\n"
        "out d f32[batch,m,n] = alpha*(dot(a, b) + c + old); out e f32%s",
        output);
}

static void is_made(const char *output, wt_reduction reduction, bool tiled, bool reduced) {
    wt_spec spec = parse(with(output), NULL);
    assert_int_equal(spec.parameters[E].reduction, reduction);
    assert_int_equal(wt_output_is_tiled(&spec, &spec.parameters[E]), tiled);
    assert_int_equal(wt_output_is_reduced(&spec, &spec.parameters[E]), reduced);
    wt_spec_free(&spec);
    assert_contains(canonical(with(output), NULL), "out e f32");
}

static void tiled_and_side_outputs(void **state) {
    (void)state;
    is_made("[n,batch,m] = dot(a, b)", WT_NO_REDUCTION, true, false);
    is_made("[batch,m,n] = old", WT_NO_REDUCTION, true, false);
    is_made("[m,n] = c", WT_NO_REDUCTION, false, true);
    is_made("[] = 1", WT_NO_REDUCTION, false, true);
    is_made("[batch] = reduce_max(dot(a, b))", WT_REDUCE_MAX, true, true);
    is_made("[m,n] = reduce_sum(dot(a, b))", WT_REDUCE_SUM, true, true);
    is_made("[batch,m,n] = reduce_sum(c)", WT_REDUCE_SUM, false, true);
    is_made("[batch,n] = reduce_sum(b*old)", WT_REDUCE_SUM, false, true);
    is_made("[k] = reduce_max(abs(a))", WT_REDUCE_MAX, false, true);
}

static void a_reduction_is_combined_with_one_input(void **state) {
    (void)state;
    assert_contains(canonical(with("[n] = (reduce_sum(b) + old)"), NULL),
                    "= old + reduce_sum(b)\n");
    assert_contains(canonical(with("[n] = max(reduce_max(b), old)"), NULL),
                    "= max(old, reduce_max(b))\n");
    wt_spec spec = parse(with("[n] = old + reduce_sum(b)"), NULL);
    const wt_parameter *e = &spec.parameters[E];
    assert_int_equal(spec.nodes[e->combined].parameter, OLD);
    assert_int_equal(spec.nodes[e->node].parameter, B);
    assert_int_equal(spec.nodes[e->node].type, WT_I32);
    assert_int_equal(wt_output_value_type(&spec, e), WT_F32);
    assert_int_equal(spec.nodes[e->node].outputs, 1 << E);
    assert_int_equal(spec.nodes[e->combined].outputs, 1 << D);
    assert_int_equal(spec.parameters[D].combined, -1);
    wt_spec_free(&spec);
}

// Of a, b, c and old, a bit for each that is read although alpha is 0.
static unsigned still_read(const char *output) {
    wt_spec spec = parse(with(output), NULL);
    unsigned read = 0;
    for (int i = A; i <= OLD; i++) {
        assert_int_equal(spec.parameters[i].use.count, 1);
        read |= (unsigned)(i != ALPHA && spec.parameters[i].use.nonzero[0] == 0) << i;
    }
    wt_spec_free(&spec);
    return read;
}

static void any_output_keeps_a_tensor_in_use(void **state) {
    (void)state;
    assert_int_equal(still_read("[n] = reduce_sum(b)"), 1 << B);
    assert_int_equal(still_read("[n] = reduce_sum(alpha*b)"), 0);
    assert_int_equal(still_read("[n] = old + reduce_sum(alpha*dot(a, b))"), 1 << OLD);
    assert_int_equal(still_read("[] = reduce_max(dot(a, b))"), 1 << A | 1 << B);
    assert_int_equal(still_read("[m,n] = c"), 1 << C);
}

static void inputs_may_follow_an_output(void **state) {
    (void)state;
    const char *text =
        "kernel x\nin  a f16[m,k]\nin  b f16[n,k]\nlet t1 = dot(a, b)\n"
        "out d f32[m,n] = t1\nin  c f32[n]\nlet t2 = t1 > c\n"
        "out e f32[m,n] = where(t2, 1, 0)\nout f f32[] = reduce_sum(where(t2, t1, c))\n";
    assert_string_equal(canonical(text, NULL), text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiled_and_side_outputs),
        cmocka_unit_test(a_reduction_is_combined_with_one_input),
        cmocka_unit_test(any_output_keeps_a_tensor_in_use),
        cmocka_unit_test(inputs_may_follow_an_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
