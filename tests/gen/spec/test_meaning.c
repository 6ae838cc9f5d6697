// What accepted specs mean.
#include <string.h>

#include "gen/target.h"
#include "tests/gen/spec/fixture.h"

static void nodes_come_in_dependency_order(void **state) {
    (void)state;
    wt_spec spec =
        parse(test_read_file(test_source_path("docs/examples/dense.wt"), NULL), "linear_gelu");
    const wt_node_kind kinds[] = {WT_NODE_PARAMETER, WT_NODE_PARAMETER, WT_NODE_DOT,
                                  WT_NODE_PARAMETER, WT_NODE_ADD,       WT_NODE_CALL};
    assert_int_equal(spec.node_count, WT_COUNT_OF(kinds));
    for (int i = 0; i < spec.node_count; i++)
        assert_int_equal(spec.nodes[i].kind, kinds[i]);
    assert_int_equal(spec.dots[0].node, 2);
    assert_int_equal(spec.nodes[2].indices, 1 << WT_M | 1 << WT_N);
    assert_int_equal(spec.nodes[3].indices, 1 << WT_N);
    assert_int_equal(spec.nodes[5].function, WT_GELU);
    const wt_parameter *b = &spec.parameters[1], *d = &spec.parameters[3];
    assert_true(b->role == WT_INPUT && b->type == WT_BF16 && b->rank == 2);
    assert_true(b->dims[0] == WT_N && b->dims[1] == WT_K);
    assert_true(d->role == WT_OUTPUT && d->node == 5);
    wt_spec_free(&spec);
}

static void the_examples_parse(void **state) {
    (void)state;
    const char *text = test_read_file(test_source_path("docs/examples/dense.wt"), NULL);
    assert_contains(canonical(text, "gemm_bf16"), "out d bf16[m,n] = dot(a, b)\n");
    assert_contains(canonical(text, "gemm_pinned"), "out d f32[m,n] = dot(a, b)\n");
    assert_contains(canonical(text, "hgemm_nn"), "in  a f16[k,m]\nin  b f16[n,k]\nin  c f16[n,m]\n"
                                                 "out d f16[n,m] = alpha*dot(a, b) + beta*c\n");
}

static void spelling_changes_nothing(void **state) {
    (void)state;
    const char *expected = "kernel unnamed\nin  a f16[m,k]\nin  b f16[n,k]\n"
                           "out d f32[m,n] = relu(dot(a, b))*0.5\nsize k=64\n";
    const char *texts[] = {
        expected,
        "in a f16[m,k]; in b f16[n,k]; out d f32[m,n] = relu(dot(a,b))*.5; size k=64",
        "\xEF\xBB\xBFin a f16[m,k]\r\nin b f16[n,k]\r\nout d f32[m,n]=relu(dot(a,b))*0.5\r\nsize k=64",
        "# old Mac\rin a f16[m,k]\rin b f16[n,k]\rout d f32[m,n] = relu(dot(a, b))*0.5\rsize k=64\r",
        "\n\tin\ta\tf16 [ m , k ] \n\n;;\n\xEF\xBB\xBFin b f16[n,\nk] # caf\xE9; (\n"
        "size k = 064,\nout d f32[m,n] = (relu( # why\r\n dot(a,\n b))\n * 5e-1) #",
        "IN a FP16[M,K]; In b half[N,K]; OUT d Float32[M,N] = ReLU(DOT(a, b))*0.50; SIZE K=64",
        OPERANDS "let p = dot(a, b); let spare = p/3; let r = relu(p); out d f32[m,n] = r*0.5\n"
                 "size k=64; hint m=1; schedule split_k=2",
    };
    for (int i = 0; i < WT_COUNT_OF(texts); i++)
        assert_string_equal(canonical(texts[i], NULL), expected);
}

static void no_word_is_reserved(void **state) {
    (void)state;
    const char *text =
        "kernel kernel\nin  dot f16[m,k]\nin  k f16[n,k]\nin  K f32[]\nin  relu f32\n"
        "in  int i32\nin  t1 f32[n]\nlet t2 = relu(dot(dot, k) + K)\n"
        "out out f32[m,n] = t2*t2 + relu*int + t1\n";
    assert_string_equal(canonical(text, NULL), text);
}

static const char *with_expression(const char *operand_type, const char *expression) {
    return test_format(
        "in a %s[m,k]; in b %s[n,k]; in x f32; in y f32; in i i32[n]; in c f16[m,n]\n"
        "out d f32[m,n] = %s",
        operand_type, operand_type, expression);
}

