#include "tools/page/loop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "runtime/error.h"

enum {
    MAX_SPANS = 12000,   // about 1.5 MB of a page
    MAX_ITERATIONS = 64, // that are considered
};

typedef struct {
    const wtsim_api *sim;
    bool has_launched, lacks_memory;
    wt_error failure;
    wtsim_span *spans;
    size_t count, capacity;
} recording;

typedef struct {
    int64_t start, end;
} stretch;

static void on_span(void *user, const wtsim_span *span) {
    recording *r = user;
    if (r->count == r->capacity) {
        wtsim_span *grown = reallocarray(r->spans, 2 * r->capacity + 1024, sizeof *grown);
        r->lacks_memory |= !grown;
        if (!grown)
            return;
        r->spans = grown;
        r->capacity = 2 * r->capacity + 1024;
    }
    r->spans[r->count++] = *span;
}

static void on_launch(void *user, const wtsim_launch *launch) {
    recording *r = user;
    if (!r->has_launched && !r->sim->trace_launch(launch, on_span, r))
        wt_error_set(&r->failure, WT_DEVICE_FAILED, "%s", r->sim->last_fault());
    r->has_launched = true;
}

static bool overlaps(const wtsim_span *span, stretch shown) {
    return span->end > shown.start && span->start < shown.end;
}

static size_t count_spans(const recording *r, stretch shown) {
    size_t count = 0;
    for (size_t i = 0; i < r->count; i++)
        count += overlaps(&r->spans[i], shown);
    return count;
}

// An iteration starts when the first wave comes to the loop's first MFMA. Returns how many do.
static int find_iterations(const recording *r, int64_t starts[MAX_ITERATIONS], int64_t *last_end) {
    uint64_t address = 0;
    int count = 0;
    for (const wtsim_span *span = r->spans; span < r->spans + r->count; span++) {
        if (span->kind != WTSIM_SPAN_MFMA || !span->in_main_loop || span->place != 0)
            continue;
        *last_end = MAX(*last_end, span->end);
        if (span->wave == 0 && count < MAX_ITERATIONS && (count == 0 || span->address == address)) {
            address = span->address;
            starts[count++] = span->start;
        }
    }
    return count;
}

static int by_length(const void *a, const void *b) {
    const stretch *x = a, *y = b;
    int64_t longer = (x->end - x->start) - (y->end - y->start);
    return longer ? (longer > 0) - (longer < 0) : (x->start > y->start) - (x->start < y->start);
}

// The one of median length is past the warm-up, and has no epilogue inside it.
static stretch typical_stretch(const int64_t *starts, int count, int iterations) {
    stretch all[MAX_ITERATIONS];
    for (int i = 0; i + iterations < count; i++)
        all[i] = (stretch){starts[i], starts[i + iterations]};
    qsort(all, (size_t)(count - iterations), sizeof *all, by_length);
    return all[(count - iterations - 1) / 2];
}

static stretch choose_stretch(const recording *r, page_loop *loop) {
    int64_t starts[MAX_ITERATIONS] = {0}, last_end = 0;
    int count = find_iterations(r, starts, &last_end);
    for (int i = 1; i < count; i++) {
        int cycles = (int)(starts[i] - starts[i - 1]);
        loop->shortest = i == 1 ? cycles : MIN(loop->shortest, cycles);
        loop->mean = (int)((starts[i] - starts[0]) / i);
        loop->longest = MAX(loop->longest, cycles);
    }
    stretch shown = {starts[0], last_end};
    for (int iterations = MIN(2, count - 1); iterations > 0; iterations--) {
        loop->iterations = iterations;
        shown = typical_stretch(starts, count, iterations);
        if (count_spans(r, shown) <= MAX_SPANS)
            break;
    }
    while (count_spans(r, shown) > MAX_SPANS) {
        loop->is_cut = true;
        shown.end -= (shown.end - shown.start + 7) / 8;
    }
    return shown;
}

static bool keep_stretch(const recording *r, page_loop *loop) {
    stretch shown = choose_stretch(r, loop);
    loop->cycles = (int)(shown.end - shown.start);
    loop->spans = calloc(count_spans(r, shown) + 1, sizeof *loop->spans);
    for (const wtsim_span *span = r->spans; loop->spans && span < r->spans + r->count; span++) {
        if (!overlaps(span, shown))
            continue;
        page_span *kept = &loop->spans[loop->count++];
        *kept = (page_span){.place = span->place,
                            .wave = span->wave,
                            .simd = span->simd,
                            .kind = span->kind,
                            .start = (int)(MAX(span->start, shown.start) - shown.start),
                            .end = (int)(MIN(span->end, shown.end) - shown.start)};
        snprintf(kept->instruction, sizeof kept->instruction, "%#" PRIx64 " %s %s", span->address,
                 span->mnemonic, span->operands);
    }
    return loop->spans;
}

wt_status page_loop_trace(harness_problem *problem, page_loop *loop, wt_error *error) {
    *loop = (page_loop){0};
    recording r = {.sim = problem->kernel->device->sim};
    wt_status status = harness_place_lengths(problem, error);
    r.sim->intercept_launches(on_launch, &r);
    if (status == WT_OK)
        status = harness_launch(problem, NULL, error);
    r.sim->intercept_launches(NULL, NULL);
    if (status == WT_OK && r.failure.status)
        status = WT_FAIL(error, r.failure.status, "%s", r.failure.message);
    if (status == WT_OK && (r.lacks_memory || (r.spans && !keep_stretch(&r, loop))))
        status = wt_fail_memory(error);
    free(r.spans);
    return status;
}

void page_loop_free(page_loop *loop) {
    free(loop->spans);
    *loop = (page_loop){0};
}
