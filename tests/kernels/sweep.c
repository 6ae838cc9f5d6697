#include "tests/kernels/sweep.h"

#include <inttypes.h>
#include <string.h>

static int kernels, refused, runs, failures; // since sweep_finish
static int turn, plan_turn;

static void report(const char *message) {
    const wt_spec *spec = the.kernel.spec;
    const int64_t *sizes = the.problem.values.sizes;
    failures++;
    fprintf(stderr, "\non %s:\n", the.device.target->name);
    wt_spec_print(stderr, "    ", spec);
    if (the.problem.kernel) {
        wt_schedule schedule = wt_plan_schedule(&the.kernel.plan);
        fputs("    ", stderr);
        wt_schedule_print(stderr, &schedule);
        fprintf(stderr, "\nat batch=%" PRId64 ",m=%" PRId64 ",n=%" PRId64 ",k=%" PRId64 "\n",
                sizes[WT_BATCH], sizes[WT_M], sizes[WT_N], sizes[WT_K]);
    }
    fprintf(stderr, "%s\n", message);
}

bool sweep_open(int target, const char *text, const char *name, const char *hint) {
    trial_parse(wt_targets[target].name, 0, text, name);
    kernels++;
    wt_status status = trial_load(hint);
    if (status == WT_BAD_REQUEST && !the.device.sim) {
        refused++;
        print_message("refused: %s\n", the.error.message);
    } else if (status) {
        report(the.error.message);
    }
    return status == WT_OK;
}

// Returns a bit for each output that a dull answer, such as 0, would also have passed.
static uint64_t run(ref_input_kind kind) {
    ref_verdict verdict = {0};
    trial_fill(kind, (uint64_t)++runs);
    if (harness_run(&the.problem, &the.error) ||
        harness_check(&the.problem, NULL, &verdict, &the.error))
        report(the.error.message);
    else if (verdict.unbounded > 0 || verdict.compared == 0)
        report("some elements have no bound");
    return verdict.weak_outputs;
}

void sweep_run(ref_input_kind kind) {
    run(kind);
}

static uint64_t run_small(bool is_ragged, ref_input_kind kind, double beta) {
    int64_t batch = the.kernel.spec->indices >> WT_BATCH & 1 ? 2 : 1;
    // Each passes a group of 128 along n, and ends in a short one along k.
    if (is_ragged)
        trial_sizes(batch, 45, 139, 301);
    else
        trial_sizes(batch, 48, 144, 352);
    const struct {
        const char *name;
        double value;
    } scalars[] = {{"alpha", -1}, {"beta", beta}, {"low", -3}, {"high", 40}};
    for (int i = 0; i < WT_COUNT_OF(scalars); i++)
        if (harness_find_parameter(the.kernel.spec, scalars[i].name) >= 0)
            trial_set_scalar(scalars[i].name, scalars[i].value);
    return run(kind);
}

void sweep_kernel(int target, const char *text, const char *name) {
    static const char *const hints[] = {"m=45 n=139 k=301", "m=4096 n=4096 k=4096",
                                        "m=8 n=8192 k=8192"};
    if (!sweep_open(target, text, name, hints[plan_turn++ % WT_COUNT_OF(hints)]))
        return;
    uint64_t weak = run_small(true, REF_SMALL_INTEGERS, 2);
    weak &= run_small(false, REF_RANDOM, 2);
    if (test_long()) {
        weak &= run_small(true, REF_RANDOM, 0);
        weak &= run_small(false, REF_SMALL_INTEGERS, 0);
    }
    if (weak)
        report("no run could tell an output from a dull one");
}

static const char *replaced(const char *text, char letter, const char *word, int length) {
    for (const char *at; (at = strstr(text, (char[]){'$', letter, '\0'}));)
        text = test_format("%.*s%.*s%s", (int)(at - text), text, length, word, at + 2);
    return text;
}

void sweep_spec(const char *text) {
    for (int i = 0; i < (test_long() ? trial_target_count() : 1); i++) {
        int target = (int)trial_target(turn++)->id;
        const char *arch = wt_targets[target].name;
        bool is_fnuz = strcmp(arch, "gfx908") == 0 || strcmp(arch, "gfx942") == 0;
        sweep_kernel(target, replaced(text, 'Z', "fnuz", is_fnuz ? 4 : 0), NULL);
    }
}

static int word_count(const char *axis) {
    int count = 1;
    for (; *axis; axis++)
        count += *axis == '|';
    return count;
}

static const char *with_word(const char *text, const char *axis, int number) {
    const char *word = axis + strlen("A=");
    while (number-- > 0)
        word += strcspn(word, "|") + 1;
    return replaced(text, *axis, word, (int)strcspn(word, "|"));
}

void sweep_combinations(const char *pattern, const char *const *axes) {
    int count = 1;
    for (const char *const *axis = axes; *axis; axis++)
        count = test_long() ? count * word_count(*axis) : wt_max(count, word_count(*axis));
    for (int i = 0; i < count; i++) {
        const char *text = pattern;
        int rest = i;
        for (int axis = 0; axes[axis]; axis++) {
            int words = word_count(axes[axis]);
            // An axis that has run out starts again at another word, so that pairs differ.
            text = with_word(text, axes[axis],
                             (test_long() ? rest : i + axis * (1 + i / words)) % words);
            rest /= words;
        }
        sweep_spec(text);
    }
}

void sweep_finish(void) {
    int failed = failures, ran = runs;
    bool all_refused = refused > 0 && refused == kernels;
    print_message("%d kernels, %d of them refused; %d runs\n", kernels, refused, runs);
    kernels = refused = runs = failures = 0;
    assert_int_equal(failed, 0);
    if (all_refused)
        test_skip("the GPU's target has none of these kernels");
    assert_true(ran > 0);
}
