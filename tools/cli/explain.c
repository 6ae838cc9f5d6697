#include <inttypes.h>

#include "runtime/interpreter.h"
#include "tools/cli/describe.h"
#include "tools/cli/files.h"
#include "tools/cli/report.h"
#include "tools/cli/speed.h"
#include "tools/codeobject/cubin.h"
#include "tools/codeobject/loop.h"
#include "tools/page/page.h"

// What one launch of the variant takes from the GPU.
typedef struct {
    co_kernel kernel;
    int block, waves;
    int64_t workgroups;
    int workgroups_per_cu;
} launch_needs;

typedef struct {
    const cli_arguments *arguments;
    int64_t sizes[WT_INDEX_COUNT];
    wt_plan plan;
    wt_binary binary;
    co_object *object;
    int64_t workspace_bytes;
    launch_needs launches[WT_RECORD_MAX_LAUNCHES];
    bool has_loop; // in the first launch
    co_range loop;
    co_counts counts;
    bool has_speed;
    cli_speed speed;
    const char *page; // where --html writes, or NULL
    page_loop timeline;
} explanation;

static int evaluate_record(const explanation *facts, wt_call *call) {
    const wt_record *record = &facts->binary.record;
    int64_t sizes[WT_RECORD_MAX_SIZES] = {0};
    for (int slot = 0; slot < record->signature.size_count; slot++)
        for (int index = 0; index < WT_INDEX_COUNT; index++)
            if (strcmp(record->signature.sizes[slot].name, wt_index_names[index]) == 0)
                sizes[slot] = facts->sizes[index];
    if (wt_call_sizes(call, &record->signature, sizes, WT_RECORD_MAX_SIZES) &&
        wt_call_terms(call, record, facts->arguments->device.cus))
        return CLI_OK;
    return CLI_REFUSE("%s", call->reason);
}

// NVIDIA's code is neither disassembled nor simulated, so only its resources are known.
static bool is_nvidia(const explanation *facts) {
    return facts->arguments->target->vendor == WT_NVIDIA;
}

static int find_kernel(explanation *facts, int number, co_kernel *kernel) {
    wt_record_launch *launch = &facts->binary.record.launches[number];
    if (is_nvidia(facts)) {
        co_error error;
        *kernel =
            (co_kernel){.name = launch->entry,
                        .lds_bytes = (uint32_t)(launch->lds_bytes + launch->dynamic_lds_bytes)};
        return co_read_cubin_kernel(facts->binary.code, facts->binary.code_bytes, kernel, &error)
                   ? CLI_OK
                   : CLI_FAIL("%s", error.text);
    }
    const co_kernel *found = co_find_kernel(facts->object, launch->entry);
    if (!found)
        return CLI_FAIL("the code object lacks the entry %s", launch->entry);
    *kernel = *found;
    return CLI_OK;
}

static int measure_launches(explanation *facts) {
    const wt_record *record = &facts->binary.record;
    const wt_target *target = facts->arguments->target;
    wt_call call = {0};
    int status = evaluate_record(facts, &call);
    facts->workspace_bytes = call.workspace_bytes;
    for (int i = 0; i < record->launch_count && status == CLI_OK; i++) {
        const wt_record_launch *launch = &record->launches[i];
        co_kernel kernel;
        if (find_kernel(facts, i, &kernel))
            return CLI_FAILED;
        int waves = launch->block / target->wave_size;
        facts->launches[i] = (launch_needs){
            .kernel = kernel,
            .block = launch->block,
            .waves = waves,
            .workgroups = call.terms[launch->grid[0]] * call.terms[launch->grid[1]] *
                          call.terms[launch->grid[2]],
            .workgroups_per_cu = wt_target_occupancy(target, waves, (int)kernel.allocated_vgprs,
                                                     (int)kernel.lds_bytes),
        };
    }
    return status;
}

static int read_code(explanation *facts) {
    if (is_nvidia(facts))
        return measure_launches(facts);
    co_error error;
    facts->object = co_read(facts->binary.code, facts->binary.code_bytes, &error);
    if (!facts->object)
        return CLI_FAIL("%s", error.text);
    int status = measure_launches(facts);
    if (status)
        return status;
    co_disassembly *disassembly = co_disassemble(facts->object, &error);
    if (!disassembly)
        return CLI_FAIL("%s", error.text);
    facts->has_loop =
        co_find_main_loop(facts->object, disassembly, &facts->launches[0].kernel, &facts->loop);
    if (facts->has_loop)
        facts->counts = co_count(facts->object, disassembly, facts->loop);
    co_disassembly_free(disassembly);
    return CLI_OK;
}

