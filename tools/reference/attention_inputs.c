// Rounded weights leave the result uncertain by about a hundredth of the values' weighted size,
// which would hide one key among a few hundred. So small integers have even weights and one element
// in each row of v that is not 0, and a key shows in its own column among many thousands. Random
// values have every element, and weights so uneven that a few keys decide.
#include "tools/reference/attention_inputs.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/reference/problem.h"
#include "tools/reference/softmax.h"

// Visits every element of a tensor. Start at all 0, with a tensor that is not empty.
static bool advance(const ref_problem *problem, const wt_parameter *tensor,
                    int64_t position[WT_INDEX_COUNT]) {
    for (int d = tensor->rank - 1; d >= 0; d--) {
        wt_index index = tensor->dims[d];
        if ((position[index] += tensor->groups[d]) < problem->sizes[index])
            return true;
        position[index] = 0;
    }
    return false;
}

static void thin_out_values(ref_problem *problem, uint64_t seed) {
    const wt_attention *attention = &problem->spec->attention;
    const wt_parameter *v = &problem->spec->parameters[attention->v];
    int64_t position[WT_INDEX_COUNT] = {0};
    do {
        uint64_t row = seed;
        for (int d = 0; d < v->rank; d++)
            row = v->dims[d] == attention->value_index ? row : row * 1000003 + position[v->dims[d]];
        if ((int64_t)(ref_scramble(row) % problem->sizes[attention->value_index]) !=
            position[attention->value_index])
            ref_set_input_at(problem, attention->v, position, 0);
    } while (advance(problem, v, position));
}

static double root_mean_square(const ref_problem *problem, int parameter) {
    size_t count = MIN(ref_element_count(problem, parameter), 1024);
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += pow(ref_get(problem, parameter, i), 2);
    return sqrt(squares / (double)MAX(count, 1));
}

// Multiplies q by the power of two that gives the scores about this standard deviation.
static bool spread_scores(ref_problem *problem, double deviation) {
    const wt_attention *attention = &problem->spec->attention;
    ref_scale_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return false;
    ref_scale_reader_init(reader, problem);
    double present = fabs(ref_read_scales(reader, (int64_t[WT_INDEX_COUNT]){0}).scores) *
                     sqrt((double)problem->sizes[WT_D]) * root_mean_square(problem, attention->q) *
                     root_mean_square(problem, attention->k);
    free(reader);
    double factor = exp2(fmax(-10, fmin(round(log2(deviation / present)), 10)));
    wt_type type = problem->spec->parameters[attention->q].type;
    void *q = problem->tensors[attention->q];
    for (size_t i = 0, count = ref_element_count(problem, attention->q); i < count; i++)
        ref_store(type, q, i, factor * ref_load(type, q, i));
    return true;
}

// Poison

// Which positions of one tensor are in use: along sq, along sk, and in the pages.
typedef struct {
    const ref_problem *problem;
    bool has_batch;
    bool *rows, *keys, *slots; // NULL if the tensor lacks the index
} use_map;

static bool *row_flag(const use_map *map, const int64_t position[WT_INDEX_COUNT]) {
    return &map->rows[map->has_batch * position[WT_BATCH] * map->problem->sizes[WT_SQ] +
                      position[WT_SQ]];
}

static bool *key_flag(const use_map *map, const int64_t position[WT_INDEX_COUNT]) {
    const int64_t *sizes = map->problem->sizes;
    if (map->slots)
        return &map->slots[position[WT_PAGE] * sizes[WT_SLOT] + position[WT_SLOT]];
    return &map->keys[map->has_batch * position[WT_BATCH] * sizes[WT_SK] + position[WT_SK]];
}

