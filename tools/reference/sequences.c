#include "tools/reference/sequences.h"

#include <sys/param.h>

#include "tools/reference/problem.h"

static int64_t clamped(double value, int64_t low, int64_t high) {
    return MAX(low, MIN((int64_t)value, high));
}

static ref_span span_of(const ref_problem *problem, int lengths, int starts, int64_t extent,
                        int64_t batch) {
    int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = batch};
    if (lengths >= 0)
        return (ref_span){0, clamped(ref_input_at(problem, lengths, position), 0, extent)};
    if (starts < 0)
        return (ref_span){0, extent};
    int64_t first = clamped(ref_get(problem, starts, batch), 0, extent);
    return (ref_span){first, clamped(ref_get(problem, starts, batch + 1), first, extent)};
}

ref_sequence ref_sequence_at(const ref_problem *problem, int64_t batch) {
    const wt_attention *attention = &problem->spec->attention;
    const int64_t *sizes = problem->sizes;
    int64_t most_keys = attention->pages >= 0 && sizes[WT_PAGE] == 0 ? 0 : sizes[WT_SK];
    return (ref_sequence){
        batch,
        span_of(problem, attention->q_len, attention->q_start, sizes[WT_SQ], batch),
        span_of(problem, attention->k_len, attention->k_start, most_keys, batch),
    };
}

ref_span ref_visible_keys(const wt_attention *attention, const ref_sequence *sequence,
                          ref_span queries) {
    ref_span keys = sequence->keys;
    if (ref_span_length(queries) == 0)
        return (ref_span){keys.first, keys.first};
    if (attention->causal == WT_NOT_CAUSAL)
        return keys;
    int64_t to_diagonal = attention->causal == WT_TOP_LEFT ? keys.first - sequence->queries.first
                                                           : keys.end - sequence->queries.end;
    if (attention->window > 0)
        keys.first = MAX(keys.first, queries.first + to_diagonal + 1 - attention->window);
    keys.end = MAX(keys.first, MIN(keys.end, queries.end + to_diagonal));
    return keys;
}

void ref_locate_key(const ref_problem *problem, int64_t key, int64_t position[WT_INDEX_COUNT]) {
    int pages = problem->spec->attention.pages;
    position[WT_SK] = key;
    if (pages < 0)
        return;
    position[WT_PAGE] =
        clamped(ref_input_at(problem, pages, position), 0, problem->sizes[WT_PAGE] - 1);
    position[WT_SLOT] = key % problem->sizes[WT_SLOT];
}

bool ref_is_written(const ref_problem *problem, int64_t row) {
    if (!wt_spec_is_attention(problem->spec) || problem->spec->attention.q_start < 0)
        return true;
    for (int64_t batch = 0; batch < problem->sizes[WT_BATCH]; batch++) {
        ref_span queries = ref_sequence_at(problem, batch).queries;
        if (queries.first <= row && row < queries.end)
            return true;
    }
    return false;
}

// Work

// Sums over the sequences.
typedef struct {
    double pairs, queries, keys; // that are visible, in use, and seen by a query
    double most_queries, most_keys;
} use;

static use find_use(const ref_problem *problem) {
    const wt_attention *attention = &problem->spec->attention;
    use total = {0};
    for (int64_t batch = 0; batch < problem->sizes[WT_BATCH]; batch++) {
        ref_sequence sequence = ref_sequence_at(problem, batch);
        for (int64_t i = sequence.queries.first; i < sequence.queries.end; i++)
            total.pairs += (double)ref_span_length(
                ref_visible_keys(attention, &sequence, (ref_span){i, i + 1}));
        double queries = (double)ref_span_length(sequence.queries);
        double keys =
            (double)ref_span_length(ref_visible_keys(attention, &sequence, sequence.queries));
        total.queries += queries;
        total.keys += keys;
        total.most_queries = MAX(total.most_queries, queries);
        total.most_keys = MAX(total.most_keys, keys);
    }
    return total;
}

static double bytes_in_use(const ref_problem *problem, int parameter, const use *used) {
    const wt_attention *attention = &problem->spec->attention;
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    const int64_t *sizes = problem->sizes;
    unsigned indices = wt_parameter_indices(tensor);
    bool has_batch = indices >> WT_BATCH & 1, has_sq = indices >> WT_SQ & 1;
    double batches = has_batch ? (double)sizes[WT_BATCH] : 1, share = 1;
    double rows = (double)sizes[WT_SQ], keys = (double)sizes[WT_SK];
    if (indices >> WT_PAGE & 1)
        share = used->keys / ((double)sizes[WT_PAGE] * (double)sizes[WT_SLOT]);
    else if (indices >> WT_SK & 1 && has_sq)
        share = used->pairs / (batches * rows * keys);
    else if (indices >> WT_SK & 1)
        share = (has_batch || attention->k_start >= 0 ? used->keys : used->most_keys) /
                (batches * keys);
    else if (has_sq && (parameter == attention->q || attention->q_start >= 0))
        share = (has_batch || attention->q_start >= 0 ? used->queries : used->most_queries) /
                (batches * rows);
    double bytes = (double)ref_byte_count(problem, parameter);
    return share < 1 ? share * bytes : bytes;
}

ref_work ref_work_of(const ref_problem *problem) {
    const wt_spec *spec = problem->spec;
    const int64_t *sizes = problem->sizes;
    bool is_attention = wt_spec_is_attention(spec);
    use used = is_attention ? find_use(problem) : (use){0};
    ref_work work = {.flops = 2 * spec->dot_count};
    for (int index = WT_BATCH; index <= WT_K; index++)
        work.flops *= (double)sizes[index];
    if (is_attention)
        work.flops = 2 * used.pairs * (double)sizes[WT_H] *
                     (double)(sizes[WT_D] + sizes[spec->attention.value_index]);
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role != WT_SCALAR && ref_is_read(problem, i))
            work.bytes +=
                is_attention ? bytes_in_use(problem, i, &used) : (double)ref_byte_count(problem, i);
    return work;
}