static wt_status predict_on(const harness_device *device, explanation *facts, wt_error *error) {
    const cli_arguments *arguments = facts->arguments;
    harness_kernel kernel;
    wt_status status =
        harness_kernel_parse(&kernel, device, arguments->file, arguments->text, arguments->length,
                             cli_value(arguments, "kernel"), error);
    if (status == WT_OK)
        status =
            wt_prepare_binary(kernel.handle, device->index, &facts->plan, &facts->binary, error);
    if (status == WT_OK) {
        harness_problem problem;
        harness_problem_init(&problem, &kernel, facts->sizes);
        status = cli_speed_of_problem(&problem, &facts->speed, error);
        if (status == WT_OK && facts->page)
            status = page_loop_trace(&problem, &facts->timeline, error);
        harness_problem_free(&problem);
    }
    harness_kernel_free(&kernel);
    return status;
}

// The rest of the explanation stands without it, so a failure is only a warning.
static void predict_speed(explanation *facts) {
    cli_progress("timing", -1);
    harness_device device;
    wt_error error;
    if (harness_device_open(&facts->arguments->device, &device, &error) == WT_OK) {
        facts->has_speed = predict_on(&device, facts, &error) == WT_OK;
        harness_device_close(&device);
    }
    cli_progress_clear();
    if (!facts->has_speed)
        cli_warn("the speed cannot be predicted: %s", error.message);
}

static double others_per_16_cycles(const co_counts *counts) {
    return 16.0 * counts->others / counts->full_rate_mfma_cycles;
}

static double waves_per_simd(const wt_target *target, const launch_needs *launch) {
    return (double)launch->workgroups_per_cu * launch->waves / target->simds_per_cu;
}

// JSON

static json_t *describe_launch(const wt_target *target, const launch_needs *launch) {
    const co_kernel *kernel = &launch->kernel;
    // clang-format off
    return json_pack("{ss si sI si si si so si si si sf}",
        "entry", kernel->name,
        "block", launch->block,
        "workgroups", (json_int_t)launch->workgroups,
        "vgprs", kernel->vgprs,
        "agprs", kernel->agprs,
        "sgprs", kernel->sgprs,
        "spills", target->vendor == WT_AMD ? json_integer(kernel->vgpr_spills + kernel->sgpr_spills)
                                           : json_null(),
        "scratch_bytes", kernel->scratch_bytes,
        "lds_bytes", kernel->lds_bytes,
        "workgroups_per_cu", launch->workgroups_per_cu,
        "waves_per_simd", waves_per_simd(target, launch));
    // clang-format on
}

static json_t *describe_accesses(const co_access_counts *accesses) {
    json_t *by_bytes = json_object();
    for (int bytes = 1; bytes <= CO_MAX_ACCESS_BYTES; bytes++) {
        char key[16];
        snprintf(key, sizeof key, "%d", bytes);
        if (accesses->by_bytes[bytes])
            json_object_set_new(by_bytes, key, json_integer(accesses->by_bytes[bytes]));
    }
    return by_bytes;
}

static json_t *describe_counts(const co_counts *counts) {
    // clang-format off
    return json_pack("{si si si sf so si so so so si si}",
        "mfmas", counts->mfmas,
        "mfma_cycles", counts->mfma_cycles,
        "others", counts->others,
        "others_per_16_mfma_cycles", others_per_16_cycles(counts),
        "global_loads", describe_accesses(&counts->global_loads),
        "direct_to_lds_loads", counts->direct_to_lds_loads,
        "global_stores", describe_accesses(&counts->global_stores),
        "lds_reads", describe_accesses(&counts->lds_reads),
        "lds_writes", describe_accesses(&counts->lds_writes),
        "barriers", counts->barriers,
        "scratch_accesses", counts->scratch_accesses);
    // clang-format on
}

