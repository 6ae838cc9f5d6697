#include "tests/runtime/rig.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "gen/text.h"
#include "runtime/context.h"

wt_error last_error;

void rig_assert_status(wt_status got, wt_status expected, const char *part, const char *file,
                       int line) {
    if (got != expected || (got && last_error.status != got))
        fail_msg("%s:%d: expected status %d, got %d: %s", file, line, expected, got,
                 got ? last_error.message : "");
    if (got)
        test_assert_contains(last_error.message, part, file, line);
    last_error = (wt_error){0};
}

const char gemm_spec[] = "kernel scaled\n"
                         "in alpha f32\n"
                         "in beta f32\n"
                         "in a f32[m,k]\n"
                         "in b f32[n,k]\n"
                         "in c f32[m,n]\n"
                         "out d f32[m,n] = alpha*dot(a, b) + beta*c\n";

static void keep_log(void *data, wt_log_level level, const char *message) {
    rig *self = data;
    self->compiles += strncmp(message, "compiling ", strlen("compiling ")) == 0;
    if (level != WT_LOG_DEBUG)
        wt_append(level == WT_LOG_INFO ? self->news : self->warnings, sizeof self->news, "", "%s\n",
                  message);
}

void rig_open(rig *self, wt_options options, const char *more_spec) {
    *self = (rig){0};
    options.size = sizeof options;
    options.cache_folder = options.cache_folder ? options.cache_folder : test_scratch_path("cache");
    options.hip_library = options.hip_library ? options.hip_library : test_sim_path();
    options.log = keep_log;
    options.log_data = self;
    self->context = wt_context_create(&options, &last_error);
    const char *spec = test_format("%s%s", gemm_spec, more_spec ? more_spec : "");
    if (self->context)
        self->kernel = wt_kernel_create(self->context, spec, NULL, &last_error);
    if (!self->kernel)
        fail_msg("%s", last_error.message);
}

void rig_close(rig *self) {
    wt_kernel_destroy(self->kernel);
    wt_context_destroy(self->context);
}

wt_status rig_build(rig *self, const char *target_id, const char *sizes, const char *source,
                    wt_plan *plan, wt_binary *binary) {
    wt_diagnostic diagnostic;
    wt_request request = {
        .spec = wt_kernel_spec(self->kernel),
        .target = wt_target_find(target_id, &diagnostic),
        .cus = 64,
    };
    if (!request.target || !wt_hint_parse(sizes, &request.hint, &diagnostic) ||
        !wt_plan_best(&request, plan, &diagnostic))
        fail_msg("%s", diagnostic.message);
    return wt_build(self->context, request.spec, plan, target_id, source, binary, &last_error);
}

wt_status select_at(const rig *self, int64_t m, int64_t n, int64_t k, wt_problem limits,
                    wt_choice *choice) {
    limits.size = sizeof limits;
    limits.sizes = (int64_t[]){m, n, k};
    limits.size_count = 3;
    return wt_select(self->kernel, 0, &limits, choice, &last_error);
}

wt_choice choice_at(const rig *self, int64_t m, int64_t n, int64_t k, wt_problem limits) {
    wt_choice choice;
    assert_ok(select_at(self, m, n, k, limits, &choice));
    return choice;
}

wt_hip *rig_hip(rig *self) {
    if (!wt_context_hip(self->context, &last_error))
        fail_msg("%s", last_error.message);
    return &self->context->hip;
}

const wtsim_api *rig_devices(const char *list) {
    void *library = dlopen(test_sim_path(), RTLD_NOW);
    if (!library)
        fail_msg("%s", dlerror());
    const wtsim_api *sim = ((wtsim_get_api_function)dlsym(library, "wtsim_get_api"))();
    if (!sim->set_devices(list))
        fail_msg("%s", sim->last_fault());
    return sim;
}

const char *rig_script(const char *name, const char *body) {
    const char *path = test_scratch_path(name), *text = test_format("#!/bin/sh\n%s\n", body);
    test_write_file(path, text, strlen(text));
    assert_int_equal(chmod(path, 0755), 0);
    return path;
}

// No two tensors, rows or columns are alike.
static float element(int tensor, int64_t row, int64_t column) {
    return (float)((tensor * 5 + row * 3 + column * (row % 5 + 1)) % 7 - 3);
}

