// Attention with any options, types, layouts, head sizes and schedule is within its bounds, at
// ragged lengths. Each seed is one kernel and a few problems.
#include <math.h>
#include <string.h>

#include "tests/kernels/draw.h"
#include "tools/reference/problem.h"
#include "tools/reference/sequences.h"

typedef enum { WHOLE, LENGTHS, PACKED, PAGED } storage;

typedef struct {
    storage queries, keys;
    bool has_batch, has_heads;
    const char *type, *value_index, *key_heads; // the last is NULL if k and v lack h
    const char *statements, *options;
} draft;

static void add_input(draft *kernel, const char *name, const char *type, const char *dims) {
    kernel->statements = test_format("%sin %s %s%s\n", kernel->statements, name, type, dims);
}

static void add_option(draft *kernel, const char *option) {
    kernel->options = test_format("%s, %s", kernel->options, option);
}

// Leaves out each NULL. The last index stays last, and the others are sometimes shuffled.
#define DIMS(...)                                                                                  \
    dims_of((const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))

static const char *dims_of(const char **indices, size_t given) {
    int count = 0;
    for (size_t i = 0; i < given; i++)
        if (indices[i])
            indices[count++] = indices[i];
    for (int i = below(2) ? count - 2 : 0; i > 0; i--) {
        int other = below(i + 1);
        const char *moved = indices[i];
        indices[i] = indices[other];
        indices[other] = moved;
    }
    const char *text = "";
    for (int i = 0; i < count; i++)
        text = test_format("%s%s%s", text, i ? "," : "", indices[i]);
    return test_format("[%s]", text);
}

static const char *perhaps(const char *index) {
    return below(2) ? index : NULL;
}

static const char *batch_of(const draft *kernel, storage kind) {
    return kernel->has_batch && kind != PACKED ? "batch" : NULL;
}

static const char *heads_of(const draft *kernel) {
    return kernel->has_heads ? "h" : NULL;
}

// Declares k or v, and returns how attention names it.
static const char *add_cache(draft *kernel, const char *name, const char *width, int transposed) {
    const char *outer = kernel->keys == PAGED ? "page" : batch_of(kernel, kernel->keys);
    const char *keys = kernel->keys == PAGED ? "slot" : "sk";
    if (kernel->keys != PAGED && below(12) == 0)
        outer = NULL;
    bool is_narrow = below(4) == 0;
    add_input(kernel, name,
              is_narrow ? ONE_WORD("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz") : kernel->type,
              below(transposed) ? DIMS(outer, keys, kernel->key_heads, width)
                                : DIMS(outer, kernel->key_heads, width, keys));
    if (is_narrow ? below(4) == 0 : below(12))
        return name;
    const char *scale = test_format("%s_scale", name);
    add_input(kernel, scale, "f32", DIMS(perhaps(kernel->key_heads)));
    return test_format("%s*%s", name, scale);
}

static void add_lengths(draft *kernel, const char *side, storage kind) {
    if (kind == WHOLE || (kind == PAGED && below(8) == 0))
        return;
    const char *name = test_format("%s_%s", side, kind == PACKED ? "starts" : "lengths");
    add_input(kernel, name, "i32", kind == PACKED ? "[batch+1]" : "[batch]");
    add_option(kernel, test_format("%s_%s=%s", side, kind == PACKED ? "start" : "len", name));
}

static void add_score_options(draft *kernel) {
    if (below(3)) {
        add_option(kernel,
                   ONE_WORD("causal=top_left", "causal=bottom_right", "causal=bottom_right"));
        if (below(3) == 0)
            add_option(kernel, test_format("window=%d", ONE_OF(int, 1, 7, 32, 64, 100)));
    }
    if (below(3) == 0) {
        const char *scale = ONE_WORD("0.3", "1", "-0.25", "by_value", "on_device");
        if (strcmp(scale, "by_value") == 0)
            kernel->statements = test_format("%sin by_value f32\n", kernel->statements);
        if (strcmp(scale, "on_device") == 0)
            add_input(kernel, scale, "f32", "[]");
        add_option(kernel, test_format("scale=%s", scale));
    }
    if (below(5) == 0)
        add_option(kernel, ONE_WORD("softcap=50", "softcap=2.5"));
    if (below(4) == 0) {
        const char *batch = perhaps(batch_of(kernel, kernel->queries));
        const char *heads = perhaps(heads_of(kernel));
        add_input(kernel, "mask", ONE_WORD("f32", kernel->type),
                  below(4) ? DIMS(batch, heads, perhaps("sq"), "sk") : DIMS(batch, "sk", "sq"));
        add_option(kernel, "bias=mask");
    }
    if (kernel->has_heads && below(4) == 0) {
        add_input(kernel, "sink", "f32", "[h]");
        add_option(kernel, "sinks=sink");
    }
}

