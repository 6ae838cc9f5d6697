// The table of thresholds, against the rule of wt_select: the least estimate within the limits.
#include "gen/arithmetic.h"
#include "runtime/kernel.h"
#include "tests/support/support.h"
#include "tools/aot/bundle.h"

#define GEMM "in a bf16[m,k]; in b bf16[n,k]; out d bf16[m,n] = dot(a, b)\n"

enum { M, N, K }; // size slots
enum { TRIALS = 4000 };

typedef struct {
    wt_context *context;
    wt_kernel *kernel;
    wt_hint hint;
    aot_bundle bundle;
    const aot_family *family;
    wt_table table;
    wt_record *records;
    int cus;
} fixture;

static void plan(fixture *f, const char *spec, wt_target_id id) {
    wt_error error;
    wt_options options = {.size = sizeof options, .flags = WT_NO_TUNING};
    *f = (fixture){.context = wt_context_create(&options, &error),
                   .cus = wt_targets[id].default_cus};
    f->kernel = wt_kernel_create(f->context, spec, NULL, &error);
    f->bundle = (aot_bundle){.kernels = &f->kernel,
                             .hints = &f->hint,
                             .targets = {{&wt_targets[id], .cus = {f->cus}, .cus_count = 1}},
                             .kernel_count = 1,
                             .hint_count = 1,
                             .target_count = 1,
                             .jobs = 1};
    if (!f->kernel || aot_bundle_plan(&f->bundle, &error))
        fail_msg("%s", error.message);
    const aot_family *family = f->family = f->bundle.families;
    assert_true(family->variant_count > 1);
    f->table = (wt_table){family->variant_count, 0, family->thresholds, family->rankings, NULL};
    f->records = calloc(family->variant_count, sizeof *f->records);
    for (int v = 0; v < family->variant_count; v++)
        wt_record_make(&f->kernel->spec, &family->variants[v].plan, &f->records[v]);
}

static void release(fixture *f) {
    free(f->records);
    aot_bundle_free(&f->bundle);
    wt_kernel_destroy(f->kernel);
    wt_context_destroy(f->context);
}

// From 1 to 2 to the `bits`, with each octave as likely as the next.
static int64_t any_size(int bits) {
    int64_t octave = INT64_C(1) << lrand48() % (bits + 1);
    return octave - lrand48() % ((octave + 1) / 2);
}

static double slowdown(const fixture *f, const int64_t given[3], int cus, uint64_t limit) {
    wt_call call;
    assert_true(wt_call_sizes(&call, &f->records->signature, given, 3));
    int chosen = wt_table_choose(&f->table, f->records, &call, cus, limit);
    assert_in_range(chosen, 0, f->table.variant_count - 1);
    assert_true((uint64_t)call.workspace_bytes <= limit);

    int64_t sizes[WT_INDEX_COUNT];
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        sizes[index] = index >= WT_M && index <= WT_K ? given[index - WT_M] : 1;
    double cost = wt_plan_cost(&f->family->variants[chosen].plan, sizes, cus), least = cost;
    for (int v = 0; v < f->table.variant_count; v++) {
        double other = wt_plan_cost(&f->family->variants[v].plan, sizes, cus);
        if (other < least && wt_call_terms(&call, &f->records[v], cus) &&
            (uint64_t)call.workspace_bytes <= limit)
            least = other;
    }
    return cost / least;
}

typedef enum { ONLY_M, EVERY_SIZE, NO_WORKSPACE, SOME_WORKSPACE, FEWER_CUS } trial;

static void assert_mean_slowdown(const fixture *f, trial kind, double most) {
    static const char *const names[] = {"m", "m, n and k", "m, no workspace",
                                        "m, a small workspace", "m, fewer CUs"};
    double total = 0, worst = 0;
    for (int i = 0; i < TRIALS; i++) {
        int64_t sizes[] = {any_size(14), 4096, 4096};
        if (kind == EVERY_SIZE) {
            sizes[N] = 256 * any_size(6);
            sizes[K] = 256 * any_size(6);
        }
        uint64_t limit = kind == SOME_WORKSPACE ? (uint64_t)any_size(26) : UINT64_MAX;
        double own = slowdown(f, sizes, kind == FEWER_CUS ? 1 + (int)(lrand48() % f->cus) : f->cus,
                              kind == NO_WORKSPACE ? 0 : limit);
        total += own;
        worst = own > worst ? own : worst;
    }
    print_message("%s, %d variants, %d thresholds, over %s: mean %.2f%%, worst %.1f%%\n",
                  f->family->target->target->name, f->table.variant_count,
                  f->family->threshold_count, names[kind], 100 * (total / TRIALS - 1),
                  100 * (worst - 1));
    assert_true(total / TRIALS <= most);
}

