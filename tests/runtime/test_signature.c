// What a spec lets a caller pass: shapes, null pointers and shared memory. Nothing is compiled.
#include "runtime/internal.h"
#include "runtime/interpreter.h"
#include "tests/runtime/rig.h"

#define OPERANDS "in a f16[m,k]; in b f16[n,k]\n"

enum { SPACING = 1 << 20 };

static wt_context *context;
static wt_kernel *kernel;
static int64_t sizes[8], strides[32];
static const void *tensors[32];
static double scalars[2];
static const wt_problem problem = {.size = sizeof problem,
                                   .sizes = sizes,
                                   .size_count = 8,
                                   .strides = strides,
                                   .stride_count = 32};

static int slot(wt_slot_kind kind, const char *name) {
    int found = wt_slot_find(kernel, kind, name, &last_error);
    if (found < 0)
        fail_msg("%s", last_error.message);
    return found;
}

#define SIZE(name) sizes[slot(WT_SLOT_SIZE, name)]
#define STRIDE(name) strides[slot(WT_SLOT_STRIDE, name)]
#define TENSOR(name) tensors[slot(WT_SLOT_TENSOR, name)]

// Every free size is 5, every scalar 1, and the tensors are dense and apart.
static void reset(void) {
    for (int i = 0; i < 32; i++) {
        sizes[i % 8] = 5;
        scalars[i % 2] = 1;
        strides[i] = WT_DEFAULT;
        tensors[i] = (const void *)((uintptr_t)(i + 1) * SPACING);
    }
    const wt_signature *signature = wt_kernel_signature(kernel);
    for (int i = 0; i < signature->size_count; i++)
        if (signature->sizes[i].low == signature->sizes[i].high)
            sizes[i] = WT_DEFAULT;
}

static void open_spec(const char *spec) {
    wt_kernel_destroy(kernel);
    kernel = wt_kernel_create(context, spec, NULL, &last_error);
    if (!kernel)
        fail_msg("%s", last_error.message);
    reset();
}

static wt_call call;

// Returns the reason for a refusal, or "".
static const char *check(void) {
    static wt_record record;
    record.signature = *wt_kernel_signature(kernel);
    wt_operands operands = {tensors, strides, 32, scalars, NULL, NULL};
    bool ok = wt_call_sizes(&call, &record.signature, sizes, 8) &&
              wt_call_operands(&call, &record, &operands);
    return ok ? "" : call.reason;
}

static size_t bytes_of(const char *name) {
    size_t bytes = 1;
    assert_ok(wt_tensor_bytes(kernel, slot(WT_SLOT_TENSOR, name), &problem, &bytes, &last_error));
    return bytes;
}

static const char quantised[] =
    "in a e2m3[m,k]; in w e2m1[batch,n,k]; in z u1[k/128,n]; in s f16[batch/2,n/8,k/48]; in one u2[]\n"
    "out d f32[batch,m,n] = dot(a, (w - z)*s)*one";

static void groups_round_up_and_rows_fill_whole_bytes(void **state) {
    (void)state;
    open_spec(quantised);
    SIZE("n") = 17;
    SIZE("k") = 129;
    assert_int_equal(bytes_of("a"), 5 * 97);
    assert_int_equal(bytes_of("w"), 5 * 17 * 65);
    assert_int_equal(bytes_of("z"), 2 * 3);
    assert_int_equal(bytes_of("s"), 3 * 3 * 3 * 2);
    assert_int_equal(bytes_of("one"), 1);
    int64_t extents[3] = {0};
    assert_int_equal(wt_tensor_extents(kernel, 2, &problem, extents, 3, NULL), 2);
    assert_memory_equal(extents, ((int64_t[]){2, 17, 0}), sizeof extents);
    assert_int_equal(wt_tensor_extents(kernel, 3, &problem, extents, 1, NULL), 3);
    assert_memory_equal(extents, ((int64_t[]){3, 17, 0}), sizeof extents);

    assert_string_equal(check(), "");
    assert_int_equal(call.strides[slot(WT_SLOT_STRIDE, "w.n")], 65);
    assert_int_equal(call.strides[slot(WT_SLOT_STRIDE, "w.batch")], 17 * 65);
    assert_int_equal(call.strides[slot(WT_SLOT_STRIDE, "s.batch")], 3 * 3);

    STRIDE("w.n") = 100;
    assert_int_equal(bytes_of("w"), (5 * 17 - 1) * 100 + 65);
    TENSOR("w") = (const char *)TENSOR("d") - bytes_of("w");
    assert_string_equal(check(), "");
    TENSOR("w") = (const char *)TENSOR("w") + 1;
    assert_contains(check(), "d overlaps w");
    SIZE("k") = 0;
    assert_int_equal(bytes_of("s"), 0);
}

