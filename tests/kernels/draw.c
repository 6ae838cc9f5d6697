#include "tests/kernels/draw.h"

#include <stdlib.h>
#include <string.h>

#include "gen/blocked.h"

static uint64_t state;

void for_each_seed(int count, int count_if_long, void (*test)(int seed)) {
    const char *given = getenv("WAVETILE_TEST_SEED");
    const char *last = given ? strstr(given, "..") : NULL;
    int first = given ? (int)strtol(given, NULL, 10) : 0;
    int end = last ? (int)strtol(last + strlen(".."), NULL, 10) + 1
                   : first + (test_long() ? count_if_long : count);
    for (int seed = first; seed < end; seed++) {
        state = (uint64_t)seed * 0x9e3779b97f4a7c15ULL;
        print_message("seed %d\n", seed);
        test(seed);
    }
}

int below(int count) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((state >> 33) % (uint64_t)count);
}

const char *random_dims(const char *x, const char *y, bool batched) {
    if (below(2)) {
        const char *first = y;
        y = x;
        x = first;
    }
    if (!batched)
        return test_format("[%s,%s]", x, y);
    return test_format(below(4) ? "[batch,%s,%s]" : "[%s,batch,%s]", x, y);
}

static const char *random_small_schedule(int seed) {
    const char *sharing[] = {"split_k=1", ONE_WORD("split_k=2", "split_k=5"), "stream_k=on"};
    const char *shape = ONE_WORD("pipeline=interleave tile=32x64", "pipeline=interleave tile=64x96",
                                 "pipeline=interleave tile=64x32", "pipeline=ping_pong tile=64x128",
                                 "pipeline=streaming tile=16x32", "pipeline=streaming tile=32x16");
    return test_format("schedule %sx%d %s", shape, 32 << below(6), sharing[seed % 3]);
}

bool is_planned(const wt_target *target, const char *text) {
    wt_spec spec;
    wt_plan plan;
    wt_diagnostic diagnostic;
    if (!wt_spec_parse(text, strlen(text), NULL, &spec, &diagnostic))
        fail_msg("%s: %s", text, diagnostic.message);
    bool planned = wt_plan_best(&(wt_request){.spec = &spec, .target = target}, &plan, &diagnostic);
    wt_spec_free(&spec);
    return planned;
}

bool open_with_random_schedule(const wt_target *target, const char *statements, int seed) {
    bool is_pinned = !test_long() || below(4) > 0;
    for (int tries = 0; is_pinned && tries < 100; tries++) {
        const char *text = test_format("%s\n%s", statements, random_small_schedule(seed));
        if (is_planned(target, text)) {
            trial_open(target->name, 1 + below(5), text, NULL);
            return true;
        }
    }
    trial_parse(target->name, 0, statements, NULL);
    wt_status status =
        trial_load(ONE_WORD("m=4096 n=4096 k=4096", "m=1 n=8192 k=8192", "m=96 n=2048 k=16384"));
    if (status == WT_BAD_REQUEST && !the.device.sim)
        print_message("refused: %s\n", the.error.message);
    else
        must(status);
    return status == WT_OK;
}

// Often at or beside a multiple of the tile.
int64_t random_size(int tile, int most_tiles) {
    int whole = tile * (1 + below(most_tiles));
    return ONE_OF(int, whole, whole + 1, whole - 1, 1 + below(whole), 1 + below(9),
                  8 + below(whole) / 8 * 8);
}

static void place_randomly(int parameter) {
    const wt_parameter *tensor = &the.kernel.spec->parameters[parameter];
    const int64_t *sizes = the.problem.values.sizes;
    harness_placement *placement = &the.problem.placements[parameter];
    int grain = ONE_OF(int, 1, 4, 4, 16);
    int64_t stride = (int64_t)ref_row_bytes(tensor, sizes) / wt_type_bytes(tensor->type);
    placement->offset = grain * below(4);
    placement->stride_count = wt_max(tensor->rank - 1, 0);
    for (int d = tensor->rank - 2; d >= 0; d--) {
        bool is_free = !tensor->is_blocked || d < tensor->rank - 2;
        if (is_free)
            stride = (stride + grain - 1) / grain * grain + grain * below(3);
        // Attention's unused rows hold NaN, and must not share memory with those in use.
        bool may_repeat = tensor->role == WT_INPUT && !wt_spec_is_attention(the.kernel.spec);
        placement->strides[d] = may_repeat && is_free && below(12) == 0 ? 0 : stride;
        stride *= ref_extent(tensor, sizes, d);
    }
}

void place_tensors_randomly(void) {
    const wt_spec *spec = the.kernel.spec;
    for (int i = 0; i < spec->parameter_count; i++)
        if (spec->parameters[i].role != WT_SCALAR && below(3))
            place_randomly(i);
}

static int64_t in_blocks(wt_index index, int64_t size) {
    return wt_round_up((int)size, wt_blocked_multiple_of_all(the.kernel.spec, index));
}

void start_random_problem(void) {
    const wt_spec *spec = the.kernel.spec;
    wt_schedule schedule = wt_plan_schedule(&the.kernel.plan);
    const int *tile = schedule.value[WT_SET_TILE];
    int64_t m = random_size(tile[0], 2), n = random_size(tile[1], 3);
    int64_t k = below(16) ? random_size(tile[2], tile[2] > 256 ? 3 : 7) : 0;
    trial_sizes(spec->indices >> WT_BATCH & 1 ? 1 + below(3) : 1, in_blocks(WT_M, m),
                in_blocks(WT_N, n), in_blocks(WT_K, k));
    place_tensors_randomly();
}
