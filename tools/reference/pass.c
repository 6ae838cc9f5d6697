#include "tools/reference/pass.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "runtime/parallel.h"
#include "tools/reference/dot.h"
#include "tools/reference/functions.h"
#include "tools/reference/reduction.h"

typedef struct {
    const ref_pass *pass;
    ref_answer *answers;
    const ref_progress *progress;
    pthread_t caller;
    wt_index rows, columns;
    int64_t row_blocks, column_blocks, block_count;
    _Atomic int64_t taken, finished;
    ref_total *totals[WT_MAX_PARAMETERS]; // for each of the pass's outputs that is a reduction
    pthread_mutex_t totals_lock;
} job;

typedef struct {
    job *job;
    ref_block block;
    ref_dot_scratch scratch;
    ref_epilogue epilogue;
    ref_result row[WT_MAX_PARAMETERS][REF_BLOCK];
} worker;

// The distance between neighbours along an index in an output's answer, or 0 if it lacks the index.
static size_t stride_in_answer(const ref_pass *pass, const wt_parameter *output, wt_index index) {
    size_t stride = 1;
    for (int d = output->rank - 1; d >= 0; d--) {
        if (output->dims[d] == index)
            return stride;
        stride *= pass->sampled[output->dims[d]];
    }
    return 0;
}

int64_t ref_pass_position(const ref_pass *pass, wt_index index, int64_t in_sample) {
    return ref_sample_position(pass->problem->sizes[index], pass->sampled[index], in_sample);
}

static void choose_lines(const ref_pass *pass, wt_index index, int64_t first, ref_lines *lines) {
    int64_t left = pass->sampled[index] - first;
    lines->index = index;
    lines->count = left < REF_BLOCK ? (int)left : REF_BLOCK;
    for (int i = 0; i < lines->count; i++)
        lines->positions[i] = ref_pass_position(pass, index, first + i);
}

static void compute_row(worker *self, int row) {
    const ref_block *block = &self->block;
    int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = block->batch};
    position[block->rows.index] = block->rows.positions[row];
    for (int column = 0; column < block->columns.count; column++) {
        position[block->columns.index] = block->columns.positions[column];
        ref_epilogue_run(&self->epilogue, position, block->dots[row][column]);
        for (int i = 0; i < self->epilogue.result_count; i++)
            self->row[i][column] = self->epilogue.results[i];
    }
}

// `first` is the place in the sample of the row's first element.
static void deliver_row(worker *self, int which, const int64_t first[WT_INDEX_COUNT]) {
    job *shared = self->job;
    const wt_spec *spec = shared->pass->problem->spec;
    const wt_parameter *output = &spec->parameters[shared->pass->outputs[which]];
    const ref_answer *answer = &shared->answers[shared->pass->outputs[which]];
    size_t at = 0, step = stride_in_answer(shared->pass, output, shared->columns);
    for (wt_index index = 0; index < WT_INDEX_COUNT; index++)
        at += first[index] * stride_in_answer(shared->pass, output, index);
    const ref_result *results = self->row[which];
    int count = self->block.columns.count;
    if (output->reduction) {
        pthread_mutex_lock(&shared->totals_lock);
        for (int i = 0; i < count; i++)
            ref_total_add(&shared->totals[which][at + i * step], output->reduction,
                          spec->nodes[output->node].type, results[i].estimate);
        pthread_mutex_unlock(&shared->totals_lock);
        return;
    }
    for (int i = 0; i < count; i++) {
        answer->elements[at + i * step] = results[i].estimate;
        if (answer->gaps)
            answer->gaps[at + i * step] = results[i].gap;
    }
}

static void compute_block(worker *self, int64_t number) {
    const job *shared = self->job;
    const ref_pass *pass = shared->pass;
    ref_block *block = &self->block;
    int64_t first[WT_INDEX_COUNT] = {0};
    first[shared->columns] = number % shared->column_blocks * REF_BLOCK;
    first[shared->rows] = number / shared->column_blocks % shared->row_blocks * REF_BLOCK;
    first[WT_BATCH] = number / shared->column_blocks / shared->row_blocks;
    block->batch = ref_pass_position(pass, WT_BATCH, first[WT_BATCH]);
    choose_lines(pass, shared->rows, first[shared->rows], &block->rows);
    choose_lines(pass, shared->columns, first[shared->columns], &block->columns);
    for (int dot = 0; dot < WT_MAX_DOTS; dot++)
        if (self->epilogue.needs_dot[dot])
            ref_dot_block(pass->problem, pass->target, dot, block, &self->scratch);
    for (int row = 0; row < block->rows.count; row++, first[shared->rows]++) {
        compute_row(self, row);
        for (int i = 0; i < pass->output_count; i++)
            deliver_row(self, i, first);
    }
}

