// Fits a tree of thresholds to the cost model, which a launcher lacks. It draws problems, most of
// them within the hints, and keeps the splits that save enough of their estimated time.
#include "gen/arithmetic.h"
#include "runtime/kernel.h"
#include "tools/aot/bundle.h"

enum {
    SAMPLES = 1 << 14,
    MAX_DEPTH = 48,
    MAX_THRESHOLDS = 2 * SAMPLES,
    // Losses are integers, so that every machine makes the same table.
    LOSS_UNIT = 1 << 12, // of a variant that takes twice as long as the best
    MAX_SLOWDOWN = 64,
    HINTED_WEIGHT = 8,
    SPLIT_PRICE = LOSS_UNIT / 4,
};

typedef struct {
    int64_t sizes[WT_RECORD_MAX_SIZES];
    int cus;
    int32_t *losses; // for each variant: its weighted slowdown against the best one
} sample;

// A sample, in a list that is sorted by one feature after another.
typedef struct {
    int64_t key;
    const sample *sample;
} entry;

typedef struct {
    aot_family *family;
    uint64_t random;
    bool *shares_k;
    int64_t *total, *below, *above; // sums of losses, for each variant
} fitter;

// Drawing problems

static uint64_t draw(fitter *f, uint64_t count) {
    f->random = f->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (f->random >> 32) % count;
}

// Each octave is about as likely as the next, and round sizes are far likelier than others.
static int64_t draw_size(fitter *f, wt_range range) {
    int64_t low = wt_term_combine(WT_TERM_MAX, range.low, 1);
    int64_t high = wt_term_combine(WT_TERM_MIN, range.high, INT32_MAX);
    if (low >= high)
        return low;
    int first = 63 - __builtin_clzll((uint64_t)low), last = 63 - __builtin_clzll((uint64_t)high);
    int64_t octave = INT64_C(1) << (first + (int)draw(f, last - first + 1));
    int64_t from = octave > low ? octave : low, to = 2 * octave < high ? 2 * octave : high;
    int64_t size = from + (int64_t)draw(f, to - from + 1);
    int64_t grain = draw(f, 4) ? INT64_C(16) << draw(f, 5) : 1;
    size = grain <= octave ? (size + grain - 1) / grain * grain : size;
    return size < high ? size : high;
}

// The sizes that an index may well have if no hint says.
static wt_range usual_range(fitter *f, wt_index index) {
    int bits = index == WT_BATCH ? (int)draw(f, 9) : index == WT_H ? 7 : 17;
    return (wt_range){true, 1, INT64_C(1) << bits};
}

// Of four problems, two are hinted, one is too but has other CUs, and one strays in some sizes.
static bool draw_problem(fitter *f, const aot_bundle *bundle, sample *problem) {
    const wt_kernel *kernel = f->family->kernel;
    const wt_spec *spec = &kernel->spec;
    const aot_target *target = f->family->target;
    uint64_t kind = draw(f, 4);
    const wt_hint *given = &bundle->hints[draw(f, bundle->hint_count)];
    const wt_hint *own = spec->hint_count ? &spec->hints[draw(f, spec->hint_count)] : given;
    problem->cus = target->cus[draw(f, target->cus_count)];
    if (kind == 2)
        problem->cus = 1 + (int)draw(f, wt_max(problem->cus, target->target->default_cus) + 16);
    for (int slot = 0; slot < kernel->signature.size_count; slot++) {
        wt_index index = kernel->size_indices[slot];
        wt_range range = given->size[index].given ? given->size[index] : own->size[index];
        if (!range.given || (kind == 3 && draw(f, 2)))
            range = usual_range(f, index);
        wt_range fixed = spec->fixed.size[index];
        int64_t size = fixed.given ? fixed.low : draw_size(f, range);
        int64_t multiple = kernel->signature.sizes[slot].multiple;
        problem->sizes[slot] =
            multiple > 1 ? wt_term_combine(WT_TERM_DIVIDE_UP, size, multiple) * multiple : size;
    }
    return kind < 2;
}

