// The interpreter alone, on a record written by hand.
#include <stdlib.h>

#include "runtime/interval.h"
#include "tests/support/support.h"

enum { M, N };                                             // sizes
enum { X, OLD, Y };                                        // tensors
enum { ROWS, FOUR, TILES, CUS, GROUPS, ONE, ZERO, BYTES }; // terms

// y[m,n] from x[m,n], and from old[m,n] unless the scalar `keep` is 0.
static const wt_record record = {
    .version = WT_RECORD_VERSION,
    .signature =
        {
            .size_count = 2,
            .tensor_count = 3,
            .scalar_count = 2,
            .stride_count = 3,
            .sizes = {{"m", 0, INT64_MAX, 1}, {"n", 0, 1000, 1}},
            .tensors =
                {
                    {"x", "f16", 16, false, 2, {M, N}, 0, 1, {0}, .groups = {1, 1}},
                    {"old", "f32", 32, false, 2, {M, N}, 1, 1, {1}, .groups = {1, 1}},
                    {"y",
                     "f32",
                     32,
                     true,
                     2,
                     {M, N},
                     2,
                     0,
                     {0},
                     .groups = {1, 1},
                     .replaces = 1 << OLD},
                },
            .scalars = {{"keep", WT_SCALAR_F32}, {"shift", WT_SCALAR_I32}},
        },
    .term_count = 8,
    .terms =
        {
            [ROWS] = {WT_TERM_SIZE, M, 0},
            [FOUR] = {WT_TERM_CONSTANT, 4, 0},
            [TILES] = {WT_TERM_DIVIDE_UP, ROWS, FOUR},
            [CUS] = {WT_TERM_CUS, 0, 0},
            [GROUPS] = {WT_TERM_MIN, TILES, CUS},
            [ONE] = {WT_TERM_CONSTANT, 1, 0},
            [ZERO] = {WT_TERM_CONSTANT, 0, 0},
            [BYTES] = {WT_TERM_MULTIPLY, ROWS, FOUR},
        },
    .workspace_bytes = BYTES,
    .workspace_alignment = 16,
    .limited_term = TILES,
    .limit = INT64_C(1) << 40,
    .launch_count = 3,
    .launches =
        {
            {"first", 256, 0, {GROUPS, ONE, ONE}, 0},
            {"never", 64, 0, {ONE, ZERO, ONE}, 0},
            {"last", 64, 0, {TILES, FOUR, ONE}, 0},
        },
    .argument_count = 6,
    .argument_bytes = 40,
    .arguments =
        {
            {WT_ARGUMENT_POINTER, Y, 0},
            {WT_ARGUMENT_STRIDE, 2, 8},
            {WT_ARGUMENT_TERM, TILES, 16},
            {WT_ARGUMENT_SCALAR, 0, 24},
            {WT_ARGUMENT_SCALAR, 1, 28},
            {WT_ARGUMENT_WORKSPACE, 0, 32},
        },
};

typedef struct {
    void *y;
    int64_t stride, tiles;
    float keep;
    int32_t shift;
    void *workspace;
} arguments;

typedef struct {
    int64_t sizes[2], strides[3];
    uintptr_t addresses[3], workspace;
    double scalars[2];
} problem;

static const problem good = {
    .sizes = {10, 6},
    .strides = {WT_CALL_DEFAULT, WT_CALL_DEFAULT, WT_CALL_DEFAULT},
    .addresses = {0x10000, 0x20000, 0x30000},
    .workspace = 0x40000,
    .scalars = {0.5, -7},
};

static struct {
    const char *entry;
    unsigned grid[3], block;
    arguments given;
} launches[WT_RECORD_MAX_LAUNCHES];
static int launch_count, launch_result;

static int keep_launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                       void *stream, void **parameters, void **extra) {
    assert_true(block_y == 1 && block_z == 1 && lds_bytes == 0 && !extra);
    assert_ptr_equal(stream, &launch_count);
    launches[launch_count].entry = function;
    memcpy(launches[launch_count].grid, (unsigned[]){grid_x, grid_y, grid_z}, 3 * sizeof(unsigned));
    launches[launch_count].block = block_x;
    launches[launch_count++].given = *(const arguments *)parameters[0];
    return launch_result;
}