static const char *random_outputs(draft *kernel) {
    const char *batch = batch_of(kernel, kernel->queries), *heads = heads_of(kernel);
    const char *width = kernel->value_index, *value = "p";
    if (below(4) == 0) {
        add_input(kernel, "gate", kernel->type, DIMS(perhaps(batch), perhaps("sq"), heads, width));
        value = ONE_WORD("p * sigmoid(gate)", "p + gate", "2 * p - gate");
    }
    const char *text = test_format(
        "out o %s%s = %s\n", ONE_WORD(kernel->type, kernel->type, "f32"),
        below(6) ? DIMS(batch, "sq", heads, width) : DIMS(batch, heads, width, "sq"), value);
    if (below(2))
        return text;
    return test_format("%sout lse f32%s = logsumexp(p)\n", text,
                       below(2) ? DIMS(batch, heads, "sq") : DIMS(batch, "sq", heads));
}

static int random_head_size(void) {
    return below(3) ? ONE_OF(int, 16, 32, 40, 64, 64, 80, 128) : 16 + 8 * below(31);
}

// Seeds take the ways to store queries and keys in turn.
static const char *random_statements(int seed) {
    draft kernel = {.queries = (storage)(seed % 3),
                    .keys = (storage)(seed / 3 % 4),
                    .statements = "",
                    .options = ""};
    kernel.has_batch = kernel.queries != WHOLE || kernel.keys != WHOLE || below(2);
    kernel.has_heads = below(6);
    kernel.type = ONE_WORD("f16", "bf16");
    kernel.value_index = below(4) ? "d" : "dv";
    if (kernel.has_heads && below(8))
        kernel.key_heads = ONE_WORD("h", "h/2", "h/3", "h/4", "h/8", "h/5");
    const char *sizes = test_format("size d=%d", random_head_size());
    if (strcmp(kernel.value_index, "dv") == 0)
        sizes = test_format("%s dv=%d", sizes, random_head_size());

    const char *batch = batch_of(&kernel, kernel.queries), *heads = heads_of(&kernel);
    add_input(&kernel, "q", kernel.type,
              below(10) ? DIMS(batch, "sq", heads, "d") : DIMS(batch, heads, "d", "sq"));
    const char *k = add_cache(&kernel, "k", "d", 6);
    const char *v = add_cache(&kernel, "v", kernel.value_index, 3);
    add_lengths(&kernel, "q", kernel.queries);
    add_lengths(&kernel, "k", kernel.keys);
    if (kernel.keys == PAGED) {
        int slots = ONE_OF(int, 1, 2, 3, 8, 16, 16, 24, 64, 256);
        sizes = test_format("%s slot=%d", sizes, slots);
        add_input(&kernel, "table", "i32", test_format("[batch,sk/%d]", slots));
        add_option(&kernel, "pages=table");
    }
    add_score_options(&kernel);
    const char *outputs = random_outputs(&kernel);
    return test_format("%slet p = attention(q, %s, %s%s)\n%s%s", kernel.statements, k, v,
                       kernel.options, outputs, sizes);
}

// Small tiles compile fastest, so a short sweep seldom leaves the choice to the planner.
static void open_scheduled(const wt_target *target, const char *statements) {
    bool is_pinned = below(test_long() ? 3 : 6) > 0;
    for (int tries = 0; is_pinned && tries < 100; tries++) {
        int queries = ONE_OF(int, 16, 16, 32, 64, 128), keys = ONE_OF(int, 16, 32, 32, 64, 128);
        const char *text = test_format(
            "%s\nschedule tile=%dx%d %s", statements, queries, keys,
            ONE_WORD("split_k=1", "split_k=1", "split_k=2", "split_k=5", "stream_k=on"));
        if (below(2))
            text = test_format("%s waves=%d", text, 1 << below(4));
        if (tries < 8 && target->id == WT_GFX950) // most kernels cannot load straight to LDS
            text = test_format("%s stages=2", text);
        if (is_planned(target, text)) {
            trial_open(target->name, 1 + below(5), text, NULL);
            return;
        }
    }
    trial_open(target->name, 0, statements,
               ONE_WORD("sq=4096 sk=4096", "sq=1 sk=32768", "sq=8 sk=2048"));
}

