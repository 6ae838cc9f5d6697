// A row for each wave. Its MFMAs lie above, and its other instructions and its waits below.
#include <stdlib.h>

#include "tools/page/parts.h"

enum { ROW = 26, TRACK = 11, GAP = 8, AXIS = 20, LABELS = 170, MAX_ROWS = 40 };

static const struct {
    const char *class, *label;
} kinds[WTSIM_SPAN_KIND_COUNT] = {
    [WTSIM_SPAN_MFMA] = {"mfma", "MFMA"},
    [WTSIM_SPAN_VALU] = {"valu", "vector instruction"},
    [WTSIM_SPAN_LDS_READ] = {"read", "LDS read"},
    [WTSIM_SPAN_LDS_WRITE] = {"write", "LDS write"},
    [WTSIM_SPAN_GLOBAL] = {"global", "global access"},
    [WTSIM_SPAN_OTHER] = {"other", "other instruction"},
    [WTSIM_SPAN_WAIT_UNIT] = {"for-unit", "waits for the matrix or vector unit"},
    [WTSIM_SPAN_WAIT_LDS] = {"for-lds", "waits for LDS"},
    [WTSIM_SPAN_WAIT_MEMORY] = {"for-memory", "waits for memory"},
    [WTSIM_SPAN_WAIT_BARRIER] = {"for-barrier", "waits at a barrier"},
    [WTSIM_SPAN_WAIT_OTHER] = {"for-other", "waits to issue"},
};

typedef struct {
    int simd, place, wave;
    int top;
} row;

typedef struct {
    row rows[MAX_ROWS]; // waves that share a matrix core are neighbours
    int count, simds, height;
    bool has_places;
} layout;

static int compare_rows(const void *a, const void *b) {
    const row *x = a, *y = b;
    return x->simd != y->simd     ? x->simd - y->simd
           : x->place != y->place ? x->place - y->place
                                  : x->wave - y->wave;
}

static const row *row_of(const layout *l, const page_span *span) {
    for (const row *r = l->rows; r < l->rows + l->count; r++)
        if (r->place == span->place && r->wave == span->wave)
            return r;
    return NULL;
}

static layout lay_out(const page_loop *loop) {
    layout l = {.height = AXIS};
    for (const page_span *span = loop->spans; span < loop->spans + loop->count; span++) {
        if (!row_of(&l, span) && l.count < MAX_ROWS)
            l.rows[l.count++] = (row){span->simd, span->place, span->wave, 0};
        l.has_places |= span->place > 0;
    }
    qsort(l.rows, (size_t)l.count, sizeof *l.rows, compare_rows);
    for (int i = 0; i < l.count; i++) {
        bool starts_simd = i == 0 || l.rows[i].simd != l.rows[i - 1].simd;
        l.simds += starts_simd;
        l.rows[i].top = l.height + (starts_simd ? GAP : 0);
        l.height = l.rows[i].top + ROW;
    }
    return l;
}

static void print_caption(FILE *out, const page_loop *loop, const layout *l) {
    static const char *const stretches[] = {"The main loop, which does not repeat at these sizes",
                                            "A typical iteration", "Two typical iterations"};
    double busy = 0;
    for (const page_span *span = loop->spans; span < loop->spans + loop->count; span++)
        busy += span->kind == WTSIM_SPAN_MFMA ? span->end - span->start : 0;
    fprintf(out,
            "<figcaption>" PAGE_SIMULATED " %s, on one CU: %s%d cycles, in %.0f%% of which the "
            "matrix cores work. ",
            stretches[loop->iterations], loop->is_cut ? "the first " : "", loop->cycles,
            100 * busy / l->simds / loop->cycles);
    if (loop->shortest < loop->longest)
        fprintf(out, "One takes from %d to %d cycles, and %d on average. ", loop->shortest,
                loop->longest, loop->mean);
    if (l->has_places)
        fputs("Several workgroups share the CU, and older ones are served first. ", out);
    fputs("Each wave has its MFMAs above, and its other instructions and its waits below. Point "
          "at one to see it.</figcaption>\n",
          out);
}