// Returns the reason for a refusal, or "".
static const char *launch(const problem *given) {
    const void *tensors[3];
    for (int i = 0; i < 3; i++)
        tensors[i] = (const void *)given->addresses[i];
    wt_operands operands = {tensors,        given->strides,           3,
                            given->scalars, (void *)given->workspace, NULL};
    wt_call call;
    launch_count = 0;
    if (!wt_call_sizes(&call, &record.signature, given->sizes, 2) ||
        !wt_call_terms(&call, &record, 2) || !wt_call_operands(&call, &record, &operands))
        return test_format("%s", call.reason);
    void *functions[] = {"first", "never", "last"};
    assert_int_equal(
        wt_call_launch(&call, &record, &operands, keep_launch, functions, &launch_count),
        launch_result);
    return "";
}

static void launches_the_list_in_order(void **state) {
    (void)state;
    assert_string_equal(launch(&good), "");
    assert_int_equal(launch_count, 2);
    assert_string_equal(launches[0].entry, "first");
    assert_memory_equal(launches[0].grid, ((unsigned[]){2, 1, 1}), sizeof launches->grid);
    assert_int_equal(launches[0].block, 256);
    assert_string_equal(launches[1].entry, "last");
    assert_memory_equal(launches[1].grid, ((unsigned[]){3, 4, 1}), sizeof launches->grid);
    const arguments expected = {(void *)0x30000, 6, 3, 0.5F, -7, (void *)0x40000};
    assert_memory_equal(&launches[0].given, &expected, sizeof expected);
    assert_memory_equal(&launches[1].given, &expected, sizeof expected);
}

static void stops_at_a_failed_launch(void **state) {
    (void)state;
    launch_result = 719;
    launch(&good);
    launch_result = 0;
    assert_int_equal(launch_count, 1);
}

static void an_empty_output_launches_nothing(void **state) {
    (void)state;
    assert_string_equal(launch(&(problem){.sizes = {10, 0}}), "");
    assert_int_equal(launch_count, 0);
}

// Launches the good problem with one change.
#define WITH(change) (changed = good, (change), launch(&changed))

static void refuses_what_cannot_be_right(void **state) {
    (void)state;
    problem changed;
    assert_contains(WITH(changed.sizes[M] = -1), "m is -1");
    assert_contains(WITH(changed.sizes[N] = 1001), "from 0 to 1000");
    assert_contains(WITH(changed.sizes[N] = WT_CALL_DEFAULT), "no size for n");
    assert_contains(WITH(changed.sizes[M] = INT64_C(1) << 62), "overflow");
    assert_contains(WITH(changed.sizes[M] = INT64_C(1) << 43), "the kernel counts up to");
    assert_contains(WITH(changed.sizes[M] = INT64_C(1) << 28), "more than HIP can launch");
    assert_contains(WITH(changed.strides[X] = -6), "x.m is -6");
    assert_contains(WITH(changed.strides[X] = INT64_MAX / 4), "overflow the address space");
    assert_contains(WITH(changed.strides[Y] = 5), "y overlaps itself");
    assert_contains(WITH(changed.strides[Y] = 0), "y overlaps itself");
    assert_contains(WITH(changed.addresses[X] = 0), "x is a null pointer");
    assert_contains(WITH(changed.addresses[Y] += 2), "aligned to 4 bytes");
    assert_contains(WITH(changed.addresses[Y] = good.addresses[X]), "y overlaps x");
    assert_contains(WITH(changed.addresses[Y] = good.addresses[OLD] + 4), "y overlaps old");
    assert_contains(WITH(changed.workspace = 0), "40 bytes are needed");
    assert_contains(WITH(changed.workspace += 8), "aligned to 16 bytes");
    assert_contains(WITH(changed.workspace = good.addresses[Y] - 32), "overlaps y");
    assert_contains(WITH(changed.scalars[1] = 1.5), "not an i32");
    assert_contains(WITH(changed.scalars[1] = 3e9), "not an i32");
    assert_int_equal(launch_count, 0);
}

static void allows_what_the_language_does(void **state) {
    (void)state;
    problem changed;
    assert_string_equal(WITH(changed.strides[X] = 0), "");
    assert_string_equal(WITH(changed.addresses[Y] = good.addresses[OLD]), "");
    assert_string_equal(WITH((changed.scalars[0] = 0, changed.addresses[OLD] = 0)), "");
    assert_string_equal(WITH((changed.sizes[M] = 1, changed.strides[Y] = 0)), "");
    // Two column blocks of one matrix.
    assert_string_equal(WITH((changed.strides[OLD] = changed.strides[Y] = 12,
                              changed.addresses[Y] = good.addresses[OLD] + 6 * sizeof(float))),
                        "");
}

