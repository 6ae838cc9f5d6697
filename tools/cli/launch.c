// wavetile launch: runs and checks a code object that was made elsewhere.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/files.h"
#include "tools/cli/report.h"
#include "tools/foreign/files.h"
#include "tools/foreign/job.h"

#define CHECK_NAMES "waits, races, never-written, barriers, coherence"

static const struct {
    const char *name;
    unsigned bit;
} check_table[] = {
    {"waits", WTSIM_CHECK_WAITS},
    {"races", WTSIM_CHECK_LDS_RACES},
    {"never-written", WTSIM_CHECK_NEVER_WRITTEN},
    {"barriers", WTSIM_CHECK_BARRIERS},
    {"coherence", WTSIM_CHECK_COHERENCE},
};

enum { CHECK_COUNT = sizeof check_table / sizeof *check_table };

typedef struct {
    const cli_arguments *arguments;
    foreign_description *description;
    unsigned checks;
    int64_t seed; // negative if none was given
    harness_device device;
    foreign_job job;
} session;

static int failed(const co_error *error) {
    cli_print_error("%s", error->text);
    return CLI_FAILED;
}

static int read_options(session *state) {
    const cli_arguments *arguments = state->arguments;
    for (int i = 0; i < arguments->given_count; i++) {
        const cli_given *given = &arguments->given[i];
        if (strcmp(given->option->name, "skip-check") != 0)
            continue;
        size_t row = 0;
        while (row < CHECK_COUNT && strcmp(check_table[row].name, given->value) != 0)
            row++;
        if (row == CHECK_COUNT)
            return CLI_REFUSE("there is no check '%s'; the checks are " CHECK_NAMES, given->value);
        state->checks &= ~check_table[row].bit;
    }
    return cli_integer(arguments, "seed", 0, INT64_MAX, &state->seed);
}

// A missing file should not come to light only after a long run.
static int check_files(const foreign_description *description) {
    int status = CLI_OK;
    for (size_t i = 0; status == CLI_OK && i < description->buffer_count; i++) {
        const foreign_buffer *buffer = &description->buffers[i];
        co_error error;
        if (!foreign_check_files(buffer, &error))
            return CLI_REFUSE("%s", error.text);
        if (buffer->save)
            status = cli_check_output(buffer->save, NULL);
    }
    return status;
}

static int open_device(session *state) {
    const foreign_description *description = state->description;
    co_target_id wanted = co_target_format(description->target);
    harness_device_request request = state->arguments->device;
    // Only the simulator has the checks, so a GPU must be asked for.
    if (request.kind != HARNESS_GPU)
        request.kind = HARNESS_SIMULATOR;
    if (request.kind == HARNESS_SIMULATOR && !request.arch)
        request.arch = wanted.text;
    if (request.kind == HARNESS_SIMULATOR && !request.cus)
        request.cus = (int)description->compute_units;
    wt_error error;
    if (harness_device_open(&request, &state->device, &error) != WT_OK)
        return cli_fail(&error);

    const char *id = state->device.info.target_id;
    co_target target;
    co_error cause;
    if (co_target_parse(id, &target, &cause) && co_target_runs_on(description->target, target))
        return CLI_OK;
    cli_print_error("%s is for %s, but the device is %s", state->arguments->operands[0],
                    wanted.text, id);
    harness_device_close(&state->device);
    return CLI_BAD_REQUEST;
}

static void set_up_simulator(const session *state) {
    const wtsim_api *sim = state->device.sim;
    sim->set_checks(state->checks);
    if (state->seed >= 0)
        sim->set_seed((uint64_t)state->seed);
    sim->on_progress(cli_progress_workgroups, "simulating");
    for (size_t i = 0; i < state->description->buffer_count; i++)
        sim->name_allocation(state->job.buffers[i], state->description->buffers[i].name);
}

// The device's own text for a refused call is only the name of an error code.
static int refused_by_device(const session *state, const co_error *error) {
    const char *reason = state->device.sim ? state->device.sim->last_fault() : "";
    return CLI_REFUSE("%s%s%s", error->text, *reason ? ": " : "", reason);
}

static int run_steps(const session *state) {
    co_error error;
    if (!foreign_upload(&state->job, &error))
        return failed(&error);
    for (size_t i = 0; i < state->description->step_count; i++) {
        if (!foreign_start_step(&state->job, i, &error))
            return refused_by_device(state, &error);
        wt_error fault;
        if (harness_device_wait(&state->device, &fault) != WT_OK)
            return cli_fail(&fault);
    }
    cli_progress_clear();
    return CLI_OK;
}

