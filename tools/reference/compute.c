// Chooses the elements to check, and shares blocks of them among the cores.
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tools/reference/dot.h"
#include "tools/reference/epilogue.h"
#include "tools/reference/problem.h"

typedef struct {
    const ref_problem *problem;
    const wt_target *target;
    ref_answer *answer;
    int64_t sampled[WT_INDEX_COUNT];
    int64_t row_blocks, column_blocks, block_count;
    _Atomic int64_t taken, finished;
} job;

typedef struct {
    job *job;
    const ref_progress *progress;
    pthread_t thread;
    ref_block block;
    ref_epilogue epilogue;
} worker;

static void choose_lines(const job *shared, wt_index index, int64_t first, ref_lines *lines) {
    int64_t sampled = shared->sampled[index];
    lines->count = sampled - first < REF_BLOCK ? (int)(sampled - first) : REF_BLOCK;
    for (int i = 0; i < lines->count; i++)
        lines->positions[i] =
            ref_sample_position(shared->problem->sizes[index], sampled, first + i);
}

static void compute_block(worker *self, int64_t number) {
    const job *shared = self->job;
    const ref_problem *problem = shared->problem;
    ref_block *block = &self->block;
    int64_t first_column = number % shared->column_blocks * REF_BLOCK;
    int64_t first_row = number / shared->column_blocks % shared->row_blocks * REF_BLOCK;
    int64_t batch = number / shared->column_blocks / shared->row_blocks;
    block->batch = ref_sample_position(problem->sizes[WT_BATCH], shared->sampled[WT_BATCH], batch);
    choose_lines(shared, WT_M, first_row, &block->rows);
    choose_lines(shared, WT_N, first_column, &block->columns);
    if (self->epilogue.needs_dot)
        ref_dot_block(problem, shared->target, block);

    const wt_parameter *output = &problem->spec->parameters[shared->answer->parameter];
    size_t row_stride = ref_stride(output, shared->sampled, WT_M);
    size_t column_stride = ref_stride(output, shared->sampled, WT_N);
    ref_estimate *corner = shared->answer->elements +
                           batch * ref_stride(output, shared->sampled, WT_BATCH) +
                           first_row * row_stride + first_column * column_stride;
    for (int row = 0; row < block->rows.count; row++) {
        for (int column = 0; column < block->columns.count; column++) {
            int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = block->batch,
                                                [WT_M] = block->rows.positions[row],
                                                [WT_N] = block->columns.positions[column]};
            ref_estimate dot = {0};
            if (self->epilogue.needs_dot)
                dot = ref_dot_at(problem, block, row, column);
            ref_epilogue_run(&self->epilogue, position, dot);
            corner[row * row_stride + column * column_stride] = self->epilogue.values[output->node];
        }
    }
}

static void *work(void *argument) {
    worker *self = argument;
    job *shared = self->job;
    ref_epilogue_init(&self->epilogue, shared->problem);
    for (int64_t number; (number = shared->taken++) < shared->block_count;) {
        compute_block(self, number);
        double fraction = (double)++shared->finished / (double)shared->block_count;
        if (self->progress)
            self->progress->report(self->progress->context, fraction);
    }
    return NULL;
}

static bool run_job(job *shared, const ref_progress *progress) {
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    if (count > shared->block_count)
        count = (int)shared->block_count;
    worker *workers = malloc(count * sizeof *workers);
    if (!workers)
        return false;
    int started = 1; // the caller is the first, and does whatever the others do not
    for (; started < count; started++) {
        workers[started].job = shared;
        workers[started].progress = NULL;
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
            break;
    }
    workers->job = shared;
    workers->progress = progress;
    work(workers);
    while (--started > 0)
        pthread_join(workers[started].thread, NULL);
    free(workers);
    return true;
}

static bool check_problem(const ref_problem *problem, wt_diagnostic *diagnostic) {
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        if (problem->sizes[index] < 0)
            return wt_refuse(diagnostic, WT_NOWHERE, "%s is %" PRId64 "; no size may be negative",
                             wt_index_names[index], problem->sizes[index]);
    for (int i = 0; i < problem->spec->parameter_count; i++)
        if (ref_byte_count(problem, i) > PTRDIFF_MAX)
            return wt_refuse(diagnostic, WT_NOWHERE,
                             "'%s' would take more than 2^63 bytes; use smaller sizes",
                             problem->spec->parameters[i].name);
    return true;
}

static bool check_inputs(const ref_problem *problem, wt_diagnostic *diagnostic) {
    for (int i = 0; i < problem->spec->parameter_count; i++) {
        const wt_parameter *input = &problem->spec->parameters[i];
        if (input->role == WT_INPUT && !problem->tensors[i] && ref_is_read(problem, i) &&
            ref_element_count(problem, i) > 0)
            return wt_refuse(diagnostic, WT_NOWHERE, "the input '%s' is read, but has no values",
                             input->name);
    }
    return true;
}

// Halves the longest side until the sample is small enough, but keeps both ends of each.
static size_t choose_sample(const ref_problem *problem, int64_t sampled[WT_INDEX_COUNT]) {
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        sampled[index] = problem->sizes[index];
    for (;;) {
        size_t count = (size_t)sampled[WT_BATCH] * sampled[WT_M] * sampled[WT_N];
        int64_t *longest = &sampled[sampled[WT_M] > sampled[WT_N] ? WT_M : WT_N];
        if (sampled[WT_BATCH] > *longest)
            longest = &sampled[WT_BATCH];
        if (count <= problem->max_checked || *longest <= 2)
            return count;
        *longest -= *longest / 2;
    }
}

bool ref_compute(const ref_problem *problem, const wt_target *target, const ref_progress *progress,
                 ref_answer *answer, wt_diagnostic *diagnostic) {
    *answer = (ref_answer){0};
    if (!check_problem(problem, diagnostic))
        return false;
    job shared = {.problem = problem, .target = target, .answer = answer};
    while (problem->spec->parameters[answer->parameter].role != WT_OUTPUT)
        answer->parameter++;
    const wt_parameter *output = &problem->spec->parameters[answer->parameter];
    answer->type = output->type;
    answer->rank = output->rank;
    answer->count = choose_sample(problem, shared.sampled);
    for (int i = 0; i < output->rank; i++) {
        answer->extents[i] = problem->sizes[output->dims[i]];
        answer->sampled[i] = shared.sampled[output->dims[i]];
    }
    if (answer->count == 0)
        return true;
    if (!check_inputs(problem, diagnostic))
        return false;

    shared.row_blocks = (shared.sampled[WT_M] - 1) / REF_BLOCK + 1;
    shared.column_blocks = (shared.sampled[WT_N] - 1) / REF_BLOCK + 1;
    shared.block_count = shared.sampled[WT_BATCH] * shared.row_blocks * shared.column_blocks;
    answer->elements = calloc(answer->count, sizeof *answer->elements);
    if (!answer->elements || !run_job(&shared, progress)) {
        ref_answer_free(answer);
        return wt_out_of_memory(diagnostic);
    }
    if (progress)
        progress->report(progress->context, 1);
    return true;
}

void ref_answer_free(ref_answer *answer) {
    free(answer->elements);
    *answer = (ref_answer){0};
}