static json_t *describe(const explanation *facts) {
    const cli_arguments *arguments = facts->arguments;
    json_t *launches = json_array();
    for (int i = 0; i < facts->binary.record.launch_count; i++)
        json_array_append_new(launches, describe_launch(arguments->target, &facts->launches[i]));

    json_t *result = cli_json_variant(&arguments->spec, &facts->plan, arguments->device.arch,
                                      arguments->device.cus);
    json_object_set_new(result, "sizes", cli_json_sizes(&arguments->spec, facts->sizes));
    json_object_set_new(result, "compiler", cli_json_text(facts->binary.compiler));
    json_object_set_new(result, "launches", launches);
    json_object_set_new(result, "workspace_bytes", json_integer(facts->workspace_bytes));
    json_t *addresses =
        json_pack("[II]", (json_int_t)facts->loop.first, (json_int_t)facts->loop.end);
    json_object_set(result, "main_loop", facts->has_loop ? addresses : json_null());
    json_decref(addresses);
    json_object_set_new(result, "main_loop_counts",
                        facts->has_loop ? describe_counts(&facts->counts) : json_null());
    json_object_set_new(result, "expected",
                        facts->has_speed ? cli_json_speed(&facts->speed) : json_null());
    return result;
}

// Text

#define ROW "  %-18s "

static void print_plan(const explanation *facts) {
    const cli_arguments *arguments = facts->arguments;
    printf("%s on %s with %d CUs, at ", arguments->spec.name, arguments->device.arch,
           arguments->device.cus);
    cli_print_sizes(&arguments->spec, facts->sizes);
    puts("\n\nplan");
    wt_fact decisions[WT_MAX_FACTS];
    int count = wt_plan_facts(&facts->plan, decisions);
    for (int i = 0; i < count; i++)
        printf(ROW "%s\n", decisions[i].name, decisions[i].value);
    fflush(stdout);
}

static void print_launch(const explanation *facts, const launch_needs *launch) {
    const wt_target *target = facts->arguments->target;
    const co_kernel *kernel = &launch->kernel;
    printf("\n%s, compiled by %.*s\n", kernel->name, cli_compiler_length(facts->binary.compiler),
           facts->binary.compiler);
    if (is_nvidia(facts)) {
        printf(ROW "%u a lane, at the launch\n", "registers", kernel->vgprs);
        printf(ROW "%u bytes a lane, spills included\n", "stack", kernel->scratch_bytes);
    } else {
        printf(ROW "%u VGPRs, %u AGPRs, %u SGPRs\n", "registers", kernel->vgprs, kernel->agprs,
               kernel->sgprs);
        printf(ROW "%u bytes a lane; %u registers spilled\n", "scratch", kernel->scratch_bytes,
               kernel->vgpr_spills + kernel->sgpr_spills);
    }
    printf(ROW "%u of %d bytes\n", "LDS", kernel->lds_bytes, target->lds_bytes);
    printf(ROW "%d workgroup%s a CU, %g wave%s a SIMD\n", "occupancy", launch->workgroups_per_cu,
           launch->workgroups_per_cu == 1 ? "" : "s", waves_per_simd(target, launch),
           waves_per_simd(target, launch) == 1 ? "" : "s");
    printf(ROW "%" PRId64 " x %d threads, %.0f%% of what the GPU holds at once\n", "grid",
           launch->workgroups, launch->block,
           100.0 * (double)launch->workgroups / launch->workgroups_per_cu /
               facts->arguments->device.cus);
}

static void print_accesses(const char *label, const co_access_counts *accesses) {
    if (accesses->total == 0)
        return;
    printf(ROW, label);
    const char *separator = "";
    for (int bytes = CO_MAX_ACCESS_BYTES; bytes > 0; bytes--)
        if (accesses->by_bytes[bytes]) {
            printf("%s%u x %d bytes", separator, accesses->by_bytes[bytes], bytes);
            separator = ", ";
        }
    putchar('\n');
}

