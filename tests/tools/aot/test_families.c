// Each kind of kernel, launched from a bundle and compared with the reference.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/trial.h"
#include "tools/aot/members.h"

typedef struct {
    const char *file, *kernel, *sizes;
    bool needs_workspace; // for the best variant at those sizes
    bool in_short_run;
} example;

#define PAGED "batch=2,sq=1,h=4,sk=2048,page=256"
static const example examples[] = {
    {"dense", "gemm_bf16", "m=3,n=40,k=8200", true, true},
    {"dense", "linear_gelu", "m=70,n=90,k=50", false, false},
    {"dense", "hgemm_nn", "m=70,n=90,k=50", false, false},
    {"epilogues", "bmm_fp8_rowwise", "batch=2,m=30,n=50,k=70", false, false},
    {"epilogues", "bmm_multi_d", "batch=2,m=30,n=50,k=300", true, false},
    {"epilogues", "f8f8s_scale_cd", "m=70,n=90,k=50", true, true},
    {"epilogues", "f8ss_bias_grad_b", "m=70,n=90,k=50", true, false},
    {"epilogues", "dgelu_bias_grad", "m=70,n=90,k=50", true, false},
    {"epilogues", "swiglu", "m=70,n=90,k=50", false, false},
    {"quantised", "mixed_bf16_fp8", "m=70,n=90,k=50", false, false},
    {"quantised", "blockscale_ab", "m=40,n=140,k=300", false, false},
    {"quantised", "w4a16", "m=5,n=70,k=300", false, true},
    {"quantised", "w2a8", "m=5,n=70,k=300", false, false},
    {"quantised", "mxfp4", "m=40,n=70,k=300", false, false},
    {"attention", "mha_transposed_v", "batch=1,sq=40,h=2,sk=70", false, false},
    {"attention", "gqa_causal", "batch=1,sq=40,h=8,sk=70", false, false},
    {"attention", "paged_decode", PAGED, true, true},
    {"attention", "paged_packed", "batch=3,sq=20,h=4,sk=96,page=18", false, false},
};

// What a user would write, to pass a wt_problem's arrays to the bundle's struct.
static void write_adapter(const char *path, const char *kernel, const wt_signature *signature) {
    static aot_members members;
    aot_name_members(signature, &members);
    FILE *out = fopen(path, "w");
    assert_non_null(out);
    fprintf(out,
            "#include <stdio.h>\n#include \"runtime/wavetile.h\"\n#include \"made.c\"\n"
            "const char *run(int device, const wt_problem *p, void *workspace, size_t *bytes) {\n"
            "    static made_error error;\n"
            "    made_%s_args args = {.max_cus = p->max_cus};\n",
            kernel);
    for (int i = 0; i < signature->size_count; i++)
        if (*members.sizes[i])
            fprintf(out, "    args.%s = p->sizes[%d];\n", members.sizes[i], i);
    for (int i = 0; i < signature->tensor_count; i++) {
        fprintf(out, "    args.%s = (void *)p->tensors[%d];\n", members.tensors[i], i);
        if (*members.strides[i])
            fprintf(out, "    args.%s = p->strides + %d;\n", members.strides[i],
                    signature->tensors[i].first_stride);
    }
    for (int i = 0; i < signature->scalar_count; i++)
        fprintf(out, "    args.%s = p->scalars[%d];\n", members.scalars[i], i);
    fprintf(out,
            "    made_choice choice = {0};\n"
            "    int failed = made_load(device, &error) ||\n"
            "        made_%s_select(device, &args, *bytes, &choice, &error) ||\n"
            "        made_%s_launch(device, &args, workspace, *bytes, NULL, &error);\n"
            "    *bytes = choice.workspace_bytes;\n"
            "    return failed ? error.message : \"\";\n}\n",
            kernel, kernel);
    assert_int_equal(fclose(out), 0);
}