static void prints_as(const char *expression, const char *expected) {
    const char *text = with_expression("f16", test_format("relu(%s) + dot(a, b)", expression));
    assert_contains(canonical(text, NULL), test_format("= relu(%s) + dot", expected));
}

static void precedence_and_numbers(void **state) {
    (void)state;
    prints_as("(x - y) - (c*i)", "x - y - c*i");
    prints_as("x - (y - c)", "x - (y - c)");
    prints_as("x + (y + c)", "x + (y + c)");
    prints_as("(x/y)*c/(i*2)", "x/y*c/(i*2)");
    prints_as("(-x)*y - -(x + y)", "-x*y - -(x + y)");
    prints_as("-(2) + -2147483648", "-(2) + -2147483648");
    prints_as("1.*1E3*0.1000000001*-0.0*0.0", "1.0*1000.0*0.1*-0.0*0.0");
    prints_as("where(((x + 1) <= (c*2)), min(x, y), -c)", "where(x + 1 <= c*2, min(x, y), -c)");
    prints_as("where(x<-1, where(x>=-1, 1, 2), where(x==-1, 1, 2))",
              "where(x < -1, where(x >= -1, 1, 2), where(x == -1, 1, 2))");
    // Just above a tie in f32, and on it in f64: rounding twice would give 1.0.
    prints_as("1.00000005960464477539062500001", "1.0000001");
    assert_contains(canonical(with_expression("f64", "dot(a, b)*0.1000000001"), NULL),
                    "*0.1000000001\n");
}

static wt_type type_of(const char *operand_type, const char *expression) {
    wt_spec spec = parse(with_expression(operand_type, expression), NULL);
    wt_type type = spec.nodes[spec.node_count - 1].type;
    wt_spec_free(&spec);
    return type;
}

static void integers_stay_integers(void **state) {
    (void)state;
    assert_int_equal(type_of("i8", "relu(-dot(a, b)*2 + i - 1)"), WT_I32);
    assert_int_equal(type_of("i8", "dot(a, b)*2.0"), WT_F32);
    assert_int_equal(type_of("i8", "dot(a, b)/2"), WT_F32);
    assert_int_equal(type_of("i8", "dot(a, b)*x"), WT_F32);
    assert_int_equal(type_of("i8", "silu(dot(a, b))"), WT_F32);
    assert_int_equal(type_of("u4", "clamp(abs(dot(a, b)), min(i, 0), max(i, 9))"), WT_I32);
    assert_int_equal(type_of("i8", "max(dot(a, b), 0.0)"), WT_F32);
    assert_int_equal(type_of("i8", "where(x > 0.5, dot(a, b), i)"), WT_I32);
    assert_int_equal(type_of("i8", "where(i > 0, dot(a, b), x)"), WT_F32);
    assert_int_equal(type_of("f64", "where(i != 0, abs(dot(a, b)), 1)"), WT_F64);
    assert_int_equal(type_of("bf16", "dot(a, b)"), WT_F32);
    assert_int_equal(type_of("f64", "relu(dot(a, b)*x + c)"), WT_F64);
}

enum { X = 1 << 2, Y = 1 << 3 };

static void c_is_read(const char *term, wt_use expected) {
    wt_spec spec = parse(with_expression("f16", test_format("dot(a, b) + %s", term)), NULL);
    const wt_use *use = &spec.parameters[5].use;
    assert_int_equal(use->count, expected.count);
    for (int i = 0; i < use->count; i++)
        assert_int_equal(use->nonzero[i], expected.nonzero[i]);
    wt_spec_free(&spec);
}

static void a_zero_scalar_guards_its_product(void **state) {
    (void)state;
    c_is_read("x", (wt_use){0});
    c_is_read("c", (wt_use){1, {0}});
    c_is_read("x*c", (wt_use){1, {X}});
    c_is_read("gelu(c + 1)*(-x/2)", (wt_use){1, {X}});
    c_is_read("x*c*y", (wt_use){1, {X | Y}});
    c_is_read("x*c + y*c", (wt_use){2, {X, Y}});
    c_is_read("x*y*c + y*c", (wt_use){1, {Y}});
    c_is_read("x*c + c", (wt_use){1, {0}});
    c_is_read("x/c", (wt_use){1, {0}});
    c_is_read("(x + y)*c", (wt_use){1, {0}});
    c_is_read("x*where(c > 0, 1, 2)", (wt_use){1, {X}});
    c_is_read("where(x > 0, y*c, 2)", (wt_use){1, {Y}});
    c_is_read("max(x, 0)*c", (wt_use){1, {0}});
    c_is_read("0*c", (wt_use){1, {0}});
}

