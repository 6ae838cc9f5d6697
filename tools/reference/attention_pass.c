// The pass of a kernel with attention: blocks of queries that share their keys, on all cores.
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "runtime/parallel.h"
#include "tools/reference/pass.h"
#include "tools/reference/softmax.h"

// Rows of a block that a sequence does not have to itself.
enum { NO_SEQUENCE = -1, SEVERAL_SEQUENCES = -2 };

// Its spans are places in the sample.
typedef struct {
    int64_t sequence, batch_in_sample;
    ref_span heads, rows;
} block;

typedef struct {
    const ref_pass *pass;
    ref_answer *answers;
    const ref_progress *progress;
    pthread_t caller;
    block *blocks; // NULL while they are counted
    int64_t block_count;
    _Atomic int64_t taken, finished;
} job;

typedef struct {
    ref_queries queries;
    ref_epilogue epilogue;
} worker;

// Cutting into blocks

static int64_t key_head(const ref_pass *pass, int64_t head_in_sample) {
    const wt_spec *spec = pass->problem->spec;
    bool has_heads = (wt_parameter_indices(&spec->parameters[spec->attention.k]) |
                      wt_parameter_indices(&spec->parameters[spec->attention.v])) >>
                         WT_H &
                     1;
    return has_heads ? ref_pass_position(pass, WT_H, head_in_sample) / spec->attention.group : 0;
}

static void add_blocks(job *shared, int64_t sequence, int64_t batch_in_sample, ref_span rows) {
    const ref_pass *pass = shared->pass;
    for (ref_span heads = {0, 0}; heads.first < pass->sampled[WT_H]; heads.first = heads.end) {
        while (heads.end < MIN(pass->sampled[WT_H], heads.first + REF_BLOCK) &&
               key_head(pass, heads.end) == key_head(pass, heads.first))
            heads.end++;
        int64_t step = REF_BLOCK / MAX(ref_span_length(heads), 1);
        for (int64_t row = rows.first; row < rows.end; row += step, shared->block_count++)
            if (shared->blocks)
                shared->blocks[shared->block_count] =
                    (block){sequence, batch_in_sample, heads, {row, MIN(row + step, rows.end)}};
    }
}

// The first place in the sample whose row is at least this one.
static int64_t first_sampled_row(const ref_pass *pass, int64_t row) {
    ref_span left = {0, pass->sampled[WT_SQ]};
    while (left.first < left.end) {
        int64_t middle = (left.first + left.end) / 2;
        if (ref_pass_position(pass, WT_SQ, middle) < row)
            left.first = middle + 1;
        else
            left.end = middle;
    }
    return left.first;
}

static int64_t *find_packed_sequences(const ref_pass *pass) {
    int64_t *sequences = calloc(pass->sampled[WT_SQ], sizeof *sequences);
    for (int64_t i = 0; sequences && i < pass->sampled[WT_SQ]; i++)
        sequences[i] = NO_SEQUENCE;
    for (int64_t batch = 0; sequences && batch < pass->problem->sizes[WT_BATCH]; batch++) {
        ref_span queries = ref_sequence_at(pass->problem, batch).queries;
        int64_t end = first_sampled_row(pass, queries.end);
        for (int64_t i = first_sampled_row(pass, queries.first); i < end; i++)
            sequences[i] = sequences[i] == NO_SEQUENCE ? batch : SEVERAL_SEQUENCES;
    }
    return sequences;
}

// `packed` has the sequence of each sampled row, or is NULL.
static void list_blocks(job *shared, const int64_t *packed) {
    const ref_pass *pass = shared->pass;
    shared->block_count = 0;
    for (int64_t i = 0; !packed && i < pass->sampled[WT_BATCH]; i++)
        add_blocks(shared, ref_pass_position(pass, WT_BATCH, i), i,
                   (ref_span){0, pass->sampled[WT_SQ]});
    for (ref_span rows = {0, 0}; packed && rows.first < pass->sampled[WT_SQ];
         rows.first = rows.end) {
        while (rows.end < pass->sampled[WT_SQ] && packed[rows.end] == packed[rows.first])
            rows.end++;
        add_blocks(shared, packed[rows.first], 0, rows);
    }
}

