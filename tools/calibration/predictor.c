// Predicts the same launches under many sets of parameters, for tools/calibrate --fit.
//
//     predictor LAUNCH.json...
//
// It first prints the names of the fitted parameters on one line, and their values on the next.
// Each line of input then gives a value for each and the numbers of some launches, counting from 0.
// The answer is a line with the microseconds of each.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/foreign/description.h"
#include "tools/sim/timing/predict.h"

static const struct {
    const char *name;
    size_t offset;
} fitted[] = {
#define FITTED(member, value) {#member, offsetof(timing_parameters, member)},
#include "tools/sim/timing/fitted.def"
#undef FITTED
};

typedef struct {
    foreign_description *description;
    sim_device device;
    timing_sample *samples; // for each step
} sampled_launch;

static _Noreturn void fail(const char *path, const char *message) {
    fprintf(stderr, "predictor: %s: %s\n", path, message);
    exit(1);
}

static void *need(void *pointer) {
    if (!pointer)
        fail("", "out of memory");
    return pointer;
}

static void sample_step(const char *path, sim_device device, foreign_launch *step,
                        sim_allocation *const *buffers, timing_sample *sample) {
    for (size_t i = 0; i < step->pointer_count; i++)
        memcpy(step->arguments + step->pointers[i].offset,
               &buffers[step->pointers[i].buffer]->address, sizeof(uint64_t));
    sim_dimensions dimensions = {.dynamic_lds_bytes = step->dynamic_lds_bytes};
    memcpy(dimensions.grid, step->grid, sizeof dimensions.grid);
    memcpy(dimensions.block, step->block, sizeof dimensions.block);
    co_error error;
    co_object *object = co_read(step->object->file, step->object->file_size, &error);
    sim_module *module = object ? sim_module_load(object, 0, &error) : NULL;
    sim_launch launch;
    if (!module ||
        !sim_launch_init(&launch, device, module, co_find_kernel(object, step->kernel->name),
                         dimensions, step->arguments, step->argument_bytes, &error))
        fail(path, error.text);
    sim_fault fault;
    if (!timing_take_sample(&launch, sample, &fault))
        fail(path, fault.text);
    sim_launch_release(&launch);
    sim_module_unload(module);
}

static sampled_launch sample_launch(const char *path) {
    co_error error;
    foreign_description *description = foreign_read(path, &error);
    sampled_launch launch = {.description = description};
    if (!description ||
        !sim_device_parse(co_target_format(description->target).text, &launch.device, &error))
        fail(path, error.text);
    if (description->compute_units)
        launch.device.compute_units = description->compute_units;
    sim_allocation **buffers =
        (sim_allocation **)need(calloc(description->buffer_count + 1, sizeof *buffers));
    for (size_t i = 0; i < description->buffer_count; i++)
        buffers[i] =
            need(sim_allocate(description->buffers[i].bytes, 0, description->buffers[i].name));
    launch.samples = need(calloc(description->step_count, sizeof *launch.samples));
    for (size_t i = 0; i < description->step_count; i++)
        if (description->steps[i].kind == FOREIGN_LAUNCH)
            sample_step(path, launch.device, &description->steps[i].launch, buffers,
                        &launch.samples[i]);
    for (size_t i = 0; i < description->buffer_count; i++)
        sim_free(buffers[i]);
    free((void *)buffers);
    return launch;
}

static double predict(const timing_parameters *parameters, const sampled_launch *launch) {
    const foreign_description *description = launch->description;
    wtsim_timing timing = {0};
    for (size_t i = 0; i < description->step_count; i++) {
        const foreign_step *step = &description->steps[i];
        if (step->kind == FOREIGN_CLEAR)
            timing_add_clear(parameters, launch->device,
                             description->buffers[step->cleared_buffer].bytes, &timing);
        else if (!timing_add_sample(parameters, &launch->samples[i], &timing))
            fail("", "out of memory");
    }
    return timing.us;
}

static double *value_of(timing_parameters *parameters, size_t index) {
    return (double *)((char *)parameters + fitted[index].offset);
}

static void answer(char *line, const sampled_launch *launches, size_t count) {
    timing_parameters parameters = timing_committed;
    for (size_t i = 0; i < SIM_COUNT(fitted); i++)
        *value_of(&parameters, i) = strtod(line, &line);
    for (char *end = NULL;; line = end) {
        size_t index = strtoul(line, &end, 10);
        if (end == line)
            break;
        if (index >= count)
            fail("<stdin>", "there is no launch with this number");
        printf("%.9g ", predict(&parameters, &launches[index]));
    }
    putchar('\n');
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    size_t count = (size_t)argc - 1, capacity = 0;
    sampled_launch *launches = need(calloc(count + 1, sizeof *launches));
    for (size_t i = 0; i < count; i++)
        launches[i] = sample_launch(argv[i + 1]);
    timing_parameters parameters = timing_committed;
    for (size_t i = 0; i < SIM_COUNT(fitted); i++)
        printf("%s%c", fitted[i].name, i + 1 < SIM_COUNT(fitted) ? ' ' : '\n');
    for (size_t i = 0; i < SIM_COUNT(fitted); i++)
        printf("%.9g%c", *value_of(&parameters, i), i + 1 < SIM_COUNT(fitted) ? ' ' : '\n');
    char *line = NULL;
    while (getline(&line, &capacity, stdin) > 0)
        answer(line, launches, count);
    free(line);
    for (size_t i = 0; i < count; i++) {
        for (size_t step = 0; step < launches[i].description->step_count; step++)
            timing_sample_free(&launches[i].samples[step]);
        free(launches[i].samples);
        foreign_free(launches[i].description);
    }
    free(launches);
    return 0;
}