static void find_losses(const aot_family *family, sample *problem, int weight) {
    int64_t sizes[WT_INDEX_COUNT];
    for (int index = 0; index < WT_INDEX_COUNT; index++)
        sizes[index] = 1;
    for (int slot = 0; slot < family->kernel->signature.size_count; slot++)
        sizes[family->kernel->size_indices[slot]] = problem->sizes[slot];
    double costs[AOT_MAX_VARIANTS], least = 0;
    for (int v = 0; v < family->variant_count; v++) {
        costs[v] = wt_plan_cost(&family->variants[v].plan, sizes, problem->cus);
        least = v == 0 || costs[v] < least ? costs[v] : least;
    }
    for (int v = 0; v < family->variant_count; v++) {
        double slowdown = costs[v] < least * MAX_SLOWDOWN ? costs[v] / least : MAX_SLOWDOWN;
        problem->losses[v] = (int32_t)((slowdown - 1) * LOSS_UNIT * weight);
    }
}

// Growing the tree

// What one ranking loses, for callers with a workspace and, at a quarter, for those without.
static int64_t loss_of(const fitter *f, const int64_t *sums) {
    int64_t any = INT64_MAX, whole = INT64_MAX;
    for (int v = 0; v < f->family->variant_count; v++) {
        any = sums[v] < any ? sums[v] : any;
        whole = !f->shares_k[v] && sums[v] < whole ? sums[v] : whole;
    }
    return any + (whole < INT64_MAX ? whole / 4 : 0);
}

static void sum_losses(fitter *f, const entry *entries, int count) {
    memset(f->total, 0, f->family->variant_count * sizeof *f->total);
    for (int i = 0; i < count; i++)
        for (int v = 0; v < f->family->variant_count; v++)
            f->total[v] += entries[i].sample->losses[v];
}