static void a_range_of_m_is_chosen_as_by_the_cost_model(void **state) {
    (void)state;
    for (wt_target_id id = WT_GFX90A; id <= WT_GFX950; id++) {
        fixture f;
        plan(&f, GEMM "hint m=1..16384 n=4096 k=4096", id);
        assert_mean_slowdown(&f, ONLY_M, 1.003);
        assert_mean_slowdown(&f, NO_WORKSPACE, 1.01);
        assert_mean_slowdown(&f, SOME_WORKSPACE, 1.01);
        assert_mean_slowdown(&f, FEWER_CUS, 1.05);
        assert_mean_slowdown(&f, EVERY_SIZE, 1.15); // far from the hints
        release(&f);
    }
}

static void ranges_of_three_sizes_are_chosen_nearly_so(void **state) {
    (void)state;
    fixture f;
    plan(&f, GEMM "hint m=1..16384 n=256..16384 k=256..16384", WT_GFX942);
    assert_mean_slowdown(&f, EVERY_SIZE, 1.04);
    release(&f);
}

static void the_bound_covers_every_choice_and_is_of_their_order(void **state) {
    (void)state;
    fixture f;
    plan(&f, GEMM "size n=4096 k=14336; hint m=1..16384", WT_GFX942);
    for (int cus = f.cus; cus > 0; cus /= 8) {
        int64_t most = 0;
        for (int64_t m = 0; m <= 16384; m++) {
            wt_call call;
            assert_true(wt_call_sizes(&call, &f.records->signature, &m, 1));
            assert_true(wt_table_choose(&f.table, f.records, &call, cus, UINT64_MAX) >= 0);
            most = call.workspace_bytes > most ? call.workspace_bytes : most;
            wt_box box = {{0, 4096, 14336}, {m, 4096, 14336}};
            if (m % 64 == 0)
                assert_true(wt_table_workspace(&f.table, f.records, &box, cus) >= most);
        }
        wt_box all = {{0, 4096, 14336}, {16384, 4096, 14336}};
        if (cus == f.cus)
            assert_in_range(wt_table_workspace(&f.table, f.records, &all, cus), 1, 4 * most);
    }
    release(&f);
}

// The bound at `largest`, over the most that any of many problems within it needs.
static double looseness(const fixture *f, const int64_t *largest) {
    const wt_signature *signature = &f->records->signature;
    wt_box box = {{0}, {0}};
    for (int slot = 0; slot < signature->size_count; slot++) {
        box.low[slot] = signature->sizes[slot].low;
        box.high[slot] = largest[slot];
    }
    int64_t bound = wt_table_workspace(&f->table, f->records, &box, f->cus), most = 0;
    for (int i = 0; i < 20 * TRIALS; i++) {
        int64_t sizes[WT_RECORD_MAX_SIZES];
        for (int slot = 0; slot < signature->size_count; slot++) {
            const wt_record_size *size = &signature->sizes[slot];
            int64_t drawn = any_size(63 - __builtin_clzll(largest[slot])) / size->multiple;
            sizes[slot] = size->low == size->high ? size->low : drawn * size->multiple;
        }
        wt_call call;
        assert_true(wt_call_sizes(&call, signature, sizes, signature->size_count));
        assert_true(wt_table_choose(&f->table, f->records, &call, f->cus, UINT64_MAX) >= 0);
        most = call.workspace_bytes > most ? call.workspace_bytes : most;
    }
    print_message("the bound is %" PRId64 " bytes, and the most seen %" PRId64 "\n", bound, most);
    assert_in_range(most, 1, bound);
    return (double)bound / (double)most;
}

static void the_bound_is_near_with_several_open_sizes(void **state) {
    (void)state;
    fixture f;
    plan(&f, GEMM "hint m=1..16384 n=4096 k=14336", WT_GFX942);
    assert_true(looseness(&f, (int64_t[]){16384, 4096, 16384}) < 2);
    release(&f);
    plan(&f,
         "in q bf16[batch,sq,h,d]; in k bf16[batch,sk,h/4,d]; in v bf16[batch,sk,h/4,d]\n"
         "in len i32[batch]; out o bf16[batch,sq,h,d] = attention(q, k, v, k_len=len)\n"
         "size d=128; hint batch=1..64 sq=1 h=32 sk=128..32768",
         WT_GFX942);
    assert_true(looseness(&f, (int64_t[]){64, 32, 1, 32768, 128}) < 2);
    release(&f);
}

int main(void) {
    srand48(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_of_m_is_chosen_as_by_the_cost_model),
        cmocka_unit_test(ranges_of_three_sizes_are_chosen_nearly_so),
        cmocka_unit_test(the_bound_covers_every_choice_and_is_of_their_order),
        cmocka_unit_test(the_bound_is_near_with_several_open_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
