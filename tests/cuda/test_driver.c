// The runtime on a mock of NVIDIA's driver, which this program holds as a framework would.
#include <stdlib.h>

#include "runtime/cuda.h"
#include "tests/cuda/mock.h"
#include "tests/runtime/rig.h"

static const char spec[] = "in a bf16[batch,m,k]; in b u4[n,k]; out d f32[batch,m,n] = dot(a, b)\n"
                           "schedule pipeline=wgmma split_k=1";
static const char hints[] = "batch=1 m=4096 n=4096 k=4096";
static wt_context *context;
static wt_kernel *kernel;

static int open_kernel(void **state) {
    (void)state;
    context = wt_context_create(
        &(wt_options){.size = sizeof(wt_options), .cache_folder = test_scratch_path("cache")},
        NULL);
    kernel = wt_kernel_create(context, spec, NULL, NULL);
    return !kernel;
}

static int close_kernel(void **state) {
    (void)state;
    wt_kernel_destroy(kernel);
    wt_context_destroy(context);
    return mock.modules; // each is unloaded in its own device's context
}

static void the_driver_that_the_process_holds_is_taken(void **state) {
    (void)state;
    const wt_hip *hip = wt_context_hip(context, &last_error);
    assert_true(hip && hip->cuda);
    wt_device device;
    assert_ok(wt_hip_device(hip, 1, &device, &last_error));
    assert_string_equal(device.target_id, "sm_90");
    assert_int_equal(device.cus, 114);
    assert_fails(wt_prepare(kernel, 2, NULL, &last_error), WT_BAD_REQUEST,
                 "device 2 (Mock A100): wavetile has no target 'sm_80'");
    assert_fails(wt_prepare(kernel, 3, NULL, &last_error), WT_BAD_REQUEST,
                 "CUDA has devices 0 to 2");
}

static struct {
    int device;
    unsigned lds_bytes;
    void *stream;
    const void *first_mapped;
} seen;

static void watch(int device, unsigned lds_bytes, void *stream, void **parameters) {
    seen.device = device;
    seen.lds_bytes = lds_bytes;
    seen.stream = stream;
    seen.first_mapped = ((const mock_map *)parameters[1])->address;
}

static void a_launch_leaves_the_threads_context_as_it_was(void **state) {
    (void)state;
    test_need("WAVETILE_TEST_NVRTC");
    const void *tensors[] = {(void *)0x10000000, (void *)0x20000000, (void *)0x30000000};
    wt_problem problem = {.size = sizeof problem,
                          .sizes = (int64_t[]){1, 300, 200, 128},
                          .size_count = 4,
                          .tensors = tensors,
                          .tensor_count = 3};
    mock.on_launch = watch;
    for (int depth = 0; depth <= 1; depth++) { // with no context, then with device 0's
        mock.depth = depth;
        mock.contexts[0] = 0;
        wt_choice choice;
        assert_ok(wt_prepare(kernel, 1, hints, &last_error));
        assert_ok(wt_select(kernel, 1, &problem, &choice, &last_error));
        assert_ok(wt_launch(&choice, &problem, NULL, &seen, &last_error));
        assert_int_equal(mock.launches, depth + 1);
        assert_int_equal(mock.depth, depth);
        assert_int_equal(depth ? mock.contexts[0] : 0, 0);
        assert_int_equal(seen.device, 1);
        assert_ptr_equal(seen.stream, &seen);
        assert_true(seen.lds_bytes > 48 << 10);
        assert_true(seen.first_mapped == tensors[0] || seen.first_mapped == tensors[1]);
    }
}

// Maps a and b, and returns the bits of those that are usable.
static uint32_t map(const int64_t sizes[4], int64_t row_stride, uintptr_t offset, mock_map out[2]) {
    static wt_record record = {.map_count = 2,
                               .maps = {{0, {1, 128, 64}, 128}, {1, {256, 32}, 32}}};
    record.signature = *wt_kernel_signature(kernel);
    const void *tensors[] = {(void *)(0x10000000 + offset), (void *)0x20000000, NULL};
    wt_operands operands = {
        .tensors = tensors, .strides = (int64_t[]){WT_DEFAULT, row_stride}, .stride_count = 2};
    wt_call call;
    assert_true(wt_call_sizes(&call, &record.signature, sizes, 4));
    for (int i = 0; i < 2; i++)
        assert_true(
            wt_call_strides(&call, &record.signature, &record.signature.tensors[i], &operands));
    wt_maps maps;
    wt_call_maps(&call, &record, &operands, wt_context_hip(context, NULL)->cuda->encode_map, &maps);
    for (size_t i = 0; i < 2; i++)
        memcpy(&out[i], maps.bytes + i * WT_MAP_BYTES, sizeof *out);
    uint32_t usable = 0;
    memcpy(&usable, maps.bytes + (size_t)2 * WT_MAP_BYTES, sizeof usable);
    return usable;
}

static void maps_run_from_the_contiguous_index_outwards(void **state) {
    (void)state;
    mock_map maps[2];
    assert_int_equal(map((int64_t[]){3, 5, 7, 96}, 104, 16, maps), 3);
    assert_true(maps[0].rank == 3 && maps[0].type == 1 && maps[0].swizzle == 3);
    assert_memory_equal(maps[0].extents, ((uint64_t[]){96, 5, 3}), 3 * sizeof(uint64_t));
    assert_memory_equal(maps[0].stride_bytes, ((uint64_t[]){208, 1040}), 2 * sizeof(uint64_t));
    assert_memory_equal(maps[0].box, ((uint32_t[]){64, 128, 1}), 3 * sizeof(uint32_t));
    // A packed row counts bytes.
    assert_true(maps[1].rank == 2 && maps[1].type == 0 && maps[1].swizzle == 1);
    assert_true(maps[1].extents[0] == 48 && maps[1].stride_bytes[0] == 48);
}

static void what_the_copy_engine_cannot_address_is_left_to_the_kernel(void **state) {
    (void)state;
    mock_map maps[2];
    const int64_t usual[] = {1, 5, 7, 96};
    assert_int_equal(map(usual, 96, 8, maps), 2);
    assert_int_equal(map(usual, 100, 0, maps), 2);
    assert_int_equal(map(usual, 0, 0, maps), 2);
    assert_int_equal(map(usual, INT64_C(1) << 39, 0, maps), 2);
    assert_int_equal(map((int64_t[]){1, INT32_MAX, 7, 96}, 96, 0, maps), 2);
    assert_int_equal(map((int64_t[]){1, 5, 7, 0}, 96, 0, maps), 0);
    assert_int_equal(map((int64_t[]){1, 1, 7, 96}, 101, 0, maps), 3); // one row needs no stride
    assert_int_equal(map((int64_t[]){1, 5, 7, 95}, 96, 0, maps), 1);  // b ends inside a byte
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_kernel, close_kernel)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_driver_that_the_process_holds_is_taken),
        TEST(a_launch_leaves_the_threads_context_as_it_was),
        TEST(maps_run_from_the_contiguous_index_outwards),
        TEST(what_the_copy_engine_cannot_address_is_left_to_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