static void mark_use(const use_map *map) {
    const ref_problem *problem = map->problem;
    for (int64_t batch = 0; batch < problem->sizes[WT_BATCH]; batch++) {
        ref_sequence sequence = ref_sequence_at(problem, batch);
        ref_span keys = ref_visible_keys(&problem->spec->attention, &sequence, sequence.queries);
        int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = batch, [WT_SQ] = sequence.queries.first};
        for (; map->rows && position[WT_SQ] < sequence.queries.end; position[WT_SQ]++)
            *row_flag(map, position) = true;
        for (int64_t key = keys.first; (map->keys || map->slots) && key < keys.end; key++) {
            ref_locate_key(problem, key, position);
            *key_flag(map, position) = true;
        }
    }
}

static bool poison(ref_problem *problem, int parameter) {
    const wt_parameter *tensor = &problem->spec->parameters[parameter];
    const int64_t *sizes = problem->sizes;
    unsigned indices = wt_parameter_indices(tensor);
    if (ref_element_count(problem, parameter) == 0)
        return true;
    use_map map = {problem, .has_batch = indices >> WT_BATCH & 1};
    int64_t batches = map.has_batch ? sizes[WT_BATCH] : 1;
    bool ok = (!(indices >> WT_SQ & 1) || (map.rows = calloc(batches, sizes[WT_SQ]))) &&
              (!(indices >> WT_SK & 1) || (map.keys = calloc(batches, sizes[WT_SK]))) &&
              (!(indices >> WT_PAGE & 1) || (map.slots = calloc(sizes[WT_PAGE], sizes[WT_SLOT])));
    if (ok) {
        mark_use(&map);
        int64_t position[WT_INDEX_COUNT] = {0};
        do {
            if ((map.rows && !*row_flag(&map, position)) ||
                ((map.keys || map.slots) && !*key_flag(&map, position)))
                ref_set_input_at(problem, parameter, position, NAN);
        } while (advance(problem, tensor, position));
    }
    free(map.rows);
    free(map.keys);
    free(map.slots);
    return ok;
}

bool ref_poison_unused(ref_problem *problem, wt_diagnostic *diagnostic) {
    const wt_attention *attention = &problem->spec->attention;
    int bias = attention->bias < 0 ? -1 : problem->spec->nodes[attention->bias].parameter;
    return (poison(problem, attention->q) && poison(problem, attention->k) &&
            poison(problem, attention->v) && (bias < 0 || poison(problem, bias))) ||
           wt_out_of_memory(diagnostic);
}

// One key in eight is hidden, which leaves some short rows with none.
static void hide_some_keys(ref_problem *problem, uint64_t seed) {
    int bias = problem->spec->nodes[problem->spec->attention.bias].parameter;
    const wt_parameter *tensor = &problem->spec->parameters[bias];
    if (!(wt_parameter_indices(tensor) >> WT_SK & 1) || wt_types[tensor->type].bits < 16 ||
        !wt_types[tensor->type].is_float)
        return;
    for (size_t i = 0, count = ref_element_count(problem, bias); i < count; i++)
        if (ref_scramble(seed + i) % 8 == 0)
            ref_store(tensor->type, problem->tensors[bias], i, -INFINITY);
}

bool ref_shape_attention_inputs(ref_problem *problem, ref_input_kind kind, uint64_t seed,
                                wt_diagnostic *diagnostic) {
    const wt_attention *attention = &problem->spec->attention;
    bool is_random = kind == REF_RANDOM;
    ref_spread spread = is_random ? REF_RAGGED_WITH_MARGINS : REF_RAGGED;
    if (!ref_fill_lengths(problem, problem->even_lengths ? REF_EVEN : spread, seed, diagnostic))
        return false;
    if (!is_random && ref_element_count(problem, attention->v) > 0)
        thin_out_values(problem, seed);
    if (is_random && attention->bias >= 0)
        hide_some_keys(problem, ref_scramble(seed));
    if (problem->sizes[WT_BATCH] > 0 && problem->sizes[WT_H] > 0 &&
        !spread_scores(problem, is_random ? 3 : 1))
        return wt_out_of_memory(diagnostic);
    return problem->keeps_unused || ref_poison_unused(problem, diagnostic);
}