static void bad_shapes_are_refused(void **state) {
    (void)state;
    open_spec(quantised);
    size_t bytes;
    assert_fails(wt_tensor_bytes(kernel, 6, &problem, &bytes, &last_error), WT_BAD_REQUEST,
                 "no tensor slot 6; it has 0 to 5");
    assert_int_equal(wt_tensor_extents(kernel, -1, &problem, NULL, 0, NULL), -1);
    assert_int_equal(wt_tensor_extents(NULL, 0, &problem, NULL, 0, NULL), -1);
    assert_int_equal(wt_tensor_bytes(kernel, 0, &problem, NULL, NULL), WT_BAD_REQUEST);
    SIZE("k") = INT64_MAX;
    assert_fails(wt_tensor_bytes(kernel, 0, &problem, &bytes, &last_error), WT_BAD_REQUEST,
                 "overflow");
    SIZE("k") = WT_DEFAULT;
    assert_fails(wt_tensor_bytes(kernel, 0, &problem, &bytes, &last_error), WT_BAD_REQUEST,
                 "no size for k");
}

static void a_blocked_tensor_is_packed_as_drawn(void **state) {
    (void)state;
    enum { ROWS = 32, ROW_BYTES = 128 };
    static uint16_t plain[ROWS][ROW_BYTES / 2], packed[2][2][16][32];
    for (int i = 0; i < ROWS * ROW_BYTES / 2; i++)
        plain[i / 64][i % 64] = (uint16_t)i;
    open_spec("in a f16[m,k]; in w u4[n,k] layout=blocked_v1; out d f16[m,n] = dot(a, w)");
    SIZE("n") = ROWS;
    SIZE("k") = 2 * ROW_BYTES;
    assert_int_equal(bytes_of("w"), sizeof packed);
    assert_ok(wt_tensor_pack(kernel, 1, &problem, plain, packed, &last_error));
    for (int i = 0; i < ROWS * ROW_BYTES / 2; i++)
        assert_int_equal(packed[i / 64 / 16][i % 64 / 32][i / 64 % 16][i % 32], i);
    assert_string_equal(check(), "");

    assert_fails(wt_tensor_pack(kernel, 1, &problem, plain, plain[1], &last_error), WT_BAD_REQUEST,
                 "two separate buffers");
    assert_fails(wt_tensor_pack(kernel, 1, &problem, NULL, packed, &last_error), WT_BAD_REQUEST,
                 "two separate buffers");
    STRIDE("w.n") = 2 * ROW_BYTES;
    assert_contains(check(), "the stride w.n is 256, but its layout needs the dense 128");
    SIZE("k") = 192;
    assert_contains(check(), "k is 192, but the layout of w needs a multiple of 128");
    SIZE("n") = 24;
    assert_fails(wt_tensor_pack(kernel, 1, &problem, plain, packed, &last_error), WT_BAD_REQUEST,
                 "n is 24, but the layout of w needs a multiple of 16");
}

static const char *with_shared(const char *output, const char *other) {
    reset();
    TENSOR(output) = TENSOR(other);
    return check();
}

static void an_output_replaces_only_what_is_no_longer_needed(void **state) {
    (void)state;
    open_spec(OPERANDS "in x f32; in c f32[m,n]; in half f32[m,n/2]; in turned f32[n,m]\n"
                       "let t = dot(a, b) + c + half + turned\n"
                       "out d f32[m,n] = t; out e f32[m,n] = t*c; out narrow f16[m,n] = t");
    assert_string_equal(with_shared("d", "c"), "");
    assert_string_equal(with_shared("e", "c"), "");
    STRIDE("e.m") = 6;
    assert_contains(check(), "the same address and strides");
    assert_contains(with_shared("d", "e"), "d overlaps e; give each its own memory");
    assert_contains(with_shared("d", "half"), "d overlaps half");
    assert_contains(with_shared("d", "turned"), "d overlaps turned");
    assert_contains(with_shared("narrow", "c"), "narrow overlaps c");
    assert_contains(with_shared("narrow", "a"), "narrow overlaps a");

    open_spec(OPERANDS
              "in c f32[m,n]; in old f32[m,n]; out d f32[m,n] = dot(a, b) + c + old\n"
              "out sum f32[] = reduce_sum(c); out new f32[m,n] = old + reduce_sum(dot(a, b))");
    assert_contains(with_shared("d", "c"), "d overlaps c");
    assert_contains(with_shared("d", "old"), "d overlaps old");
    assert_string_equal(with_shared("new", "old"), "");
}

static void a_reduction_replaces_only_what_it_is_combined_with(void **state) {
    (void)state;
    open_spec(
        OPERANDS
        "in old f32[]; in bias f32[n]; in z f32[n]; in both f32[m]\n"
        "let t = dot(a, b - z)/old + bias; out amax f32[] = max(old, reduce_max(t))\n"
        "out db f32[n] = reduce_sum(t); out twice f32[n] = 2*bias; out copy f16[n,k] = reduce_sum(b)\n"
        "out p f32[m] = both + reduce_sum(t); out q f32[m] = both + reduce_sum(a)");
    assert_string_equal(with_shared("amax", "old"), "");
    assert_string_equal(with_shared("twice", "bias"), "");
    assert_contains(with_shared("db", "bias"), "db overlaps bias");
    assert_contains(with_shared("twice", "z"), "twice overlaps z");
    assert_contains(with_shared("copy", "b"), "copy overlaps b");
    assert_contains(with_shared("p", "both"), "p overlaps both");
    assert_contains(with_shared("amax", "db"), "amax overlaps db");
}

