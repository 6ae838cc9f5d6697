// The findings are gathered as JSON, and the text is printed from that.
#include <string.h>

#include "tools/cli/report.h"
#include "tools/harness/problem.h"

typedef struct {
    wt_context *context;
    json_t *findings;
    bool has_nvidia_gpu;
} examination;

static void advise(examination *exam, const char *advice) {
    json_array_append_new(json_object_get(exam->findings, "advice"), json_string(advice));
}

static json_t *path_or_null(const char *path) {
    return cli_json_text(path && *path ? path : NULL);
}

static json_t *problem_of(const wt_error *error) {
    return cli_json_text(error->status ? error->message : NULL);
}

static void examine_hip(examination *exam) {
    cli_progress("looking for GPUs", -1);
    wt_error error = {0};
    const wt_hip *hip = wt_context_hip(exam->context, &error);
    int count = 0;
    char version[32];
    json_t *release = cli_json_text(hip ? wt_hip_version(hip, version) : NULL);
    json_t *devices = json_array();
    if (hip)
        wt_hip_device_count(hip, &count, &error);
    exam->has_nvidia_gpu = count > 0 && hip->cuda;
    for (int index = 0; index < count; index++) {
        wt_device device;
        wt_diagnostic ignored;
        if (wt_hip_device(hip, index, &device, &error) == WT_OK)
            json_array_append_new(
                devices,
                json_pack("{si so so si sb}", "index", index, "name", cli_json_text(device.name),
                          "arch", cli_json_text(device.target_id), "cus", device.cus, "supported",
                          wt_target_find(device.target_id, &ignored) != NULL));
    }
    json_object_set_new(exam->findings, "hip",
                        json_pack("{so so so}", "path", path_or_null(hip ? hip->path : NULL),
                                  "version", release, "problem", problem_of(&error)));
    json_object_set_new(exam->findings, "devices", devices);
}

// Returns the targets that it compiles for.
static unsigned examine_compiler(examination *exam, wt_compiler compiler, const char *name) {
    char label[32];
    snprintf(label, sizeof label, "trying %s", name);
    cli_progress(label, -1);
    wt_compiler_report report;
    wt_compiler_examine(exam->context, compiler, &report);
    json_t *targets = json_array();
    for (int i = 0; i < WT_TARGET_COUNT; i++)
        if (report.targets >> i & 1)
            json_array_append_new(targets, json_string(wt_targets[i].name));
    json_object_set_new(exam->findings, name,
                        json_pack("{so so so so}", "path", path_or_null(report.path), "version",
                                  path_or_null(report.identity), "targets", targets, "problem",
                                  problem_of(&report.problem)));
    return report.targets;
}

// Returns the newest of AMD's targets that has a compiler, or NULL.
static const wt_target *examine_compilers(examination *exam) {
    unsigned by_hiprtc = examine_compiler(exam, WT_COMPILER_HIPRTC, "hiprtc");
    unsigned by_clang = examine_compiler(exam, WT_COMPILER_CLANG, "clang");
    unsigned by_nvrtc = examine_compiler(exam, WT_COMPILER_NVRTC, "nvrtc");
    const char *helper = wt_helper_path(exam->context);
    json_object_set_new(exam->findings, "helper", path_or_null(helper));

    json_t *targets = json_object();
    const wt_target *newest = NULL;
    for (int i = 0; i < WT_TARGET_COUNT; i++) {
        const char *compiler = by_hiprtc >> i & 1  ? "hiprtc"
                               : by_clang >> i & 1 ? "clang"
                               : by_nvrtc >> i & 1 ? "nvrtc"
                                                   : NULL;
        json_object_set_new(targets, wt_targets[i].name, cli_json_text(compiler));
        newest = compiler && i < WT_AMD_TARGET_COUNT ? &wt_targets[i] : newest;
    }
    json_object_set_new(exam->findings, "targets", targets);

    if ((by_hiprtc | by_clang) != (1U << WT_AMD_TARGET_COUNT) - 1)
        advise(exam, "Install clang-22 and lld-22, which compile for every AMD target.");
    if (exam->has_nvidia_gpu && !by_nvrtc)
        advise(
            exam,
            "For sm_90, install NVRTC 12 or later: CUDA's toolkit, or conda-forge's cuda-nvrtc.");
    if (!helper)
        advise(exam, "Put wavetile-compile on the PATH or in WAVETILE_HELPER; hiprtc runs in it.");
    else if (!by_hiprtc)
        advise(exam, "For hiprtc, install ROCm or conda-forge's hip-runtime-amd, as tools/setup "
                     "does. clang alone also serves.");
    return newest;
}

static wt_status run_trial_kernel(const harness_device *device, wt_error *error) {
    static const char spec[] = "in a f16[m,k]; in b f16[n,k]; out d f32[m,n] = dot(a, b)";
    const int64_t sizes[WT_INDEX_COUNT] = {[WT_BATCH] = 1, [WT_M] = 16, [WT_N] = 16, [WT_K] = 64};
    harness_kernel kernel;
    wt_status status =
        harness_kernel_parse(&kernel, device, "trial", spec, strlen(spec), NULL, error);
    if (status == WT_OK) {
        wt_hint hint = cli_hint_of(kernel.spec, sizes);
        harness_problem problem;
        harness_problem_init(&problem, &kernel, sizes);
        if (harness_kernel_prepare(&kernel, &hint, NULL, error) ||
            harness_fill(&problem, REF_SMALL_INTEGERS, 1, error) || harness_run(&problem, error) ||
            harness_check(&problem, NULL, NULL, error))
            status = error->status;
        harness_problem_free(&problem);
    }
    harness_kernel_free(&kernel);
    return status;
}

