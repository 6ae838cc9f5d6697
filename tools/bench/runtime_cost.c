// What libwavetile costs its caller: a cache hit, planning, a selection and a launch. HIP's own
// time is left out, by running on functions that do nothing.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "runtime/context.h"
#include "runtime/internal.h"

static const char spec[] = "kernel linear_gelu\n"
                           "in  a    bf16[m,k]\n"
                           "in  b    bf16[n,k]\n"
                           "in  bias f32[n]\n"
                           "out d    bf16[m,n] = gelu(dot(a, b) + bias)\n";
static const char *const hints[] = {"m=4096 n=4096 k=4096", "m=1..16384 n=4096 k=4096"};

enum { SAMPLES = 31, CALLS = 20000 };

static wt_error error;

static void check(bool failed) {
    if (failed) {
        fprintf(stderr, "runtime-cost: %s\n", error.message);
        exit(1);
    }
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void report(const char *what, double samples[SAMPLES]) {
    qsort(samples, SAMPLES, sizeof *samples, compare);
    printf("  %-38s %10.3f %10.3f\n", what, samples[SAMPLES / 2], samples[0]);
}

// A HIP with one gfx942

static int loads;

static int count_devices(int *count) {
    *count = 1;
    return 0;
}

static int get_device(int *device) {
    *device = 0;
    return 0;
}

static int get_properties(void *properties, int device) {
    (void)device;
    memcpy((char *)properties + WT_HIP_TARGET_AT, "gfx942", sizeof "gfx942");
    memcpy((char *)properties + WT_HIP_CUS_AT, &wt_targets[WT_GFX942].default_cus, sizeof(int));
    return 0;
}

static int load(void **module, const void *image) {
    (void)image;
    *module = NULL;
    loads++;
    return 0;
}

static int get_function(void **function, void *module, const char *name) {
    (void)name;
    *function = module;
    return 0;
}

static int launch(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                  void *stream, void **parameters, void **extra) {
    (void)function, (void)grid_x, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y;
    (void)block_z, (void)lds_bytes, (void)stream, (void)parameters, (void)extra;
    return 0;
}

static const wt_hip idle_hip = {
    .library = &loads, // any value marks the table as open
    .hipGetDeviceCount = count_devices,
    .hipGetDevice = get_device,
    .hipGetDevicePropertiesR0600 = get_properties,
    .hipModuleLoadData = load,
    .hipModuleGetFunction = get_function,
    .hipModuleLaunchKernel = launch,
};

// Measuring

typedef struct {
    wt_context *context;
    wt_kernel *kernel;
    int compiles;
} session;

static void count_compiles(void *data, wt_log_level level, const char *message) {
    (void)message;
    ((session *)data)->compiles += level == WT_LOG_INFO;
}

static void start(session *self, const char *hint) {
    *self = (session){0};
    wt_options options = {
        .size = sizeof options, .helper = COMPILE_HELPER, .log = count_compiles, .log_data = self};
    self->context = wt_context_create(&options, &error);
    check(!self->context);
    self->context->hip = idle_hip;
    self->kernel = wt_kernel_create(self->context, spec, NULL, &error);
    check(!self->kernel || wt_prepare(self->kernel, 0, hint, &error));
}

static void stop(session *self) {
    wt_kernel_destroy(self->kernel);
    wt_context_destroy(self->context);
}

static double time_hit(const char *hint) {
    session self;
    double begin = microseconds();
    start(&self, hint);
    double taken = microseconds() - begin;
    stop(&self);
    snprintf(error.message, sizeof error.message, "the cache missed; check WAVETILE_CACHE_DIR");
    check(self.compiles > 0);
    return taken;
}

// The new process sends its time back through a pipe.
static double time_first_hit(const char *hint) {
    int ends[2], status = -1;
    double taken = 0;
    snprintf(error.message, sizeof error.message, "a child process failed");
    check(pipe(ends) != 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl("/proc/self/exe", "runtime-cost", "--hit", hint, (char *)NULL);
        _exit(1);
    }
    close(ends[1]);
    check(read(ends[0], &taken, sizeof taken) != sizeof taken || waitpid(child, &status, 0) < 0 ||
          status != 0);
    close(ends[0]);
    return taken;
}

static void time_calls(const wt_kernel *kernel) {
    // Nothing reads device memory, so any addresses that lie apart will do.
    const uintptr_t far = (uintptr_t)1 << 32;
    const wt_problem problem = {
        .size = sizeof problem,
        .sizes = (int64_t[]){4096, 4096, 4096},
        .size_count = 3,
        .tensors =
            (const void *[]){(void *)far, (void *)(2 * far), (void *)(3 * far), (void *)(4 * far)},
        .tensor_count = 4,
    };
    wt_choice choice;
    double selecting[SAMPLES], launching[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        double begin = microseconds();
        for (int i = 0; i < CALLS; i++)
            check(wt_select(kernel, 0, &problem, &choice, &error));
        double middle = microseconds();
        for (int i = 0; i < CALLS; i++)
            check(wt_launch(&choice, &problem, (void *)(5 * far), NULL, &error));
        selecting[sample] = (middle - begin) / CALLS;
        launching[sample] = (microseconds() - middle) / CALLS;
    }
    report("wt_select", selecting);
    report("wt_launch", launching);
}

static void time_planner(const wt_kernel *kernel, const char *hint) {
    wt_request request = {.spec = wt_kernel_spec(kernel), .target = &wt_targets[WT_GFX942]};
    wt_diagnostic diagnostic;
    wt_plan plans[WT_MAX_VARIANTS];
    double samples[SAMPLES];
    snprintf(error.message, sizeof error.message, "the planner refused %s", hint);
    check(!wt_hint_parse(hint, &request.hint, &diagnostic));
    for (int sample = 0; sample < SAMPLES; sample++) {
        double begin = microseconds();
        check(wt_plan_variants(&request, plans, &diagnostic) == 0);
        samples[sample] = microseconds() - begin;
    }
    report("the planner, which a hit includes", samples);
}

static void measure(const char *hint) {
    session self;
    loads = 0;
    start(&self, hint); // fills the cache
    printf("%s (variants: %d)\n", hint, loads);
    double first[SAMPLES], later[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        first[sample] = time_first_hit(hint);
        later[sample] = time_hit(hint);
    }
    report("cache hit, in a fresh process", first);
    report("cache hit, in a running process", later);
    time_planner(self.kernel, hint);
    time_calls(self.kernel);
    stop(&self);
}

int main(int count, char **arguments) {
    if (count == 3 && strcmp(arguments[1], "--hit") == 0)
        return fwrite(&(double){time_hit(arguments[2])}, sizeof(double), 1, stdout) != 1;
    if (count > 1) {
        fputs("Usage: runtime-cost\n"
              "Times a cache hit (from wt_context_create to the end of wt_prepare), the planner,\n"
              "wt_select and wt_launch, without HIP's own share. It adds a few cache entries.\n",
              stderr);
        return strcmp(arguments[1], "--help") == 0 ? 0 : 2;
    }
    printf("%-40s %10s %10s\n", "linear_gelu for gfx942, in microseconds", "median", "least");
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
        measure(hints[i]);
    return 0;
}