static void terms_are_counts(void **state) {
    (void)state;
    static const int64_t rows[][4] = {
        {WT_TERM_ADD, 7, 3, 10},      {WT_TERM_ADD, INT64_MAX - 1, 2, INT64_MAX},
        {WT_TERM_MULTIPLY, 7, 3, 21}, {WT_TERM_MULTIPLY, INT64_MAX / 2, 3, INT64_MAX},
        {WT_TERM_DIVIDE_UP, 7, 3, 3}, {WT_TERM_DIVIDE_UP, 6, 3, 2},
        {WT_TERM_DIVIDE_UP, 0, 3, 0}, {WT_TERM_DIVIDE_UP, 7, 0, 0},
        {WT_TERM_MIN, 7, 3, 3},       {WT_TERM_MAX, 7, 3, 7},
        {WT_TERM_SUBTRACT, 7, 3, 4},  {WT_TERM_SUBTRACT, 3, 7, 0},
        {WT_TERM_REMAINDER, 7, 3, 1}, {WT_TERM_REMAINDER, 7, 0, 0},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        assert_int_equal(wt_term_combine((int)rows[i][0], rows[i][1], rows[i][2]), rows[i][3]);
}

static void check_interval(int kind, wt_interval left, wt_interval right) {
    wt_interval result = wt_interval_combine(kind, left, right);
    for (int64_t x = left.low; x <= left.high; x++)
        for (int64_t y = right.low; y <= right.high; y++)
            assert_in_range(wt_term_combine(kind, x, y), result.low, result.high);
    if (left.low == left.high && right.low == right.high)
        assert_int_equal(result.low, result.high);
}

static void intervals_hold_every_value(void **state) {
    (void)state;
    enum { VALUES = 9, PAIRS = VALUES * VALUES };
    for (int kind = WT_TERM_ADD; kind <= WT_TERM_REMAINDER; kind++)
        for (int left = 0; left < PAIRS; left++)
            for (int right = 0; right < PAIRS; right++)
                check_interval(kind, (wt_interval){left / VALUES, left % VALUES},
                               (wt_interval){right / VALUES, right % VALUES});
}

enum { MEMORY_BYTES = 1024 };

// Also counts how often each byte is named.
static wt_region random_region(unsigned *seed, unsigned char uses[MEMORY_BYTES]) {
    wt_region region = {.start = (uintptr_t)(rand_r(seed) % 40), .span = 1, .axis_count = 3};
    region.axes[0] = (wt_axis){rand_r(seed) % 60, rand_r(seed) % 4};
    region.axes[1] = (wt_axis){rand_r(seed) % 60, rand_r(seed) % 4};
    region.axes[2] = (wt_axis){1, rand_r(seed) % 6};
    const wt_axis *axes = region.axes;
    for (int d = 0; d < 3; d++)
        region.span += axes[d].stride * axes[d].steps;
    memset(uses, 0, MEMORY_BYTES);
    for (int64_t i = 0; i <= axes[0].steps; i++)
        for (int64_t j = 0; j <= axes[1].steps; j++)
            for (int64_t byte = 0; byte <= axes[2].steps; byte++)
                uses[(int64_t)region.start + i * axes[0].stride + j * axes[1].stride + byte]++;
    return region;
}

static void overlap_agrees_with_counting_bytes(void **state) {
    (void)state;
    enum { TRIALS = 20000 };
    unsigned seed = 1;
    int shared_count = 0, repeated_count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        unsigned char in_a[MEMORY_BYTES], in_b[MEMORY_BYTES];
        wt_region a = random_region(&seed, in_a), b = random_region(&seed, in_b);
        bool shared = false, repeated = false;
        for (int byte = 0; byte < MEMORY_BYTES; byte++) {
            shared |= in_a[byte] && in_b[byte];
            repeated |= in_a[byte] > 1;
        }
        assert_int_equal(wt_regions_overlap(&a, &b), shared);
        assert_int_equal(wt_region_overlaps_itself(&a), repeated);
        shared_count += shared;
        repeated_count += repeated;
    }
    assert_in_range(shared_count, TRIALS / 10, TRIALS * 9 / 10);
    assert_in_range(repeated_count, TRIALS / 10, TRIALS * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launches_the_list_in_order),
        cmocka_unit_test(stops_at_a_failed_launch),
        cmocka_unit_test(an_empty_output_launches_nothing),
        cmocka_unit_test(refuses_what_cannot_be_right),
        cmocka_unit_test(allows_what_the_language_does),
        cmocka_unit_test(terms_are_counts),
        cmocka_unit_test(intervals_hold_every_value),
        cmocka_unit_test(overlap_agrees_with_counting_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