static void *upload(const wt_hip *hip, int tensor, int rows, int columns) {
    size_t count = (size_t)rows * (size_t)columns, bytes = count * sizeof(float);
    if (count == 0)
        return NULL;
    float *host = test_malloc(bytes);
    for (size_t i = 0; i < count; i++)
        host[i] = element(tensor, (int64_t)i / columns, (int64_t)i % columns);
    void *device = NULL;
    assert_int_equal(hip->hipMalloc(&device, bytes), 0);
    assert_int_equal(hip->hipMemcpy(device, host, bytes, WT_HIP_HOST_TO_DEVICE), 0);
    test_free(host);
    return device;
}

static int slot(const rig *owner, wt_slot_kind kind, const char *name) {
    int found = wt_slot_find(owner->kernel, kind, name, NULL);
    assert_true(found >= 0);
    return found;
}

enum { ALPHA = 2, BETA = -3 };

void gemm_make(gemm *self, rig *owner, int m, int n, int k) {
    *self = (gemm){
        .hip = rig_hip(owner),
        .problem = {.size = sizeof(wt_problem),
                    .sizes = self->sizes,
                    .size_count = 3,
                    .tensors = self->tensors,
                    .tensor_count = 4,
                    .strides = self->strides,
                    .stride_count = 4,
                    .scalars = self->scalars,
                    .scalar_count = 2},
        .strides = {WT_DEFAULT, WT_DEFAULT, WT_DEFAULT, WT_DEFAULT},
        .m = slot(owner, WT_SLOT_SIZE, "m"),
        .n = slot(owner, WT_SLOT_SIZE, "n"),
        .k = slot(owner, WT_SLOT_SIZE, "k"),
        .a = slot(owner, WT_SLOT_TENSOR, "a"),
        .b = slot(owner, WT_SLOT_TENSOR, "b"),
        .c = slot(owner, WT_SLOT_TENSOR, "c"),
        .d = slot(owner, WT_SLOT_TENSOR, "d"),
    };
    self->sizes[self->m] = m;
    self->sizes[self->n] = n;
    self->sizes[self->k] = k;
    self->scalars[slot(owner, WT_SLOT_SCALAR, "alpha")] = ALPHA;
    self->scalars[slot(owner, WT_SLOT_SCALAR, "beta")] = BETA;
    self->tensors[self->a] = upload(self->hip, self->a, m, k);
    self->tensors[self->b] = upload(self->hip, self->b, n, k);
    self->tensors[self->c] = upload(self->hip, self->c, m, n);
    self->tensors[self->d] = upload(self->hip, self->d, m, n);
}

void gemm_free(gemm *self) {
    for (int i = 0; i < 4; i++)
        assert_int_equal(self->hip->hipFree((void *)self->tensors[i]), 0);
}

bool gemm_is_right(const gemm *self) {
    int64_t m = self->sizes[self->m], n = self->sizes[self->n], k = self->sizes[self->k];
    size_t bytes = (size_t)(m * n) * sizeof(float);
    void *d = (void *)self->tensors[self->d];
    float *host = malloc(bytes);
    bool right = host && self->hip->hipDeviceSynchronize() == 0 &&
                 self->hip->hipMemcpy(host, d, bytes, WT_HIP_DEVICE_TO_HOST) == 0;
    for (int64_t i = 0; i < m * n && right; i++) {
        float sum = 0;
        for (int64_t j = 0; j < k; j++)
            sum += element(self->a, i / n, j) * element(self->b, i % n, j);
        right = host[i] == ALPHA * sum + BETA * element(self->c, i / n, i % n);
    }
    free(host);
    return self->hip->hipMemset(d, 0xff, bytes) == 0 && right;
}

wt_status gemm_run(const gemm *self, const wt_kernel *kernel, int device, wt_error *error) {
    wt_choice choice;
    wt_status status = wt_select(kernel, device, &self->problem, &choice, error);
    if (status)
        return status;
    void *workspace = NULL;
    if (choice.workspace_bytes > 0 && self->hip->hipMalloc(&workspace, choice.workspace_bytes) == 0)
        self->hip->hipMemset(workspace, 0xff, choice.workspace_bytes);
    status = wt_launch(&choice, &self->problem, workspace, NULL, error);
    if (workspace)
        self->hip->hipFree(workspace);
    return status;
}