static void start_problem(void) {
    const wt_spec *spec = the.kernel.spec;
    const wt_schedule schedule = wt_plan_schedule(&the.kernel.plan);
    const int *tile = schedule.value[WT_SET_TILE];
    int64_t group = spec->attention.group, sizes[WT_INDEX_COUNT] = {0};
    sizes[WT_BATCH] = spec->indices >> WT_BATCH & 1 ? 1 + below(4) : 1;
    sizes[WT_H] = group * (1 + below(group > 2 ? 2 : 3));
    sizes[WT_SQ] = random_size(wt_max(tile[0] / (int)group, 4), 2);
    sizes[WT_SK] = below(24) ? random_size(tile[1], tile[1] > 64 ? 4 : 7) : 0;
    int64_t slots = spec->fixed.size[WT_SLOT].given ? spec->fixed.size[WT_SLOT].low : 1;
    sizes[WT_PAGE] = (1 + below((int)sizes[WT_BATCH] + 1)) * (sizes[WT_SK] / slots + 1);
    trial_start(sizes);
    place_tensors_randomly();
    if (harness_find_parameter(spec, "by_value") >= 0)
        trial_set_scalar("by_value", ONE_OF(double, 0.125, -0.5, 3, 0));
}

static void scale_tensor(const char *name, double factor) {
    const ref_problem *values = &the.problem.values;
    size_t count = ref_element_count(values, harness_find_parameter(values->spec, name));
    for (size_t i = 0; i < count; i++)
        trial_set(name, i, factor * trial_get(name, i));
}

// Every query is positive and the keys grow along each sequence, so the maximum keeps rising, by
// steps or at once at the end. With a negative scale it comes first instead.
static void let_the_maximum_come_late(bool by_steps) {
    ref_problem *values = &the.problem.values;
    const wt_attention *attention = &values->spec->attention;
    for (size_t i = 0; i < ref_element_count(values, attention->q); i++)
        trial_set("q", i, fabs(trial_get("q", i)));
    for (int64_t batch = 0; batch < values->sizes[WT_BATCH]; batch++) {
        ref_span keys = ref_sequence_at(values, batch).keys;
        int64_t position[WT_INDEX_COUNT] = {[WT_BATCH] = batch};
        for (int64_t key = by_steps ? keys.first : keys.end - 1;
             keys.first <= key && key < keys.end; key++) {
            double size = 4.0 * (double)(key + 1 - keys.first) / (double)ref_span_length(keys);
            ref_locate_key(values, key, position);
            for (position[WT_H] = 0; position[WT_H] < values->sizes[WT_H]; position[WT_H]++)
                for (position[WT_D] = 0; position[WT_D] < values->sizes[WT_D]; position[WT_D] += 2)
                    ref_set_input_at(values, attention->k, position, size);
        }
    }
    assert_true(ref_poison_unused(values, &(wt_diagnostic){0}));
}

static size_t compared, telling;

static void test_one_kernel(int seed) {
    open_scheduled(trial_target(seed + seed / 12), random_statements(seed));
    for (int i = 0; i < 4; i++) {
        start_problem();
        trial_fill(i ? REF_RANDOM : REF_SMALL_INTEGERS, 4 * (uint64_t)seed + i);
        if (i == 2) // scores in the hundreds, whose exponentials overflow f32
            scale_tensor("q", 64);
        if (i == 3)
            let_the_maximum_come_late(below(2));
        ref_verdict verdict = trial_run_and_check();
        assert_int_equal(verdict.unbounded + verdict.skipped, 0);
        compared += verdict.compared - verdict.exact;
        telling += verdict.telling;
    }
}

static void results_match_the_reference(void **state) {
    (void)state;
    for_each_seed(36, 1200, test_one_kernel);
    print_message("%zu were telling, and %zu not exact\n", telling, compared);
    assert_true(telling > compared / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_match_the_reference)};
    return cmocka_run_group_tests(tests, NULL, trial_close);
}