// Computing

static void deliver_query(const job *shared, worker *self, const block *part, int i) {
    const ref_pass *pass = shared->pass;
    const wt_spec *spec = pass->problem->spec;
    const ref_query *query = &self->queries.list[i];
    wt_index columns = spec->attention.value_index;
    int64_t heads = part->heads.end - part->heads.first;
    int64_t position[WT_INDEX_COUNT] = {
        [WT_BATCH] = part->sequence, [WT_H] = query->h, [WT_SQ] = query->sq};
    int64_t in_sample[WT_INDEX_COUNT] = {[WT_BATCH] = part->batch_in_sample,
                                         [WT_H] = part->heads.first + i % heads,
                                         [WT_SQ] = part->rows.first + i / heads};
    for (int64_t column = 0; column < pass->sampled[columns]; column++) {
        position[columns] = in_sample[columns] = column;
        if (part->sequence >= 0)
            ref_epilogue_run(&self->epilogue, position,
                             (ref_estimate[]){query->result[column], query->logsumexp});
        for (int which = 0; which < pass->output_count; which++) {
            const wt_parameter *output = &spec->parameters[pass->outputs[which]];
            const ref_answer *answer = &shared->answers[pass->outputs[which]];
            size_t at = 0;
            for (int d = 0; d < output->rank; d++)
                at = at * answer->sampled[d] + in_sample[output->dims[d]];
            if (part->sequence < 0) {
                answer->elements[at].error =
                    part->sequence == NO_SEQUENCE ? REF_UNWRITTEN : INFINITY;
                continue;
            }
            answer->elements[at] = self->epilogue.results[which].estimate;
            if (answer->gaps)
                answer->gaps[at] = self->epilogue.results[which].gap;
        }
    }
}

static void compute_block(const job *shared, worker *self, ref_softmax *softmax,
                          const block *part) {
    const ref_pass *pass = shared->pass;
    ref_queries *queries = &self->queries;
    queries->count = 0;
    for (int64_t row = part->rows.first; row < part->rows.end; row++) {
        for (int64_t head = part->heads.first; head < part->heads.end; head++) {
            queries->list[queries->count].h = ref_pass_position(pass, WT_H, head);
            queries->list[queries->count++].sq = ref_pass_position(pass, WT_SQ, row);
        }
    }
    if (part->sequence >= 0) {
        queries->sequence = ref_sequence_at(pass->problem, part->sequence);
        ref_softmax_run(softmax, queries);
    }
    for (int i = 0; i < queries->count; i++)
        deliver_query(shared, self, part, i);
}

// A worker that has no memory leaves the blocks to the others.
static void work(void *data, int which) {
    (void)which;
    job *shared = data;
    const ref_pass *pass = shared->pass;
    worker *self = malloc(sizeof *self);
    ref_softmax *softmax = self ? ref_softmax_create(pass->problem, pass->target) : NULL;
    if (softmax)
        ref_pass_start_epilogue(pass, &self->epilogue);
    for (int64_t number; softmax && (number = shared->taken++) < shared->block_count;) {
        compute_block(shared, self, softmax, &shared->blocks[number]);
        double fraction = (double)++shared->finished / (double)shared->block_count;
        if (pthread_equal(pthread_self(), shared->caller))
            shared->progress->report(shared->progress->context, fraction);
    }
    free(softmax);
    free(self);
}

bool ref_attention_pass_run(const ref_pass *pass, const ref_progress *progress,
                            ref_answer answers[WT_MAX_PARAMETERS]) {
    job shared = {.pass = pass, .answers = answers, .progress = progress, .caller = pthread_self()};
    int64_t *packed = NULL;
    if (pass->problem->spec->attention.q_start >= 0 && !(packed = find_packed_sequences(pass)))
        return false;
    list_blocks(&shared, packed);
    shared.blocks = calloc(shared.block_count + 1, sizeof *shared.blocks);
    if (shared.blocks) {
        list_blocks(&shared, packed);
        int count = (int)MIN(wt_core_count(), shared.block_count);
        wt_run_tasks(count, count, work, &shared);
    }
    free(shared.blocks);
    free(packed);
    return shared.finished == shared.block_count;
}