static void *build_bundle(const example *e, const char *spec, const char *arch) {
    const char *folder = test_scratch_path(test_format("%s-%s", e->kernel, arch));
    assert_int_equal(test_shell("mkdir '%s'", folder).status, 0);
    write_adapter(test_format("%s/adapter.c", folder), e->kernel,
                  wt_kernel_signature(the.kernel.handle));
    Dl_info driver;
    assert_true(dladdr(*(void *const *)&the.device.hip->hipModuleLoadData, &driver));
    test_result result =
        test_shell("cd '%s' && '%s' aot '%s' --kernel %s --arch %s --size %s -o made && "
                   "${WAVETILE_TEST_CC:-cc} -shared -fPIC -I'%s' adapter.c '%s' -o made.so",
                   folder, test_build_path("tools/wavetile"), spec, e->kernel, arch, e->sizes,
                   test_source_path(""), driver.dli_fname);
    if (result.status != 0)
        fail_msg("%s: %s", e->kernel, result.err);
    void *library = dlopen(test_format("%s/made.so", folder), RTLD_NOW);
    if (!library)
        fail_msg("%s", dlerror());
    return library;
}

// Each tensor of rank 2 gets rows that lie apart.
static void start_problem(const char *text) {
    const wt_spec *spec = the.kernel.spec;
    wt_hint hint = {0};
    wt_diagnostic diagnostic;
    assert_true(wt_hint_parse(text, &hint, &diagnostic));
    int64_t sizes[WT_INDEX_COUNT];
    for (int index = 0; index < WT_INDEX_COUNT; index++) {
        wt_range range = hint.size[index].given ? hint.size[index] : spec->fixed.size[index];
        sizes[index] = range.given ? range.low : 1;
    }
    harness_problem_init(&the.problem, &the.kernel, sizes);
    for (int i = 0; i < spec->parameter_count; i++) {
        const wt_parameter *parameter = &spec->parameters[i];
        the.problem.values.scalars[i] = 0.5 * (i + 1);
        if (parameter->rank == 2)
            the.problem.placements[i] =
                (harness_placement){.stride_count = 1, .strides = {sizes[parameter->dims[1]] + i}};
    }
    trial_fill(REF_RANDOM, 1);
}

static int checked;

static void check_example(const example *e, const char *arch) {
    print_message("%s on %s\n", e->kernel, arch);
    const char *spec = test_source_path(test_format("docs/examples/%s.wt", e->file));
    trial_parse(arch, 0, test_read_file(spec, NULL), e->kernel);
    wt_status status = wt_prepare(the.kernel.handle, the.device.index, e->sizes, &the.error);
    if (status == WT_BAD_REQUEST && !the.device.sim) {
        print_message("refused: %s\n", the.error.message);
        return;
    }
    must(status);
    checked++;
    void *library = build_bundle(e, spec, arch);
    const char *(*run)(int, const wt_problem *, void *, size_t *) = NULL;
    void (*unload)(void) = NULL;
    *(void **)&run = dlsym(library, "run");
    *(void **)&unload = dlsym(library, "made_unload");

    // The harness sizes its workspace by the library's choice, which the bundle then has to fit.
    start_problem(e->sizes);
    must(harness_place(&the.problem, &the.error));
    size_t bytes = the.problem.choice.workspace_bytes;
    assert_string_equal(run(the.device.index, &the.problem.launch, the.problem.workspace, &bytes),
                        "");
    assert_true(bytes > 0 || !e->needs_workspace);
    must(harness_collect(&the.problem, &the.error));
    ref_verdict verdict;
    must(harness_check(&the.problem, NULL, &verdict, &the.error));
    assert_true(verdict.compared > 0 && verdict.unbounded == 0);
    unload();
}

static void bundles_give_the_references_answers(void **state) {
    (void)state;
    for (int t = 0; t < (test_long() ? trial_target_count() : 1); t++)
        for (int i = 0; i < WT_COUNT_OF(examples); i++)
            if (examples[i].in_short_run || test_long())
                check_example(&examples[i], trial_target(WT_GFX942 + t)->name);
    assert_true(checked > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bundles_give_the_references_answers)};
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