// One small kernel goes the whole way, which also tries the disassembler on the newest target.
static bool examine_simulator(examination *exam, const wt_target *target) {
    cli_progress("trying the simulator", -1);
    char path[WT_PATH_BYTES];
    wt_error error = {0};
    bool found = harness_find_simulator(path, &error) == WT_OK, passed = false;
    harness_device device;
    harness_device_request request = {.arch = target ? target->name : NULL,
                                      .options.flags = WT_NO_CACHE};
    if (found && target && harness_device_open(&request, &device, &error) == WT_OK) {
        passed = run_trial_kernel(&device, &error) == WT_OK;
        harness_device_close(&device);
    }
    json_object_set_new(exam->findings, "simulator",
                        json_pack("{so ss? so}", "path", path_or_null(found ? path : NULL),
                                  "checked_on", passed ? target->name : NULL, "problem",
                                  problem_of(&error)));
    if (strstr(error.message, "objdump"))
        advise(exam, "Install llvm-22, whose llvm-objdump decodes for the simulator.");
    return passed;
}

// The simulator cannot stand in for NVIDIA's target, so the same kernel runs on the GPU.
static bool examine_nvidia_gpu(examination *exam) {
    cli_progress("trying the GPU", -1);
    harness_device_request request = {.kind = HARNESS_GPU_OR_SIMULATOR,
                                      .arch = wt_targets[WT_SM_90].name,
                                      .options.flags = WT_NO_CACHE};
    harness_device device;
    wt_error error = {0};
    bool passed = false;
    if (harness_device_open(&request, &device, &error) == WT_OK) {
        passed = run_trial_kernel(&device, &error) == WT_OK;
        harness_device_close(&device);
    }
    json_t *driver = json_object_get(exam->findings, "hip");
    json_object_set_new(driver, "checked_on", cli_json_text(passed ? request.arch : NULL));
    json_object_set_new(driver, "problem", passed ? json_null() : problem_of(&error));
    return passed;
}

// Text

static const char *text_at(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static void print_detail(const char *text) {
    if (text)
        printf("%-10s %.*s\n", "", (int)strcspn(text, "\n"), text);
}

static void print_part(const json_t *findings, const char *key) {
    const json_t *part = json_object_get(findings, key);
    printf("%-10s %s\n", key, text_at(part, "path", "not found"));
    print_detail(text_at(part, "version", NULL));
    print_detail(text_at(part, "problem", NULL));
    if (text_at(part, "checked_on", NULL))
        printf("%-10s a small GEMM for %s gave the right answer\n", "",
               text_at(part, "checked_on", ""));
}

static void print_findings(const json_t *findings) {
    cli_progress_clear();
    printf("%-10s %s\n", "wavetile", wt_version());
    print_part(findings, "hip");
    const json_t *devices = json_object_get(findings, "devices"), *item = NULL;
    size_t i = 0;
    json_array_foreach(devices, i, item) {
        printf("device %-3lld %s, %s, %lld CUs%s\n",
               json_integer_value(json_object_get(item, "index")), text_at(item, "name", ""),
               text_at(item, "arch", ""), json_integer_value(json_object_get(item, "cus")),
               json_is_true(json_object_get(item, "supported")) ? "" : "; not a target");
    }
    if (json_array_size(devices) == 0)
        printf("%-10s none, so run uses the simulator\n", "devices");
    print_part(findings, "hiprtc");
    print_part(findings, "clang");
    print_part(findings, "nvrtc");
    printf("%-10s %s\n", "helper", text_at(findings, "helper", "not found"));
    for (int id = 0; id < WT_TARGET_COUNT; id++)
        printf("%-10s %s: %s\n", id ? "" : "targets", wt_targets[id].name,
               text_at(json_object_get(findings, "targets"), wt_targets[id].name, "no compiler"));
    print_part(findings, "simulator");
    printf("%-10s %s\n\n", "cache", text_at(findings, "cache", "none"));

    const json_t *advice = json_object_get(findings, "advice");
    json_array_foreach(advice, i, item) {
        puts(json_string_value(item));
    }
    puts(json_is_true(json_object_get(findings, "ok"))
             ? "Kernels can be compiled and checked here."
             : "Kernels cannot yet be compiled and checked here.");
}

static int doctor(const cli_arguments *arguments) {
    examination exam = {0};
    int status = cli_open_context(&exam.context);
    if (status)
        return status;
    exam.findings = json_pack("{ss so s[]}", "version", wt_version(), "cache",
                              path_or_null(wt_cache_folder(exam.context)), "advice");
    examine_hip(&exam);
    bool ok = examine_simulator(&exam, examine_compilers(&exam));
    if (exam.has_nvidia_gpu)
        ok |= examine_nvidia_gpu(&exam);
    json_object_set_new(exam.findings, "ok", json_boolean(ok));
    wt_context_destroy(exam.context);

    if (arguments->json)
        cli_print_json(json_incref(exam.findings));
    else
        print_findings(exam.findings);
    json_decref(exam.findings);
    return ok ? CLI_OK : CLI_FAILED;
}

const cli_command cli_doctor = {
    .name = "doctor",
    .summary = "show what was found on this machine, and what to install",
    .usage = "[--json]",
    .description = "Looks for HIP, GPUs, compilers and the simulator, tries each compiler on each\n"
                   "target, and checks one small kernel in the simulator and on an sm_90 GPU.\n"
                   "The exit status is 1 if that kernel could be compiled and checked on neither.",
    .example = "wavetile doctor",
    .run = doctor,
};