// The names of the tensors that may not be null.
static const char *touched(void) {
    const char *names = "";
    for (int i = 0; i < wt_slot_count(kernel, WT_SLOT_TENSOR); i++) {
        const void *kept = tensors[i];
        tensors[i] = NULL;
        if (strstr(check(), "null pointer"))
            names = test_format("%s %s", names, wt_slot_name(kernel, WT_SLOT_TENSOR, i));
        tensors[i] = kept;
    }
    return names;
}

static void only_what_is_touched_needs_memory(void **state) {
    (void)state;
    open_spec(OPERANDS "in alpha f32; in s f32[n,k/32]; in bias f32[n]; in old f32[]\n"
                       "let t = alpha*dot(a, b*s) + bias; out d f32[m,n] = t\n"
                       "out amax f32[] = max(old, reduce_max(t)); out db f32[n] = reduce_sum(b)");
    assert_string_equal(touched(), " a b s bias old d amax db");
    scalars[0] = 0;
    assert_string_equal(touched(), " b bias old d amax db");
    reset();
    SIZE("k") = 0;
    assert_string_equal(touched(), " bias old d amax db");
    reset();
    SIZE("m") = 0;
    assert_string_equal(touched(), " b old amax db");
    reset();
    SIZE("n") = 0;
    assert_string_equal(touched(), " old amax");
    assert_false(call.empty);

    open_spec(OPERANDS "in c f32[batch]; out db f32[n] = reduce_sum(dot(a, b)*c)");
    SIZE("batch") = 0;
    assert_string_equal(touched(), " db");
    SIZE("n") = 0;
    assert_string_equal(touched(), "");
    assert_true(call.empty);
}

static const char serving[] =
    "in q f16[sq,h,d]; in k e4m3[page,slot,h/5,d]; in start i32[batch+1]; in table i32[batch,sk/4]\n"
    "in x f32; in ks f32[]; in c f16[sq,h,d]; in old f32[sq,h]; in gate f32[sq,h]; size d=16 slot=4\n"
    "let p = attention(q, k*ks*x, k, q_start=start, pages=table)\n"
    "out o f16[sq,h,d] = p*gate + x*c + q; out lse f32[sq,h] = logsumexp(p) + old + gate";

static void attention_has_its_extents(void **state) {
    (void)state;
    open_spec(serving);
    assert_int_equal(bytes_of("start"), 6 * 4);
    assert_int_equal(bytes_of("table"), 5 * 2 * 4);
    assert_int_equal(bytes_of("k"), 5 * 4 * 16);
    assert_string_equal(check(), "");
    SIZE("h") = 12;
    assert_contains(check(), "h is 12, but the spec groups it, so it must be a multiple of 5");
    reset();
    SIZE("batch") = 0;
    assert_int_equal(bytes_of("start"), 4);
    SIZE("batch") = INT64_MAX;
    assert_contains(check(), "start overflow");

    open_spec("in q f16[sq,h,d]; in k f16[sk,h/4,d]; in c f32[h/6]; size d=16\n"
              "out o f16[sq,h,d] = c*attention(q, k, k)");
    SIZE("h") = 8;
    assert_contains(check(), "a multiple of 12");
    SIZE("h") = 12;
    assert_string_equal(check(), "");
}

static void attention_with_no_keys_still_writes(void **state) {
    (void)state;
    open_spec(serving);
    scalars[0] = 0;
    assert_string_equal(touched(), " q k start table ks old gate o lse");
    reset();
    SIZE("sk") = SIZE("page") = 0;
    assert_string_equal(touched(), " q start ks c old gate o lse");
    assert_false(call.empty);
    for (const char *const *size = (const char *const[]){"batch", "h", "sq", NULL}; *size; size++) {
        reset();
        SIZE(*size) = 0;
        assert_string_equal(touched(), "");
        assert_true(call.empty);
    }
}

static void attention_replaces_only_what_its_epilogue_reads(void **state) {
    (void)state;
    open_spec(serving);
    assert_string_equal(with_shared("o", "c"), "");
    assert_string_equal(with_shared("lse", "old"), "");
    assert_contains(with_shared("o", "q"), "o overlaps q");
    assert_contains(with_shared("lse", "gate"), "lse overlaps gate");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_round_up_and_rows_fill_whole_bytes),
        cmocka_unit_test(bad_shapes_are_refused),
        cmocka_unit_test(a_blocked_tensor_is_packed_as_drawn),
        cmocka_unit_test(an_output_replaces_only_what_is_no_longer_needed),
        cmocka_unit_test(a_reduction_replaces_only_what_it_is_combined_with),
        cmocka_unit_test(only_what_is_touched_needs_memory),
        cmocka_unit_test(attention_has_its_extents),
        cmocka_unit_test(attention_with_no_keys_still_writes),
        cmocka_unit_test(attention_replaces_only_what_its_epilogue_reads),
    };
    context = wt_context_create(NULL, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    wt_kernel_destroy(kernel);
    wt_context_destroy(context);
    return failures;
}
