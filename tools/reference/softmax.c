// The keys are visited twice: to find each query's largest score, and then to weigh the values.
//
// A kernel's score is off by its f32 sum and by a few roundings at the size of that score or of the
// largest. Its weight is off by the exponential of that, and by one unit in the last place of q's
// type on the way into the product with v. Only differences of scores matter to the result, so the
// largest score's error is charged to the other keys: a key that outweighs them is held tightly.
#include "tools/reference/softmax.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "gen/arithmetic.h"
#include "tools/reference/estimate.h"
#include "tools/reference/formats.h"
#include "tools/reference/problem.h"

enum {
    SCORE_ROUNDINGS = 4, // units in the last place of f32, between q.k and the exponent
    MAXIMUM_LAG = 8,     // how far below a score the running maximum may be, as a natural logarithm
    FINAL_ROUNDINGS = 16,
    KEYS_PER_RESCALING = 8,
    // A value that is not finite may spoil the queries of a tile, though some do not see it. No
    // tile reaches this far.
    TILE_REACH = 1024,
};

#define TANH_ERROR 0x1p-21 // relative, as for the function of that name

typedef struct {
    double norm, quantum;
} vector_facts;

typedef struct {
    double value, error;
} score;

typedef struct {
    ref_span keys;
    vector_facts q;
    ref_attention_scales scales;
    double sink; // -inf for none
    score top;
    int64_t top_key; // -1 for the sink, or for none
    bool has_nan, unbounded;
    double total, total_error; // of the weights, the largest of which is 1
    bool sees_nan[REF_MAX_HEAD];
} row;

struct ref_softmax {
    const ref_problem *problem;
    const wt_attention *attention;
    int depth, width;           // d, and the size of a value
    double least_input;         // anything smaller is flushed to 0
    double weight_ulp;          // relative
    double least_normal_weight; // below it, a weight is flushed or has a fixed spacing
    ref_scale_reader scales;

    ref_queries *queries;
    row rows[REF_BLOCK];
    bool is_spoilt[REF_MAX_HEAD]; // a value nearby is not finite in this column
    vector_facts keys[REF_BLOCK];
    ref_panel q[REF_HEAD_PANELS], k[REF_HEAD_PANELS];          // [d][query], and [d][key]
    ref_panel v[REF_HEAD_PANELS], v_sizes[REF_HEAD_PANELS];    // [key][column]
    ref_panel weights, weight_errors;                          // [key][query]
    ref_square dots;                                           // [query][key]
    ref_square sums[REF_HEAD_PANELS], errors[REF_HEAD_PANELS]; // [query][column]
};

// Scales

void ref_scale_reader_init(ref_scale_reader *reader, const ref_problem *problem) {
    const wt_attention *attention = &problem->spec->attention;
    const int all[] = {attention->q_scale, attention->k_scale, attention->v_scale,
                       attention->scale};
    int nodes[WT_COUNT_OF(all)], count = 0;
    for (int i = 0; i < WT_COUNT_OF(all); i++)
        if (all[i] >= 0)
            nodes[count++] = all[i];
    ref_epilogue_init(&reader->nodes, problem, nodes, count);
}

static double value_or(const ref_scale_reader *reader, int node, double otherwise) {
    return node < 0 ? otherwise : reader->nodes.values[node].value;
}

ref_attention_scales ref_read_scales(ref_scale_reader *reader,
                                     const int64_t position[WT_INDEX_COUNT]) {
    const ref_problem *problem = reader->nodes.problem;
    const wt_attention *attention = &problem->spec->attention;
    ref_epilogue_run(&reader->nodes, position, NULL);
    return (ref_attention_scales){
        value_or(reader, attention->scale, 1 / sqrt((double)problem->sizes[WT_D])) *
            value_or(reader, attention->q_scale, 1) * value_or(reader, attention->k_scale, 1),
        value_or(reader, attention->v_scale, 1)};
}

ref_softmax *ref_softmax_create(const ref_problem *problem, const wt_target *target) {
    ref_softmax *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->problem = problem;
    self->attention = &problem->spec->attention;
    self->depth = (int)problem->sizes[WT_D];
    self->width = (int)problem->sizes[self->attention->value_index];
    const ref_format *format = &ref_formats[problem->spec->parameters[self->attention->q].type];
    self->weight_ulp = ldexp(1, 1 - format->digits);
    self->least_normal_weight = ldexp(1, format->min_exponent);
    self->least_input = target->flushes_16_bit_inputs ? self->least_normal_weight : 0;
    ref_scale_reader_init(&self->scales, problem);
    return self;
}

// Reading