static int by_key(const void *left, const void *right) {
    const entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

// Returns false if the feature does not vary.
static bool sort_by(int feature, entry *entries, int count) {
    bool varies = false;
    for (int i = 0; i < count; i++) {
        entries[i].key = wt_feature(feature, entries[i].sample->sizes, entries[i].sample->cus);
        varies |= entries[i].key != entries[0].key;
    }
    if (varies)
        qsort(entries, count, sizeof *entries, by_key);
    return varies;
}

typedef struct {
    int feature, lower_count;
    int32_t limit;
} split;

// The number from `low` up to but not `high` with the most factors of 2, as a tile's edge has.
static int32_t roundest(int64_t low, int64_t high) {
    int64_t number = high <= INT32_MAX ? high - 1 : INT32_MAX;
    while (number > 0 && (number & (number - 1)) >= low)
        number &= number - 1;
    return (int32_t)number;
}

// The one that loses least, if that is under `loss`. Costs rise and fall with each round of tiles,
// so a split may pay only with later ones: failing that, it is the most even one. It has no feature
// if the entries are all alike. It needs their total.
static split best_split(fitter *f, entry *entries, int count, int64_t loss) {
    int variants = f->family->variant_count;
    split best = {.feature = WT_FEATURE_NONE}, even = best;
    for (int feature = WT_FEATURE_CUS; feature < WT_FEATURE_COUNT; feature++) {
        if (!sort_by(feature, entries, count))
            continue;
        memset(f->below, 0, variants * sizeof *f->below);
        for (int i = 0; i + 1 < count && entries[i].key <= INT32_MAX; i++) {
            for (int v = 0; v < variants; v++) {
                f->below[v] += entries[i].sample->losses[v];
                f->above[v] = f->total[v] - f->below[v];
            }
            if (entries[i].key == entries[i + 1].key)
                continue;
            split here = {feature, i + 1, roundest(entries[i].key, entries[i + 1].key)};
            int64_t own = loss_of(f, f->below) + loss_of(f, f->above);
            if (own < loss) {
                best = here;
                loss = own;
            }
            if (feature < WT_FEATURE_GRAIN &&
                abs(2 * here.lower_count - count) < abs(2 * even.lower_count - count))
                even = here;
        }
    }
    return best.feature != WT_FEATURE_NONE ? best : even;
}

// The part of the loss that no split avoids: that of having no workspace.
static int64_t least_loss(fitter *f, const entry *entries, int count) {
    int64_t loss = 0;
    for (int i = 0; i < count; i++) {
        for (int v = 0; v < f->family->variant_count; v++)
            f->below[v] = entries[i].sample->losses[v];
        loss += loss_of(f, f->below);
    }
    return loss;
}

// Ranks the variants by the total, as far as one that suits any limit on the workspace.
static wt_threshold make_leaf(fitter *f) {
    aot_family *family = f->family;
    wt_threshold leaf = {.limit = family->ranking_count, .feature = WT_FEATURE_NONE};
    for (bool enough = false; !enough && leaf.next < family->variant_count; leaf.next++) {
        int best = 0;
        for (int v = 1; v < family->variant_count; v++)
            best = f->total[v] < f->total[best] ? v : best;
        f->total[best] = INT64_MAX;
        family->rankings[family->ranking_count++] = (uint16_t)best;
        enough = !wt_plan_uses_workspace(&family->variants[best].plan);
    }
    return leaf;
}

// Appends a subtree, and returns its loss with the price of its splits. A split is judged after
// those below it.
static int64_t grow(fitter *f, entry *entries, int count, int depth) {
    aot_family *family = f->family;
    int node = family->threshold_count++, ranking_count = family->ranking_count;
    sum_losses(f, entries, count);
    int64_t unsplit = loss_of(f, f->total), avoidable = unsplit - least_loss(f, entries, count);
    split best = {.feature = WT_FEATURE_NONE};
    if (depth < MAX_DEPTH && avoidable > SPLIT_PRICE)
        best = best_split(f, entries, count, unsplit - avoidable / 32);
    if (best.feature != WT_FEATURE_NONE) {
        sort_by(best.feature, entries, count);
        int64_t loss = SPLIT_PRICE + grow(f, entries, best.lower_count, depth + 1);
        family->thresholds[node] =
            (wt_threshold){best.limit, (uint16_t)best.feature, (uint16_t)family->threshold_count};
        loss += grow(f, entries + best.lower_count, count - best.lower_count, depth + 1);
        if (loss < unsplit)
            return loss;
        family->threshold_count = node + 1;
        family->ranking_count = ranking_count;
        sum_losses(f, entries, count);
    }
    family->thresholds[node] = make_leaf(f);
    return unsplit;
}

bool aot_fit_thresholds(const aot_bundle *bundle, aot_family *family) {
    size_t variants = family->variant_count;
    sample *samples = calloc(SAMPLES, sizeof *samples);
    entry *entries = calloc(SAMPLES, sizeof *entries);
    int32_t *losses = calloc(SAMPLES * variants, sizeof *losses);
    int64_t *sums = calloc(3 * variants, sizeof *sums);
    bool *shares_k = calloc(variants, sizeof *shares_k);
    family->thresholds = calloc(MAX_THRESHOLDS, sizeof *family->thresholds);
    family->rankings = calloc(SAMPLES * variants, sizeof *family->rankings);
    bool ok =
        samples && entries && losses && sums && shares_k && family->thresholds && family->rankings;
    if (ok) {
        fitter f = {family, 0, shares_k, sums, sums + variants, sums + 2 * variants};
        for (size_t v = 0; v < variants; v++)
            shares_k[v] = wt_plan_shares_k(&family->variants[v].plan);
        for (int i = 0; i < SAMPLES; i++) {
            samples[i].losses = losses + i * variants;
            bool hinted = draw_problem(&f, bundle, &samples[i]);
            find_losses(family, &samples[i], hinted ? HINTED_WEIGHT : 1);
            entries[i].sample = &samples[i];
        }
        grow(&f, entries, SAMPLES, 0);
    }
    free(samples);
    free(entries);
    free(losses);
    free(sums);
    free(shares_k);
    return ok;
}