static json_t *json_finite(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static void record_verdict(json_t *entry, const foreign_verdict *verdict) {
    json_object_update_new(entry, json_pack("{sIsIsf}", "elements", (json_int_t)verdict->elements,
                                            "wrong", (json_int_t)verdict->wrong, "largest_error",
                                            verdict->largest_error));
    if (verdict->wrong)
        json_object_set_new(entry, "first_wrong",
                            json_pack("{sIsoso}", "index", (json_int_t)verdict->first_wrong.index,
                                      "got", json_finite(verdict->first_wrong.got), "expected",
                                      json_finite(verdict->first_wrong.expected)));
}

static void print_verdict(const char *name, const foreign_verdict *verdict) {
    if (verdict->wrong)
        printf(
            "%s: %zu of %zu elements are wrong; the first is element %zu, %.9g instead of %.9g\n",
            name, verdict->wrong, verdict->elements, verdict->first_wrong.index,
            verdict->first_wrong.got, verdict->first_wrong.expected);
    else
        printf("%s: all %zu elements are as expected; the largest error is %.3g\n", name,
               verdict->elements, verdict->largest_error);
}

static int compare(const session *state, const foreign_buffer *buffer, const void *contents,
                   json_t *entry) {
    co_error error;
    void *expected = foreign_read_contents(buffer->expected_file, buffer, &error);
    if (!expected)
        return failed(&error);
    foreign_verdict verdict = foreign_compare(contents, expected, buffer->bytes, buffer->tolerance);
    free(expected);
    record_verdict(entry, &verdict);
    if (!state->arguments->json)
        print_verdict(buffer->name, &verdict);
    return verdict.wrong ? CLI_FAILED : CLI_OK;
}

// A wrong result is saved too, since that is when it needs looking at.
static int finish_buffer(const session *state, size_t index, json_t *entry) {
    const foreign_buffer *buffer = &state->description->buffers[index];
    co_error error;
    void *contents = foreign_download(&state->job, index, &error);
    if (!contents)
        return failed(&error);
    int status = buffer->expected_file ? compare(state, buffer, contents, entry) : CLI_OK;
    if (buffer->save && cli_write_bytes(buffer->save, contents, buffer->bytes) != CLI_OK) {
        status = CLI_FAILED;
    } else if (buffer->save) {
        json_object_set_new(entry, "saved", cli_json_text(buffer->save));
        if (!state->arguments->json)
            printf("%s: saved to %s\n", buffer->name, buffer->save);
    }
    free(contents);
    return status;
}

static json_t *skipped_checks(const session *state) {
    json_t *names = json_array();
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (!state->device.sim || !(state->checks & check_table[i].bit))
            json_array_append_new(names, json_string(check_table[i].name));
    return names;
}

static void print_run(const session *state) {
    const harness_device *device = &state->device;
    if (!device->sim)
        printf("ran on %s, without the simulator's checks\n", device->info.name);
    else
        printf("ran on the simulator as %s; no check fired%s\n", device->info.target_id,
               state->checks == WTSIM_CHECK_ALL ? "" : ", but some were skipped");
}

static int finish(const session *state) {
    const harness_device *device = &state->device;
    if (!state->arguments->json)
        print_run(state);
    json_t *buffers = json_object();
    int status = CLI_OK;
    for (size_t i = 0; i < state->description->buffer_count; i++) {
        const foreign_buffer *buffer = &state->description->buffers[i];
        if (!buffer->expected_file && !buffer->save)
            continue;
        json_t *entry = json_object();
        if (finish_buffer(state, i, entry) != CLI_OK)
            status = CLI_FAILED;
        json_object_set_new(buffers, buffer->name, entry);
    }
    if (!state->arguments->json) {
        json_decref(buffers);
        return status;
    }
    int printed = cli_print_json(json_pack("{sbsosssoso}", "ok", status == CLI_OK, "device",
                                           cli_json_text(device->sim ? "sim" : device->info.name),
                                           "arch", device->info.target_id, "skipped_checks",
                                           skipped_checks(state), "buffers", buffers));
    return status == CLI_OK ? printed : status;
}

static int run_on_device(session *state) {
    co_error error;
    if (!foreign_place(&state->job, state->description, state->device.hip, &error))
        return refused_by_device(state, &error);
    if (state->device.sim)
        set_up_simulator(state);
    int status = run_steps(state);
    return status == CLI_OK ? finish(state) : status;
}

static int run(const cli_arguments *arguments) {
    if (arguments->operand_count == 0)
        return CLI_REFUSE("give a launch description; see 'wavetile launch --help'");
    session state = {.arguments = arguments, .checks = WTSIM_CHECK_ALL, .seed = -1};
    int status = read_options(&state);
    if (status != CLI_OK)
        return status;
    co_error error;
    state.description = foreign_read(arguments->operands[0], &error);
    if (!state.description)
        return CLI_REFUSE("%s", error.text);
    status = check_files(state.description);
    if (status == CLI_OK)
        status = open_device(&state);
    if (status == CLI_OK) {
        status = run_on_device(&state);
        foreign_release(&state.job);
        harness_device_close(&state.device);
    }
    foreign_free(state.description);
    return status;
}

const cli_command cli_launch = {
    .name = "launch",
    .summary = "Run and check a code object that was made elsewhere",
    .usage = "DESCRIPTION [OPTION...]",
    .description =
        "Runs the kernels that a JSON file describes, then compares or saves the buffers\n"
        "that it marks. It uses the simulator, with every check on, unless --device names\n"
        "a GPU. The least that a description holds:\n"
        "\n"
        "  {\"version\": 1,\n"
        "   \"buffers\": {\"x\": {\"bytes\": 1024, \"file\": \"x.bin\", \"save\": \"y.bin\"}},\n"
        "   \"steps\": [{\"code_object\": \"scale.co\", \"grid\": [4], \"block\": [64],\n"
        "              \"arguments\": [{\"buffer\": \"x\"}, {\"f32\": 2}]}]}\n"
        "\n"
        "The checks: " CHECK_NAMES ".",
    .example = "wavetile launch scale.json --seed 7",
    .shared = CLI_DEVICE,
    .max_operands = 1,
    .options =
        (const cli_option[]){
            {.name = "seed", .value = "N", .help = "orders the simulator's workgroups and waves"},
            {.name = "skip-check", .value = "NAME", .help = "turns one check off; may be repeated"},
            {0},
        },
    .run = run,
};