static void print_controls(FILE *out) {
    fputs("<p class=\"legend\">", out);
    for (int kind = 0; kind < WTSIM_SPAN_KIND_COUNT; kind++)
        fprintf(out, "%s<span><i class=\"%s\"></i>%s</span>\n",
                kind == WTSIM_SPAN_WAIT_UNIT ? "<br>" : "", kinds[kind].class, kinds[kind].label);
    fputs("</p>\nZoom", out);
    for (int zoom = 1; zoom <= 16; zoom *= 4)
        fprintf(out,
                " <input type=\"radio\" name=\"zoom\" id=\"zoom%d\"%s>"
                "<label for=\"zoom%d\">%d&times;</label>\n",
                zoom, zoom == 1 ? " checked" : "", zoom, zoom);
}

static void print_labels(FILE *out, const layout *l) {
    fprintf(out, "<svg class=\"labels\" width=\"%d\" height=\"%d\">\n<text y=\"12\">cycle</text>\n",
            l->has_places ? LABELS : 2 * LABELS / 3, l->height);
    for (const row *r = l->rows; r < l->rows + l->count; r++) {
        fprintf(out, "<text y=\"%d\">SIMD %d, ", r->top + TRACK + 4, r->simd);
        if (l->has_places)
            fprintf(out, "group %d, ", r->place);
        fprintf(out, "wave %d</text>\n", r->wave);
    }
    fputs("</svg>\n", out);
}

static void print_axis(FILE *out, const page_loop *loop, const layout *l) {
    int step = 16;
    while (16 * step < loop->cycles)
        step *= 2;
    for (int cycle = 0; cycle < loop->cycles; cycle += step) {
        double percent = 100.0 * cycle / loop->cycles;
        fprintf(out, "<line class=\"grid\" x1=\"%.3f%%\" x2=\"%.3f%%\" y2=\"%d\"/>\n", percent,
                percent, l->height);
        if (percent < 96)
            fprintf(out, "<text x=\"%.3f%%\" dx=\"3\" y=\"12\">%d</text>\n", percent, cycle);
    }
}

// The inner picture counts in cycles, and is stretched to any width.
static void print_spans(FILE *out, const page_loop *loop, const layout *l) {
    fprintf(out, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">\n", loop->cycles,
            l->height);
    for (int pass = 0; pass < 2; pass++) { // instructions go on top of waits
        for (const page_span *span = loop->spans; span < loop->spans + loop->count; span++) {
            const row *r = row_of(l, span);
            bool waits = span->kind >= WTSIM_SPAN_WAIT_UNIT;
            if (!r || waits == pass)
                continue;
            fprintf(out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>",
                    kinds[span->kind].class, span->start,
                    r->top + (span->kind == WTSIM_SPAN_MFMA ? 0 : TRACK), span->end - span->start,
                    TRACK);
            if (waits)
                fprintf(out, "%s for %d cycles, before ", kinds[span->kind].label,
                        span->end - span->start);
            page_text(out, span->instruction);
            fputs("</title></rect>\n", out);
        }
    }
    fputs("</svg>\n", out);
}

void page_timeline(FILE *out, const page_facts *facts) {
    const page_loop *loop = facts->loop;
    if (loop->count == 0) {
        fprintf(out, "<p>%s</p>\n",
                facts->timing ? "Nothing is multiplied at these sizes."
                              : "The simulator could not time this kernel.");
        return;
    }
    layout l = lay_out(loop);
    fputs("<figure>", out);
    print_caption(out, loop, &l);
    print_controls(out);
    fputs("<div class=\"waves\">\n", out);
    print_labels(out, &l);
    fprintf(out, "<div class=\"scroll\"><svg class=\"spans\" height=\"%d\">\n", l.height);
    print_axis(out, loop, &l);
    print_spans(out, loop, &l);
    fputs("</svg></div></div></figure>\n", out);
}