static void sizes_and_hints(void **state) {
    (void)state;
    wt_spec spec = parse(GEMM "size k=0; hint m=1..64 n=4096; hint m=9223372036854775807", NULL);
    assert_true(spec.fixed.size[WT_K].given && spec.fixed.size[WT_K].high == 0);
    assert_false(spec.fixed.size[WT_M].given);
    assert_int_equal(spec.hint_count, 2);
    assert_true(spec.hints[0].size[WT_M].low == 1 && spec.hints[0].size[WT_M].high == 64);
    assert_int_equal(spec.hints[1].size[WT_M].low, INT64_MAX);
    wt_spec_free(&spec);

    wt_hint hint;
    wt_diagnostic error;
    assert_true(wt_hint_parse("M=64, n=1..8 k=3\n", &hint, &error));
    assert_true(hint.size[WT_M].low == 64 && hint.size[WT_N].high == 8 && hint.size[WT_K].low == 3);
    assert_true(wt_hint_parse("", &hint, &error) && !hint.size[WT_M].given);
    assert_false(wt_hint_parse("m=1;n=2", &hint, &error));
    assert_contains(error.message, "one list of sizes");
    assert_false(wt_hint_parse("m=4,096", &hint, &error));
    assert_int_equal(error.at.line, 0);
}

static const char *schedule_text(wt_schedule schedule) {
    static char text[256];
    FILE *out = fmemopen(text, sizeof text, "w");
    wt_schedule_print(out, &schedule);
    fclose(out);
    return text;
}

static void later_schedules_override_on_their_targets(void **state) {
    (void)state;
    wt_spec spec = parse(GEMM "schedule tile=64x32x16 split_k=2\n"
                              "schedule arch=gfx942,gfx950, split_k=4, waves=2X1",
                         NULL);
    assert_string_equal(schedule_text(wt_spec_schedule(&spec, WT_GFX90A)),
                        "schedule arch=gfx90a tile=64x32x16 split_k=2");
    wt_schedule merged = wt_spec_schedule(&spec, WT_GFX950);
    assert_string_equal(schedule_text(merged),
                        "schedule arch=gfx950 tile=64x32x16 waves=2x1 split_k=4");
    assert_true(merged.at[WT_SET_TILE].line == 3 && merged.at[WT_SET_SPLIT_K].line == 4);
    wt_spec_free(&spec);
}

static void a_schedule_alone(void **state) {
    (void)state;
    const char *text =
        "schedule arch=gfx908,gfx950 tile=256x128x64 waves=4x2 mfma=32x32x8 k_pack=2 "
        "split_k=5 wave_order=n pipeline=streaming stream_k=off stages=7";
    const int values[WT_SETTING_COUNT][3] = {{256, 128, 64}, {4, 2}, {32, 32, 8}, {2}, {5},
                                             {WT_N},         {3},    {1},         {7}};
    wt_schedule schedule;
    wt_diagnostic error;
    assert_true(wt_schedule_parse(text, &schedule, &error));
    assert_memory_equal(schedule.value, values, sizeof values);
    assert_int_equal(schedule.at[WT_SET_TILE].line, 0);
    assert_string_equal(schedule_text(schedule), text);

    assert_true(wt_schedule_parse("Stream_K=ON pipeline=ping_pong\r\n", &schedule, &error));
    assert_true(schedule.value[WT_SET_STREAM_K][0] == 2 && schedule.value[WT_SET_PIPELINE][0] == 2);
    assert_string_equal(schedule_text(schedule), "schedule pipeline=ping_pong stream_k=on");
    assert_true(wt_schedule_parse("schedule", &schedule, &error));
    assert_string_equal(schedule_text(schedule), "schedule");
    assert_false(wt_schedule_parse("stages=2\nstages=3", &schedule, &error));
    assert_contains(error.message, "one schedule");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_come_in_dependency_order),
        cmocka_unit_test(the_examples_parse),
        cmocka_unit_test(spelling_changes_nothing),
        cmocka_unit_test(no_word_is_reserved),
        cmocka_unit_test(precedence_and_numbers),
        cmocka_unit_test(integers_stay_integers),
        cmocka_unit_test(a_zero_scalar_guards_its_product),
        cmocka_unit_test(sizes_and_hints),
        cmocka_unit_test(later_schedules_override_on_their_targets),
        cmocka_unit_test(a_schedule_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