static void read_vector(const ref_softmax *self, int parameter, wt_index along,
                        const int64_t position[WT_INDEX_COUNT], double *values) {
    int count = (int)self->problem->sizes[along];
    ref_input_along(self->problem, parameter, position, along, count, values);
    for (int i = 0; self->least_input > 0 && i < count; i++)
        values[i] = fabs(values[i]) < self->least_input ? 0 : values[i];
}

static vector_facts read_line(const ref_softmax *self, int parameter,
                              const int64_t position[WT_INDEX_COUNT], ref_panel *panels, int line) {
    double values[REF_MAX_HEAD], squares = 0, quantum = INFINITY;
    read_vector(self, parameter, WT_D, position, values);
    for (int i = 0; i < self->depth; i++) {
        panels[i / REF_BLOCK][i % REF_BLOCK][line] = values[i];
        squares += values[i] * values[i];
        double own = ref_quantum(values[i]);
        quantum = MIN(own, quantum);
    }
    return (vector_facts){sqrt(squares), quantum};
}

static void locate(const ref_softmax *self, int64_t key, int64_t position[WT_INDEX_COUNT]) {
    memset(position, 0, WT_INDEX_COUNT * sizeof *position);
    position[WT_BATCH] = self->queries->sequence.batch;
    position[WT_H] = self->queries->list[0].h;
    ref_locate_key(self->problem, key, position);
}

static bool holds(ref_span span, int64_t position) {
    return span.first <= position && position < span.end;
}

// What is not finite is noted, and counts as 0.
static void read_value(ref_softmax *self, int64_t key, double *values) {
    int64_t position[WT_INDEX_COUNT];
    locate(self, key, position);
    read_vector(self, self->attention->v, self->attention->value_index, position, values);
    for (int column = 0; column < self->width; column++) {
        if (isfinite(values[column]))
            continue;
        self->is_spoilt[column] = true;
        for (int i = 0; isnan(values[column]) && i < self->queries->count; i++)
            self->rows[i].sees_nan[column] |= holds(self->rows[i].keys, key);
        values[column] = 0;
    }
}

static double parameter_or(const ref_softmax *self, int node,
                           const int64_t position[WT_INDEX_COUNT], double otherwise) {
    return node < 0
               ? otherwise
               : ref_input_at(self->problem, self->problem->spec->nodes[node].parameter, position);
}

static void start_row(ref_softmax *self, int i) {
    const ref_sequence *sequence = &self->queries->sequence;
    const ref_query *query = &self->queries->list[i];
    int64_t position[WT_INDEX_COUNT] = {
        [WT_BATCH] = sequence->batch, [WT_H] = query->h, [WT_SQ] = query->sq};
    row *state = &self->rows[i];
    *state = (row){.sink = -INFINITY, .top = {-INFINITY, 0}, .top_key = -1};
    if (!holds(sequence->queries, query->sq))
        return;
    state->keys = ref_visible_keys(self->attention, sequence, (ref_span){query->sq, query->sq + 1});
    state->q = read_line(self, self->attention->q, position, self->q, i);
    state->scales = ref_read_scales(&self->scales, position);
    state->top.value = state->sink =
        parameter_or(self, self->attention->sinks, position, -INFINITY);
    state->has_nan = isnan(state->sink);
    state->unbounded = state->sink == INFINITY;
}

// Scores

static void find_dots(ref_softmax *self, int64_t first, int count) {
    for (int j = 0; j < count; j++) {
        int64_t position[WT_INDEX_COUNT];
        locate(self, first + j, position);
        self->keys[j] = read_line(self, self->attention->k, position, self->k, j);
    }
    memset(self->dots, 0,
           wt_round_up(self->queries->count, REF_LINE_MULTIPLE) * sizeof *self->dots);
    for (int done = 0; done < self->depth; done += REF_BLOCK)
        ref_add_products(self->dots, self->q[done / REF_BLOCK], self->k[done / REF_BLOCK],
                         self->queries->count, count, wt_min(self->depth - done, REF_BLOCK));
}

// As ref_sum has it, with the product of the norms for the sum of the terms' absolute values.
static double dot_error(const ref_softmax *self, vector_facts q, vector_facts k, double dot) {
    double magnitude = q.norm * k.norm, quantum = q.quantum * k.quantum;
    if (magnitude > FLT_MAX / 2)
        return INFINITY;
    if (quantum >= FLT_MIN && magnitude * FLT_EPSILON < quantum)
        return 0;
    return (self->depth + 2) * ((magnitude + fabs(dot)) / 2 * FLT_EPSILON + 2 * FLT_MIN);
}