static void print_loop(const explanation *facts) {
    const co_counts *counts = &facts->counts;
    printf("\nmain loop at %#" PRIx64 "..%#" PRIx64 ", counted from the disassembly\n",
           facts->loop.first, facts->loop.end);
    printf(ROW "%u, taking %u cycles\n", "MFMAs", counts->mfmas, counts->mfma_cycles);
    printf(ROW "%u, or %.2f per 16 cycles of full-rate MFMA\n", "other instructions",
           counts->others, others_per_16_cycles(counts));
    print_accesses("global loads", &counts->global_loads);
    if (counts->direct_to_lds_loads)
        printf(ROW "%u of those\n", "straight to LDS", counts->direct_to_lds_loads);
    print_accesses("global stores", &counts->global_stores);
    print_accesses("LDS reads", &counts->lds_reads);
    print_accesses("LDS writes", &counts->lds_writes);
    printf(ROW "%u\n", "barriers", counts->barriers);
    printf(ROW "%u\n", "scratch accesses", counts->scratch_accesses);
}

static void print_code(const explanation *facts) {
    printf(ROW "%" PRId64 " bytes\n", "workspace", facts->workspace_bytes);
    for (int i = 0; i < facts->binary.record.launch_count; i++)
        print_launch(facts, &facts->launches[i]);
    if (facts->has_loop)
        print_loop(facts);
    else if (is_nvidia(facts))
        puts("\nThis target has no simulator; `wavetile bench` measures its speed on the GPU.");
    else
        puts("\nmain loop: none; the compiler unrolled it");
    if (facts->has_speed) {
        puts("\nexpected speed");
        cli_print_speed(&facts->speed, ROW);
    }
}

// The page

static int find_page(const cli_arguments *arguments, const char **path) {
    *path = cli_value(arguments, "output");
    if (!cli_value(arguments, "html"))
        return *path ? CLI_REFUSE("-o names the page that --html writes; add --html") : CLI_OK;
    if (arguments->json)
        return CLI_REFUSE("--html does not go with --json");
    if (arguments->target->vendor == WT_NVIDIA)
        return CLI_REFUSE("--html shows what the simulator finds, and %s has no simulator",
                          arguments->arch);
    *path = *path ? *path : "-";
    return cli_check_output(*path, arguments->file);
}

static int write_page(const explanation *facts) {
    json_t *described = describe(facts);
    page_facts page = {
        .file = facts->arguments->file,
        .spec = &facts->arguments->spec,
        .plan = &facts->plan,
        .explanation = described,
        .flops = facts->speed.flops,
        .bytes = facts->speed.bytes,
        .timing = facts->has_speed ? &facts->speed.timing.predicted : NULL,
        .loop = &facts->timeline,
    };
    int status =
        described ? cli_write_file(facts->page, page_write, &page) : CLI_FAIL("out of memory");
    json_decref(described);
    return status;
}

static int explain(const cli_arguments *arguments) {
    explanation facts = {.arguments = arguments};
    cli_typical_sizes(arguments, facts.sizes);
    int status = find_page(arguments, &facts.page);
    if (status == CLI_OK)
        status = cli_plan(arguments, &facts.plan);
    if (status)
        return status;
    if (!arguments->json && !facts.page)
        print_plan(&facts); // first, since it needs no compiler
    status = cli_build(arguments, &facts.plan, &facts.binary);
    if (status == CLI_OK)
        status = read_code(&facts);
    if (status == CLI_OK && !is_nvidia(&facts))
        predict_speed(&facts);
    if (status == CLI_OK && arguments->json)
        status = cli_print_json(describe(&facts));
    else if (status == CLI_OK && facts.page)
        status = write_page(&facts);
    else if (status == CLI_OK)
        print_code(&facts);
    page_loop_free(&facts.timeline);
    co_free(facts.object);
    wt_binary_free(&facts.binary);
    return status;
}

const cli_command cli_explain = {
    .name = "explain",
    .summary = "show a kernel's plan, resources and expected speed",
    .usage = "SPEC --arch TARGET [--size SIZES] [--html [-o FILE]]",
    .description =
        "Shows what the planner chose, the registers, LDS and occupancy of the compiled\n"
        "kernel, what its main loop holds, and the simulator's prediction of its speed.\n"
        "It needs a compiler, but no GPU.",
    .example = "wavetile explain docs/examples/dense.wt --kernel gemm_bf16 --arch gfx942",
    .shared = CLI_SPEC | CLI_TARGET | CLI_TUNING,
    .options =
        (const cli_option[]){
            {"html", 0, NULL, "write a page: lanes, banks, timeline, roofline"},
            {"output", 'o', "FILE", "the page's file (default: standard output)"},
            {0},
        },
    .run = explain,
};
