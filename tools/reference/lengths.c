// Seeded lengths, starts and page tables.
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/reference/problem.h"
#include "tools/reference/sequences.h"

typedef struct {
    ref_problem *problem;
    ref_spread spread;
    uint64_t seed;
    wt_diagnostic *diagnostic;
} filler;

static int64_t draw_between(uint64_t seed, int64_t batch, int64_t low, int64_t high) {
    return low + (int64_t)(ref_scramble(seed + batch) % ((uint64_t)(high - low) + 1));
}

static void set_integer(ref_problem *problem, int parameter, int64_t index, int64_t value) {
    ref_store(WT_I32, problem->tensors[parameter], index, (double)value);
}

// Of ragged sequences one is full, and of three or more one is empty. The rest are drawn.
static int64_t ragged_length(const filler *fill, uint64_t seed, int64_t batch, int64_t count,
                             int64_t full) {
    int64_t turn = (int64_t)((ref_scramble(seed) % count + batch) % count);
    if (fill->spread == REF_EVEN || full == 0 ||
        (turn == 0 && (count > 1 || fill->spread == REF_RAGGED)))
        return full;
    return turn == 2 ? 0 : draw_between(seed, batch + 1, 1, full);
}

static int64_t wanted_length(const ref_lengths *wanted, uint64_t seed, int64_t batch) {
    wt_range range = wanted->ranges[MIN(batch, wanted->count - 1)];
    return draw_between(seed, batch, range.low, range.high);
}

static bool fill_lengths(const filler *fill, int parameter, const ref_lengths *wanted,
                         wt_index index) {
    ref_problem *problem = fill->problem;
    uint64_t seed = ref_scramble(fill->seed + parameter);
    int64_t extent = problem->sizes[index];
    for (int i = 0; i < wanted->count; i++)
        if (wanted->ranges[i].high > extent)
            return wt_refuse(fill->diagnostic, WT_NOWHERE,
                             "%s is to hold up to %" PRId64 ", but %s is only %" PRId64,
                             problem->spec->parameters[parameter].name, wanted->ranges[i].high,
                             wt_index_names[index], extent);
    int64_t count = (int64_t)ref_element_count(problem, parameter);
    for (int64_t batch = 0; batch < count; batch++)
        set_integer(problem, parameter, batch,
                    wanted->count ? wanted_length(wanted, seed, batch)
                                  : ragged_length(fill, seed, batch, count, extent));
    return true;
}

static bool fill_wanted_starts(const filler *fill, int parameter, const ref_lengths *wanted,
                               wt_index index) {
    ref_problem *problem = fill->problem;
    uint64_t seed = ref_scramble(fill->seed + parameter);
    int64_t start = 0;
    for (int64_t batch = 0; batch <= problem->sizes[WT_BATCH]; batch++) {
        set_integer(problem, parameter, batch, start);
        start += batch < problem->sizes[WT_BATCH] ? wanted_length(wanted, seed, batch) : 0;
    }
    return start <= problem->sizes[index] ||
           wt_refuse(fill->diagnostic, WT_NOWHERE,
                     "the sequences of %s are to take %" PRId64 " rows, but %s is only %" PRId64,
                     problem->spec->parameters[parameter].name, start, wt_index_names[index],
                     problem->sizes[index]);
}

// The sequences share out the rows in proportion to ragged lengths.
static bool fill_starts(const filler *fill, int parameter, const ref_lengths *wanted,
                        wt_index index) {
    enum { WHOLE = 1024 };
    if (wanted->count)
        return fill_wanted_starts(fill, parameter, wanted, index);
    ref_problem *problem = fill->problem;
    uint64_t seed = ref_scramble(fill->seed + parameter);
    int64_t count = problem->sizes[WT_BATCH], extent = problem->sizes[index], total = 0;
    int64_t margin = fill->spread == REF_RAGGED_WITH_MARGINS ? (extent + 8) / 16 : 0;
    for (int64_t batch = 0; batch < count; batch++)
        total += ragged_length(fill, seed, batch, count, WHOLE);
    for (int64_t batch = 0, before = 0; batch <= count; batch++) {
        set_integer(problem, parameter, batch,
                    margin + (int64_t)((__int128)(extent - 2 * margin) * before / MAX(total, 1)));
        before += batch < count ? ragged_length(fill, seed, batch, count, WHOLE) : 0;
    }
    return true;
}

// Pages are dealt out in a shuffled order, and again if there are too few. Entries beyond a
// sequence's length hold what a careless caller leaves there.
static bool fill_pages(const filler *fill, int parameter) {
    ref_problem *problem = fill->problem;
    int64_t count = MIN(problem->sizes[WT_PAGE], INT32_MAX), dealt = 0;
    int64_t slots = problem->sizes[WT_SLOT];
    int32_t *deck = calloc(count + 1, sizeof *deck);
    if (!deck)
        return wt_out_of_memory(fill->diagnostic);
    uint64_t seed = ref_scramble(fill->seed + parameter);
    for (int64_t i = 0; i < count; i++) {
        int64_t other = draw_between(seed, i, 0, i);
        deck[i] = deck[other];
        deck[other] = (int32_t)i;
    }
    const int32_t junk[] = {deck[MAX(count - 1, 0)], -1, INT32_MAX, 0};
    bool is_shared = problem->spec->parameters[parameter].rank == 1;
    for (int64_t batch = 0; batch < (is_shared ? 1 : problem->sizes[WT_BATCH]); batch++) {
        int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = batch};
        int64_t length = is_shared ? INT64_MAX : ref_sequence_at(problem, batch).keys.end;
        for (int64_t key = 0; key < problem->sizes[WT_SK]; key += slots) {
            position[WT_SK] = key;
            ref_set_input_at(problem, parameter, position,
                             key < length ? deck[dealt++ % MAX(count, 1)]
                                          : junk[(key / slots + batch) % 4]);
        }
    }
    free(deck);
    return true;
}

bool ref_steers(const wt_spec *spec, int parameter) {
    const wt_attention *with = &spec->attention;
    return wt_spec_is_attention(spec) &&
           (parameter == with->q_len || parameter == with->k_len || parameter == with->q_start ||
            parameter == with->k_start || parameter == with->pages);
}

bool ref_fill_lengths(ref_problem *problem, ref_spread spread, uint64_t seed,
                      wt_diagnostic *diagnostic) {
    if (!wt_spec_is_attention(problem->spec))
        return true;
    for (int i = 0; i < problem->spec->parameter_count; i++)
        if (ref_steers(problem->spec, i) && !ref_allocate(problem, i, diagnostic))
            return false;
    const wt_attention *with = &problem->spec->attention;
    const filler fill = {problem, spread, ref_scramble(seed), diagnostic};
    const ref_lengths *queries = &problem->query_lengths, *keys = &problem->key_lengths;
    // One tensor may serve the queries and the keys.
    bool is_shared = (with->q_len >= 0 && with->q_len == with->k_len) ||
                     (with->q_start >= 0 && with->q_start == with->k_start);
    bool do_keys = !is_shared || problem->sizes[WT_SK] <= problem->sizes[WT_SQ];
    return (with->q_len < 0 || fill_lengths(&fill, with->q_len, queries, WT_SQ)) &&
           (with->q_start < 0 || fill_starts(&fill, with->q_start, queries, WT_SQ)) &&
           (!do_keys || with->k_len < 0 || fill_lengths(&fill, with->k_len, keys, WT_SK)) &&
           (!do_keys || with->k_start < 0 || fill_starts(&fill, with->k_start, keys, WT_SK)) &&
           (with->pages < 0 || fill_pages(&fill, with->pages));
}