// Of query `i` with the key at `first + j`.
static score score_of(const ref_softmax *self, int i, int64_t first, int j) {
    const row *state = &self->rows[i];
    double bias = 0, cap = self->attention->softcap;
    if (self->attention->bias >= 0) {
        int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = self->queries->sequence.batch,
                                            [WT_H] = self->queries->list[i].h,
                                            [WT_SQ] = self->queries->list[i].sq,
                                            [WT_SK] = first + j};
        bias = parameter_or(self, self->attention->bias, position, 0);
        if (bias == -INFINITY)
            return (score){-INFINITY, 0};
    }
    double x = self->dots[i][j] * state->scales.scores;
    double error =
        dot_error(self, state->q, self->keys[j], self->dots[i][j]) * fabs(state->scales.scores) +
        SCORE_ROUNDINGS * FLT_EPSILON * fabs(x);
    if (cap > 0) {
        double least = fabs(x) > error ? tanh((fabs(x) - error) / cap) : 0;
        x = cap * tanh(x / cap);
        error = error * (1 - least * least) + (TANH_ERROR + 2 * FLT_EPSILON) * fabs(x);
    }
    return (score){x + bias, error + 2 * FLT_EPSILON * fabs(bias)};
}

static void find_tops(ref_softmax *self, int64_t first, int count) {
    for (int i = 0; i < self->queries->count; i++) {
        row *state = &self->rows[i];
        for (int j = 0; j < count; j++) {
            if (!holds(state->keys, first + j))
                continue;
            score next = score_of(self, i, first, j);
            state->has_nan |= isnan(next.value);
            state->unbounded |= next.error == INFINITY || next.value > FLT_MAX / 2;
            if (next.value > state->top.value) {
                state->top = next;
                state->top_key = first + j;
            }
        }
    }
}

// Weights

// The error that the exponent gains when the running maximum is subtracted from a score.
static double shift_error(const row *state, double value) {
    return 2 * FLT_EPSILON * (fabs(value) + fabs(state->top.value) + MAXIMUM_LAG);
}

// Adds a score's weight to the row's total, and returns it with its error.
static score weigh(row *state, score own, bool is_top) {
    if (own.value == -INFINITY)
        return (score){0, 0};
    double distance = own.value - state->top.value;
    double error = is_top ? 0
                          : own.error + shift_error(state, own.value) + state->top.error +
                                shift_error(state, state->top.value);
    score weight = {.value = exp(distance)};
    weight.error =
        error < 1 ? weight.value * error * (1 + error) : exp(distance + error) - weight.value;
    state->total += weight.value;
    state->total_error += weight.error;
    return weight;
}

static double narrowing_error(const ref_softmax *self, double largest) {
    double least = self->least_normal_weight, error = largest * self->weight_ulp;
    if (largest >= 2 * least)
        return error;
    return MAX(error, self->least_input > 0 ? largest : MIN(largest, least * self->weight_ulp));
}

static void add_values(ref_softmax *self, int64_t first, int count) {
    int rows = self->queries->count;
    for (int j = 0; j < count; j++) {
        double values[REF_MAX_HEAD];
        read_value(self, first + j, values);
        for (int column = 0; column < self->width; column++) {
            self->v[column / REF_BLOCK][j][column % REF_BLOCK] = values[column];
            self->v_sizes[column / REF_BLOCK][j][column % REF_BLOCK] = fabs(values[column]);
        }
    }
    for (int i = 0; i < rows; i++) {
        row *state = &self->rows[i];
        double summing =
            (double)ref_span_length(state->keys) * (1 + 1.0 / KEYS_PER_RESCALING) * FLT_EPSILON;
        for (int j = 0; j < count; j++) {
            score weight = {0, 0};
            if (holds(state->keys, first + j))
                weight = weigh(state, score_of(self, i, first, j), first + j == state->top_key);
            double largest = weight.value + weight.error;
            self->weights[j][i] = weight.value;
            self->weight_errors[j][i] =
                weight.error + narrowing_error(self, largest) + largest * summing;
        }
    }
    for (int done = 0; done < self->width; done += REF_BLOCK) {
        int part = done / REF_BLOCK, columns = wt_min(self->width - done, REF_BLOCK);
        ref_add_products(self->sums[part], self->weights, self->v[part], rows, columns, count);
        ref_add_products(self->errors[part], self->weight_errors, self->v_sizes[part], rows,
                         columns, count);
    }
}

// Results

static void set_all(ref_query *query, int width, ref_estimate result, ref_estimate logsumexp) {
    for (int column = 0; column < width; column++)
        query->result[column] = result;
    query->logsumexp = logsumexp;
}