void ref_pass_start_epilogue(const ref_pass *pass, ref_epilogue *epilogue) {
    int nodes[WT_MAX_PARAMETERS];
    for (int i = 0; i < pass->output_count; i++)
        nodes[i] = pass->problem->spec->parameters[pass->outputs[i]].node;
    ref_epilogue_init(epilogue, pass->problem, nodes, pass->output_count);
}

static void work(void *data, int which) {
    worker *self = (worker *)data + which;
    job *shared = self->job;
    ref_pass_start_epilogue(shared->pass, &self->epilogue);
    for (int64_t number; (number = shared->taken++) < shared->block_count;) {
        compute_block(self, number);
        double fraction = (double)++shared->finished / (double)shared->block_count;
        if (pthread_equal(pthread_self(), shared->caller))
            shared->progress->report(shared->progress->context, fraction);
    }
}

static bool run_job(job *shared) {
    int count = wt_core_count();
    if (count > shared->block_count)
        count = (int)shared->block_count;
    if (count == 0)
        return true;
    worker *workers = malloc(count * sizeof *workers);
    if (!workers)
        return false;
    for (int i = 0; i < count; i++)
        workers[i].job = shared;
    wt_run_tasks(count, count, work, workers);
    free(workers);
    return true;
}

static ref_total *start_totals(wt_reduction reduction, size_t count) {
    ref_total *totals = calloc(count, sizeof *totals);
    for (size_t i = 0; totals && i < count; i++)
        totals[i] = ref_total_start(reduction);
    return totals;
}

static void finish_totals(const ref_pass *pass, const wt_parameter *output, const ref_total *totals,
                          ref_answer *answer) {
    const wt_spec *spec = pass->problem->spec;
    wt_type reduced = spec->nodes[output->node].type, type = wt_output_value_type(spec, output);
    ref_epilogue other;
    ref_epilogue_init(&other, pass->problem, &output->combined, output->combined >= 0);
    for (size_t i = 0; i < answer->count; i++) {
        ref_estimate *element = &answer->elements[i];
        *element = ref_total_finish(&totals[i], output->reduction, reduced);
        if (output->combined < 0)
            continue;
        int64_t position[WT_INDEX_COUNT] = {0};
        int64_t rest = (int64_t)i;
        for (int d = output->rank - 1; d >= 0; rest /= answer->sampled[d--])
            position[output->dims[d]] =
                ref_pass_position(pass, output->dims[d], rest % answer->sampled[d]);
        ref_epilogue_run(&other, position, NULL);
        ref_estimate x = ref_convert(reduced, type, *element);
        ref_estimate y =
            ref_convert(spec->nodes[output->combined].type, type, other.results->estimate);
        *element = output->reduction == WT_REDUCE_MAX ? ref_max(x, y)
                                                      : ref_arithmetic(type, WT_NODE_ADD, x, y);
    }
}

// A pass has at most two of m, n and k.
static void cut_into_blocks(job *shared) {
    const ref_pass *pass = shared->pass;
    bool has_k = pass->indices >> WT_K & 1;
    shared->rows = has_k && pass->indices >> WT_N & 1 ? WT_N : WT_M;
    shared->columns = has_k ? WT_K : WT_N;
    shared->row_blocks = (pass->sampled[shared->rows] + REF_BLOCK - 1) / REF_BLOCK;
    shared->column_blocks = (pass->sampled[shared->columns] + REF_BLOCK - 1) / REF_BLOCK;
    shared->block_count = pass->sampled[WT_BATCH] * shared->row_blocks * shared->column_blocks;
}

bool ref_pass_run(const ref_pass *pass, const ref_progress *progress,
                  ref_answer answers[WT_MAX_PARAMETERS]) {
    const wt_parameter *parameters = pass->problem->spec->parameters;
    job shared = {.pass = pass,
                  .answers = answers,
                  .progress = progress,
                  .caller = pthread_self(),
                  .totals_lock = PTHREAD_MUTEX_INITIALIZER};
    cut_into_blocks(&shared);
    bool ok = true;
    for (int i = 0; i < pass->output_count; i++) {
        wt_reduction reduction = parameters[pass->outputs[i]].reduction;
        if (reduction)
            shared.totals[i] = start_totals(reduction, answers[pass->outputs[i]].count);
        ok = ok && (!reduction || shared.totals[i]);
    }
    ok = ok && run_job(&shared);
    for (int i = 0; i < pass->output_count; i++) {
        int output = pass->outputs[i];
        if (ok && shared.totals[i])
            finish_totals(pass, &parameters[output], shared.totals[i], &answers[output]);
        free(shared.totals[i]);
    }
    return ok;
}