static ref_estimate finish_column(const ref_softmax *self, int i, int column, double total_error) {
    const row *state = &self->rows[i];
    double sum = self->sums[column / REF_BLOCK][i][column % REF_BLOCK];
    double error = self->errors[column / REF_BLOCK][i][column % REF_BLOCK];
    double value = sum / state->total, scale = state->scales.values;
    if (self->is_spoilt[column]) // behind a bias, the key may be hidden after all
        return state->sees_nan[column] && self->attention->bias < 0 ? ref_exact(NAN)
                                                                    : ref_unbounded(value);
    if (!isfinite(scale) || !(fabs(sum) + error < ldexp(FLT_MAX, -2 * MAXIMUM_LAG)))
        return ref_unbounded(value);
    if (error == 0)
        return ref_exact(0);
    error += (double)ref_span_length(state->keys) * FLT_MIN; // products may be flushed
    // The total is never less than its largest weight.
    error = (error + fabs(value) * total_error) / MAX(state->total - total_error, 0.5);
    error += FINAL_ROUNDINGS * FLT_EPSILON * (fabs(value) + error);
    return (ref_estimate){value * scale, error * fabs(scale) + FLT_MIN};
}

static void finish_row(ref_softmax *self, int i) {
    row *state = &self->rows[i];
    ref_query *query = &self->queries->list[i];
    double top_error = state->top.error + shift_error(state, state->top.value);
    if (state->top.value == -INFINITY && !state->has_nan && !state->unbounded) {
        set_all(query, self->width, ref_exact(0), ref_exact(-INFINITY));
        return;
    }
    if (state->has_nan && !state->unbounded) {
        set_all(query, self->width, ref_exact(NAN), ref_exact(NAN));
        return;
    }
    if (state->unbounded || !(top_error < 1)) {
        set_all(query, self->width, ref_unbounded(0), ref_unbounded(0));
        return;
    }
    weigh(state, (score){state->sink, 2 * FLT_EPSILON * fabs(state->sink)}, state->top_key < 0);
    double steps = (double)ref_span_length(state->keys) * (1 + 2.0 / KEYS_PER_RESCALING);
    double total_error = state->total_error + (state->total + state->total_error) *
                                                  (steps + FINAL_ROUNDINGS) * FLT_EPSILON / 2;
    for (int column = 0; column < self->width; column++)
        query->result[column] = ref_span_length(state->keys) == 0
                                    ? ref_exact(0)
                                    : finish_column(self, i, column, total_error);
    double log_total = log(state->total);
    query->logsumexp = (ref_estimate){
        state->top.value + log_total,
        top_error + total_error / MAX(state->total - total_error, 0.5) +
            SCORE_ROUNDINGS * FLT_EPSILON * (fabs(state->top.value) + log_total + MAXIMUM_LAG)};
}

static void note_spoilt_columns(ref_softmax *self, ref_span seen) {
    const ref_sequence *sequence = &self->queries->sequence;
    ref_span near = ref_visible_keys(self->attention, sequence, sequence->queries);
    double values[REF_MAX_HEAD];
    for (int64_t key = MAX(near.first, seen.first - TILE_REACH); key < seen.first; key++)
        read_value(self, key, values);
    for (int64_t key = seen.end; key < MIN(near.end, seen.end + TILE_REACH); key++)
        read_value(self, key, values);
}

void ref_softmax_run(ref_softmax *self, ref_queries *queries) {
    self->queries = queries;
    memset(self->is_spoilt, 0, sizeof self->is_spoilt);
    size_t bytes = wt_round_up(queries->count, REF_LINE_MULTIPLE) * sizeof *self->dots;
    for (int part = 0; part < REF_HEAD_PANELS; part++) {
        memset(self->sums[part], 0, bytes);
        memset(self->errors[part], 0, bytes);
    }
    ref_span seen = {INT64_MAX, 0};
    for (int i = 0; i < queries->count; i++) {
        start_row(self, i);
        ref_span keys = self->rows[i].keys;
        if (ref_span_length(keys) > 0)
            seen = (ref_span){MIN(seen.first, keys.first), MAX(seen.end, keys.end)};
    }
    for (int visit = 0; visit < 2; visit++) {
        for (int64_t first = seen.first; first < seen.end; first += REF_BLOCK) {
            int count = (int)MIN(seen.end - first, REF_BLOCK);
            find_dots(self, first, count);
            (visit == 0 ? find_tops : add_values)(self, first, count);
        }
    }
    if (ref_span_length(seen) > 0)
        note_spoilt_columns(self, seen);
    for (int i = 0; i < queries->count; i++)
        finish_row(self, i);
}
